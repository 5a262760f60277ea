"""Sums of Gaussian kernels, tile by tile, in log space.

Rows arrive whitened, so the kernel is exp(-|q - x|² / 2). Inside, exponents are in
base 2, and a sum is a pair (total, shift) that stands for total * 2**shift.

Expanding the square as q.x - |x|² / 2 - |q|² / 2 halves the work, but loses 1e-16 of
the largest squared length. It is used while lengths are moderate: in registers for
few features, through BLAS for many. Otherwise differences are taken.
"""

import math
from typing import Any

import numpy as np

from ._arrays import blocks, query_blocks
from ._frames import squared_lengths
from ._jit import compiled, inlined, plain
from ._lanes import (
    EXP2_BIAS,
    LEAST,
    WIDTH,
    exp2_series,
    lanes,
    largest,
    load,
    log2,
    maximum,
    padded,
    reduce_range,
    store,
    total,
)

LOG2E = 1 / math.log(2)
NOTHING = -1e305  # the exponent of padding, and of a point that is left out
_TILE_NUMBERS = 3072  # a tile of points stays in the first-level cache
_TILE, _BATCH = 512, 96  # points and queries in one matrix product
_MANY_FEATURES = 24
_MODERATE = 1e5  # largest squared length for which the square is expanded
# Up to these squared lengths and offsets, no exponent can leave the range of a double.
_NEAR, _EVEN = 400, 60


@inlined
def _stash(scratch: np.ndarray, j: int, t: Any) -> None:
    y, power = reduce_range(t)
    store(scratch, 2 * j, y)
    store(scratch, 2 * j + WIDTH, power)


@inlined
def _sum_stashed(scratch: np.ndarray, m: int) -> float:
    # In a loop of its own: two short chains run faster than one long one.
    sums = lanes(0.0)
    for j in range(0, 2 * m, 2 * WIDTH):
        sums += exp2_series(load(scratch, j)) * load(scratch, j + WIDTH)
    return total(sums)


@inlined
def exponentials(
    exponents: np.ndarray, m: int, shift: float, scratch: np.ndarray
) -> float:
    """Return the sum of 2**(t - shift) over m exponents; scratch holds 2m numbers."""
    for j in range(0, m, WIDTH):
        _stash(scratch, j, maximum(load(exponents, j) - shift + EXP2_BIAS, LEAST))
    return _sum_stashed(scratch, m)


@inlined
def highest(exponents: np.ndarray, start: int, m: int) -> float:
    """Return the largest of m exponents from ``start``."""
    tops = lanes(NOTHING)
    for j in range(start, start + m, WIDTH):
        tops = maximum(tops, load(exponents, j))
    return largest(tops)


@inlined
def _add_tile(
    exponents: np.ndarray, m: int, sum_: float, shift: float, scratch: np.ndarray
) -> tuple[float, float]:
    top = highest(exponents, 0, m)
    if top > shift:
        sum_, shift = sum_ * 2.0 ** (shift - top), top
    elif top < shift - 100:  # too small to change a sum of at least 1
        return sum_, shift
    return sum_ + exponentials(exponents, m, shift, scratch), shift


@inlined
def _logarithms(sums: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    for i in range(0, len(sums), WIDTH):
        store(sums, i, (log2(load(sums, i)) + load(shifts, i)) / LOG2E)
    return sums


@inlined
def _stash_pairs(
    panels: np.ndarray,
    m: int,
    u: float,
    v: float,
    bias: float,
    near: bool,
    scratch: np.ndarray,
) -> None:
    # Every plot and most simulations: a tenth quicker with no inner loop.
    for j in range(0, m, WIDTH):
        t = load(panels, 3 * j + 2 * WIDTH) + load(panels, 3 * j) * u
        t += load(panels, 3 * j + WIDTH) * v
        _stash(scratch, j, t if near else maximum(t + bias, LEAST))


@inlined
def _stash_products(
    panels: np.ndarray,
    m: int,
    query: np.ndarray,
    bias: float,
    near: bool,
    scratch: np.ndarray,
) -> None:
    p = len(query)
    for j in range(0, m, WIDTH):
        t = load(panels, j * (p + 1) + p * WIDTH)
        for d in range(p):
            t += load(panels, j * (p + 1) + d * WIDTH) * query[d]
        _stash(scratch, j, t if near else maximum(t + bias, LEAST))


@compiled
def _sums_in_registers(
    queries: np.ndarray,
    points: np.ndarray,
    offsets: np.ndarray,
    own: np.ndarray,
    expand: bool,
    compact: bool,
) -> np.ndarray:
    """Return log sum_j 2**offsets[j] exp(-|q - x_j|² / 2), without j = own[q].

    With ``expand`` the largest term is not sought, so a sum that nears underflow is not
    to be used. ``compact`` says that the points are near 0 and evenly weighted.
    """
    n, p = points.shape
    sums = np.zeros(padded(len(queries)))
    shifts = np.full(len(sums), 0.0 if expand else NOTHING)
    size = min(padded(n), padded(max(64, _TILE_NUMBERS // (p + 3))))
    # A panel holds WIDTH points: each feature, then their offsets.
    panels, exponents = np.empty((size // WIDTH, p + 1, WIDTH)), np.empty(size)
    query, scratch = np.empty(p), np.empty(2 * size)
    padding = LEAST if expand else NOTHING
    for start in range(0, n, size):
        m = padded(min(size, n - start))
        for j in range(m):
            row, length = min(start + j, n - 1), 0.0
            for d in range(p):
                x = points[row, d] if start + j < n else 0.0
                panels[j // WIDTH, d, j % WIDTH] = LOG2E * x if expand else x
                length += x * x
            offset = offsets[row] - (LOG2E / 2 * length if expand else 0.0)
            panels[j // WIDTH, p, j % WIDTH] = offset if start + j < n else padding
        for i in range(len(queries)):
            skip, kept = own[i] - start, 0.0
            if 0 <= skip < m:
                kept = panels[skip // WIDTH, p, skip % WIDTH]
                panels[skip // WIDTH, p, skip % WIDTH] = NOTHING
            if expand:
                length = 0.0
                for d in range(p):
                    query[d] = queries[i, d]
                    length += query[d] ** 2
                bias = EXP2_BIAS - LOG2E / 2 * length
                near = compact and length < _NEAR and own[i] < 0  # a tenth quicker
                shifts[i] = bias if near else 0.0
                if p == 2:
                    _stash_pairs(panels, m, query[0], query[1], bias, near, scratch)
                else:
                    _stash_products(panels, m, query, bias, near, scratch)
                sums[i] += _sum_stashed(scratch, m)
            else:
                for j in range(0, m, WIDTH):
                    t = lanes(0.0)
                    for d in range(p):
                        gap = load(panels, j * (p + 1) + d * WIDTH) - queries[i, d]
                        t += gap * gap
                    t = load(panels, j * (p + 1) + p * WIDTH) - LOG2E / 2 * t
                    store(exponents, j, t)
                sums[i], shifts[i] = _add_tile(
                    exponents, m, sums[i], shifts[i], scratch
                )
            if 0 <= skip < m:
                panels[skip // WIDTH, p, skip % WIDTH] = kept
    return _logarithms(sums, shifts)[: len(queries)]


@compiled
def sums_of_few_features(
    queries: np.ndarray, points: np.ndarray, offsets: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Return log sum_j 2**offsets[j] exp(-|q - x_j|² / 2), without j = own[q]."""
    longest, even = 0.0, True
    for j in range(len(points)):
        length = 0.0
        for d in range(points.shape[1]):
            length += points[j, d] ** 2
        longest = max(longest, length)
        even &= abs(offsets[j]) < _EVEN
    expand = longest < _MODERATE
    sums = _sums_in_registers(
        queries, points, offsets, own, expand, even and longest < _NEAR
    )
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
        again = _sums_in_registers(rows, points, offsets, skips, not expand, not expand)
        for i in range(count):
            sums[far[i]] = again[i]
    return sums


@compiled
def _sums_by_products(
    queries: np.ndarray, points: np.ndarray, offsets: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Return log sum_j 2**offsets[j] exp(q . x_j), without j = own[q]."""
    sums = np.zeros(padded(len(queries)))
    shifts = np.full(len(sums), NOTHING)
    products, exponents = np.zeros(_BATCH * _TILE + WIDTH), np.empty(_TILE)
    tile_offsets, scratch = np.empty(_TILE), np.empty(2 * _TILE)
    for start in range(0, len(points), _TILE):
        tile = points[start : start + _TILE]
        m = len(tile)
        for j in range(padded(m)):
            tile_offsets[j] = offsets[start + j] if j < m else NOTHING
        for first in range(0, len(queries), _BATCH):
            batch = queries[first : first + _BATCH]
            np.dot(batch, tile.T, products[: len(batch) * m].reshape(len(batch), m))
            for i in range(first, first + len(batch)):
                for j in range(0, m, WIDTH):
                    product = load(products, (i - first) * m + j)
                    store(exponents, j, load(tile_offsets, j) + LOG2E * product)
                if 0 <= own[i] - start < m:
                    exponents[own[i] - start] = NOTHING
                sums[i], shifts[i] = _add_tile(
                    exponents, m, sums[i], shifts[i], scratch
                )
    return _logarithms(sums, shifts)[: len(queries)]


def log_kernel_sums(
    queries: np.ndarray,
    points: np.ndarray,
    log_weights: np.ndarray | None = None,
    *,
    own: np.ndarray | None = None,
) -> np.ndarray:
    """Return log sum_j w_j exp(-|q - x_j|² / 2) for each query q.

    ``own`` gives for each query the index of a point to leave out, or -1. Centre the
    rows first, and keep coordinates under 1e145 and weights under 1e100.
    """
    n, p = points.shape
    queries, points = plain(queries), plain(points)
    offsets = np.zeros(n) if log_weights is None else LOG2E * log_weights
    skipped = np.full(len(queries), -1) if own is None else own.astype(np.int64)
    method, sums = sums_of_few_features, np.zeros(len(queries))
    if p >= _MANY_FEATURES:
        lengths = squared_lengths(points)
        if lengths.max() < _MODERATE:
            method, offsets = _sums_by_products, offsets - LOG2E / 2 * lengths
            sums -= squared_lengths(queries) / 2
    for part in query_blocks(len(queries), n, p):
        sums[part] += method(queries[part], points, offsets, skipped[part])
    return sums


@inlined
def _whitened(X: np.ndarray, rows: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """Apply a lower triangular whitener, or a diagonal one given as a single row."""
    out = np.empty((len(rows), X.shape[1]))
    for i in range(len(rows)):
        for d in range(X.shape[1]):
            value = whitener[min(d, len(whitener) - 1), d] * X[rows[i], d]
            if len(whitener) > 1:
                for e in range(d):
                    value += whitener[d, e] * X[rows[i], e]
            out[i, d] = value
    return out


@compiled
def _resampled_sums(
    X: np.ndarray, members: np.ndarray, counts: np.ndarray, whiteners: np.ndarray
) -> np.ndarray:
    out = np.zeros(counts.shape)
    absent, present = np.empty(len(X), np.int64), np.empty(len(members), np.int64)
    offsets, nobody, logs = np.empty(len(members)), np.full(len(X), -1), np.empty(16)
    for count in range(16):
        logs[count] = math.log2(count)
    for b in range(len(counts)):
        n, m = 0, 0
        for i in range(len(X)):
            absent[n] = i
            n += counts[b, i] == 0
        for i in members:
            copies = counts[b, i]
            present[m] = i
            offsets[m] = logs[int(copies)] if copies < 16 else math.log2(copies)
            m += copies > 0
        if n and m:
            queries = _whitened(X, absent[:n], whiteners[b])
            points = _whitened(X, present[:m], whiteners[b])
            sums = sums_of_few_features(queries, points, offsets, nobody)
            for i in range(n):
                out[b, absent[i]] = sums[i]
    return out


def resampled_kernel_sums(
    X: np.ndarray, members: np.ndarray, counts: np.ndarray, whiteners: np.ndarray
) -> np.ndarray:
    """Return (B, n) log kernel sums at the rows that each resample leaves out.

    Resample b sums over ``members``, with ``counts[b]`` copies of each and its own
    whitener: (B, p, p) lower triangular, or (B, 1, p) diagonal. Other entries are 0.
    """
    X, members = plain(X), members.astype(np.int64)
    cost = len(members) * ((counts[0] == 0).sum() + 10) * (1 + X.shape[1] / 16)
    return np.concatenate(
        [
            _resampled_sums(X, members, plain(counts[part]), plain(whiteners[part]))
            for part in blocks(len(counts), cost, 2**26)
        ]
    )
