"""Which columns repeat others, judged by the ordinary rows and by their rounding."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from ._copies import evenly
from ._frames import Frame, separating_scale, typical_deviations
from ._whitening import RANK_TOLERANCE

CLEARLY_INDEPENDENT = 1e-3  # above this share of variance, no closer look is needed
NOISE = 1e-14  # the share that arithmetic alone leaves
SWAMPED = 1e-5  # an ordinary spread so small that its square nears that noise


class UndefinedError(ValueError):
    """What was asked for cannot be computed from these data."""


class Resolution(NamedTuple):
    """How finely a frame's columns can be read, in units of their scale."""

    rows: np.ndarray  # up to 1,000 of them
    ordinary: np.ndarray  # their spread: far below 1 if outliers set the scale
    rounding: np.ndarray  # the variance of their rounding

    @classmethod
    def of(cls, X: np.ndarray, frame: Frame) -> "Resolution":
        """Measure rows that are in the data's units."""
        columns = frame.columns
        X = np.asarray(X[evenly(len(X), 1000)][:, columns], dtype=np.float64)
        scale = frame.scale[columns]
        with np.errstate(over="ignore"):
            single = (X.astype(np.float32) == X).all(axis=0)
        single &= (np.round(X) != X).any(axis=0)
        steps = np.where(single, 2.0**-23, 2.0**-52) * np.abs(frame.center[columns])
        return cls(
            X / scale,
            np.minimum(typical_deviations(X) / scale, 1),
            np.minimum(steps / scale, 0.01) ** 2,
        )

    def require_relation(self, columns: np.ndarray) -> None:
        """Refuse if the last column repeats the others only in outlying rows."""
        ordinary = self.ordinary[columns[-1]]
        if ordinary >= SWAMPED:
            return
        # A true relation survives any scaling of rows and columns, and so does the
        # relative rounding of each value. This scaling gives every row an equal say.
        rows = np.c_[self.rows[:, columns], np.ones(len(self.rows))]
        sizes = np.abs(rows)
        typical = [np.median(size[size > 0]) if size.any() else 1 for size in sizes.T]
        rows /= np.maximum(typical, 1e-290)
        rows /= np.abs(rows).max(axis=1, keepdims=True)
        spreads = np.linalg.svd(rows, compute_uv=False)
        if len(spreads) > len(columns) and spreads[-1] > 1e-4 * spreads[0]:
            raise UndefinedError(
                f"X has outliers over {0.5 / ordinary:.0e} typical deviations away in "
                "several columns at once, so rounding hides the covariance of the "
                "other rows. If they are codes for missing values, drop those rows; if "
                "not, transform the columns, for example by logarithms."
            )


def independent_columns(
    pooled: np.ndarray, means: np.ndarray, most: float, X: np.ndarray, frame: Frame
) -> tuple[np.ndarray, np.ndarray] | None:
    """Find the standardised columns that repeat earlier ones within every class.

    Returns the columns to keep, and a variance to add to each. A repeat is dropped if
    the class means obey the same relation. If they do not, it separates the classes,
    and is kept with a small variance of its own. Returns None if the rank has reached
    ``most``, the most that the rows allow, so that the relation may be an accident.
    X holds rows in the data's units, which show how finely they are recorded.
    """
    p = len(pooled)
    if 0 < p <= most:
        factor, failed = dpotrf(pooled, lower=True)
        if not failed and min(factor.diagonal().tolist()) ** 2 > CLEARLY_INDEPENDENT:
            return np.arange(p), np.zeros(p)
    resolution = Resolution.of(X, frame)
    # One gross outlier would make all columns look alike.
    tolerances = np.maximum(RANK_TOLERANCE * resolution.ordinary**2, NOISE)
    # Row j of `relations` is column j less its regression on the free columns before
    # it.
    relations, variances = np.eye(p), np.ones(p)
    free, keep, added = np.zeros(p, dtype=bool), np.ones(p, dtype=bool), np.zeros(p)
    rank = 0
    for j in range(p):
        if pooled[j, j] < 0.5:  # constant within classes, and scaled to suit
            added[j] = 1
            continue
        earlier = relations[:j, :j]
        slopes = free[:j] * (earlier @ pooled[j, :j]) / variances[:j]
        relation = relations[j, : j + 1]
        relation[:j] = -slopes @ earlier
        rest = pooled[j, j] - slopes**2 @ variances[:j]
        noise = relation**2 @ (resolution.rounding[: j + 1] + NOISE / 10)
        if rank < most and rest > max(tolerances[j], noise):
            free[j], variances[j], rank = True, rest, rank + 1
            continue
        offsets = means[:, : j + 1] @ relation[:, None]
        if rank < most and np.ptp(offsets) < 100 * SWAMPED:  # or it separates anyway
            resolution.require_relation(np.flatnonzero(keep[: j + 1]))
        # The relation's own error grows with the distance at which it is applied.
        error = math.sqrt(max(rest, noise)) * (
            3 + np.abs(means[:, : j + 1][:, free[: j + 1]]).max(initial=0)
        )
        (scale,) = separating_scale(offsets, 3 * error)
        if np.isinf(scale):
            keep[j] = False
        elif rank >= most:
            return None
        else:
            added[j] = max(scale**2, 10 * noise)
    return np.flatnonzero(keep), added[keep]
