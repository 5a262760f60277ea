"""Kernel sums for choosing a bandwidth: many widths in one pass, and gradients."""

import math
from collections.abc import Iterator

import numpy as np

from ._arrays import blocks
from ._frames import squared_lengths
from ._jit import compiled, plain
from ._lanes import WIDTH, exp2, lanes, largest, load, maximum, store, total
from .kernel_sums import LOG2E, NOTHING, exponentials, highest

_BLOCK = 2**15  # pairs in hand at once


def _padded(values: np.ndarray, fill: float = 0.0) -> np.ndarray:
    """Return the values with the last axis filled out to whole lanes."""
    *rest, n = values.shape
    out = np.full((*rest, n + -n % WIDTH), fill)
    out[..., :n] = values
    return out


@compiled
def _scan(
    products: np.ndarray,
    tilts: np.ndarray,
    lengths: np.ndarray,
    offsets: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    own: np.ndarray,
) -> np.ndarray:
    """Return log sum_j 2**t for each row i and width h, without j = own[i], where

    t = offsets[j] + slopes[i, h] products[i, j] + curvatures[h] (lengths[j] + tilts[i,
    j]²).
    """
    n, m = products.shape
    out, exponents, offsets = np.empty(slopes.shape), np.empty(m), offsets.copy()
    scratch = np.empty(2 * m)
    for i in range(n):
        kept = offsets[own[i]]
        if own[i] >= 0:
            offsets[own[i]] = NOTHING
        for j in range(0, m, WIDTH):
            tilt = load(tilts, i * m + j)
            store(tilts, i * m + j, load(lengths, j) + tilt * tilt)
        for h in range(len(curvatures)):
            slope, curvature, tops = slopes[i, h], curvatures[h], lanes(NOTHING)
            for j in range(0, m, WIDTH):
                t = load(offsets, j) + slope * load(products, i * m + j)
                t += curvature * load(tilts, i * m + j)
                store(exponents, j, t)
                tops = maximum(tops, t)
            top = largest(tops)
            out[i, h] = math.log(exponentials(exponents, m, top, scratch)) + top / LOG2E
        offsets[own[i]] = kept
    return out


def scan_widths(
    queries: np.ndarray,
    points: np.ndarray,
    log_weights: np.ndarray,
    own: np.ndarray,
    widths: np.ndarray,
    pulls: np.ndarray | float = 1.0,
    stretches: np.ndarray | float = 1.0,
    tilts: np.ndarray | None = None,
) -> np.ndarray:
    """Return log sum_j w_j exp(-d² / 2h²), (n, H), without j = own[i], for each h.

    With e = stretches[i, h] q_i - pulls[h] x_j, the squared distance is
    d² = |e|² + (tilts[i] . e)². The products with x_j serve every width.
    """
    tilts = np.zeros_like(queries) if tilts is None else tilts
    along = np.einsum("ij,ij->i", queries, tilts)
    stretches = np.broadcast_to(stretches, (len(queries), len(widths)))
    slopes = plain(LOG2E * stretches * pulls / widths**2)
    curvatures = -LOG2E / 2 * (pulls / widths) ** 2
    leaning = queries + along[:, None] * tilts
    columns, lengths = _padded(points.T), _padded(squared_lengths(points))
    offsets, own = _padded(LOG2E * log_weights, NOTHING), own.astype(np.int64)
    sums = [
        _scan(
            leaning[b] @ columns,
            tilts[b] @ columns,
            lengths,
            offsets,
            slopes[b],
            curvatures,
            own[b],
        )
        for b in blocks(len(queries), len(offsets), max(_BLOCK, 16 * len(offsets)))
    ]
    reach = (squared_lengths(queries) + along**2)[:, None]
    return np.concatenate(sums) - reach / 2 * (stretches / widths) ** 2


@compiled
def _exponentiate(
    exponents: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each row t by 2**(t - top); return the rows' sums and tops."""
    n, m = exponents.shape
    sums, tops = np.empty(n), np.empty(n)
    for i in range(n):
        if own[i] >= 0:
            exponents[i, own[i]] = NOTHING
        top, more = highest(exponents, i * m, m), lanes(0.0)
        for j in range(i * m, (i + 1) * m, WIDTH):
            # Held well above the subnormal numbers, on which products crawl.
            value = exp2(maximum(load(exponents, j) - top, -400.0))
            store(exponents, j, value)
            more += value
        sums[i], tops[i] = total(more), top
    return sums, tops


def kernel_rows(
    points: np.ndarray, log_weights: np.ndarray, parts: list[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield blocks of k_ij = w_j exp(-|x_i - x_j|² / 2), with k_ii = 0, for i in parts.

    Each comes as the indices i; the rows k_i, each times a factor of its own; their
    sums; and the logs of the true sums.
    """
    half = squared_lengths(points) / 2
    columns = _padded(LOG2E * np.vstack([points.T, log_weights - half]))
    columns[-1, len(points) :] = NOTHING
    extended = np.column_stack([points, np.ones(len(points))])
    for part in parts:
        for block in blocks(len(part), len(points), max(_BLOCK, 32 * len(points))):
            rows = part[block].astype(np.int64)
            values = extended[rows] @ columns
            sums, tops = _exponentiate(values, rows)
            logs = np.log(sums) + tops / LOG2E - half[rows]
            yield rows, values[:, : len(points)], sums, logs


class PairScatter:
    """Accumulates sum_ij c_i k_ij (x_i - x_j)(x_i - x_j)ᵀ, or its diagonal."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points
        self.extended = np.column_stack([points, np.ones(len(points))])
        self.incoming = np.zeros(self.extended.shape)
        self.outgoing = np.zeros(len(points))

    def add(
        self,
        rows: np.ndarray,
        values: np.ndarray,
        factors: np.ndarray,
        sums: np.ndarray | float,
    ) -> None:
        """Add a block of rows k_i, whose ``sums`` are known, with factors c_i."""
        self.incoming += values.T @ (factors[:, None] * self.extended[rows])
        self.outgoing[rows] += factors * sums

    def result(self, diagonal: bool) -> np.ndarray:
        """Return the sum."""
        X = self.points
        left = (self.outgoing + self.incoming[:, -1])[:, None] * X - 2 * self.incoming[
            :, :-1
        ]
        if diagonal:
            return np.einsum("ij,ij->j", left, X)
        return (left.T @ X + X.T @ left) / 2


@compiled
def _tempered_sums(scores: np.ndarray, rates: np.ndarray) -> np.ndarray:
    K, n = scores.shape
    out = np.empty((len(rates), n))
    for t in range(len(rates)):
        for i in range(0, n, WIDTH):
            sums = lanes(0.0)
            for k in range(K):
                sums += exp2(rates[t] * load(scores, k * n + i))
            store(out, t * n + i, sums)
    return out


def tempered_sums(scores: np.ndarray, temperatures: np.ndarray) -> np.ndarray:
    """Return sum_k exp(scores[k] / T), (T, n), for scores that are at most zero."""
    return _tempered_sums(_padded(scores), LOG2E / temperatures)[:, : scores.shape[1]]
