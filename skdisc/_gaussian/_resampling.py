"""Densities of Gaussian rules refitted without a row, or to a resample, in closed form.

The results are NaN wherever a refit might meet a singular matrix, since it would then
drop columns or borrow strength. The caller refits those.
"""

import numpy as np

from .._compute import (
    SAFE_TOLERANCE,
    LeftOut,
    Moments,
    blocks,
    left_out_distances,
    resampled_moments,
    squared_distances,
    squared_lengths,
    whiten,
)
from .._covariance import Normals, blend, log_density, shrink
from .._validation import Sample


def left_out_densities(
    sample: Sample, moments: Moments, normals: Normals, pooling: float
) -> np.ndarray:
    """Return (K, n) log densities of each row under the rule fitted without it."""
    Z, codes = normals.frame.project(sample.X), sample.codes
    (n, r), K = Z.shape, len(moments.sizes)
    own = codes == np.arange(K)[:, None]
    sizes = moments.sizes[:, None] - own
    left = LeftOut(Z, codes, np.ones(n))
    if normals.shrinkage == 0:
        (distances,), (log_roots,) = left_out_distances(
            left, moments, pooling, np.zeros(1), SAFE_TOLERANCE
        )
        if pooling < 1:
            log_roots[sizes < 2] = np.nan
        return _densities(distances, log_roots, sizes, normals, pooling)
    # The target of shrinkage changes too, and not by rank one: factorise for each row.
    stretch, residuals = left.stretch(moments), Z - moments.means[codes]
    distances, log_roots = np.empty((2, K, n))
    for part in blocks(n, K * r * r, 2**18):
        u = residuals[part]
        change = (stretch[part, None] * u)[:, :, None] * u[:, None, :]
        losers = own[:, part, None, None] if pooling < 1 else 1.0
        scatters = moments.scatters[:, None] - losers * change
        whiteners, log_roots[:, part] = _refit(
            sizes[:, part], scatters, normals, pooling
        )
        gaps = (Z[part] - moments.means[:, None]) * np.where(
            own[:, part], stretch[part], 1
        )[..., None]
        distances[:, part] = squared_lengths((whiteners @ gaps[..., None])[..., 0])
    return _densities(distances, log_roots, sizes, normals, pooling)


def resampled_densities(
    sample: Sample,
    counts: np.ndarray,
    moments: Moments,
    normals: Normals,
    pooling: float,
) -> np.ndarray:
    """Return (K, B, n) log densities, less a constant for each resample and row."""
    Z = normals.frame.project(sample.X)
    (n, r), K, B = Z.shape, len(moments.sizes), len(counts)
    parts = [
        resampled_moments(Z[rows] - mean, counts[:, rows])
        for rows, mean in zip(sample.members, moments.means, strict=True)
    ]
    sizes, means, scatters = (np.stack(values) for values in zip(*parts, strict=True))
    means += moments.means[:, None]
    whiteners, log_roots = _refit(sizes, scatters, normals, pooling)
    if pooling == 1 and normals.evidence is None:
        targets = (whiteners @ means[..., None]).swapaxes(2, 3)
        scores = ((targets @ whiteners).reshape(K * B, r) @ Z.T).reshape(K, B, n)
        scores -= log_roots[..., None] + squared_lengths(targets) / 2
        return scores
    whiteners = np.broadcast_to(whiteners, (K, B, r, r)).reshape(K * B, r, r)
    distances = squared_distances(Z, means.reshape(K * B, r), whiteners).reshape(
        K, B, n
    )
    return _densities(
        distances, log_roots[..., None], sizes[..., None], normals, pooling
    )


def _refit(
    sizes: np.ndarray, scatters: np.ndarray, normals: Normals, pooling: float
) -> tuple[np.ndarray, np.ndarray]:
    """Factorise the covariances of B refits, from sizes (K, B) and their scatters."""
    pooled = scatters.sum(axis=0) / (sizes - 1).sum(axis=0)[:, None, None]
    whiteners, pooled_roots = whiten(pooled[None], SAFE_TOLERANCE, SAFE_TOLERANCE)
    if pooling == 1 and normals.shrinkage == 0:
        return whiteners, pooled_roots
    blended = pooled[None]
    if pooling < 1:
        blended = blend(scatters / (sizes - 1)[..., None, None], pooled, pooling)
    shrunk = shrink(blended, pooled.diagonal(0, 1, 2), normals.shrinkage)
    whiteners, log_roots = whiten(shrunk, SAFE_TOLERANCE, SAFE_TOLERANCE)
    return whiteners, np.where(np.isnan(pooled_roots), np.nan, log_roots)


def _densities(
    distances: np.ndarray,
    log_roots: np.ndarray,
    sizes: np.ndarray,
    normals: Normals,
    pooling: float,
) -> np.ndarray:
    evidence = normals.evidence and (
        sizes,
        blend(sizes - 1, (sizes - 1).sum(axis=0), pooling),
    )
    p = normals.means.shape[1]
    return log_density(distances, log_roots, p, normals.shrinkage, evidence)
