"""Regularised normal densities with each row left out, in closed form.

In standardised coordinates class k has the covariance

    C_k = (1 - shrinkage) [(1 - pooling) S_k + pooling W] + shrinkage I.

Taking weight m of a row x from its class c moves that mean, and changes the bracket to
B - rate u uᵀ, with u = x - mean_c. B depends only on whether k = c. So one
eigendecomposition of B serves every row and every shrinkage: by Sherman and Morrison,

    d² = q.q + b (u.q)² / delta,    det C_k = delta det B',    delta = 1 - b u.u,

where q is x less the mean of k, b = (1 - shrinkage) rate, and the products are taken in
the metric of B' = (1 - shrinkage) B + shrinkage I.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyevd
from scipy.spatial.distance import cdist

from ._moments import Moments


class LeftOut(NamedTuple):
    """The rows to leave out, one at a time."""

    Z: np.ndarray  # (n, r)
    codes: np.ndarray  # (n,)
    mass: np.ndarray  # (n,) the weight m that leaves with each

    def stretch(self, moments: Moments) -> np.ndarray:
        """Return n_c / (n_c - m): how much further x is from the mean without it."""
        sizes = moments.sizes[self.codes]
        return sizes / (sizes - self.mass)


class Downdate(NamedTuple):
    """The matrix B for one class, and the rows to which it applies."""

    code: int
    rows: np.ndarray
    values: np.ndarray  # eigenvalues of B
    vectors: np.ndarray
    rates: np.ndarray  # one for each of `rows`


def downdates(left: LeftOut, moments: Moments, pooling: float) -> Iterator[Downdate]:
    """Yield B for every class and row. Divisors assume that a weight of 1 leaves."""
    pooled_rate = 1 / max(sum(moments.sizes.tolist()) - len(moments.sizes) - 1, 1)
    pooled = pooled_rate * moments.scatters.sum(axis=0)
    leverage = left.mass * left.stretch(moments)
    if pooling == 1:
        shared = (
            np.arange(len(leverage)),
            *_eigh(pooled),
            pooled_rate * leverage,
        )
        yield from (Downdate(k, *shared) for k in range(len(moments.sizes)))
        return
    for k, size in enumerate(moments.sizes):
        for own in (True, False):
            rows = np.flatnonzero((left.codes == k) == own)
            degrees = size - 1 - own
            # A single row has no covariance, so takes the pooled one.
            share = pooling if degrees >= 1 else 1.0
            rate = (1 - share) / max(degrees, 1)
            if len(rows):
                matrix = share * pooled + rate * moments.scatters[k]
                rates = (share * pooled_rate + own * rate) * leverage[rows]
                yield Downdate(k, rows, *_eigh(matrix), rates)


def _eigh(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # For a small matrix NumPy's wrapper takes longer than LAPACK.
    values, vectors, failed = dsyevd(matrix)
    if failed:
        raise np.linalg.LinAlgError("Eigenvalues did not converge.")
    return values, vectors


def left_out_distances(
    left: LeftOut,
    moments: Moments,
    pooling: float,
    shrinkages: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return d² and half the log determinant of C_k, each (shrinkages, K, n).

    Both are NaN where C_k may have an eigenvalue below ``tolerance``.
    """
    n, K = len(left.Z), len(moments.sizes)
    keep = 1 - shrinkages[:, None]
    residuals = left.Z.T - moments.means.T.take(left.codes, axis=1)
    distances, log_roots = np.empty((2, len(keep), K, n))
    for change in downdates(left, moments, pooling):
        variances = keep * change.values + shrinkages[:, None]
        least = variances.min(axis=1, keepdims=True, initial=1.0)
        metric = np.reciprocal(np.maximum(variances, tolerance))
        means = moments.means @ change.vectors
        rows: slice | np.ndarray = change.rows
        if pooling == 1:
            classes, rows = slice(None), slice(None)
            u = change.vectors.T @ residuals
            uu, uq, qq = _products_for_all(u, means, left.codes, metric)
        else:
            classes = slice(change.code, change.code + 1)
            u = residuals.T[rows] @ change.vectors
            q = u + (means - means[change.code])[left.codes[rows]]
            uu, uq, qq = ((metric @ a.T)[:, None] for a in (u * u, u * q, q * q))
        b = (keep * change.rates)[:, None]
        delta = 1 - b * uu
        delta[~(delta * least[:, None] > tolerance)] = np.nan
        uq *= uq
        uq *= b / delta
        uq += qq
        distances[:, classes, rows] = uq
        delta = np.log(delta, out=delta)
        delta -= np.log(metric).sum(axis=1)[:, None, None]
        log_roots[:, classes, rows] = delta / 2
        if pooling == 1:
            break
    own = left.codes == np.arange(K)[:, None]
    distances *= np.where(own, np.square(left.stretch(moments)), 1.0)
    return distances, log_roots


def _products_for_all(
    u: np.ndarray, means: np.ndarray, codes: np.ndarray, metric: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return u.u, u.q and q.q for every class at once, through the means."""
    K, n = len(means), len(codes)
    uu = (metric @ (u * u))[:, None]
    along = metric[:, None] * means @ u
    own = along.reshape(-1, 1, K * n).take(n * codes + np.arange(n), axis=2)
    across = np.subtract(own, along, out=along)
    apart = np.array(
        [cdist(m, m, "sqeuclidean") for m in metric[:, None] ** 0.5 * means]
    )
    qq = apart.take(codes, axis=2)
    qq += across
    across += uu
    qq += across
    return uu, across, qq
