"""The leave-one-out estimate of a classifier's error."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._validation import check_costs
from ._losses import Interval, largest_loss, loss_interval, losses_of, no_information
from ._notices import collecting
from ._refitting import Problem, Refits


@dataclass(frozen=True, eq=False)
class LeaveOneOutResult:
    """What the rule fitted without each row says of that row.

    Attributes
    ----------
    error : float
        Share of rows misclassified, or their mean cost if `costs` were given.
    n_failed : int
        Rows left out of `error` because the fit without them failed. Their prediction
        is None, and their probabilities and loss are NaN.
    predictions : ndarray of shape (n_samples,)
        Predicted labels.
    proba : ndarray of shape (n_samples, n_classes) or None
        Probabilities in the order of `classes`, if the estimator gives them.
    classes : ndarray of shape (n_classes,)
        Sorted labels.
    row_losses : ndarray of shape (n_samples,)
        The loss of each prediction.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.model_selection import leave_one_out_error
    >>> leave_one_out_error(LinearDiscriminant(), *load_iris(return_X_y=True))
    LeaveOneOutResult(error=0.02, n_failed=0)
    """

    error: float
    n_failed: int
    predictions: np.ndarray = field(repr=False)
    proba: np.ndarray | None = field(repr=False)
    classes: np.ndarray = field(repr=False)
    row_losses: np.ndarray = field(repr=False)
    _cells: np.ndarray = field(repr=False)  # true * K + predicted
    _costs: np.ndarray | None = field(repr=False)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Counts, with a row for each true class and a column for each prediction."""
        size = len(self.classes)
        return pd.DataFrame(
            np.bincount(self._cells, minlength=size**2).reshape(size, size),
            index=pd.Index(self.classes, name="true"),
            columns=pd.Index(self.classes, name="predicted"),
        )

    def interval(self, confidence_level: float = 0.95) -> Interval:
        """Return limits for the true error of the rule fitted to the whole sample.

        This is Wilson's interval round `error`, with one trial for each row, widened
        for a weak rule. There each row sways the others' predictions, which can double
        the variance and push `error` far past that of guessing.

        Parameters
        ----------
        confidence_level : float, default=0.95
            Intended coverage.

        Returns
        -------
        Interval
            The pair ``(low, high)``.
        """
        size, largest = len(self.classes), largest_loss(self._costs)
        chance = no_information(
            self._cells // size, self._cells % size, size, self._costs
        )
        capped = min(self.error, chance)
        n_units = len(self._cells) / (1 + (capped / (chance or 1)) ** 2)
        return loss_interval((capped, self.error), n_units, largest, confidence_level)


def leave_one_out_error(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    costs: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> LeaveOneOutResult:
    """Classify each row by the rule fitted to all the others.

    The result is that of refitting n times; skdisc's rules reach it in closed form
    where they can. Default priors are therefore estimated again without each row. R's
    ``lda(CV=TRUE)`` holds them fixed: give the estimator `priors` to do the same.

    Parameters
    ----------
    estimator : classifier
        Any scikit-learn classifier, pipeline or search. It is cloned, never fitted.
    X : array-like of shape (n_samples, n_features)
        Features. A data frame reaches the estimator as a data frame.
    y : array-like of shape (n_samples,)
        Class labels.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        The loss ``costs[true, predicted]``; by default 1 for any mistake. It scores
        the predictions and does not change them.
    n_jobs : int, default=None
        Workers for refitting.
    progress : bool, default=True
        Show a progress bar once refitting has taken a few seconds.

    Returns
    -------
    LeaveOneOutResult
        The error, predictions, probabilities, confusion table and ``interval()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.model_selection import leave_one_out_error
    >>> X, y = load_iris(return_X_y=True)
    >>> leave_one_out_error(LinearDiscriminant(), X, y).confusion
    predicted   0   1   2
    true
    0          50   0   0
    1           0  48   2
    2           0   1  49
    """
    problem = Problem(estimator, X, y)
    classes, truth, n = problem.classes, problem.codes, len(problem.y)
    loss = check_costs(costs, classes)
    with collecting() as notices:
        _, found = problem.shortcut("_leave_one_out")
        if found is None:
            # Bad data or parameters raise here, at once and in their own words.
            soft = hasattr(problem.fit_whole(None), "predict_proba")
            proba = np.empty((n, len(classes))) if soft else None
            found = np.zeros(n, dtype=np.intp), proba, np.ones(n, dtype=bool)

    codes, proba, pending = found[0], found[1], found[2].nonzero()[0]
    refits, failed = Refits(problem, n_jobs, progress), np.zeros(n, dtype=bool)
    tasks = ((np.delete(np.arange(n), row), np.array([row]), None) for row in pending)
    outcomes = refits.run(tasks, len(pending), proba=proba is not None)
    for outcome, row in zip(outcomes, pending, strict=True):
        if outcome.codes is None:
            failed[row] = True
        else:
            codes[row] = outcome.codes[0]
        if proba is not None:
            proba[row] = np.nan if outcome.proba is None else outcome.proba[0]
    refits.report(notices, n)

    predictions = classes[codes]
    losses, cells = losses_of(truth, codes, loss), truth * len(classes) + codes
    total = losses.sum()
    if refits.failures:
        total, cells = losses[~failed].sum(), cells[~failed]
        predictions = predictions.astype(object)
        predictions[failed], losses[failed] = None, np.nan
    return LeaveOneOutResult(
        error=float(total / len(cells)),
        n_failed=len(refits.failures),
        predictions=predictions,
        proba=proba,
        classes=classes,
        row_losses=losses,
        _cells=cells,
        _costs=loss,
    )
