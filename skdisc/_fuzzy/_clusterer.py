"""The fuzzy c-means clusterer."""

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from .._base import all_or_nothing
from .._compute import Frame, blocks, distinct_rows, first_true, squared_lengths
from .._validation import (
    as_generator,
    check_choice,
    check_features,
    check_integer,
    check_number,
    check_table,
    check_weights,
    warn,
)
from ._partition import (
    best_run,
    check_fuzziness,
    closest_pair,
    has_collapsed,
    make_cloud,
    safe_fuzziness,
)

if TYPE_CHECKING:
    from .._compute.cmeans import Partition


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Bezdek's fuzzy c-means: every row belongs in part to every cluster.

    It minimises ``J = sum_i w_i sum_k u_ik^m |x_i - v_k|²``, where each row's
    memberships u sum to 1. Distances are in the data's units, so scale unlike features
    first.

    Parameters
    ----------
    n_clusters : int, default=2
        Number of clusters.
    fuzziness : float or "auto", default="auto"
        The exponent m, from 1 (crisp, as k-means) to 100. "auto" is 2, lowered if
        centres then merge, as they do with many features.
    init : "k-means++" or array-like, default="k-means++"
        How to start, or the starting centres, of shape (n_clusters, n_features).
    n_init : int, default=1
        Number of random starts; the one of least J is kept.
    max_iter : int, default=300
        Most steps from each start.
    tol : float, default=1e-6
        Stop when no membership changes by this much. 0 runs `max_iter` steps.
    random_state : int, RandomState or Generator, default=None
        Seeds the starts.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres v.
    membership_ : ndarray of shape (n_samples, n_clusters)
        Memberships of the training rows.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre.
    fuzziness_ : float
        The exponent used.
    objective_ : float
        J at the final centres.
    n_iter_ : int
        Steps taken; `max_iter` if the run did not settle.
    partition_coefficient_ : float
        Mean of sum_k u², from 1 / n_clusters (no structure) to 1 (crisp).
    xie_beni_ : float
        J / (n x least squared distance between centres). Lower is better.

    Examples
    --------
    >>> from skdisc import FuzzyCMeans
    >>> model = FuzzyCMeans(init=[[0], [4]]).fit([[0], [0], [4], [4]])
    >>> model.predict_proba([[1], [4]]).round(3)
    array([[0.9, 0.1],
           [0. , 1. ]])
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        fuzziness: float | str = "auto",
        init: Any = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : ignored
            Accepted for pipelines.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequencies: weight 3 equals the row three times.

        Returns
        -------
        self
            The fitted clusterer.
        """
        with all_or_nothing(self):
            values = check_features(self, X, reset=True)
            weights = check_weights(sample_weight, len(values))
            partition, self.fuzziness_ = self._cluster(values, weights)
            self.cluster_centers_, self.n_iter_ = partition.centers, partition.steps
            self.objective_ = partition.objective
            self._shares = shares = weights / weights.sum()
            memberships = partition.memberships
            if isinstance(self.init, str) or not weights.all():  # rows were rearranged
                memberships = self._memberships(values)
            self.membership_, self.labels_ = memberships.T, _strongest(memberships)
            self.partition_coefficient_ = float(shares @ squared_lengths(memberships.T))
            apart = closest_pair(partition.centers)
            self.xie_beni_ = (
                self.objective_ / weights.sum() / apart if apart else np.inf
            )
        return self

    @property
    def partition_entropy_(self) -> float:
        """Mean of -sum_k u log u, from 0 (crisp) to log(n_clusters)."""
        check_is_fitted(self, "cluster_centers_")
        return float(self._shares @ entr(self.membership_).sum(axis=1))

    def _cluster(self, X: np.ndarray, weights: np.ndarray) -> tuple["Partition", float]:
        c, asked = (
            check_integer(self.n_clusters, "n_clusters"),
            check_fuzziness(self.fuzziness),
        )
        n_init = check_integer(self.n_init, "n_init")
        limits = check_integer(self.max_iter, "max_iter"), check_number(self.tol, "tol")
        if len(X) < c:
            raise ValueError(
                f"`n_clusters` is {c}, but there are only n_samples={len(X)} rows. Ask "
                "for fewer clusters."
            )
        if not weights.all():
            X, weights = X[weights > 0], weights[weights > 0]
        if isinstance(self.init, str):
            check_choice(self.init, "init", ["k-means++"])
            # In a fixed order, so that a seed gives the same start however rows come.
            rows, weights = distinct_rows(X, weights)
            X, generator = X.take(rows, axis=0), as_generator(self.random_state)
            cloud = make_cloud(X, weights, c)
            starts = [cloud.seeds(c, generator) for _ in range(n_init)]
        else:
            starts, cloud = (
                [self._given_centers(c, X.shape[1])],
                make_cloud(X, weights, c),
            )
        m = asked or 2.0
        while True:
            best = best_run(cloud, starts, m, *limits)
            if not has_collapsed(best, m, weights.sum()):
                return best, m
            if closest_pair(starts[0]) == 0:
                warn(
                    "Some clusters coincide, since X or `init` has fewer than "
                    f"{c} distinct rows. Ask for fewer clusters."
                )
                return best, m
            lower = safe_fuzziness(X, weights, m)
            if asked or m < 1.001:
                warn(
                    f"The clusters have collapsed at fuzziness {m:.4g}: some centres "
                    f'coincide. Try `fuzziness` of {lower:.4g} or "auto", or fewer '
                    "clusters."
                )
                return best, m
            m = lower

    def _given_centers(self, c: int, p: int) -> np.ndarray:
        remedy = f'`init` must be "k-means++" or finite centres of shape {(c, p)}.'
        try:
            centers = check_table(self.init)
        except (TypeError, ValueError) as error:
            raise ValueError(remedy) from error
        if centers.shape != (c, p):
            raise ValueError(f"{remedy} It has shape {centers.shape}.")
        return centers

    def _memberships(self, X: np.ndarray) -> np.ndarray:
        from .._compute.cmeans import Cloud

        centers, (n, p) = self.cluster_centers_, X.shape
        # Once the centres have collapsed, their distances say nothing of the scale.
        least = 1e-6 * math.sqrt(self.objective_ / len(self._shares))
        unit = max(np.abs(centers - centers[0]).max(), least) or 1.0
        frame, out = Frame(centers[0], np.full(p, unit)), np.empty((len(centers), n))
        for part in blocks(n, p + len(centers), max(2**17, 128 * p)):
            with np.errstate(all="ignore"):
                rows = frame.pull_in(X[part], 1e10)
            cloud = Cloud(rows, np.ones(len(rows)), centers[0], unit)
            out[:, part] = cloud.run(centers, self.fuzziness_).memberships
        return out

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return memberships. They sum to 1, but are not calibrated probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to place.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Membership of each cluster.
        """
        check_is_fitted(self, "cluster_centers_")
        return self._memberships(check_features(self, X, reset=False)).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the nearest centre; ties go to the first.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to place.

        Returns
        -------
        ndarray of shape (n_samples,)
            Cluster numbers.
        """
        return _strongest(self.predict_proba(X).T)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return minus the objective J of these rows, as `KMeans.score` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to score.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        float
            Higher is better.
        """
        check_is_fitted(self, "cluster_centers_")
        values, centers = check_features(self, X, reset=False), self.cluster_centers_
        cloud = make_cloud(values, np.ones(len(values)), len(centers))
        return -cloud.run(centers, self.fuzziness_).objective


def _strongest(memberships: np.ndarray) -> np.ndarray:
    return first_true(memberships == memberships.max(axis=0)).astype(np.intp)
