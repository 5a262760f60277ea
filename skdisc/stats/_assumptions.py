"""Every check of the Gaussian rules' assumptions, as labelled tables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import ndtr

from .._compute import UndefinedError
from .._validation import Sample, as_generator, check_number, listing
from ._covariances import box_test
from ._geometry import at_most, centered, labelled_sample, lengths, sphered
from ._normality import henze_zirkler_test, kurtosis_test, skewness_test
from ._outliers import outlier_table
from ._results import NormalityResult, sentences, titled_tables
from ._shapiro import SHAPIRO_ROWS, royston_test, shapiro_scores, shapiro_statistics

_COLUMNS = ["statistic", "df", "pvalue", "verdict", "note"]
_SPHERED_TESTS = {
    "mardia_skewness": skewness_test,
    "mardia_kurtosis": kurtosis_test,
    "henze_zirkler": henze_zirkler_test,
}
_MULTIVARIATE_ROWS = 20_000  # Henze-Zirkler's work grows as the square of the rows


@dataclass(frozen=True, eq=False, repr=False)
class AssumptionsResult:
    """Tables of checks.

    The four tables of tests have the columns statistic, df (where there is one),
    pvalue, verdict and note. The verdict on the assumption is "rejected", "not
    rejected", "undefined" or "uninformative". For the last two the note gives the
    reason; the numbers of an undefined test are missing.

    Attributes
    ----------
    shapiro : DataFrame
        Shapiro-Wilk tests of normality, indexed by class and feature.
    multivariate_normality : DataFrame
        Indexed by class and test: mardia_skewness, mardia_kurtosis, henze_zirkler and
        royston.
    bartlett : DataFrame
        Tests of equal variances, indexed by feature.
    box_m : DataFrame
        One row: the test of equal covariance matrices.
    outliers : DataFrame
        Indexed by class: n_rows, n_outliers (missing if undefined) and note.
    outlier_rows : DataFrame
        The flagged rows, with the index of X: class, squared_distance and pvalue.
        Farthest out first.
    alpha : float
        The level of the verdicts.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import check_assumptions
    >>> checks = check_assumptions(*load_iris(return_X_y=True))
    >>> checks.bartlett["verdict"].tolist()
    ['rejected', 'not rejected', 'rejected', 'rejected']
    """

    shapiro: pd.DataFrame
    multivariate_normality: pd.DataFrame
    bartlett: pd.DataFrame
    box_m: pd.DataFrame
    outliers: pd.DataFrame
    outlier_rows: pd.DataFrame
    alpha: float

    __repr__ = titled_tables


def check_assumptions(
    X: ArrayLike, y: ArrayLike, *, alpha: float = 0.05, random_state: Any = 0
) -> AssumptionsResult:
    """Check whether the classes are normal, share a covariance, and hold outliers.

    A test that is undefined or uninformative for the data says why in its row, naming
    the class, and the other tests still run. No allowance is made for the number of
    tests: about `alpha` of them reject on data that meet every assumption.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Numeric features.
    y : array-like of shape (n_samples,)
        Class labels.
    alpha : float, default=0.05
        A p-value under this gives the verdict "rejected".
    random_state : int, RandomState or Generator, default=0
        Seeds the search for outliers.

    Returns
    -------
    AssumptionsResult
        Tables labelled by class and column.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import check_assumptions
    >>> checks = check_assumptions(*load_iris(return_X_y=True))
    >>> checks.box_m[["statistic", "df", "verdict"]].round(2)
           statistic    df   verdict
    test
    box_m     140.94  20.0  rejected
    """
    level = check_number(alpha, "alpha", 0, 1, above=True)
    sample = labelled_sample(X, y)
    seed = as_generator(random_state).integers(2**63)
    classes = pd.Index(sample.classes, name="class")
    features = pd.Index(sample.names, name="feature", tupleize_cols=False)
    tests = pd.Index([*_SPHERED_TESTS, "royston"], name="test")

    shapiro, normality = [], []
    counts: list[tuple] = []
    flagged: list[tuple] = []
    for label, rows in zip(sample.classes, sample.members, strict=True):
        values, subject = sample.X[rows], listing([label], "class")
        shapiro += _shapiro(values, subject)
        normality += _normality(values, sample.names, subject)
        try:
            rng = np.random.default_rng(seed)
            table = outlier_table(values, sample.names, subject, 0.975, rng)
        except UndefinedError as reason:
            counts.append((len(rows), None, str(reason)))
        else:
            counts.append((len(rows), table["outlier"].sum(), table.attrs["note"]))
            found = table.set_index(rows).query("outlier")
            flagged += zip(
                found.index, found["squared_distance"], found["pvalue"], strict=True
            )

    def tabulate(results: list[Any], index: pd.Index) -> pd.DataFrame:
        table = pd.DataFrame([_row(r, level) for r in results], index, _COLUMNS)
        return table.astype(dict.fromkeys(_COLUMNS[:3], float))

    by_class = pd.MultiIndex.from_product
    return AssumptionsResult(
        shapiro=tabulate(shapiro, by_class([classes, features])).drop(columns="df"),
        multivariate_normality=tabulate(normality, by_class([classes, tests])),
        bartlett=tabulate(_bartlett(sample), features),
        box_m=tabulate([_attempt(box_test, sample)], pd.Index(["box_m"], name="test")),
        outliers=pd.DataFrame(counts, classes, ["n_rows", "n_outliers", "note"]).astype(
            {"n_outliers": "Int64"}
        ),
        outlier_rows=_outlier_rows(flagged, sample, X),
        alpha=level,
    )


def _attempt(test: Callable[..., Any], *arguments: Any) -> Any:
    """Return a test's result, or the reason in words why there is none."""
    try:
        return test(*arguments)
    except UndefinedError as reason:
        return str(reason)


def _row(result: Any, alpha: float) -> tuple:
    if isinstance(result, str):
        return None, None, None, "undefined", result
    verdict = "rejected" if result.pvalue < alpha else "not rejected"
    if not result.reliable:
        verdict = "uninformative"
    return result.statistic, result.df, result.pvalue, verdict, result.note


def _shapiro(X: np.ndarray, subject: str) -> list[Any]:
    X, subset = at_most(X, SHAPIRO_ROWS)
    n, p = X.shape
    if n < 3:
        return [f"The test needs 3 rows, and {subject} has {n}."] * p
    Z = centered(X)
    live = np.flatnonzero(lengths(Z))
    W = shapiro_statistics(Z[:, live].T)
    pvalues = ndtr(-shapiro_scores(W, n))
    levels = 1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    results: list[Any] = [f"The feature is constant in {subject}."] * p
    for j, statistic, pvalue in zip(live, W.tolist(), pvalues.tolist(), strict=True):
        ties = ""
        if levels[j] <= min(10, n / 2):
            ties = (
                f"Only {levels[j]} distinct values in {subject}: ties alone can reject."
            )
        results[j] = NormalityResult(statistic, pvalue, note=sentences(ties, subset))
    return results


def _normality(X: np.ndarray, names: list[Any], subject: str) -> list[Any]:
    some, subset = at_most(X, _MULTIVARIATE_ROWS)
    try:
        Z, note = sphered(some, names, subject)
    except UndefinedError as reason:
        return [str(reason)] * (len(_SPHERED_TESTS) + 1)
    note = sentences(subset, note)
    results = [test(Z, note, subject) for test in _SPHERED_TESTS.values()]
    return [*results, _attempt(royston_test, X, names, subject)]


def _bartlett(sample: Sample) -> list[Any]:
    groups = [centered(sample.X[rows]) for rows in sample.members]
    spreads = np.array([lengths(group) for group in groups])
    live = np.flatnonzero(spreads.all(axis=0))
    results: list[Any] = [
        f"The feature has no variance in {listing(sample.classes[flat], 'class')}."
        for flat in spreads.T == 0
    ]
    if len(live):
        test = stats.bartlett(*(group[:, live] for group in groups), axis=0)
        for j, statistic, pvalue in zip(live, *test, strict=True):
            results[j] = NormalityResult(statistic, pvalue, len(groups) - 1)
    return results


def _outlier_rows(flagged: list[tuple], sample: Sample, X: Any) -> pd.DataFrame:
    table = np.array(flagged).reshape(-1, 3)
    positions, distances, pvalues = table[np.argsort(-table[:, 1], kind="stable")].T
    rows = positions.astype(np.intp)
    return pd.DataFrame(
        {
            "class": sample.classes[sample.codes[rows]],
            "squared_distance": distances,
            "pvalue": pvalues,
        },
        index=X.index[rows] if isinstance(X, pd.DataFrame) else rows,
    )
