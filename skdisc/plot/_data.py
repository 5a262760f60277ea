"""Which features and rows of a sample a plot shows."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._validation import Sample, check_integer, listing

# More points than this hide one another, and only slow the drawing.
MAX_POINTS = 2000


def choose_features(
    sample: Sample, features: Sequence[Any] | None, limit: int
) -> tuple[list[int], str]:
    """Return the positions to show, and a note if others were left out unasked."""
    n_features = len(sample.names)
    if features is not None:
        listed = [features] if isinstance(features, str | Integral) else features
        if not len(listed):
            raise ValueError("`features` is empty. Name some columns, or pass None.")
        return [_position(feature, sample.names) for feature in listed], ""
    if n_features <= check_integer(limit, "max_features"):
        return list(range(n_features)), ""
    offsets = class_means(sample) - sample.X.mean(axis=0)
    total = sample.X.var(axis=0)
    varies = np.ptp(sample.X, axis=0) > 0
    between = np.nansum(sample.sizes[:, None] * offsets**2, axis=0)
    share = np.divide(between, total, out=np.full(n_features, -1.0), where=varies)
    best = sorted(np.argsort(-share, kind="stable")[:limit].tolist())
    return best, f"The {limit} of {n_features} features whose class means differ most."


def _position(feature: Any, names: list[Any]) -> int:
    if feature in names:
        return names.index(feature)
    if isinstance(feature, Integral) and 0 <= int(feature) < len(names):
        return int(feature)
    raise ValueError(
        f"`features` names {feature!r}, which X lacks. It has "
        f"{listing(names, 'column')}."
    )


def with_features(sample: Sample, columns: list[int]) -> Sample:
    """Return a copy of some columns, under the names that their axes will carry."""
    names = [sample.names[j] for j in columns]
    titles = [f"feature {n}" if isinstance(n, Integral) else n for n in names]
    return replace(sample, X=sample.X[:, columns], names=titles)


def with_classes(sample: Sample, labels: Any, source: str) -> Sample:
    """Return the sample coded by ``labels``, some of which it may lack."""
    classes = np.asarray(labels)
    positions = pd.Index(classes.tolist()).get_indexer(sample.classes.tolist())
    if (positions < 0).any():
        raise ValueError(
            f"y has {listing(sample.classes[positions < 0], 'class')}, unknown to "
            f"{source}. Use the labels {listing(classes)}."
        )
    return replace(sample, codes=positions[sample.codes], classes=classes)


def class_means(sample: Sample) -> np.ndarray:
    """Return the (K, p) means, NaN for a class with no rows."""
    absent = np.full(sample.X.shape[1], np.nan)
    return np.array(
        [
            sample.X[rows].mean(axis=0) if len(rows) else absent
            for rows in sample.members
        ]
    )


def rows_to_draw(sample: Sample) -> tuple[np.ndarray, str]:
    """Return a fixed random choice of rows that spares small classes, and a note."""
    n = len(sample.X)
    if n <= MAX_POINTS:
        return np.arange(n), ""
    rng = np.random.default_rng(0)
    shares = [
        rng.choice(rows, min(len(rows), max(20, len(rows) * MAX_POINTS // n)), False)
        for rows in sample.members
    ]
    chosen = np.sort(np.concatenate(shares))
    return chosen, f"{len(chosen):,} of {n:,} rows are drawn."


def padded_range(values: np.ndarray, margin: float = 0.08) -> tuple[float, float]:
    """Return limits a little beyond the values, even if these are all equal."""
    low, high = float(values.min()), float(values.max())
    pad = margin * (high - low) or 0.05 * abs(low) or 0.5
    return low - pad, high + pad


def plane(points: np.ndarray, limits: Any, resolution: int) -> list[np.ndarray]:
    """Return the x and y values of a grid within ``limits``, or around the points."""
    check_integer(resolution, "grid_resolution", 2)
    if limits is None:
        limits = [padded_range(column) for column in points.T]
    ends = np.asarray(limits, dtype=np.float64)
    if ends.shape != (2, 2) or not (np.isfinite(ends).all() and all(np.diff(ends) > 0)):
        raise ValueError(
            f"`limits` must be ((x_low, x_high), (y_low, y_high)); got {limits!r}."
        )
    return [np.linspace(low, high, resolution) for low, high in ends]


def grid_points(grid: list[np.ndarray]) -> np.ndarray:
    """Return a grid's points as rows, x varying fastest."""
    return np.column_stack([values.ravel() for values in np.meshgrid(*grid)])


def sentences(*notes: str) -> str:
    """Join the notes that are not empty."""
    return " ".join(filter(None, notes))
