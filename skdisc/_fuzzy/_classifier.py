"""Classifying by fuzzy membership of prototypes."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._base import BayesClassifier
from .._compute import blocks, distinct_rows, log_sum, softmax
from .._covariance import choose_coordinates, fit_normals, separation_remark, summarize
from .._validation import Sample, as_generator, check_choice, check_integer, warn
from ._partition import best_run, check_fuzziness, make_cloud

_SHRINKAGE = 0.05
_MAX_ITER, _TOL = 100, 1e-5
_STARTS = 5  # fewer for large samples, where the start matters less
_CRISP = 1e6  # the exponent of the distance that stands for a fuzziness of 1


class FuzzyCMeansClassifier(BayesClassifier):
    """A classifier that sums a row's fuzzy memberships of each class's prototypes.

    Rows are whitened by the pooled covariance, shrunk 5% towards its diagonal, so units
    and correlations do not matter. A class scores the sum over prototypes v of
    ``mass * |x - v| ** (-2 / (m - 1))``, where the mass is the share of the class that
    the prototype holds. `predict_proba` gives memberships, not calibrated posteriors;
    for those, wrap the classifier in `CalibratedClassifierCV`.

    Parameters
    ----------
    n_prototypes : int or "auto", default="auto"
        Prototypes for each class. "auto" is one for every five rows, up to 3, or up to
        5 when `clustering` is "global".
    fuzziness : float or "auto", default="auto"
        The exponent m; 1 gives the nearest-prototype rule. "auto" is 1 + min(1, 2 / p),
        or less if the classes are very unequal in size.
    clustering : {"per_class", "global"}, default="per_class"
        "per_class" clusters each class apart. "global" clusters the whitened rows
        without their labels, into n_prototypes x n_classes clusters, and then names
        each cluster after the rows nearest to it.
    priors : "equal", mapping, Series or sequence, default=None
        Class probabilities, by label or in the order of `classes_`. None takes the
        classes' shares of the sample.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        ``costs[true, predicted]``; `predict` minimises the expected cost.
    random_state : int, RandomState or Generator, default=None
        Seeds the starting prototypes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted labels.
    priors_ : ndarray of shape (n_classes,)
        Priors used.
    prototypes_ : ndarray of shape (n_all_prototypes, n_features)
        The prototypes, in the data's units.
    prototype_classes_ : ndarray of shape (n_all_prototypes,)
        The class with most weight at each.
    fuzziness_ : float
        The exponent used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc import FuzzyCMeansClassifier
    >>> model = FuzzyCMeansClassifier(random_state=0).fit(*load_iris(return_X_y=True))
    >>> model.prototype_classes_
    array([0, 0, 0, 1, 1, 1, 2, 2, 2])
    """

    def __init__(
        self,
        n_prototypes: int | str = "auto",
        *,
        fuzziness: float | str = "auto",
        clustering: str = "per_class",
        priors: Any = None,
        costs: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.fuzziness = fuzziness
        self.clustering = clustering
        self.priors = priors
        self.costs = costs
        self.random_state = random_state

    def _fit(self, sample: Sample) -> None:
        apart = (
            check_choice(self.clustering, "clustering", ("per_class", "global"))
            == "per_class"
        )
        asked = check_fuzziness(self.fuzziness)
        # The same draws for every class, so that renaming the classes changes nothing.
        seed = int(as_generator(self.random_state).integers(2**63))
        coordinates = choose_coordinates(
            summarize(sample, "pooled"), "pooled", sample.X
        )
        if isinstance(self.n_prototypes, str) and self.n_prototypes == "auto":
            wanted = np.clip(
                coordinates.moments.counts // 5, 1, 3 if apart else 5
            ).astype(int)
        else:
            number = check_integer(
                self.n_prototypes, "n_prototypes", otherwise='"auto"'
            )
            wanted = np.full(len(sample.classes), min(number, len(sample.X)))
        if remark := separation_remark(sample, coordinates.separating):
            warn(remark.strip())
        normals, _ = fit_normals(coordinates, 1.0, _SHRINKAGE)
        self._frame, (self._whitener,) = normals.frame, normals.whiteners
        # Steep enough for the rarest class to win where it is twice as near.
        imbalance = float(np.log2(sample.sizes.max() / sample.sizes.min()))
        self.fuzziness_ = asked or 1 + 2 / max(len(self._frame.columns), 2, imbalance)

        groups = sample.members if apart else [np.arange(len(sample.X))]
        found = [
            self._cluster(sample, rows, number, seed)
            for rows, number in zip(
                groups, wanted if apart else [wanted.sum()], strict=True
            )
        ]
        self.prototypes_, masses = (
            np.concatenate(parts) for parts in zip(*found, strict=True)
        )
        self.prototype_classes_ = sample.classes[masses.argmax(axis=1)]
        masses /= masses.sum(axis=0)
        self._masses, self._table = masses.T, None
        if apart:  # a column for each class, listing its prototypes; -1 is padding
            self._table = np.full((wanted.max(), len(wanted)), -1)
            for k, own in enumerate(masses.T):
                self._table[: np.count_nonzero(own), k] = own.nonzero()[0]
            self._masses = masses.sum(axis=1)
        self._prototypes = self._frame.project(self.prototypes_) @ self._whitener.T

    def _cluster(
        self, sample: Sample, rows: np.ndarray, number: int, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return prototypes of these rows, and the weight of each class at each."""
        order, weights = distinct_rows(sample.X[rows], sample.weights[rows])
        X, number, m = sample.X[rows[order]], min(number, len(order)), self.fuzziness_
        Z = self._frame.project(X) @ self._whitener.T
        cloud = make_cloud(Z, weights, number)
        generator = np.random.default_rng(seed)
        n_starts = min(_STARTS, 1 + 10**5 // max(Z.size, 1)) if number > 1 else 1
        starts = [cloud.seeds(number, generator) for _ in range(n_starts)]
        partition = best_run(cloud, starts, m, _MAX_ITER, _TOL)
        pulls = partition.memberships**m * weights + 1e-300
        prototypes = X[0] + pulls @ (X - X[0]) / pulls.sum(axis=1, keepdims=True)
        masses = np.zeros((number, len(sample.classes)))
        if self.clustering == "per_class":
            masses[:, sample.codes[rows[0]]] = partition.memberships @ weights + 1e-300
            return prototypes, masses
        Z = self._frame.project(sample.X) @ self._whitener.T
        nearest = (
            make_cloud(Z, sample.weights, number)
            .run(partition.centers, 1.0)
            .memberships
        )
        np.add.at(masses, (nearest.argmax(axis=0), sample.codes), sample.weights)
        # A trace of every class, so that none is ever impossible.
        return prototypes, masses + 1e-4 * sample.sizes / number

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        exponent = 1 / max(self.fuzziness_ - 1, 1 / _CRISP)
        reach = 1e9 * np.abs(self._prototypes).max(initial=1)
        out = np.empty((len(self.classes_), len(X)))
        for part in blocks(
            len(X), X.shape[1] + len(self._prototypes), max(2**15, 256 * X.shape[1])
        ):
            Z, missed = self._frame.decompose(self._frame.pull_in(X[part], reach))
            distances = cdist(self._prototypes, Z @ self._whitener.T, "sqeuclidean")
            distances += missed / _SHRINKAGE
            affinities = -exponent * np.log(np.maximum(distances, 1e-10))
            if self._table is None:
                out[:, part] = np.log(self._masses @ softmax(affinities))
            else:
                affinities += np.log(self._masses)[:, None]
                by_class = affinities[self._table]
                by_class[self._table < 0] = -np.inf
                out[:, part] = log_sum(by_class)
        return out
