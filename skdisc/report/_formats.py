"""How numbers and classes are written in the report."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from .._validation import check_sample
from ..plot._data import choose_features
from ._document import Block, Paragraph, Table
from ._preparation import Prepared

MAX_CLASSES = 24  # in a figure, or across a table
MAX_FEATURES = 60  # down a table
ABSENT = "-"


def fixed(value: float, decimals: int) -> str:
    """Write a number with so many decimals, unless it is missing or vast."""
    if pd.isna(value):
        return ABSENT
    return f"{value:z,.{decimals}f}" if abs(value) < 1e13 else f"{value:.3g}"


def decimals_for(size: float, digits: int) -> int:
    """Return the decimals that show ``digits`` significant ones at this size."""
    return max(0, digits - 1 - math.floor(math.log10(size))) if size > 0 else 0


def aligned(values: Iterable[float]) -> list[str]:
    """Write a column with common decimals, or with exponents if sizes differ widely."""
    values = list(values)
    sizes = [abs(value) for value in values if value] or [0.0]
    decimals = max(decimals_for(max(sizes), 4), decimals_for(min(sizes), 3))
    if decimals > 7 or max(sizes) * 10**decimals > 1e9:
        return [f"{value:z.2e}" for value in values]
    return [fixed(value, decimals) for value in values]


def percent(share: float, decimals: int = 1) -> str:
    """Write a share as a percentage, and never a small one as 0."""
    least = 10.0 ** -(decimals + 2)
    return (
        f"<{least:.{decimals}%}" if 0 < share < least / 2 else f"{share:.{decimals}%}"
    )


def pvalue(value: float) -> str:
    """Write a p-value to three decimals."""
    return "<0.001" if value < 0.001 else fixed(value, 3)


def p_phrase(value: float) -> str:
    """Write a p-value within a sentence."""
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def counted(n: int, noun: str) -> str:
    """Write ``1 row`` or ``1,200 rows``."""
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def class_names(data: Prepared) -> tuple[list[str], list[str]]:
    """Return the classes as row names and as headings, numbered if these are long."""
    names = [str(label) for label in data.classes.tolist()]
    longest = max(map(len, names))
    if longest <= 3 or (longest <= 24 and sum(len(name) + 3 for name in names) <= 90):
        return names, names
    numbers = [f"({k + 1})" for k in range(len(names))]
    return [f"{k} {name}" for k, name in zip(numbers, names, strict=True)], numbers


def class_by_class(
    data: Prepared, caption: str, cell: Callable[[int, int], str], **options: Any
) -> Block:
    """Return a square table of classes, if one can be read."""
    rows, headings = class_names(data)
    if len(rows) > MAX_CLASSES:
        return Paragraph(f"{caption}: too many classes for a table here.", "note")
    cells = [
        [name, *(cell(i, j) for j in range(len(rows)))] for i, name in enumerate(rows)
    ]
    return Table(caption, ["", *headings], cells, **options)


def features_to_list(data: Prepared) -> tuple[list[int], list[str], str]:
    """Return the positions and names of the features that tables list, and a note."""
    sample = check_sample(None, data.X, data.codes)
    columns, note = choose_features(sample, None, MAX_FEATURES)
    return columns, [str(sample.names[j]) for j in columns], note


def side_by_side(*columns: Sequence[str]) -> list[Sequence[str]]:
    """Turn columns of cells into rows."""
    return list(zip(*columns, strict=True))


def at_most(items: Iterable[str], limit: int) -> list[str]:
    """Return distinct sentences, with a count in place of those past ``limit``."""
    distinct = list(dict.fromkeys(filter(None, items)))
    if len(distinct) <= limit + 1:
        return distinct
    return [*distinct[:limit], f"And {len(distinct) - limit:,} more."]
