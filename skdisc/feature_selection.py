"""Stepwise selection of features by Wilks' lambda."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._base import all_or_nothing
from ._compute import CLEARLY_INDEPENDENT, NOISE, SWAMPED, Resolution, UndefinedError
from ._validation import check_choice, check_integer, check_number
from .stats._geometry import (
    SLIVER,
    Basis,
    Scatter,
    independent,
    labelled_sample,
    lengths,
)
from .stats._manova import f_test

__all__ = ["StepwiseSelector"]


class StepwiseSelector(SelectorMixin, BaseEstimator):
    """Select the features that most lower Wilks' lambda, one step at a time.

    A step is judged by the partial F test: the analysis of covariance of one feature,
    given the others selected. The p-values steer the search, and are too small to
    report, as each is the best of many. Put the selector in a pipeline, so that an
    estimate of error repeats the selection. At least one feature is always kept.

    Parameters
    ----------
    direction : {"both", "forward", "backward"}, default="both"
        "forward" starts from no features and adds; "backward" starts from all and
        removes; "both" goes forward, and after each step removes any that have become
        needless.
    alpha_enter : float, default=0.05
        The best candidate enters if its p-value is at most this.
    alpha_remove : float, default=0.1
        The weakest feature leaves if its p-value is above this. With "both", a value
        under `alpha_enter` counts as `alpha_enter`.
    max_features : int, default=None
        The most features to keep.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        Mask of the selected features.
    wilks_lambda_ : float
        Wilks' lambda of the selected features.
    steps_ : DataFrame
        A row for each step: action ("enter" or "remove"), feature, n_features and
        wilks_lambda after it, and its test: F, df1, df2 and pvalue.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a data frame.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.feature_selection import StepwiseSelector
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> selector = StepwiseSelector(alpha_enter=0.01).fit(X, y)
    >>> selector.steps_[["feature", "wilks_lambda"]].round(4)
                    feature  wilks_lambda
    step
    1     petal length (cm)        0.0586
    2      sepal width (cm)        0.0369
    3      petal width (cm)        0.0250
    """

    def __init__(
        self,
        direction: str = "both",
        *,
        alpha_enter: float = 0.05,
        alpha_remove: float = 0.1,
        max_features: int | None = None,
    ) -> None:
        self.direction = direction
        self.alpha_enter = alpha_enter
        self.alpha_remove = alpha_remove
        self.max_features = max_features

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Run the search.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features. Constant and redundant columns are never selected.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self
            The fitted selector.
        """
        direction = check_choice(
            self.direction, "direction", ["both", "forward", "backward"]
        )
        enter = check_number(self.alpha_enter, "alpha_enter", 0, 1)
        remove = check_number(self.alpha_remove, "alpha_remove", 0, 1)
        with all_or_nothing(self):
            sample = labelled_sample(X, y, self)
            most = len(sample.names)
            if self.max_features is not None:
                most = check_integer(
                    self.max_features, "max_features", otherwise="None"
                )
            search = _Search(Scatter.of(sample))
            if direction == "backward":
                search.start_from_all()
                search.prune(remove, most)
            while direction != "backward" and search.grow(enter, most):
                if direction == "both":
                    # Stricter removal than entry would go round in circles.
                    search.prune(max(enter, remove), most)
            self.support_ = np.isin(np.arange(len(sample.names)), search.selected)
            self.wilks_lambda_ = search.wilks
            self._steps = [
                tuple(step._replace(feature=sample.names[step.feature]))
                for step in search.steps
            ]
        return self

    @property
    def steps_(self) -> pd.DataFrame:
        """The table of steps."""
        check_is_fitted(self)
        index = pd.RangeIndex(1, len(self._steps) + 1, name="step")
        return pd.DataFrame(self._steps, index, list(_Step._fields))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Step(NamedTuple):
    action: str
    feature: Any
    n_features: int
    wilks_lambda: float
    F: float
    df1: float
    df2: float
    pvalue: float


class _Search:
    """The selected columns, and roots of the within and total sums of squares.

    A column's partial lambda is its residual within classes over its total residual,
    given the other selected columns. Every column gets a sliver of variance of its own,
    so that one which separates the classes perfectly needs no special case.
    """

    def __init__(self, scatter: Scatter) -> None:
        total = np.vstack([scatter.within, scatter.between])
        if scatter.degrees < 1 or not total.any():
            raise ValueError(
                "Nothing can be selected: X is constant, or no class has two rows."
            )
        scale = lengths(scatter.within)
        scale = np.where(scale > 0, scale, lengths(total))
        scale[scale == 0] = 1
        self.scatter = scatter
        self.roots = (scatter.within / scale, total / scale)
        self.squares = [lengths(root) ** 2 for root in self.roots]
        X, ordinary = scatter.sample.X, np.ones(len(scale))
        ordinary[scatter.frame.columns] = Resolution.of(X, scatter.frame).ordinary
        if (swamped := ordinary < SWAMPED).any():
            independent(X[:, swamped])  # refuses outliers that hide the other rows
        self.slivers = SLIVER * np.maximum(ordinary, NOISE**0.5)
        self.selected: list[int] = []
        self.steps: list[_Step] = []
        self.wilks = 1.0
        self.visited: set[frozenset[int]] = set()

    def start_from_all(self) -> None:
        try:
            self.selected = sorted(Basis.of(self.scatter).columns.tolist())
        except UndefinedError as reason:
            raise ValueError(f'{reason} Or pass direction="forward".') from None
        within, total = (np.abs(R.diagonal()) for _, R in self._factors())
        self.wilks = float(np.prod((within / total) ** 2))

    def grow(self, alpha: float, most: int) -> bool:
        """Enter the best column if it is good enough, and say whether it was."""
        if len(self.selected) >= min(most, self.scatter.degrees):
            return False
        within, total = (
            np.maximum(squares - lengths(Q[: len(root)].T @ root) ** 2, 0)
            for root, squares, (Q, _) in zip(
                self.roots, self.squares, self._factors(), strict=True
            )
        )
        new = (within > NOISE) | (total > NOISE * self.squares[1])
        new[self.selected] = False
        ratios = (within + self.slivers**2) / (total + self.slivers**2)
        while True:
            ratios[~new] = np.inf
            # The first of the nearly best, so that rounding cannot choose among equals.
            best = int((ratios <= ratios.min() * (1 + 1e-6)).argmax())
            after = frozenset([*self.selected, best])
            if not new.any() or after in self.visited:
                return False
            test = self._test(ratios[best], len(self.selected))
            if self.selected and test[-1] > alpha:
                return False
            if within[best] > CLEARLY_INDEPENDENT or self._all_count(list(after)):
                break
            new[best] = False
        self.visited.add(after)
        self.selected.append(best)
        self._record("enter", best, ratios[best], test)
        return True

    def prune(self, alpha: float, most: int) -> None:
        """Remove the weakest column while it is needless, or there are too many."""
        identity = np.eye(len(self.selected))
        factors = [solve_triangular(R, identity) for _, R in self._factors()]
        inverses = [factor @ factor.T for factor in factors]
        while len(self.selected) > 1:
            ratios = inverses[1].diagonal() / inverses[0].diagonal()
            worst = int(ratios.argmax())
            test = self._test(ratios[worst], len(self.selected) - 1)
            if test[-1] <= alpha and len(self.selected) <= most:
                return
            self._record("remove", self.selected.pop(worst), 1 / ratios[worst], test)
            rest = np.delete(np.arange(len(ratios)), worst)
            inverses = [
                (A - np.outer(A[worst], A[worst] / A[worst, worst]))[np.ix_(rest, rest)]
                for A in inverses
            ]

    def _all_count(self, columns: list[int]) -> bool:
        """Say whether none of these columns merely repeats the others."""
        frame = self.scatter.frame
        scale = np.full(len(frame.scale), np.inf)
        scale[columns] = frame.scale[columns]
        scatter = replace(self.scatter, frame=frame._replace(scale=scale))
        return len(Basis.of(scatter).columns) == len(columns)

    def _factors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        slivers = np.diag(self.slivers[self.selected])
        return [
            np.linalg.qr(np.vstack([root[:, self.selected], slivers]))
            for root in self.roots
        ]

    def _test(self, ratio: float, n_others: int) -> tuple[float, float, float, float]:
        df1, df2 = len(self.scatter.sizes) - 1, self.scatter.degrees - n_others
        return f_test(max(1 / float(ratio) - 1, 0.0), df1, df2)

    def _record(self, action: str, column: int, factor: float, test: tuple) -> None:
        self.wilks *= float(factor)
        self.steps.append(_Step(action, column, len(self.selected), self.wilks, *test))
