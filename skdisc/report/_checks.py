"""The section on assumptions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._validation import listing
from ..stats import AssumptionsResult
from ._document import Block, Bullets, Table
from ._findings import Findings
from ._formats import (
    ABSENT,
    at_most,
    class_names,
    counted,
    features_to_list,
    fixed,
    p_phrase,
    pvalue,
    side_by_side,
)

_TESTS = {
    "henze_zirkler": "Henze-Zirkler",
    "mardia_skewness": "Mardia skewness",
    "mardia_kurtosis": "Mardia kurtosis",
    "royston": "Royston",
}
_DECIDED = ["rejected", "not rejected"]


def normality_sentence(checks: AssumptionsResult) -> str:
    """Sum up one test of each class, since the worst of four would reject too often."""
    verdicts = checks.multivariate_normality["verdict"].xs(
        "henze_zirkler", level="test"
    )
    tested = verdicts[verdicts.isin(_DECIDED)]
    rejected = tested.index[tested == "rejected"]
    if tested.empty:
        return "Multivariate normality cannot be tested in any class."
    if len(rejected) == len(verdicts):
        found = "is rejected in every class"
    elif len(rejected):
        found = f"is rejected in {listing(rejected, 'class', 4)}"
    else:
        found = "is not rejected in any class" + " tested" * (
            len(tested) < len(verdicts)
        )
    untested = verdicts.index[~verdicts.isin(_DECIDED)]
    rest = f"; it cannot be tested in {listing(untested, 'class', 4)}" * bool(
        len(untested)
    )
    return f"Normality {found} (Henze-Zirkler, at 5%){rest}."


def covariance_sentence(checks: AssumptionsResult) -> str:
    """Sum up Box's M."""
    test = checks.box_m.iloc[0]
    if test["verdict"] not in _DECIDED:
        return "Equal covariances cannot be tested."
    return (
        f"Equal covariances are {test['verdict']} (Box's M: chi-square "
        f"{fixed(test['statistic'], 2)} on {fixed(test['df'], 0)} df, "
        f"{p_phrase(test['pvalue'])})."
    )


def assumptions_section(findings: Findings) -> Iterator[Block]:
    """Give the verdicts, then the p-values behind them."""
    checks = findings.assumptions
    box = checks.box_m.iloc[0]
    items = [
        normality_sentence(checks),
        f"{covariance_sentence(checks)} {box['note']}".strip(),
    ]
    normality = checks.multivariate_normality["verdict"]
    if box["verdict"] == "rejected" and (normality == "rejected").any():
        items[1] += " Box's M also reacts to a lack of normality."
    if len(flagged := checks.outlier_rows):
        items.append(
            f"Outlying by robust distance, but kept: {counted(len(flagged), 'row')} "
            f"(farthest first, index {listing(flagged.index, limit=5)})."
        )
        counts = checks.outliers.dropna(subset="n_outliers")
        if counts["n_rows"].min() < 10 * findings.data.X.shape[1]:
            items[-1] += " In classes this small, many rows are flagged by chance."
    yield Bullets(items)
    yield from _by_class(findings)
    yield _by_feature(findings)


def _cells(tests: pd.DataFrame, n_rows: int) -> np.ndarray:
    """Return starred p-values, in a row for each value of the outer index."""
    cells = [
        ABSENT if verdict not in _DECIDED else pvalue(p) + "*" * (verdict == "rejected")
        for p, verdict in zip(tests["pvalue"], tests["verdict"], strict=True)
    ]
    return np.array(cells, dtype=object).reshape(n_rows, -1)


def _p_table(caption: str, header: list[str], rows: list, note: str = "") -> Table:
    strong = frozenset(
        (i, j)
        for i, row in enumerate(rows)
        for j, cell in enumerate(row)
        if j and cell.endswith("*")
    )
    key = ["* Rejected at 5%, with no allowance for the number of tests."] * bool(
        strong
    )
    if any(ABSENT in row[1:] for row in rows):
        key.append("A dash: the test is undefined or uninformative for these data.")
    return Table(caption, header, rows, " ".join([*key, note]).strip(), strong)


def _by_class(findings: Findings) -> Iterator[Block]:
    checks, (names, _) = findings.assumptions, class_names(findings.data)
    tests = [checks.multivariate_normality.xs(test, level="test") for test in _TESTS]
    columns = [_cells(test, len(names))[:, 0] for test in tests]
    outliers = [fixed(count, 0) for count in checks.outliers["n_outliers"]]
    yield _p_table(
        "Multivariate normality (p-values) and outliers",
        ["Class", *_TESTS.values(), "Outliers"],
        side_by_side(names, *map(list, columns), outliers),
    )
    # One reason for a class is enough: its tests nearly always fail together.
    reasons = pd.concat(
        [
            *(t["note"][~t["verdict"].isin(_DECIDED)] for t in tests),
            checks.outliers["note"][checks.outliers["n_outliers"].isna()],
        ]
    )
    if len(reasons):
        yield Bullets(at_most(reasons[~reasons.index.duplicated()], 3))


def _by_feature(findings: Findings) -> Table:
    checks, (_, headings) = findings.assumptions, class_names(findings.data)
    positions, features, note = features_to_list(findings.data)
    bartlett = _cells(checks.bartlett, len(checks.bartlett))[positions, 0]
    shapiro = _cells(checks.shapiro, len(headings))[:, positions]
    if len(headings) <= 7:
        caption = (
            "Normality in each class (Shapiro-Wilk) and equal variances (Bartlett)"
        )
        columns = [list(column) for column in shapiro]
    else:
        caption = "Normality (Shapiro-Wilk) and equal variances (Bartlett)"
        headings = ["Classes rejected"]
        columns = [
            [
                f"{sum(c.endswith('*') for c in cells)} of {sum(cells != ABSENT)}"
                for cells in shapiro.T
            ]
        ]
    rows = side_by_side(features, *columns, list(bartlett))
    return _p_table(
        f"{caption}: p-values", ["Feature", *headings, "Bartlett"], rows, note
    )
