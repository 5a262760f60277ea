"""Quadratic and regularised discriminant analysis."""

from typing import Any

import numpy as np

from ._rule import GaussianRule, check_share


class QuadraticDiscriminant(GaussianRule):
    """Bayes' rule for normal classes, each with its own covariance.

    The numbers are those of R's ``MASS::qda``: a class's covariance S_k has divisor
    n_k - 1. With the pooled covariance W, the rule uses

    (1 - shrinkage) [(1 - pooling) S_k + pooling W] + shrinkage diag(W).

    Constant and redundant columns are ignored. A class for which that matrix is
    singular borrows more from W, with a warning.

    Parameters
    ----------
    priors : "equal", mapping, Series or sequence, default=None
        Class probabilities, by label or in the order of `classes_`. None takes the
        classes' shares of the sample.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        ``costs[true, predicted]``; `predict` minimises the expected cost.
    pooling : float or "auto", default=None
        From 0 to 1, which is the linear rule. "auto" minimises the leave-one-out Brier
        score.
    shrinkage : float or "auto", default=None
        From 0 to 1, which ignores correlations. "auto" is as for `pooling`.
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
    pooling_ : float
        Pooling given or chosen.
    class_pooling_ : ndarray of shape (n_classes,)
        Pooling used for each class: more than `pooling_` if the class had to borrow.
    shrinkage_ : float
        Shrinkage used.

    Examples
    --------
    >>> from skdisc import QuadraticDiscriminant
    >>> from skdisc.datasets import load_banknotes
    >>> X, y = load_banknotes(return_X_y=True)
    >>> priors = {"counterfeit": 0.01, "genuine": 0.99}
    >>> QuadraticDiscriminant(priors=priors).fit(X, y).score(X, y)
    0.995
    """

    _spread = "each"

    def __init__(
        self,
        *,
        priors: Any = None,
        costs: Any = None,
        pooling: float | str | None = None,
        shrinkage: float | str | None = None,
        rule: str = "plug_in",
        covariance_estimator: Any = None,
    ) -> None:
        self.priors = priors
        self.costs = costs
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.rule = rule
        self.covariance_estimator = covariance_estimator

    def _pooling(self) -> float | str:
        return check_share(self.pooling, "pooling")

    def _finish(self) -> None:
        self.pooling_, self.class_pooling_ = self._poolings

    @property
    def covariances_(self) -> np.ndarray:
        """Covariances used, (n_classes, n_features, n_features); zero where ignored."""
        covariances = self._covariances()
        return covariances.repeat(len(self.classes_) // len(covariances), axis=0)
