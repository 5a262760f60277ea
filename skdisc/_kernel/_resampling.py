"""Kernel densities refitted without a row, or to a resample, without refitting.

``reference`` is the `bandwidth_factor` of a normal-reference bandwidth, which changes
with the rows, or None for an explicit one, which does not. Results are NaN wherever a
refit might have to borrow a variance.
"""

import numpy as np

from .._compute import SAFE_TOLERANCE, blocks, resampled_moments, whiten, whitened
from .._validation import Sample
from ._classical import normal_reference
from ._densities import Kernels


def left_out_densities(
    sample: Sample, kernels: Kernels, reference: float | None
) -> np.ndarray:
    """Return (K, n) log densities, less a constant, of each row without itself."""
    from .._compute.kernel_sums import log_kernel_sums

    Z = kernels.frame.project(sample.X)
    out = np.empty((len(sample.members), len(Z)))
    for k, rows in enumerate(sample.members):
        own = np.full(len(Z), -1)
        own[rows] = np.arange(len(rows))
        wanted = slice(None) if reference is None else own < 0
        queries = whitened(Z[wanted], kernels.means[k], kernels.whiteners[k])
        out[k, wanted] = log_kernel_sums(queries, kernels.points[k], own=own[wanted])
        out[k] -= np.log(len(rows) - (own >= 0)) + kernels.log_roots[k]
        if reference is not None:
            positions, centred = np.arange(len(rows)), Z[rows] - kernels.means[k]
            for part in blocks(len(rows), max(len(rows), Z.shape[1] ** 2), 2**18):
                counts = 1.0 * (positions[part, None] != positions)
                densities = _refitted(centred, positions, counts, kernels, k, reference)
                out[k, rows[part]] = densities[counts == 0]
    return out


def resampled_densities(
    sample: Sample, counts: np.ndarray, kernels: Kernels, reference: float | None
) -> np.ndarray:
    """Return (K, B, n) log densities, less a constant, at the rows left out."""
    Z = kernels.frame.project(sample.X)
    return np.stack(
        [
            _refitted(Z - kernels.means[k], rows, counts, kernels, k, reference)
            for k, rows in enumerate(sample.members)
        ]
    )


def _refitted(
    Z: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    kernels: Kernels,
    k: int,
    reference: float | None,
) -> np.ndarray:
    from .._compute.kernel_sums import resampled_kernel_sums

    B, p, diagonal = len(counts), Z.shape[1], kernels.whiteners.ndim == 2
    if reference is None:
        sizes, log_roots = counts[:, rows].sum(axis=1), kernels.log_roots[k]
        whiteners = np.atleast_2d(kernels.whiteners[k])[None].repeat(B, axis=0)
    else:
        sizes, _, scatters = resampled_moments(Z[rows], counts[:, rows], diagonal)
        covariances = (scatters.T / (sizes - 1)).T
        if diagonal:  # a stack of 1 x 1 matrices
            whiteners, log_roots = whiten(
                covariances[..., None, None], SAFE_TOLERANCE, SAFE_TOLERANCE
            )
            whiteners, log_roots = whiteners.reshape(B, 1, p), log_roots.sum(axis=1)
        else:
            whiteners, log_roots = whiten(covariances, SAFE_TOLERANCE, SAFE_TOLERANCE)
        widths = reference * normal_reference(sizes, p)
        whiteners, log_roots = (
            whiteners / widths[:, None, None],
            log_roots + p * np.log(widths),
        )
        whiteners[np.isnan(log_roots)] = 1
    sums = resampled_kernel_sums(Z, rows, counts, whiteners)
    sums -= (log_roots + np.log(sizes))[:, None]
    return sums
