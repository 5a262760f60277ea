"""Squared Mahalanobis distances, with the product and its squares fused."""

import numpy as np

from ._jit import compiled, plain
from ._lanes import WIDTH, lanes, load, pack, padded, store


@compiled
def _distances(
    panels: np.ndarray, whiteners: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    (M, p), n = targets.shape, len(panels) * WIDTH
    out, size = np.empty((M, n)), padded(max(1, 2048 // p))
    for start in range(0, n, size):
        for m in range(M):
            for i in range(start, min(start + size, n), WIDTH):
                sums = lanes(0.0)
                # Two rows of the triangle at a time share their loads.
                for a in range(p - 1, 0, -2):
                    lower = (
                        whiteners[m, a, a] * load(panels, i * p + a * WIDTH)
                        - targets[m, a]
                    )
                    upper = lanes(-targets[m, a - 1])
                    for d in range(a):
                        z = load(panels, i * p + d * WIDTH)
                        lower += whiteners[m, a, d] * z
                        upper += whiteners[m, a - 1, d] * z
                    sums += lower * lower + upper * upper
                if p % 2:
                    first = whiteners[m, 0, 0] * load(panels, i * p) - targets[m, 0]
                    sums += first * first
                store(out, m * n + i, sums)
    return out


def triangular_distances(
    Z: np.ndarray, whiteners: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Return |A_m z - targets[m]|², (M, n), for M lower triangular A."""
    panels = pack(plain(Z), np.zeros(Z.shape[1]), 1.0)
    return _distances(panels, plain(whiteners), plain(targets[:, :, 0]))[:, : len(Z)]
