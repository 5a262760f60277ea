"""Sums of Gaussian kernels, tile by tile, in log space.

Rows arrive whitened, so the kernel is exp(-|q - x|² / 2). Inside, exponents are in
base 2, and a sum is a pair (total, shift) that stands for total * 2**shift.
"""

import math

import numpy as np

from ._arrays import blocks, in_threads
from ._jit import compiled, exp2, plain

LOG2E = 1 / math.log(2)
TILE = 512  # points in a tile: one query's exponents stay in the first-level cache
BATCH = 48  # queries that share a tile
NOTHING = -1e300  # the exponent of a point that is left out
_PAIRS_PER_CALL = 2**24  # short enough for Ctrl-C and for sharing among threads
_PRODUCT_FEATURES = 5  # from here a matrix product beats taking differences
_PRODUCT_RADIUS = 1e5  # but it loses 1e-16 of the largest squared length


@compiled
def fill_exponents(
    query: np.ndarray, tile: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    """Set out[j] = offsets[j] - log2(e) |query - tile[:, j]|² / 2."""
    p, m = tile.shape
    half = -0.5 * LOG2E
    a, first = query[0], tile[0]
    if p % 2:
        for j in range(m):
            out[j] = offsets[j] + half * (first[j] - a) ** 2
    else:
        b, second = query[1], tile[1]
        for j in range(m):
            out[j] = offsets[j] + half * ((first[j] - a) ** 2 + (second[j] - b) ** 2)
    for d in range(2 - p % 2, p, 2):
        a, b, first, second = query[d], query[d + 1], tile[d], tile[d + 1]
        for j in range(m):
            out[j] += half * ((first[j] - a) ** 2 + (second[j] - b) ** 2)


@compiled
def add_exponentials(
    exponents: np.ndarray, total: float, shift: float
) -> tuple[float, float]:
    """Add the sum of 2**exponents to (total, shift), moving the shift if need be."""
    for attempt in range(2):
        more = 0.0
        for j in range(len(exponents)):
            more += exp2(exponents[j] - shift)
        if attempt or 1e-200 < total + more < 1e200:
            break
        top = NOTHING if total == 0 else shift + math.log2(total)
        for j in range(len(exponents)):
            top = max(top, exponents[j])
        total, shift = (total * 2.0 ** (shift - top) if total else 0.0), top
    return total + more, shift


@compiled
def transposed_tile(points: np.ndarray, start: int) -> np.ndarray:
    """Return the tile of points from ``start``, with a row for each feature."""
    tile = np.empty((points.shape[1], min(TILE, len(points) - start)))
    for j in range(tile.shape[1]):
        for d in range(tile.shape[0]):
            tile[d, j] = points[start + j, d]
    return tile


@compiled
def sums_by_differences(
    queries: np.ndarray, points: np.ndarray, offsets: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Return log sum_j 2**offsets[j] exp(-|q - x_j|² / 2), without j = own[q]."""
    totals, shifts = np.zeros(len(queries)), np.zeros(len(queries))
    for start in range(0, len(points), TILE):
        tile = transposed_tile(points, start)
        exponents = np.empty(tile.shape[1])
        part = offsets[start : start + TILE]
        for i in range(len(queries)):
            fill_exponents(queries[i], tile, part, exponents)
            if 0 <= own[i] - start < len(exponents):
                exponents[own[i] - start] = NOTHING
            totals[i], shifts[i] = add_exponentials(exponents, totals[i], shifts[i])
    for i in range(len(queries)):
        totals[i] = math.log(totals[i]) + shifts[i] / LOG2E
    return totals


@compiled
def _sums_by_products(
    queries: np.ndarray, points: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Return log sum_j 2**(q . x_j), without j = own[q]."""
    totals, shifts = np.zeros(len(queries)), np.zeros(len(queries))
    buffer = np.empty(BATCH * TILE)
    for start in range(0, len(points), TILE):
        tile = transposed_tile(points, start)
        m = tile.shape[1]
        for first in range(0, len(queries), BATCH):
            batch = queries[first : first + BATCH]
            exponents = buffer[: len(batch) * m].reshape(len(batch), m)
            np.dot(batch, tile, exponents)
            for i in range(first, first + len(batch)):
                row = exponents[i - first]
                if 0 <= own[i] - start < m:
                    row[own[i] - start] = NOTHING
                totals[i], shifts[i] = add_exponentials(row, totals[i], shifts[i])
    for i in range(len(queries)):
        totals[i] = math.log(totals[i]) + shifts[i] / LOG2E
    return totals


def log_kernel_sums(
    queries: np.ndarray,
    points: np.ndarray,
    log_weights: np.ndarray | None = None,
    *,
    own: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return log sum_j w_j exp(-|q - x_j|² / 2) for each query q.

    ``own`` gives for each query the index of a point to leave out, or -1. Centre the
    rows first: the faster method is used only where lengths are moderate.
    """
    n, p = points.shape
    if p == 0:
        queries, points, p = np.zeros((len(queries), 1)), np.zeros((n, 1)), 1
    queries, points = plain(queries), plain(points)
    offsets = np.zeros(n) if log_weights is None else LOG2E * log_weights
    skipped = np.full(len(queries), -1) if own is None else own.astype(np.int64)
    products = p >= _PRODUCT_FEATURES and len(queries) >= 8
    if products:
        lengths = np.einsum("ij,ij->i", points, points)
        products = lengths.max() < _PRODUCT_RADIUS
    if products:
        # Two more columns let one product give the whole exponent.
        points = np.column_stack([points, offsets - LOG2E / 2 * lengths, np.ones(n)])

    def work(part: slice) -> np.ndarray:
        rows = queries[part]
        if not products:
            return sums_by_differences(rows, points, offsets, skipped[part])
        half = -0.5 * np.einsum("ij,ij->i", rows, rows)
        rows = LOG2E * np.column_stack([rows, np.full(len(rows), 1 / LOG2E), half])
        return _sums_by_products(rows, points, skipped[part])

    # At least 256 queries a call repay transposing the tiles.
    step = min(
        max(_PAIRS_PER_CALL / (n * (1 + p / 16)), 256 / (1 + n * p / 2**23)), 4096
    )
    return np.concatenate(in_threads(work, blocks(len(queries), 1, step), n_jobs))
