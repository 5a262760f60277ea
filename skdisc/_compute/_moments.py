"""Weighted class means and scatter matrices."""

from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from ._arrays import blocks

Spread = Literal["each", "pooled", "diagonal"]


class Moments(NamedTuple):
    """Sums of squares about the class means, with the weight behind them."""

    sizes: np.ndarray  # (K,) total weight
    rows: np.ndarray  # (K,) number of rows of positive weight
    means: np.ndarray  # (K, p)
    scatters: np.ndarray  # (K, p, p); (1, p, p) if pooled; (K, p) if diagonal

    @property
    def counts(self) -> np.ndarray:
        """Sample size of each class. Weights that average under 1 are proportions."""
        return np.maximum(self.sizes, self.rows)

    @property
    def degrees(self) -> float:
        """Degrees of freedom of the pooled covariance, n - K."""
        return max(sum(self.sizes.tolist()), sum(self.rows.tolist())) - len(self.sizes)

    def pooled(self) -> np.ndarray:
        """Return the pooled covariance, with divisor n - K."""
        degrees = self.degrees
        factor = (degrees + len(self.sizes)) / sum(self.sizes.tolist())
        scatter = self.scatters[0] if len(self.scatters) == 1 else self.scatters.sum(0)
        return scatter * (factor / max(degrees, 1))

    def covariances(self) -> np.ndarray:
        """Return each class's covariance, with divisor n_k - 1; zero for one row."""
        counts = self.counts
        return (self.scatters.T * (counts / self.sizes / np.maximum(counts - 1, 1))).T

    def select(self, columns: np.ndarray) -> "Moments":
        """Return the moments of some columns."""
        if len(columns) == self.means.shape[1]:
            return self
        scatters = self.scatters[:, columns]
        if scatters.ndim == 3:
            scatters = scatters[:, :, columns]
        return Moments(self.sizes, self.rows, self.means[:, columns], scatters)


def class_moments(
    X: np.ndarray, members: list[np.ndarray], weights: np.ndarray, spread: Spread
) -> Moments:
    """Return the moments of the rows that ``members`` lists for each class.

    X may have any dtype and order, and is read a block at a time. Each class is
    measured from its heaviest row: a large offset then cancels exactly, and a column
    that is constant within the class has a scatter of exactly zero.
    """
    K, p = len(members), X.shape[1]
    lengths = [len(indices) for indices in members]
    order, rows, ends = (
        np.concatenate(members),
        np.array(lengths),
        [*accumulate(lengths)],
    )
    weights = weights.take(order)
    weighted = bool(np.count_nonzero(weights != 1))
    sizes = (
        np.bincount(np.arange(K).repeat(rows), weights, K) if weighted else 1.0 * rows
    )
    origins, sums = np.zeros((K, p)), np.zeros((K, p))
    shape = {"each": (K, p, p), "pooled": (1, p, p), "diagonal": (K, p)}[spread]
    scatters = np.zeros(shape)
    k, start = 0, 0  # the class in hand, and where it starts in `order`
    length = 2**15 if spread == "diagonal" else max(2**15, 1024 * p)
    for part in blocks(len(order), p, length):
        block = _gather(X, order[part])
        while start < part.stop:
            low, high = max(start, part.start), min(ends[k], part.stop)
            piece = block[low - part.start : high - part.start]
            if low == start < high:
                heaviest = weights[start : ends[k]].argmax() if weighted else 0
                origins[k] = X[order[start + heaviest]]
            piece -= origins[k]
            sums[k] += weights[low:high] @ piece
            if weighted:
                piece *= np.sqrt(weights[low:high, None])
            if spread == "each":
                scatters[k] += piece.T @ piece
            elif spread == "diagonal":
                scatters[k] += np.einsum("ij,ij->j", piece, piece)
            if ends[k] > part.stop:
                break
            start, k = ends[k], k + 1
        if spread == "pooled":
            scatters[0] += block.T @ block
    offsets = sums / (sizes + (sizes == 0))[:, None]
    scatters -= _outer(sums, offsets, scatters)
    return Moments(sizes, rows, origins + offsets, scatters)


def merge_moments(first: Moments, second: Moments) -> Moments:
    """Return the moments of two sets of rows together (Chan, Golub and LeVeque)."""
    sizes = first.sizes + second.sizes
    share = (second.sizes / np.where(sizes > 0, sizes, 1))[:, None]
    gap = second.means - first.means
    between = _outer(gap * share * first.sizes[:, None], gap, first.scatters)
    return Moments(
        sizes,
        first.rows + second.rows,
        first.means + share * gap,
        first.scatters + second.scatters + between,
    )


def resampled_moments(
    X: np.ndarray, counts: np.ndarray, diagonal: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return sizes (B,), means (B, p) and scatters of B weightings of centred rows."""
    p = X.shape[1]
    sizes, sums = counts.sum(axis=1), counts @ X
    means = sums / np.maximum(sizes, 1)[:, None]
    if diagonal:
        return sizes, means, counts @ (X * X) - sums * means
    scatters = -sums[:, :, None] * means[:, None, :]
    # Few weightings do not repay forming every product, unless there are few of those.
    if p > len(counts) / 4 and X.size * p > 5000 * len(counts):
        for scatter, weights in zip(scatters, counts, strict=True):
            rows = X[weights > 0] * np.sqrt(weights[weights > 0, None])
            scatter += rows.T @ rows
        return sizes, means, scatters
    for part in blocks(len(X), p * p, 2**18):
        rows = X[part]
        products = (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), p * p)
        scatters += (counts[:, part] @ products).reshape(scatters.shape)
    return sizes, means, scatters


def _gather(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if X.flags.c_contiguous:
        block = X.take(rows, axis=0)
    elif X.flags.f_contiguous:
        block = X.T.take(rows, axis=1).T
    else:
        block = X[rows]
    # NumPy is slow along a short last axis.
    return np.asarray(block, dtype=np.float64, order="F" if X.shape[1] < 12 else "K")


def _outer(left: np.ndarray, right: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Return each class's outer product, in the layout of the scatters ``like``."""
    if like.ndim == 2:
        return left * right
    if len(like) == 1:
        return (left.T @ right)[None]
    return left[:, :, None] * right[:, None, :]
