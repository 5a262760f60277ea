"""From a table as people keep it to the rows and columns that a rule can use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._validation import (
    check_costs,
    check_priors,
    check_table,
    encode_labels,
    listing,
)


@dataclass(frozen=True, eq=False)
class Prepared:
    """The usable part of the data, and an account of the rest."""

    X: pd.DataFrame
    classes: np.ndarray
    codes: np.ndarray
    priors: dict[Any, float] | None  # None if they are to be the classes' shares
    costs: pd.DataFrame | None
    dropped_rows: pd.Series  # the reason, by the caller's index
    dropped_columns: dict[Any, str]
    lost_classes: list[Any]
    reordered: bool  # y has the index of X, but in another order

    @property
    def y(self) -> np.ndarray:
        return self.classes[self.codes]

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.classes))

    @property
    def class_priors(self) -> np.ndarray:
        return check_priors(self.priors, self.classes, self.sizes)

    def draw(self, limit: int, rng: np.random.Generator) -> "Prepared":
        """Return about ``limit`` random rows in the classes' proportions, or all."""
        n, sizes = len(self.codes), self.sizes
        if n <= limit:
            return self
        quota = np.maximum(np.minimum(sizes, 20), np.rint(sizes * limit / n))
        order = rng.permutation(n)
        turn = pd.Series(order).groupby(self.codes[order]).cumcount().to_numpy()
        rows = np.sort(order[turn < quota[self.codes[order]]])
        # Small classes are spared, so the shares would no longer give the priors.
        priors = dict(zip(self.classes.tolist(), self.class_priors, strict=True))
        changes = {"X": self.X.iloc[rows], "codes": self.codes[rows], "priors": priors}
        return Prepared(**vars(self) | changes)


def prepare(X: Any, y: Any, priors: Any, costs: Any) -> Prepared:
    """Leave out the columns that cannot be used, then the rows that have gaps."""
    table = _as_frame(X)
    if np.isscalar(y):
        if y not in table.columns:
            raise ValueError(
                f"y is {y!r}, but X has no such column. It has {listing(table)}."
            )
        table, y = table.drop(columns=y), table[y]
    labels = _as_labels(y, len(table))
    blanks = [v for v in labels.unique() if isinstance(v, str) and not v.strip()]
    labelled = (labels.notna() & ~labels.isin(blanks)).to_numpy()
    named, codes = encode_labels(labels[labelled])
    sizes = np.bincount(codes, minlength=len(named))
    _require_classes(named, sizes, "")

    dropped, columns = {}, {}
    for name, column in table.items():
        found = _as_numbers(column, labels)
        if isinstance(found, str):
            dropped[name] = found
        else:
            columns[name] = found
    numbers = pd.DataFrame(columns, index=table.index)
    dropped |= _gappy_columns(numbers[labelled].isna(), named, codes)
    numbers = numbers.drop(columns=[name for name in dropped if name in columns])
    dropped = {name: dropped[name] for name in table if name in dropped}
    gaps = numbers.isna()
    kept = labelled & ~gaps.any(axis=1).to_numpy()
    if not (numbers[kept].max() > numbers[kept].min()).any():
        reasons = [f" {name!r} {why}." for name, why in list(dropped.items())[:6]]
        raise ValueError(
            "X has no numeric column that varies. Encode text as numbers, for example "
            f"with pandas.get_dummies, or fill in missing values.{''.join(reasons)}"
        )
    check_table(numbers[kept])

    codes = codes[kept[labelled]]
    left = np.bincount(codes, minlength=len(named))
    _require_classes(named, left, " once rows with missing values are set aside")
    present = left > 0
    classes = named[present]
    if priors is not None:
        shares = check_priors(priors, named, sizes)[present]
        if np.count_nonzero(shares) < 2:
            raise ValueError("`priors` must be positive for at least two classes.")
        shares = (shares / shares.sum()).tolist()
        priors = dict(zip(classes.tolist(), shares, strict=True))
    if (matrix := check_costs(costs, named)) is not None:
        costs = pd.DataFrame(matrix[np.ix_(present, present)], classes, classes)
        if not costs.to_numpy().any():
            raise ValueError("`costs` is all zero. Give some mistake a positive cost.")
    return Prepared(
        numbers[kept],
        classes,
        (present.cumsum() - 1)[codes],
        priors,
        costs,
        _reasons(gaps[~kept], labelled[~kept]),
        dropped,
        named[~present].tolist(),
        _is_reordered(X, y),
    )


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame | pd.Series | dict):
        table = pd.DataFrame(X)
    elif hasattr(X, "columns"):
        table = pd.DataFrame({name: np.asarray(X[name]) for name in X.columns})
    elif isinstance(X, np.ndarray | list | tuple) and np.ndim(X[:1]) in (1, 2):
        table = pd.DataFrame(X)
    else:
        table = pd.DataFrame(check_table(X))
    if not pd.api.types.is_numeric_dtype(table.columns):
        table = table.set_axis([str(name) for name in table.columns], axis=1)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()].unique()
        raise ValueError(
            f"X repeats the name of {listing(twice, 'column')}. Rename it."
        )
    return table


def _as_labels(y: Any, n_rows: int) -> pd.Series:
    if not isinstance(y, pd.Series):
        values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        if values.ndim == 0 or values.size != len(values):
            raise ValueError(
                "y must hold one label for each row, or name a column of X."
            )
        name = y.columns[0] if hasattr(y, "columns") else getattr(y, "name", None)
        y = pd.Series(values.ravel(), name=name).infer_objects()
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(y)} labels.")
    return y


def _is_reordered(X: Any, y: Any) -> bool:
    if not (isinstance(X, pd.DataFrame | pd.Series) and isinstance(y, pd.Series)):
        return False
    return not y.index.equals(X.index) and set(y.index) == set(X.index)


def _require_classes(classes: np.ndarray, sizes: np.ndarray, when: str) -> None:
    if np.count_nonzero(sizes >= 2) < 2:
        found = listing(classes[sizes >= 2], "class") if (sizes >= 2).any() else "none"
        raise ValueError(
            "Errors can be estimated only with two classes of at least two rows each; "
            f"y has {found}{when}. Check that y holds the classes, or give more rows."
        )


def _as_numbers(column: pd.Series, labels: pd.Series) -> np.ndarray | str:
    """Return the values, with NaN for any that is missing, or why there are none."""
    if column.name == labels.name and np.array_equal(
        pd.factorize(column)[0], pd.factorize(labels)[0]
    ):
        return "is the label"
    if column.dtype.kind in "Mm":
        return "holds dates or durations"
    if column.dtype.kind == "c":
        return "holds complex numbers"
    if column.dtype.kind not in "fiub":
        given = column.astype(object)
        column = pd.to_numeric(given, errors="coerce")
        unread = given[column.isna().to_numpy() & given.notna().to_numpy()]
        text = next((str(value) for value in unread if str(value).strip()), None)
        if text is not None:
            return f"holds text, such as {text[:30]!r}"
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    # In a file sorted by class, a row number would seem to classify perfectly.
    return "only numbers the rows" if _is_counter(values) else values


def _is_counter(values: np.ndarray) -> bool:
    """Say whether these are row numbers, perhaps shuffled and with some rows gone."""
    values = np.sort(values[~np.isnan(values)])
    gaps = np.diff(values)
    if len(values) < 20 or values[0] < 0 or (values % 1).any() or not gaps.all():
        return False
    # The second case is a count that jumps, such as to a new thousand for each class.
    return bool(gaps.mean() <= 1.5 or np.mean(gaps == 1) >= 0.8)


def _gappy_columns(
    gaps: pd.DataFrame, classes: np.ndarray, codes: np.ndarray
) -> dict[Any, str]:
    """Return the columns whose gaps would cost a whole class, or half of the rows."""
    filled = ~gaps.all(axis=1).to_numpy()
    gaps, codes = gaps[filled], codes[filled]
    gaps = gaps.loc[:, gaps.any()]
    by_class = gaps.groupby(codes)
    wanting = by_class.all()[by_class.size() >= 3]
    dropped = {}
    for name in gaps.columns[wanting.any().to_numpy(dtype=bool)]:
        lost = classes[wanting.index[wanting[name]]]
        where = "" if gaps[name].all() else f" for {listing(lost, 'class')}"
        dropped[name] = f"has no values{where}"
    counts = gaps.drop(columns=list(dropped)).sum()
    counts = counts.sort_values(ascending=False, kind="stable")
    per_row = gaps[counts.index].sum(axis=1).to_numpy()
    for name, count in counts.items():
        if np.count_nonzero(per_row) <= len(gaps) / 2:
            break
        dropped[name] = f"is missing in {count:,} rows, and too few rows are complete"
        per_row = per_row - gaps[name].to_numpy()
    return dropped


def _reasons(gaps: pd.DataFrame, labelled: np.ndarray) -> pd.Series:
    patterns, inverse = np.unique(gaps.to_numpy(), axis=0, return_inverse=True)
    wanting = [
        f"no finite value for {listing(gaps.columns[row], limit=4)}" for row in patterns
    ]
    reasons = np.array(wanting, dtype=object)[inverse.ravel()]
    reasons[~labelled] = "no label"
    return pd.Series(reasons, index=gaps.index, dtype=object, name="reason")
