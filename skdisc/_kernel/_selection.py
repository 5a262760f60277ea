"""Searching for the kernel covariance H that minimises a criterion, for one class."""

import math

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.optimize import minimize

from .._compute import (
    distinct_rows,
    evenly,
    tie_probability,
    unwhiten,
    whiten,
    whitened,
)
from ._criteria import Criterion, LeastSquares, Likelihood, Rows
from ._plug_in import AsymptoticError

_CRITERIA = {
    "likelihood_cv": Likelihood,
    "least_squares_cv": LeastSquares,
    "plug_in": AsymptoticError,
}


def select(
    selector: str,
    X: np.ndarray,
    weights: np.ndarray,
    sphere: np.ndarray,
    steps: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """Return the whitener of the chosen kernel, and whether ties drove it to its floor.

    ``sphere`` standardises the rows (a vector) or decorrelates them too (a matrix), and
    sets the shape of the result. ``steps`` are those to which the columns are rounded.
    """
    kind = _CRITERIA[selector]
    rows, weights, mass = _without_copies(X, weights, steps)
    Y = whitened(X[rows], X[rows[0]], sphere)
    Y -= weights @ Y / weights.sum()
    # Beyond a limit the width is chosen on a subset, and narrowed at the known rate.
    some = evenly(len(Y), kind.most_rows)
    narrowing = (weights[some].sum() / weights.sum()) ** (2 / (Y.shape[1] + 4))
    # Rounding adds a variance of step² / 12, and no kernel need be narrower than that.
    floor = (
        (sphere * steps**2) @ sphere.T if sphere.ndim == 2 else (sphere * steps) ** 2
    )
    floor = floor / 12
    criterion = kind(Rows(Y[some], weights[some], mass[some]), sphere.ndim == 1)
    starts = criterion.starts(
        math.sqrt(np.min(np.diag(floor) if floor.ndim == 2 else floor))
    )
    # A tilted kernel can also collapse onto a line through a few rows.
    least = (starts[0] / 50) ** 2 * np.eye(len(floor)) if floor.ndim == 2 else 0.0
    if isinstance(criterion, AsymptoticError):
        # It cannot collapse. Held at the floor in one column, it would shrink the rest.
        _, free = _minimize(criterion, 0 * floor + least, starts[0])
        minima = [(0.0, _excess(free + least, floor) - least)]
    else:
        minima = [_minimize(criterion, floor + least, start) for start in starts]
    # A minimum that rests on the floor is the rounding's, and the last resort.
    _, free = min(
        minima, key=lambda found: (_rests_on(floor, least + found[1]), found[0])
    )
    free = narrowing * (least + free)
    H = floor + free
    whitener = sphere / np.sqrt(H) if H.ndim == 1 else whiten(H, 0.0)[0] @ sphere
    return whitener, _rests_on(floor, free)


def above_rounding(whitener: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the whitener of a kernel to which the rounding error has been added."""
    if whitener.ndim == 1:
        return (whitener**-2.0 + steps**2 / 12) ** -0.5
    return whiten(unwhiten(whitener[None])[0] + np.diag(steps**2 / 12), 0.0)[0]


def _excess(H: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Return H - floor in the directions where that is positive, and 0 in the rest."""
    if H.ndim == 1:
        return np.maximum(H - floor, 0)
    shares, axes = eigh(floor, H)
    return H @ (axes * np.maximum(1 - shares, 0)) @ axes.T @ H


def _rests_on(floor: np.ndarray, free: np.ndarray) -> bool:
    """Say whether the floor is nearly all of floor + free, in some direction."""
    shares = (
        floor / (floor + free) if floor.ndim == 1 else eigvalsh(floor, floor + free)
    )
    return bool(shares.max() > 0.9)


def _without_copies(
    X: np.ndarray, weights: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct rows, their weights, and the weight that leaves with each.

    Ties that rounding explains are evidence about the density, and leave one at a time.
    Any more than that are copies, as in a bootstrap resample, and leave together.
    """
    rows, weights = distinct_rows(X, weights)
    if (weights > 1).any() and (weights == np.round(weights)).all():
        n = weights.sum()
        expected = n * (n - 1) / 2 * tie_probability(X[rows], weights, steps)
        if weights @ (weights - 1) / 2 <= 2.5 * expected + 4 * math.sqrt(expected):
            return rows, weights, np.ones(len(rows))
    weights = weights / weights.mean()
    return rows, weights, weights


def _minimize(
    criterion: Criterion, floor: np.ndarray, start: float
) -> tuple[float, np.ndarray]:
    """Return a local minimum of the criterion, and H - floor there."""
    p = len(floor)
    lower = np.tril_indices(p if floor.ndim == 2 else 0, -1)

    # H - floor = M Mᵀ, with M a unit lower triangle times exp(theta) in each column.
    def factor(theta: np.ndarray) -> np.ndarray:
        if floor.ndim == 1:
            return np.exp(theta)
        unit = np.eye(p)
        unit[lower] = theta[p:]
        return unit * np.exp(theta[:p])

    def objective(theta: np.ndarray) -> tuple[float, np.ndarray]:
        M = factor(theta)
        if floor.ndim == 1:
            value, gradient = criterion(floor + M * M)
            return value, 2 * gradient * M * M
        value, gradient = criterion(floor + M @ M.T)
        slope = 2 * gradient @ M
        return value, np.r_[(slope * M).sum(axis=0), (slope * np.exp(theta[:p]))[lower]]

    bounds = [(-12, 2)] * p + [(-30, 30)] * len(lower[0])
    result = minimize(
        objective,
        np.r_[np.full(p, math.log(start)), np.zeros(len(lower[0]))],
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"ftol": 1e-12, "gtol": 1e-7, "maxfun": 200},
    )
    M = factor(result.x)
    return result.fun, M * M if floor.ndim == 1 else M @ M.T
