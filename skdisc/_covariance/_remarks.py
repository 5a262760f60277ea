"""Telling the user how a fit departs from the plain rule."""

import numpy as np

from .._validation import Sample, listing
from ._coordinates import Coordinates


def separation_remark(sample: Sample, columns: np.ndarray) -> str:
    """Name the columns that separate the classes perfectly, if there are any."""
    if not len(columns):
        return ""
    names = listing([sample.names[j] for j in columns], "column")
    return (
        f"The classes differ in {names}, which within them is constant or fixed by "
        "earlier columns. The rule relies on this: check that it does not leak the "
        "label. "
    )


def borrowing_remark(sample: Sample, classes: np.ndarray, flat: np.ndarray) -> str:
    """Name the classes that have no covariance, and columns ``flat`` within them."""
    if not len(classes):
        return ""
    names = listing([sample.names[j] for j in flat], "column") if len(flat) else ""
    cause = "too few distinct rows, or columns that depend on each other"
    if names and _dwarfed(sample, flat):
        cause = f"another class varies vastly more in {names}: look for outliers"
    elif names:
        cause = f"too few distinct rows, or no variation in {names}"
    return (
        f"No covariance can be estimated for {listing(classes, 'class')} ({cause}), "
        "so it is borrowed in part from all classes. "
    )


def _dwarfed(sample: Sample, columns: np.ndarray) -> bool:
    """Say whether, in each column, a class varies but far less than another does."""
    parts = (sample.X[np.ix_(rows, columns)] for rows in sample.members if len(rows))
    ranges = np.array([np.ptp(part.astype(np.float64), axis=0) for part in parts])
    return bool(((ranges > 0) & (ranges < 1e-8 * ranges.max(axis=0))).any(axis=0).all())


def describe(
    sample: Sample, coordinates: Coordinates, borrowers: np.ndarray, rescue: float
) -> str:
    """Return one message for all departures, or "" if there are none."""
    message = separation_remark(sample, coordinates.separating)
    flat = np.zeros(0, dtype=np.intp)
    if rescue:
        message += (
            f"There are {len(coordinates.frame.columns):,} features, but the rows of "
            f"{listing(sample.classes, 'class')} vary in only {coordinates.short:,.0f} "
            f"directions, so covariances are shrunk {rescue:.0%} towards their "
            "diagonal. "
        )
    elif len(borrowers) and coordinates.frame.basis is None:
        variances = coordinates.moments.covariances().diagonal(0, 1, 2)
        varied = variances[variances.any(axis=1)]
        flat = coordinates.frame.columns[(varied < 1e-20).any(axis=0)]
    return message + borrowing_remark(sample, borrowers, flat)
