"""Linear discriminant analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .._base import Reading
from .._compute import blocks, squared_lengths
from .._validation import check_integer, check_table
from ._rule import GaussianRule


class LinearDiscriminant(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, GaussianRule
):
    """Bayes' rule for normal classes that share a covariance, and Fisher's axes.

    The numbers are those of R's ``MASS::lda``: the pooled covariance W has divisor
    n - K, whatever the priors. Constant and redundant columns are ignored. If there are
    too few rows for W, it is shrunk towards its diagonal, with a warning.

    Parameters
    ----------
    priors : "equal", mapping, Series or sequence, default=None
        Class probabilities, by label or in the order of `classes_`. None takes the
        classes' shares of the sample.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        ``costs[true, predicted]``; `predict` minimises the expected cost.
    shrinkage : float or "auto", default=None
        Use (1 - shrinkage) W + shrinkage diag(W). "auto" minimises the leave-one-out
        Brier score.
    n_components : int, default=None
        Number of axes to transform to and to predict from; by default all,
        min(n_classes - 1, n_features).
    rule : {"plug_in", "predictive"}, default="plug_in"
        "predictive" allows for the error of the estimates, with Student-t densities.
    covariance_estimator : estimator, default=None
        Estimates each class's location and covariance, from standardised columns.
        `sklearn.covariance.MinCovDet` gives a robust rule.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted labels.
    priors_ : ndarray of shape (n_classes,)
        Priors used.
    means_ : ndarray of shape (n_classes, n_features)
        Class means.
    shrinkage_ : float
        Shrinkage used.
    scalings_ : ndarray of shape (n_features, n_axes)
        Coefficients of the axes, giving scores of unit variance within classes. On each
        axis the largest standardised coefficient is positive.
    xbar_ : ndarray of shape (n_features,)
        Origin of the scores: the class means averaged by the priors.
    explained_variance_ratio_ : ndarray of shape (n_axes,)
        Each axis's share of the variance between classes, MASS's proportion of trace.
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
        Slopes of the plug-in rule's `decision_function`.
    intercept_ : ndarray of shape (n_classes,) or (1,)
        Its intercepts, priors included.

    Examples
    --------
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.datasets import load_insects
    >>> X, y = load_insects(return_X_y=True)
    >>> model = LinearDiscriminant().fit(X, y)
    >>> model.predict_proba([[194, 124, 49]]).round(7)
    array([[0.0582333, 0.9417667]])
    >>> model.transform([[194, 124, 49]]).round(7)
    array([[0.5419421]])
    """

    _spread = "pooled"

    def __init__(
        self,
        *,
        priors: Any = None,
        costs: Any = None,
        shrinkage: float | str | None = None,
        n_components: int | None = None,
        rule: str = "plug_in",
        covariance_estimator: Any = None,
    ) -> None:
        self.priors = priors
        self.costs = costs
        self.shrinkage = shrinkage
        self.n_components = n_components
        self.rule = rule
        self.covariance_estimator = covariance_estimator

    def _pooling(self) -> float:
        return 1.0

    def _finish(self) -> None:
        normals = self._normals
        frame, (whitener,), priors = normals.frame, normals.whiteners, self.priors_
        K = len(priors)
        most = min(K - 1, self.n_features_in_)
        wanted = most
        if self.n_components is not None:
            wanted = check_integer(self.n_components, "n_components", otherwise="None")
        if wanted > most:
            raise ValueError(
                f"`n_components` is {wanted}, but {K} classes in {self.n_features_in_} "
                f"features have only {most} discriminant axes."
            )
        origin = priors @ normals.means
        centroids = (normals.means - origin) @ whitener.T
        _, strengths, axes = np.linalg.svd(
            np.sqrt(priors)[:, None] * centroids, full_matrices=False
        )
        axes, variances = axes[:wanted], strengths**2
        if wanted < min(most, len(whitener)):
            centroids = centroids @ axes.T @ axes
            means = origin + np.linalg.solve(whitener, centroids.T).T
            self._normals = normals._replace(means=means)
        directions = frame.pull_back(np.concatenate([axes, centroids]) @ whitener)
        scalings, self._slopes = directions[: len(axes)], directions[len(axes) :]
        sizes = np.abs(scalings) * np.where(np.isinf(frame.scale), 0, frame.scale)
        # The first of the nearly largest, so that rounding cannot flip an axis.
        leading = (sizes >= 0.99999 * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
        self.scalings_ = scalings.T * np.sign(scalings[np.arange(len(axes)), leading])
        self.explained_variance_ratio_ = variances[:wanted] / (variances.sum() or 1)
        self.xbar_ = priors[priors > 0] @ self.means_[priors > 0]
        lengths = squared_lengths(centroids)
        self._offsets = -self._slopes @ self.xbar_ - lengths / 2
        # With one class very far off, linear scores would lose the others' differences.
        close = K == 2 or lengths.max() < 1e7
        self._linear = bool(normals.evidence is None and close)
        with np.errstate(divide="ignore"):
            self.coef_, self.intercept_ = (
                self._slopes.copy(),
                self._offsets + np.log(priors),
            )
        if K == 2:
            self.coef_ = self.coef_[1:] - self.coef_[:1]
            self.intercept_ = self.intercept_[1:] - self.intercept_[:1]
        self._n_features_out = len(axes)

    @property
    def covariance_(self) -> np.ndarray:
        """Covariance used, (n_features, n_features); zero for ignored columns."""
        return self._covariances()[0]

    def _log_scores(self, X: np.ndarray) -> np.ndarray:
        if not self._linear:
            return self._log_densities(X)
        return self._slopes @ X.T + self._offsets[:, None]

    def _read_posteriors(self, X: Any, read: Reading) -> np.ndarray:
        self._require_fit()
        if not self._linear:
            return super()._read_posteriors(X, read)

        def finish(scores: np.ndarray, far_rows: np.ndarray | None) -> np.ndarray:
            if far_rows is not None:
                return read(self._posterior_scores(far_rows))
            if len(scores) == 1 < len(self.classes_):  # the log odds
                scores = np.concatenate([np.zeros(scores.shape), scores])
            return read(scores)

        return self._affine(X, self.coef_, self.intercept_, finish)

    def _log_densities(self, X: np.ndarray) -> np.ndarray:
        return self._normals.log_densities(X)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return scores that are highest for the class that `predict` gives.

        These are log posteriors, up to a constant for each row; under the plug-in rule,
        ``X @ coef_.T + intercept_``. With `costs` they are minus the log of the
        expected cost.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to score.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            For two classes, the second's score less the first's: the log odds.
        """

        def read(scores: np.ndarray) -> np.ndarray:
            merits = self._merits(scores)
            return merits[1] - merits[0] if len(merits) == 2 else merits

        return self._read_posteriors(X, read).T

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the scores on Fisher's axes, as MASS's ``predict(fit)$x``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows to project.

        Returns
        -------
        ndarray of shape (n_samples, n_axes)
            ``(X - xbar_) @ scalings_``.
        """
        self._require_fit()

        def finish(scores: np.ndarray, far_rows: np.ndarray | None) -> np.ndarray:
            if far_rows is not None and not np.isfinite(scores).all():
                raise ValueError(
                    "X has values so large that their scores overflow. If they are "
                    "codes for missing values, drop those rows."
                )
            return scores

        return self._affine(X, self.scalings_.T, -self.xbar_ @ self.scalings_, finish).T

    def _affine(
        self,
        X: Any,
        slopes: np.ndarray,
        offsets: np.ndarray,
        finish: Callable[[np.ndarray, np.ndarray | None], np.ndarray],
    ) -> np.ndarray:
        """Return ``finish`` of slopes @ X.T + offsets, in one pass over X.

        It is called on each block while that is in the cache, and is also given the
        block's rows if any product is huge.
        """
        # A NaN or an infinity shows in the products, unless its column has no slope.
        checked = not slopes.any(axis=0).all()
        queries = self._check_queries(X, finite=checked)
        n, p = queries.shape
        width = p / 8 if queries.dtype == np.float64 else p  # a copy needs room too
        with np.errstate(all="ignore"):
            for part in blocks(n, len(slopes) + 3 + width, max(2**17, 256 * width)):
                scores = slopes @ queries[part].astype(np.float64, copy=False).T
                scores += offsets[:, None]
                huge = not np.vdot(scores, scores) < np.inf
                if huge and not checked:
                    check_table(X, training=False, native=True)
                    checked = True
                result = finish(scores, queries[part] if huge else None)
                if part.stop - part.start == n:
                    return result
                if part.start == 0:
                    out = np.empty((*result.shape[:-1], n), result.dtype)
                out[..., part] = result
        return out

    def _shortcuts_apply(self, rescaled: bool) -> bool:
        return self.n_components is None and super()._shortcuts_apply(rescaled)
