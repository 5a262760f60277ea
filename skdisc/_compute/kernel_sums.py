"""Sums of Gaussian kernels, tile by tile, in log space.

Rows arrive whitened, so the kernel is exp(-|q - x|² / 2). Inside, exponents are in
base 2, and a sum is a pair (total, shift) that stands for total * 2**shift.

Expanding the square as q.x - |x|² / 2 - |q|² / 2 halves the work, but loses 1e-16 of
the largest squared length. It is used while lengths are moderate: in registers for
few features, through BLAS for many. Otherwise differences are taken.
"""

import math

import numpy as np

from ._arrays import blocks, in_threads
from ._jit import compiled, inlined, plain
from ._lanes import (
    EXP2_BIAS,
    WIDTH,
    biased_exp2,
    exp2,
    lanes,
    largest,
    load,
    maximum,
    store,
    total,
)

LOG2E = 1 / math.log(2)
NOTHING = -1e305  # the exponent of padding, and of a point that is left out
_TILE_NUMBERS = 3072  # a tile of points stays in the first-level cache
_TILE, _BATCH = 512, 96  # points and queries in one matrix product
_WORK_PER_CALL = 2**24  # short enough for Ctrl-C and for sharing among threads
_MANY_FEATURES = 24
_MODERATE = 1e5  # largest squared length for which the square is expanded


@inlined
def padded(n: int) -> int:
    """Return n rounded up to whole lanes."""
    return (n + WIDTH - 1) // WIDTH * WIDTH


@inlined
def exponentials(exponents: np.ndarray, start: int, m: int, shift: float) -> float:
    """Return the sum of 2**(t - shift) over m exponents t from ``start``."""
    sums = lanes(0.0)
    for j in range(start, start + m, WIDTH):
        sums += exp2(load(exponents, j) - shift)
    return total(sums)


@inlined
def highest(exponents: np.ndarray, start: int, m: int) -> float:
    """Return the largest of m exponents from ``start``."""
    tops = lanes(NOTHING)
    for j in range(start, start + m, WIDTH):
        tops = maximum(tops, load(exponents, j))
    return largest(tops)


@inlined
def _add_tile(
    exponents: np.ndarray, start: int, m: int, sum_: float, shift: float
) -> tuple[float, float]:
    top = highest(exponents, start, m)
    if top > shift:
        sum_, shift = sum_ * 2.0 ** (shift - top), top
    elif top < shift - 100:  # too small to change a sum of at least 1
        return sum_, shift
    return sum_ + exponentials(exponents, start, m, shift), shift


@compiled
def _sums_in_registers(
    queries: np.ndarray,
    points: np.ndarray,
    offsets: np.ndarray,
    own: np.ndarray,
    expand: bool,
) -> np.ndarray:
    """Return log sum_j 2**offsets[j] exp(-|q - x_j|² / 2), without j = own[q].

    With ``expand`` nothing is shifted, so a sum that nears underflow is not to be used.
    """
    n, p = points.shape
    sums = np.zeros(len(queries))
    shifts = np.full(len(queries), 0.0 if expand else NOTHING)
    size = min(padded(n), padded(max(64, _TILE_NUMBERS // (p + 1))))
    # A panel holds WIDTH points: each feature, then their offsets.
    panels, exponents = np.empty((size // WIDTH, p + 1, WIDTH)), np.empty(size)
    for start in range(0, n, size):
        m = padded(min(size, n - start))
        for j in range(m):
            row, length = min(start + j, n - 1), 0.0
            for d in range(p):
                x = points[row, d]
                panels[j // WIDTH, d, j % WIDTH] = LOG2E * x if expand else x
                length += x * x
            offset = offsets[row] - (LOG2E / 2 * length if expand else 0.0)
            panels[j // WIDTH, p, j % WIDTH] = offset if start + j < n else NOTHING
        for i in range(len(queries)):
            skip, kept = own[i] - start, 0.0
            if 0 <= skip < m:
                kept = panels[skip // WIDTH, p, skip % WIDTH]
                panels[skip // WIDTH, p, skip % WIDTH] = NOTHING
            if expand:
                bias, more = EXP2_BIAS, lanes(0.0)
                for d in range(p):
                    bias -= LOG2E / 2 * queries[i, d] ** 2
                for at in range(0, m * (p + 1), WIDTH * (p + 1)):
                    t = load(panels, at + p * WIDTH) + bias
                    for d in range(p):
                        t += load(panels, at + d * WIDTH) * queries[i, d]
                    more += biased_exp2(t)
                sums[i] += total(more)
            else:
                for j in range(0, m, WIDTH):
                    t = lanes(0.0)
                    for d in range(p):
                        gap = load(panels, j * (p + 1) + d * WIDTH) - queries[i, d]
                        t += gap * gap
                    t = load(panels, j * (p + 1) + p * WIDTH) - LOG2E / 2 * t
                    store(exponents, j, t)
                sums[i], shifts[i] = _add_tile(exponents, 0, m, sums[i], shifts[i])
            if 0 <= skip < m:
                panels[skip // WIDTH, p, skip % WIDTH] = kept
    for i in range(len(sums)):
        sums[i] = math.log(sums[i]) + shifts[i] / LOG2E
    return sums


@compiled
def sums_of_few_features(
    queries: np.ndarray, points: np.ndarray, offsets: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Return log sum_j 2**offsets[j] exp(-|q - x_j|² / 2), without j = own[q]."""
    longest = 0.0
    for j in range(len(points)):
        length = 0.0
        for d in range(points.shape[1]):
            length += points[j, d] ** 2
        longest = max(longest, length)
    expand = longest < _MODERATE
    sums = _sums_in_registers(queries, points, offsets, own, expand)
    far, count = np.empty(len(sums), dtype=np.int64), 0
    for i in range(len(sums)):
        if expand and sums[i] < -600:
            far[count] = i
            count += 1
    if count:
        rows, skips = np.empty((count, queries.shape[1])), np.empty(count, np.int64)
        for i in range(count):
            skips[i] = own[far[i]]
            for d in range(queries.shape[1]):
                rows[i, d] = queries[far[i], d]
        again = _sums_in_registers(rows, points, offsets, skips, not expand)
        for i in range(count):
            sums[far[i]] = again[i]
    return sums


@compiled
def _sums_by_products(
    queries: np.ndarray, points: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Return log sum_j 2**(q . x_j), without j = own[q]. Points fill whole lanes."""
    sums, shifts = np.zeros(len(queries)), np.full(len(queries), NOTHING)
    buffer = np.empty(_BATCH * _TILE)
    for start in range(0, len(points), _TILE):
        tile = points[start : start + _TILE]
        m = len(tile)
        for first in range(0, len(queries), _BATCH):
            batch = queries[first : first + _BATCH]
            np.dot(batch, tile.T, buffer[: len(batch) * m].reshape(len(batch), m))
            for i in range(first, first + len(batch)):
                at = (i - first) * m
                if 0 <= own[i] - start < m:
                    buffer[at + own[i] - start] = NOTHING
                sums[i], shifts[i] = _add_tile(buffer, at, m, sums[i], shifts[i])
    for i in range(len(sums)):
        sums[i] = math.log(sums[i]) + shifts[i] / LOG2E
    return sums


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
    rows first, and keep coordinates under 1e150 and weights under 1e100.
    """
    n, p = points.shape
    queries, points = plain(queries), plain(points)
    offsets = np.zeros(n) if log_weights is None else LOG2E * log_weights
    skipped = np.full(len(queries), -1) if own is None else own.astype(np.int64)
    products = p >= _MANY_FEATURES and len(queries) >= 8
    if products:
        lengths = np.einsum("ij,ij->i", points, points)
        products = lengths.max() < _MODERATE
    if products:
        # One more column lets the product carry each point's own share of the exponent.
        extended = np.zeros((n + -n % WIDTH, p + 1))
        np.multiply(points, LOG2E, out=extended[:n, :p])
        extended[:n, p], extended[n:, p] = offsets - LOG2E / 2 * lengths, NOTHING

    def work(part: slice) -> np.ndarray:
        rows = queries[part]
        if not products:
            return sums_of_few_features(rows, points, offsets, skipped[part])
        ones = np.ones(len(rows))
        sums = _sums_by_products(np.column_stack([rows, ones]), extended, skipped[part])
        return sums - 0.5 * np.einsum("ij,ij->i", rows, rows)

    # Each call lays out the tiles afresh, which takes a few hundred queries to repay.
    cost = n * (1 + p / 16)
    step = min(max(_WORK_PER_CALL / cost, min(384, 16 * _WORK_PER_CALL / cost)), 4096)
    return np.concatenate(in_threads(work, blocks(len(queries), 1, step), n_jobs))
