"""Kernel sums in linear time for up to three features, with a guaranteed error.

The kernel is a convolution of two narrower ones:

    exp(-(q - x)² / 2) = c ∫ exp(-(q - z)²) exp(-(z - x)²) dz,    c = sqrt(2 / pi).

So the points are spread onto a grid of z, and each query gathers from it. Poisson's
summation formula bounds the *relative* error of a grid of step s by about
2 exp(-pi² / 2s²) an axis, at any distance. Cutting the narrow kernels off at radius R
loses at most 3 exp(-R²) of the total weight an axis. Linear binning with an FFT has an
error of order s², so needs some twenty times as many nodes an axis.
"""

import math
from typing import NamedTuple

import numpy as np

from ._arrays import blocks
from ._jit import compiled, inlined, plain
from ._lanes import WIDTH, exp2, lanes, load, padded, store, total
from .kernel_sums import LOG2E, log_kernel_sums

_MOST_NODES = 2**24
_ROUNDING = 1e-10  # more than the relative error of the arithmetic


@inlined
def _window(
    x: np.ndarray,
    shape: np.ndarray,
    step: float,
    taps: int,
    ramp: np.ndarray,
    out: np.ndarray,
) -> int:
    """Fill in the narrow kernel about x on each axis; return the first node, or -1."""
    corner, skipped = 0, 3 - len(x)
    for axis in range(skipped, 3):
        position = x[axis - skipped] / step
        first = math.floor(min(max(position, -1.0), 1e9)) - taps // 2 + 1
        if first < 0 or first + (padded(taps) if axis == 2 else taps) > shape[axis]:
            return -1
        corner = corner * shape[axis] + first
        for j in range(0, len(ramp), WIDTH):
            gap = (load(ramp, j) + (first - position)) * step
            store(out, axis * len(ramp) + j, exp2(-LOG2E * gap * gap))
    return corner


@compiled
def _visit(
    grid: np.ndarray,
    shape: np.ndarray,
    X: np.ndarray,
    values: np.ndarray,
    step: float,
    taps: int,
    spreading: bool,
) -> None:
    """Spread the values at X onto the grid, or gather them from it."""
    p, length = X.shape[1], padded(taps)
    ramp, window = np.arange(length) * 1.0, np.ones((3, length))
    for i in range(len(X)):
        corner = _window(X[i], shape, step, taps, ramp, window)
        if corner < 0:
            continue
        for j in range(0, length, WIDTH):
            last, sums = load(window, 2 * length + j), lanes(0.0)
            for a in range(taps if p > 2 else 1):
                plane = corner + a * shape[1] * shape[2] + j
                for b in range(taps if p > 1 else 1):
                    at, factor = plane + b * shape[2], window[0, a] * window[1, b]
                    if spreading:
                        store(grid, at, load(grid, at) + values[i] * factor * last)
                    else:
                        sums += factor * load(grid, at)
            if not spreading:
                values[i] += total(sums * last)


class Plan(NamedTuple):
    """A grid for one set of points."""

    step: float
    taps: int  # nodes that a point touches along an axis
    origin: np.ndarray
    shape: np.ndarray  # (3,) with leading ones for missing axes
    inside: np.ndarray  # mask of the points on the grid; the rest are summed exactly


def _resolution(p: int, error: float) -> tuple[float, int]:
    """Return the step and the taps for a relative error."""
    error = min(error, 0.01)
    step = math.pi / math.sqrt(2 * math.log(2.2 * p / error))
    # The part cut off matters only where the density is under e**-14 of its most.
    return step, 2 * math.ceil(math.sqrt(15 - math.log(error)) / step)


def _visiting_cost(n_rows: int, p: int, error: float) -> float:
    """Return the time to spread or gather so many rows, in that of one exact pair."""
    taps = _resolution(p, error)[1]
    return 1e5 + n_rows * (30 * p + 6 * taps ** (p - 1) * math.ceil(taps / WIDTH))


def grid_may_pay(points: np.ndarray, n_queries: int, error: float) -> bool:
    """Say whether a grid could beat exact sums, if the points lie close enough."""
    n, p = points.shape
    possible = 0 < p <= 3 and error > 10 * _ROUNDING
    return possible and _visiting_cost(n + n_queries, p, error) < n * n_queries


def plan_grid(points: np.ndarray, n_queries: int, error: float) -> Plan | None:
    """Return a grid of this relative error, or None if exact sums would be cheaper."""
    n, p = points.shape
    if not grid_may_pay(points, n_queries, error):
        return None
    (step, taps), visits = (
        _resolution(p, error),
        _visiting_cost(n + n_queries, p, error),
    )
    best, least = None, float(n) * n_queries
    columns = np.ascontiguousarray(points.T)
    for tail in (0, 1e-5, 1e-4, 1e-3, 0.01, 0.05):
        if tail:
            low, high = np.quantile(columns, [tail, 1 - tail], axis=1)
        else:
            low, high = columns.min(axis=1), columns.max(axis=1)
        shape = np.ceil((high - low) / step) + 3 * taps + 2
        shape[-1] += WIDTH
        inside = ((columns >= low[:, None]) & (columns <= high[:, None])).all(axis=0)
        nodes = np.minimum(shape, 1e9).prod()
        cost = visits + 4 * nodes + (n - inside.sum()) * float(n_queries)
        if nodes <= _MOST_NODES and cost < least:
            full = np.concatenate([np.ones(3 - p), shape]).astype(np.int64)
            best, least = Plan(step, taps, low - 1.5 * taps * step, full, inside), cost
        if nodes <= _MOST_NODES and 4 * nodes < max(visits, cost / 2):
            break
    return best


def bounded_log_sums(
    queries: np.ndarray, points: np.ndarray, log_weights: np.ndarray, plan: Plan
) -> np.ndarray:
    """Return (2, n): lower and upper bounds on `log_kernel_sums`."""
    p = points.shape[1]
    grid, sums = np.zeros(plan.shape.prod()), np.zeros(len(queries))
    weights = np.exp(log_weights) * plan.inside
    for X, values in (points, weights), (queries, sums):
        for part in blocks(len(X), plan.taps ** (p - 1) + 16, 2**24):
            rows = plain(X[part] - plan.origin)
            _visit(
                grid,
                plan.shape,
                rows,
                values[part],
                plan.step,
                plan.taps,
                values is weights,
            )
    sums *= (plan.step * math.sqrt(2 / math.pi)) ** p
    ripple = 2.01 * math.exp(-((math.pi / plan.step) ** 2) / 2) + _ROUNDING / p
    cut = 3 * p * math.exp(-((plan.taps / 2 * plan.step) ** 2)) * weights.sum()
    lower = np.maximum(sums - 1e-280, 0) / (1 + ripple) ** p
    with np.errstate(divide="ignore"):
        bounds = np.log([lower, (sums + cut) / (1 - ripple) ** p])
    if plan.inside.all():
        return bounds
    outside = ~plan.inside
    return np.logaddexp(
        bounds, log_kernel_sums(queries, points[outside], log_weights[outside])
    )
