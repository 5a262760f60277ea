"""The Bayes rule of known populations."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import DensityClassifier
from ._validation import Sample, listing
from .distributions._protocol import check_populations, log_density

# Below this, rounding starts to hide the difference between two log densities.
_FAINT = -1e13


class OracleClassifier(DensityClassifier):
    """The best possible classifier, for populations that are known.

    It estimates nothing: `fit` only checks the features and records the classes. Its
    error is the Bayes error, the yardstick of a simulation. The distributions are in
    the data's own units, so put no transformer in front of it.

    Parameters
    ----------
    distributions : mapping or list
        For each class label, an object with ``logpdf``, such as a frozen SciPy
        distribution or one from `skdisc.distributions`. A list is in the order of
        `classes_`.
    priors : "equal", None, mapping or array-like, default="equal"
        Class probabilities. None takes the class shares of ``y``.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        ``costs[true, predicted]``. `predict` minimises the expected cost.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels seen in `fit`, sorted.
    distributions_ : list
        The distribution of each class.
    priors_ : ndarray of shape (n_classes,)
        The priors in use.

    Notes
    -----
    Where every density is zero, the posteriors are the priors.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from skdisc import OracleClassifier
    >>> oracle = OracleClassifier({"low": norm(0, 1), "high": norm(2, 1)})
    >>> oracle.fit([[0], [2]], ["low", "high"]).predict([[0.9], [1.1]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self, distributions: Any, *, priors: Any = "equal", costs: Any = None
    ) -> None:
        self.distributions = distributions
        self.priors = priors
        self.costs = costs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # type: ignore[override]
        """Check that the distributions describe these features and classes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self
            The classifier, ready to predict.
        """
        self._fit_rows(X, y)
        return self

    def _fit(self, sample: Sample) -> None:
        known = check_populations(self.distributions, "logpdf")
        # NumPy's dates and Python's do not hash alike, and the keys may be either.
        labels = [
            plain if plain in known else label
            for label, plain in zip(self.classes_, self.classes_.tolist(), strict=True)
        ]
        if not isinstance(self.distributions, Mapping):
            if len(known) != len(labels):
                raise ValueError(
                    f"`distributions` lists {len(known)}, but y has "
                    f"{listing(labels, 'class')}. List one for each, or give a mapping "
                    "from label to distribution, which may hold more."
                )
            known = dict(zip(labels, known.values(), strict=True))
        if missing := [label for label in labels if label not in known]:
            raise ValueError(
                f"`distributions` has no entry for {listing(missing, 'class')}. Give "
                f"one for each of {listing(labels)}."
            )
        self.distributions_ = [known[label] for label in labels]
        self._center = np.median(sample.X, axis=0)
        # With as many rows as columns, a distribution that reads points as columns
        # would pass unnoticed.
        probe = np.tile(self._center, (3 if len(self._center) == 2 else 2, 1))
        for label in labels:
            try:
                with np.errstate(all="ignore"):
                    values = log_density(known[label], probe)
                if np.isnan(values).any():
                    raise ValueError("`logpdf` gave NaN. Check its parameters.")
            except ValueError as error:
                raise ValueError(
                    f"The distribution of {listing([label], 'class')} does not fit X: "
                    f"{error}"
                ) from error

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        scores = np.array([log_density(each, X) for each in self.distributions_])
        return np.fmax(scores, -np.inf)  # NaN, from overflow far away, becomes -inf

    def _pull_in(self, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if _FAINT < scores.min() <= scores.max() < -_FAINT:
            return scores
        possible = self.priors_ > 0
        top = scores[possible].max(axis=0)
        lost = np.flatnonzero(top < _FAINT)
        if len(lost):
            rivals = scores[:, lost][possible] >= top[lost] * (1 + 1e-10)
            # Where one class clearly leads, only a risk of overflow is a reason.
            lost = lost[(rivals.sum(axis=0) > 1) | (top[lost] < -1e100)]
        if len(lost):
            # Far out the winner depends on the direction alone, which is kept.
            offsets = X[lost] - self._center
            offsets /= np.maximum(np.abs(offsets).max(axis=1) / 1e100, 1)[:, None]
            near = self._log_scores(self._center + offsets)
            # A normal log density is quadratic, so this step lands at `_FAINT`.
            best = near[possible].max(axis=0)
            step = np.sqrt(_FAINT / np.minimum(best, _FAINT))[:, None]
            nearer = self._log_scores(self._center + offsets * step)
            helped = np.isfinite(best) & (nearer[possible].max(axis=0) > best)
            near[:, helped] = nearer[:, helped]
            near[:, best == -np.inf] = 0
            scores[:, lost] = near
        return np.minimum(scores, -_FAINT)  # a density may have a pole
