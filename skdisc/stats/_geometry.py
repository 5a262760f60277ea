"""Centring, rank and scatter, judged the same way in any units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from .._compute import (
    Frame,
    Moments,
    Spread,
    UndefinedError,
    class_moments,
    distinct_rows,
    independent_columns,
    within_frame,
)
from .._validation import Sample, check_sample, check_table, column_names, listing
from ._results import sentences

# The spread within classes granted to a column that has none, relative to its gaps.
SLIVER = 1e-6
_WIDE = 2000  # with more columns than this, and than rows, no test is attempted


def named_table(X: Any) -> tuple[np.ndarray, list[Any]]:
    """Return checked values and column names; a vector is one column."""
    if getattr(X, "ndim", 2) == 1:
        X = np.asarray(X)[:, None]
    values = check_table(X)
    return values, column_names(X, values.shape[1])


def labelled_sample(X: Any, y: Any, estimator: Any = None) -> Sample:
    """Return a checked sample of at least two classes."""
    sample = check_sample(estimator, X, y)
    if len(sample.classes) < 2:
        raise ValueError(
            f"y has only one class, {listing(sample.classes)}. Give at least two."
        )
    return sample


def centered(X: np.ndarray) -> np.ndarray:
    """Return deviations from the mean: exactly 0 in a column constant to rounding."""
    deviations = X - X[0]
    deviations -= deviations.mean(axis=0)
    deviations[:, lengths(deviations) <= 4e-16 * np.sqrt(len(X)) * np.abs(X[0])] = 0
    return deviations


def lengths(Z: np.ndarray) -> np.ndarray:
    """Return the length of each column."""
    return np.sqrt(np.einsum("ij,ij->j", Z, Z))


def triangle(Z: np.ndarray) -> np.ndarray:
    """Return upper triangular R, no taller than wide, with RᵀR = ZᵀZ."""
    return np.asarray(np.linalg.qr(Z, mode="r"))


def independent(X: np.ndarray) -> np.ndarray:
    """Return the columns that are not constant or combinations of earlier ones."""
    n, p = X.shape
    if p > max(n, _WIDE):
        return np.arange(p)
    moments = class_moments(X, [np.arange(n)], np.ones(n), "pooled")
    frame, _ = within_frame(moments)
    columns = frame.columns
    correlations = moments.select(columns).pooled() / np.outer(
        *[frame.scale[columns]] * 2
    )
    found = independent_columns(
        correlations, np.zeros((1, len(columns))), n - 1, X, frame
    )
    assert found is not None  # one class leaves nothing to separate
    return columns[found[0]]


def named(names: list[Any], columns: np.ndarray) -> str:
    """Return, for example, ``columns 'a' and 'b'``."""
    return listing([names[j] for j in columns], "column")


def left_out(names: list[Any], kept: np.ndarray) -> str:
    """Return the note on the columns that were not ``kept``, if any."""
    others = np.setdiff1d(np.arange(len(names)), kept)
    if not len(others):
        return ""
    return f"Left out as constant or a combination of others: {named(names, others)}."


def spanning(Z: np.ndarray, names: list[Any], subject: str) -> tuple[np.ndarray, str]:
    """Return the independent columns and a note, given enough rows.

    Any p + 1 points are a regular simplex in some coordinates, so they say nothing
    about the shape of a distribution.
    """
    kept = independent(Z)
    if len(Z) < max(len(kept) + 2, 4):
        n, p = Z.shape
        raise UndefinedError(too_few(subject, n, p, max(p + 2, 4)))
    if not len(kept):
        raise UndefinedError(f"Every column is constant in {subject}.")
    return kept, left_out(names, kept)


def too_few(subject: str, n_rows: int, n_features: int, needed: int) -> str:
    """Return the reason for refusing a small sample."""
    return (
        f"Too few rows in {subject}: it has {n_rows}, and {n_features} features need "
        f"at least {needed}. Use fewer features or more rows."
    )


def sphered(X: np.ndarray, names: list[Any], subject: str) -> tuple[np.ndarray, str]:
    """Return the rows with mean 0 and covariance I (divisor n), and a note."""
    kept, note = spanning(X, names, subject)
    return np.linalg.qr(centered(X[:, kept]))[0] * np.sqrt(len(X)), note


def shuffled(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a random order of the rows, whatever their order and units were."""
    rows, copies = distinct_rows(X, np.ones(len(X), dtype=np.intp))
    return rng.permutation(rows.repeat(copies))


def at_most(X: np.ndarray, limit: int) -> tuple[np.ndarray, str]:
    """Return the rows, or a fixed random subset and a note if there are too many."""
    if len(X) <= limit:
        return X, ""
    return X[shuffled(X, np.random.default_rng(0))[:limit]], (
        f"Computed on a fixed random subset of {limit:,} of the {len(X):,} rows."
    )


@dataclass(frozen=True)
class Scatter:
    """Sums of squares within classes, withinᵀ within, and the class means."""

    sizes: np.ndarray  # (K,)
    means: np.ndarray  # (K, p) about the grand mean
    within: np.ndarray  # (at most p, p)
    frame: Frame
    sample: Sample

    @classmethod
    def of(cls, sample: Sample, moments: Moments | None = None) -> "Scatter":
        """Measure a sample, unless its ``moments``, with matrices, are at hand."""
        tall = len(sample.X) > 4 * sample.X.shape[1]
        spread: Spread = "pooled" if tall else "diagonal"
        if moments is None:
            moments = class_moments(sample.X, sample.members, sample.weights, spread)
        frame, separating = within_frame(moments)
        used = np.isfinite(frame.scale)
        varying = used & ~separating
        if tall:  # several times quicker than factorising the rows
            scale = np.where(varying, frame.scale, np.inf)
            values, axes = np.linalg.eigh(
                moments.scatters.sum(axis=0) / scale / scale[:, None]
            )
            root = (axes * np.sqrt(np.maximum(values, 0))).T
            root *= np.where(varying, scale, 0)
        else:
            root = (sample.X - moments.means[sample.codes]) * varying
        return cls(
            sample.sizes,
            (moments.means - frame.center) * used,
            triangle(root),
            frame,
            sample,
        )

    @property
    def degrees(self) -> int:
        """Degrees of freedom within classes, n - K."""
        return int(self.sizes.sum()) - len(self.sizes)

    @property
    def between(self) -> np.ndarray:
        """(K, p) root of the sums of squares between classes."""
        return self.means * np.sqrt(self.sizes)[:, None]


@dataclass(frozen=True)
class Basis:
    """The columns that add something, and their triangular root within classes."""

    columns: np.ndarray
    root: np.ndarray
    separation: str  # names the columns that separate classes perfectly, if any
    note: str

    @classmethod
    def of(cls, scatter: Scatter) -> "Basis":
        """Drop redundant columns; give a sliver of spread to those that have none."""
        frame, names, degrees = scatter.frame, scatter.sample.names, scatter.degrees
        columns, found = frame.columns, None
        if not len(columns):
            raise UndefinedError("Every column of X is constant.")
        scale = frame.scale[columns]
        within, means = (
            scatter.within[:, columns] / scale,
            scatter.means[:, columns] / scale,
        )
        if degrees and len(columns) <= max(degrees, _WIDE):
            pooled = within.T @ within / degrees
            found = independent_columns(pooled, means, degrees, scatter.sample.X, frame)
        if found is None:
            n, n_classes = int(scatter.sizes.sum()), len(scatter.sizes)
            raise UndefinedError(too_few("X", n, len(names), len(names) + n_classes))
        keep, added = found
        slivers = np.diag(100 * SLIVER * np.sqrt(added))
        columns, root = (
            columns[keep],
            triangle(np.vstack([within[:, keep], slivers])) * scale[keep],
        )
        separation = ""
        if added.any():
            apart = named(names, columns[added > 0])
            separation = (
                f"The classes are perfectly separated by {apart}, "
                "alone or with others: there is no spread within classes."
            )
        note = sentences(separation, left_out(names, columns))
        return cls(columns, root, separation, note)

    def sphere(self, rows: np.ndarray) -> np.ndarray:
        """Return rows in coordinates where the sums of squares within classes are I."""
        return solve_triangular(self.root, rows[:, self.columns].T, trans="T").T
