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
    pooled_rate = 1 / max(moments.sizes.sum() - len(moments.sizes) - 1, 1)
    pooled = pooled_rate * moments.scatters.sum(axis=0)
    leverage = left.mass * left.stretch(moments)
    if pooling == 1:
        shared = (
            np.arange(len(leverage)),
            *np.linalg.eigh(pooled),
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
                yield Downdate(k, rows, *np.linalg.eigh(matrix), rates)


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
    residuals = left.Z - moments.means.take(left.codes, axis=0)
    stretch = left.stretch(moments)
    distances, log_roots = np.empty((2, len(keep), K, n))
    for change in downdates(left, moments, pooling):
        variances = keep * change.values + shrinkages[:, None]
        least = variances.min(axis=1, keepdims=True, initial=1.0)
        metric = 1 / np.maximum(variances, tolerance)
        means = moments.means @ change.vectors
        rows: slice | np.ndarray = change.rows
        if pooling == 1:  # every class at once, through products with the means
            classes, rows = slice(None), slice(None)
            u = change.vectors.T @ residuals.T
            uu = (metric @ (u * u))[:, None]
            along = metric[:, None] * means @ u
            apart = np.array(
                [cdist(m, m, "sqeuclidean") for m in metric[:, None] ** 0.5 * means]
            )
            own = np.take_along_axis(along, left.codes[None, None], axis=1)
            uq = uu + own - along
            qq = 2 * uq - uu + apart.take(left.codes, axis=2)
        else:
            classes = slice(change.code, change.code + 1)
            u = residuals[rows] @ change.vectors
            q = u + (means - means[change.code])[left.codes[rows]]
            uu, uq, qq = ((metric @ a.T)[:, None] for a in (u * u, u * q, q * q))
        b = (keep * change.rates)[:, None]
        delta = 1 - b * uu
        delta[~(delta * least[:, None] > tolerance)] = np.nan
        is_own = left.codes[rows] == np.arange(K)[classes, None]
        factor = 1 + is_own * (stretch[rows] ** 2 - 1)
        distances[:, classes, rows] = factor * (qq + b / delta * uq * uq)
        log_det = np.log(delta) - np.log(metric).sum(axis=1)[:, None, None]
        log_roots[:, classes, rows] = 0.5 * log_det
        if pooling == 1:
            break
    return distances, log_roots
