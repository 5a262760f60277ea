"""Small array tools shared by every family."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs


def blocks(n_rows: int, row_size: float, budget: float = 2**15) -> list[slice]:
    """Cut rows into slices of about ``budget`` numbers, by default a cache's worth."""
    if 0 < n_rows * row_size <= budget and row_size >= 1:
        return [slice(0, n_rows)]
    step = max(1, int(budget / max(row_size, 1)))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def query_blocks(n_queries: int, n_points: int, p: int) -> list[slice]:
    """Cut queries into kernel sums short enough for Ctrl-C and for sharing out."""
    cost = n_points * (1 + p / 16)
    # Each call lays out the points afresh, which takes a few hundred queries to repay.
    step = max(2**24 / cost, min(384, 2**28 / cost))
    return blocks(n_queries, 1, min(step, 8192, max(2**16 / max(p, 1), 384)))


def in_threads(
    work: Callable[[Any], Any], parts: Sequence[Any], n_jobs: int | None
) -> list[Any]:
    """Return ``work(part)`` for each part. Ctrl-C is noticed between parts."""
    if len(parts) < 2 or effective_n_jobs(n_jobs) == 1:
        return [work(part) for part in parts]
    return Parallel(n_jobs, require="sharedmem")(delayed(work)(part) for part in parts)


def first_true(mask: np.ndarray) -> np.ndarray:
    """Return the row of each column's first True, much faster than `argmax` does."""
    last = len(mask) - 1
    ranks = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))
    return last - (mask * ranks[:, None]).max(axis=0)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn log scores into probabilities over the first axis, in place."""
    if len(scores) == 2:  # one exponential serves both
        with np.errstate(over="ignore", divide="ignore"):
            np.exp(scores[1] - scores[0], out=scores[0])
            np.reciprocal(scores[0], out=scores[1])
        scores += 1
        return np.reciprocal(scores, out=scores)
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=0)
    return scores


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Turn log scores into log probabilities over the first axis, in place."""
    scores -= scores.max(axis=0)
    if len(scores) == 2:  # one of them is now 0
        scores -= np.log(np.exp(scores[0] + scores[1]) + 1)
    else:
        scores -= np.log(np.exp(scores).sum(axis=0))
    return scores


def log_sum(scores: np.ndarray) -> np.ndarray:
    """Return log(sum(exp(scores))) over the first axis."""
    top = np.maximum(scores.max(axis=0), -np.finfo(np.float64).max)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(scores - top).sum(axis=0))


def middle(X: np.ndarray) -> np.ndarray:
    """Return a point among the bulk of the rows, wherever outliers lie."""
    some = np.sort(X[:: len(X) // 32 + 1], axis=0)
    return some[len(some) // 2]


def distinct_rows(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index and total weight of each distinct row, in dictionary order.

    The order depends on neither the order nor the units of X, so whatever is drawn
    from it does not either.
    """
    if X.shape[1] == 0:
        return np.zeros(1, dtype=np.intp), weights.sum(keepdims=True)
    order = X[:, 0].argsort()
    first = X[order, 0]
    repeats = np.zeros(len(X), dtype=bool)
    repeats[1:] = first[1:] == first[:-1]
    if not repeats.any():
        return order, weights[order]
    tied = np.flatnonzero(repeats | np.roll(repeats, -1))
    rows = X[order[tied]]
    refined = np.lexsort(rows.T[::-1])
    order[tied], rows = order[tied[refined]], rows[refined]
    repeats[tied[1:]] = (rows[1:] == rows[:-1]).all(axis=1)
    starts = np.flatnonzero(~repeats)
    return order[starts], np.add.reduceat(weights[order], starts)
