"""Efron's bootstrap estimates of a classifier's error."""

from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._compute import blocks
from .._validation import as_generator, check_costs, check_integer, require_memory
from ._losses import Interval, largest_loss, loss_interval, losses_of, no_information
from ._notices import collecting
from ._refitting import Problem, Refits
from ._splitters import (
    BaseBootstrap,
    GroupBootstrap,
    Split,
    StratifiedBootstrap,
    as_split,
)


@dataclass(frozen=True, eq=False)
class BootstrapErrorResult:
    """Estimates of error, or of expected cost if `costs` were given.

    Attributes
    ----------
    apparent : float
        Error on the whole sample of the rule fitted to it. Too low.
    out_of_bag : float
        Mean over resamples of the error on the rows left out.
    leave_one_out_bootstrap : float
        Mean over rows of the error in the resamples that leave the row out. Too high,
        as a resample holds only 63% of the rows.
    no_information : float
        Error of the fitted rule if labels had nothing to do with features.
    point632 : float
        ``0.368 * apparent + 0.632 * leave_one_out_bootstrap``.
    point632_plus : float
        The .632 estimate, raised as far as the rule overfits. The one to report.
    n_resamples : int
        Resamples behind the estimates.
    n_failed : int
        Further resamples, left out because the fit failed.
    row_losses : ndarray of shape (n_samples,)
        Each row's mean loss in the resamples that leave it out; NaN if none does, but
        the greatest loss if it is the only row of its class. Subtract two rules' losses
        on the same resamples to compare them in pairs.
    apparent_losses : ndarray of shape (n_samples,)
        Each row's loss under the rule fitted to the whole sample.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.model_selection import bootstrap_error
    >>> X, y = load_iris(return_X_y=True)
    >>> bootstrap_error(LinearDiscriminant(), X, y, random_state=0).apparent
    0.02
    """

    apparent: float
    out_of_bag: float
    leave_one_out_bootstrap: float
    no_information: float
    point632: float
    point632_plus: float
    n_resamples: int
    n_failed: int
    row_losses: np.ndarray = field(repr=False)
    apparent_losses: np.ndarray = field(repr=False)
    _n_units: float = field(repr=False)
    _largest_loss: float = field(repr=False)

    def interval(self, confidence_level: float = 0.95) -> Interval:
        """Return limits for the true error of the rule fitted to the whole sample.

        This is Wilson's interval, with one trial for each row, or for each group if
        there are groups. It spans `point632_plus`, which can flatter a rule that
        overfits, and `leave_one_out_bootstrap`. More resamples do not narrow it.

        Parameters
        ----------
        confidence_level : float, default=0.95
            Intended coverage.

        Returns
        -------
        Interval
            The pair ``(low, high)``.
        """
        estimates = (self.point632_plus, self.leave_one_out_bootstrap)
        return loss_interval(
            estimates, self._n_units, self._largest_loss, confidence_level
        )


def bootstrap_error(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = 200,
    groups: ArrayLike | None = None,
    costs: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> BootstrapErrorResult:
    """Estimate a classifier's error by the bootstrap, up to the .632+ estimate.

    Follows Efron and Tibshirani (1997). The result is that of refitting to every
    resample; skdisc's rules reach it without refitting where they can. A search inside
    `estimator` keeps the copies of a row in one fold, and priors and costs are cut down
    to the classes that a resample holds.

    Parameters
    ----------
    estimator : classifier
        Any scikit-learn classifier, pipeline or search. It is cloned, never fitted.
    X : array-like of shape (n_samples, n_features)
        Features. A data frame reaches the estimator as a data frame.
    y : array-like of shape (n_samples,)
        Class labels.
    cv : int, splitter or iterable of (train, test), default=200
        A number means `StratifiedBootstrap`, or `GroupBootstrap` if there are `groups`.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label are drawn together.
    costs : array-like or DataFrame of shape (n_classes, n_classes), default=None
        The loss ``costs[true, predicted]``; by default 1 for any mistake. It scores
        the predictions and does not change them.
    random_state : int, RandomState or Generator, default=None
        Seeds the resamples if `cv` is a number, and any unseeded part of `estimator`.
    n_jobs : int, default=None
        Workers for refitting. The result does not depend on it.
    progress : bool, default=True
        Show a progress bar once refitting has taken a few seconds.

    Returns
    -------
    BootstrapErrorResult
        The estimates, and ``interval()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.model_selection import bootstrap_error
    >>> X, y = load_iris(return_X_y=True)
    >>> result = bootstrap_error(LinearDiscriminant(), X, y, random_state=0)
    >>> round(result.point632_plus, 2), [round(end, 2) for end in result.interval()]
    (0.02, [0.01, 0.06])
    """
    problem = Problem(estimator, X, y, groups)
    loss = check_costs(costs, problem.classes)
    rng = as_generator(random_state)
    counts, tested, listed = _resamples(cv, problem, groups, rng)
    seeds: list[Any] = [None] * (len(counts) + 1)
    if random_state is not None:
        seeds = rng.integers(2**31 - 1, size=len(seeds)).tolist()

    with collecting() as notices:
        model, found = problem.shortcut("_bootstrap", counts)
        if found is None:
            model = problem.fit_whole(seeds[-1])
            dtype = np.min_scalar_type(len(problem.classes))
            found = np.zeros(counts.shape, dtype), np.ones(len(counts), dtype=bool)
        fitted = problem.encode(model.predict(X))

    predicted, pending = found[0], np.flatnonzero(found[1])
    refits = Refits(problem, n_jobs, progress)
    tasks = (
        (*(listed[b] if listed else as_split(counts[b])), seeds[b]) for b in pending
    )
    for outcome, b in zip(refits.run(tasks, len(pending)), pending, strict=True):
        if outcome.failure:
            tested[b] = False
        else:
            predicted[b, tested[b]] = outcome.codes
    refits.report(notices, len(counts))
    return _estimates(problem, loss, fitted, predicted, tested, len(refits.failures))


def _resamples(
    cv: Any, problem: Problem, groups: Any, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, list[Split]]:
    """Return copies (B, n), the mask of rows to test, and any splits given as rows."""
    n = len(problem.y)
    if cv is None or isinstance(cv, Number | str):
        n_splits = check_integer(
            cv, "cv", otherwise="a splitter or (train, test) pairs"
        )
        kind = StratifiedBootstrap if groups is None else GroupBootstrap
        cv = kind(n_splits, random_state=rng)
    if getattr(type(cv), "split", None) is BaseBootstrap.split:
        require_memory(
            cv.n_splits * n / 2,
            f"Drawing {cv.n_splits:,} resamples of {n:,} rows",
            "Ask for fewer resamples.",
        )
        counts = np.concatenate(list(cv._counts(n, problem.codes, groups)))
        return counts, counts == 0, []
    pairs = cv.split(problem.X, problem.y, groups) if hasattr(cv, "split") else cv
    listed = [(_as_rows(a, n), np.unique(_as_rows(b, n))) for a, b in pairs]
    listed = [(train, test) for train, test in listed if len(test)]
    if not listed:
        raise ValueError("`cv` gave no split with a row to test on.")
    copies, tested = [], np.zeros((len(listed), n), dtype=bool)
    for b, (train, test) in enumerate(listed):
        drawn = np.bincount(train, minlength=n)
        if drawn[test].any() or not len(train):
            raise ValueError(
                f"Split {b} of `cv` must train on some rows and test on others. Test "
                "on the rows that the resample leaves out."
            )
        copies.append(drawn.astype(np.min_scalar_type(drawn.max())))
        tested[b, test] = True
    return np.stack(copies), tested, listed


def _as_rows(chosen: Any, n: int) -> np.ndarray:
    rows = np.asarray(chosen)
    if rows.dtype == bool and rows.shape == (n,):
        return np.flatnonzero(rows)
    if rows.size and not (
        rows.ndim == 1 and rows.dtype.kind in "iu" and 0 <= rows.min() <= rows.max() < n
    ):
        raise ValueError(
            f"`cv` must give (train, test) pairs of row positions from 0 to {n - 1}."
        )
    return rows.astype(np.intp, copy=False)


def _estimates(
    problem: Problem,
    loss: np.ndarray | None,
    fitted: np.ndarray,
    predicted: np.ndarray,
    tested: np.ndarray,
    n_failed: int,
) -> BootstrapErrorResult:
    """Apply the formulas of Efron and Tibshirani (1997) to the predictions."""
    n, n_classes = len(problem.y), len(problem.classes)
    truth = problem.codes.astype(predicted.dtype)

    by_row, times, by_resample = np.zeros(n), np.zeros(n), []
    for part in blocks(len(tested), n):
        held = tested[part].astype(np.float64)
        losses = losses_of(truth, predicted[part], loss)
        losses *= held
        by_row += losses.sum(axis=0)
        times += held.sum(axis=0)
        sizes = held.sum(axis=1)
        by_resample.append(losses.sum(axis=1)[sizes > 0] / sizes[sizes > 0])
    out_of_bag, seen = np.concatenate(by_resample), times > 0
    row_losses = np.divide(by_row, times, out=np.full(n, np.nan), where=seen)
    # A stratified resample never leaves out a class's only row. A rule without it
    # could not be right, as leave-one-out would find.
    lonely = ~seen & (np.bincount(truth)[truth] == 1)
    row_losses[lonely] = 1.0 if loss is None else loss.max(axis=1)[truth[lonely]]
    seen |= lonely

    apparent_losses = losses_of(truth, fitted, loss)
    apparent, left_out = float(apparent_losses.mean()), float(row_losses[seen].mean())
    chance = no_information(truth, fitted, n_classes, loss)
    point632 = 0.368 * apparent + 0.632 * left_out
    excess = min(left_out, chance) - apparent
    overfit = excess / (chance - apparent) if excess > 0 else 0.0

    n_units = float(seen.sum())
    if problem.groups is not None:
        # Kish's effective number, as if the rows of a group always erred together.
        n_units = n_units**2 / float((np.bincount(problem.groups[seen]) ** 2).sum())
    return BootstrapErrorResult(
        apparent=apparent,
        out_of_bag=float(out_of_bag.mean()),
        leave_one_out_bootstrap=left_out,
        no_information=chance,
        point632=point632,
        point632_plus=point632
        + excess * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit),
        n_resamples=len(out_of_bag),
        n_failed=n_failed,
        row_losses=row_losses,
        apparent_losses=apparent_losses,
        _n_units=n_units,
        _largest_loss=largest_loss(loss),
    )
