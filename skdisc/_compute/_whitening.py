"""Factorising covariances, and measuring distances with them."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ._arrays import blocks

# A column is a combination of others if they leave less than this share of its
# variance. That is above the rounding of six-digit input, and below MASS's 1e-8.
RANK_TOLERANCE = 1e-9
# For shortcuts: so far above that, that rounding cannot make them and a refit disagree.
SAFE_TOLERANCE = 1e-6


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
    # BLAS has threads for many features, and a small job does not repay loading numba.
    if len(whiteners) == M and p <= 256 and max(n_rows, len(Z)) * M * p >= 2**20:
        from .distances import triangular_distances

        return triangular_distances(Z, whiteners, targets)
    out = np.zeros((M, len(Z)))
    # Bands of rows, each ending at the diagonal, skip most of a triangle's zeros.
    for band in blocks(p, 1, 64):
        A, size = whiteners[:, band, : band.stop], band.stop - band.start
        A = A.reshape(-1, p) if size == p else A  # one product for all, if it can be
        step = max(2**15, min(max(p, 16), 256) * M * size)
        for part in blocks(len(Z), M * size, step):
            rows = Z[part, : band.stop].T
            gaps = (A @ rows).reshape(len(whiteners), size, rows.shape[1])
            own = gaps if len(gaps) == M else None
            gaps = np.subtract(gaps, targets[:, band], out=own)
            out[:, part] += np.einsum("mpn,mpn->mn", gaps, gaps)
    return out
