"""Factorising covariances, judging their rank, and measuring distances with them."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ._arrays import blocks
from ._copies import evenly
from ._frames import Frame, separating_scale, typical_deviations

# A column is a combination of others if they leave less than this share of its
# variance. That is above the rounding of six-digit input, and below MASS's 1e-8.
RANK_TOLERANCE = 1e-9
# For shortcuts: so far above that, that rounding cannot make them and a refit disagree.
SAFE_TOLERANCE = 1e-6
_CLEARLY_INDEPENDENT = 1e-3  # above this share, no closer look is needed
_NOISE = 1e-14  # what arithmetic alone leaves


def whiten(
    covariances: np.ndarray, tolerance: float = RANK_TOLERANCE, floor: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return L⁻¹ and log det L, where L Lᵀ is each matrix of a stack.

    The log determinant is NaN where a column's variance, given those before it, is at
    most ``tolerance`` times its whole variance plus ``floor``.
    """
    *shape, p, _ = covariances.shape
    stack = covariances.reshape(math.prod(shape), p, p)
    if len(stack) > 4 * p * p or p == 0:
        inverses, pivots = _whiten_many(stack)
    else:
        inverses, pivots = np.empty(stack.shape), np.zeros((len(stack), p))
        for i, matrix in enumerate(stack):
            factor, failed = dpotrf(matrix, lower=True)
            if failed:
                inverses[i] = np.eye(p)
            else:
                pivots[i] = factor.diagonal()
                inverses[i] = dtrtri(factor, lower=True, overwrite_c=True)[0]
    sound = pivots * pivots > tolerance * np.abs(stack.diagonal(0, 1, 2)) + floor
    log_roots = np.log(np.where(sound, pivots, np.nan)).sum(axis=1)
    return inverses.reshape(covariances.shape), log_roots.reshape(shape)


def unwhiten(whiteners: np.ndarray) -> np.ndarray:
    """Return the stack of covariances from which `whiten` gave these."""
    factors = np.linalg.inv(whiteners)
    return factors @ factors.swapaxes(1, 2)


def _whiten_many(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eliminate in all of many small matrices at once, where LAPACK would loop."""
    p = stack.shape[1]
    work = np.zeros((p, 2 * p, len(stack)))
    work[:, :p], work[:, p:] = stack.transpose(1, 2, 0), np.eye(p)[:, :, None]
    pivots = np.empty((p, len(stack)))
    for j in range(p):
        pivots[j] = np.sqrt(np.fmax(work[j, j], 0))
        work[j] /= np.where(pivots[j] > 1e-150, pivots[j], np.inf)
        work[j + 1 :] -= work[j, j + 1 : p, None] * work[j]
    return work[:, p:].transpose(2, 0, 1), pivots.T


def _resolution(X: np.ndarray, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's tolerance for rank, and the variance of its rounding.

    Both are shares of its variance within classes. One gross outlier would make all
    columns look alike, so the tolerance follows the spread of the ordinary rows.
    """
    X = np.asarray(X[evenly(len(X), 1000)][:, frame.columns], dtype=np.float64)
    scale = frame.scale[frame.columns]
    ordinary = np.minimum(typical_deviations(X) / scale, 1)
    with np.errstate(over="ignore"):
        single = (X.astype(np.float32) == X).all(axis=0) & (np.round(X) != X).any(
            axis=0
        )
    steps = np.where(single, 2.0**-23, 2.0**-52) * np.abs(frame.center[frame.columns])
    return np.maximum(RANK_TOLERANCE * ordinary**2, _NOISE), np.minimum(
        steps / scale, 0.01
    ) ** 2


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
    if p <= most and np.isfinite(whiten(pooled, _CLEARLY_INDEPENDENT, 1e-20)[1]):
        return np.arange(p), np.zeros(p)
    tolerances, rounding = _resolution(X, frame)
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
        noise = relation**2 @ (rounding[: j + 1] + _NOISE / 10)
        if rank < most and rest > max(tolerances[j], noise):
            free[j], variances[j], rank = True, rest, rank + 1
            continue
        # The relation's own error grows with the distance at which it is applied.
        error = math.sqrt(max(rest, noise)) * (
            3 + np.abs(means[:, : j + 1][:, free[: j + 1]]).max(initial=0)
        )
        (scale,) = separating_scale(means[:, : j + 1] @ relation[:, None], 3 * error)
        if np.isinf(scale):
            keep[j] = False
        elif rank >= most:
            return None
        else:
            added[j] = max(scale**2, 10 * noise)
    return np.flatnonzero(keep), added[keep]


def whitened(Z: np.ndarray, mean: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """Return A (z - mean) for each row. A is a matrix, or the vector of a diagonal."""
    gaps = Z - mean
    return (
        np.multiply(gaps, whitener, out=gaps)
        if whitener.ndim == 1
        else gaps @ whitener.T
    )


def squared_distances(
    Z: np.ndarray, means: np.ndarray, whiteners: np.ndarray, n_rows: int = 0
) -> np.ndarray:
    """Return |A_m (z - mean_m)|², (M, n), for M means and M triangular A, or one.

    ``n_rows`` is the size of the whole job, if Z is one block of it.
    """
    M, p = means.shape
    targets = whiteners @ means[:, :, None]
    # BLAS wins with many features, and a small job does not repay loading numba.
    if len(whiteners) == M and p <= 128 and max(n_rows, len(Z)) * M * p >= 2**20:
        from .distances import triangular_distances

        return triangular_distances(Z, whiteners, targets)
    stacked = whiteners.reshape(len(whiteners) * p, p)
    out = np.empty((M, len(Z)))
    for part in blocks(len(Z), M * p, max(2**15, min(max(p, 16), 256) * M * p)):
        rows = Z[part].T
        gaps = (stacked @ rows).reshape(len(whiteners), p, rows.shape[1])
        gaps = np.subtract(gaps, targets, out=gaps if len(gaps) == M else None)
        np.einsum("mpn,mpn->mn", gaps, gaps, out=out[:, part])
    return out
