"""What the tests return, and how they say that they cannot."""

from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from .._validation import warn


@dataclass(frozen=True)
class NormalityResult:
    """A test of normality.

    Attributes
    ----------
    statistic : float
        The test statistic.
    pvalue : float
        A small value is evidence against normality.
    df : float or None
        Degrees of freedom, if the statistic is chi-square.
    reliable : bool
        False if the p-value's approximation fails for so many features.
    note : str
        Why it is not reliable, and which rows or columns were not used, if any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import henze_zirkler
    >>> henze_zirkler(load_iris().data[50:100])
    NormalityResult(statistic=0.838..., pvalue=0.226..., df=None, reliable=True, ...)
    """

    statistic: float
    pvalue: float
    df: float | None = None
    reliable: bool = True
    note: str = ""


def sentences(*parts: str) -> str:
    """Join those of the notes that say something."""
    return " ".join(part for part in parts if part)


def warn_if_unreliable(result: Any) -> None:
    """Give the note of a doubtful test as a warning."""
    if not result.reliable:
        warn(result.note)


def titled_tables(result: Any) -> str:
    """Print each field of a result under its name."""
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    for name, value in values.items():
        if isinstance(value, pd.DataFrame):  # or pandas hides the middle columns
            values[name] = value.to_string(max_rows=60, max_cols=20)
    return "\n\n".join(
        f"{name}\n{value}" for name, value in values.items() if str(value)
    )
