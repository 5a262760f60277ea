"""Scoring many queries: exactly, or with a bound on the error of every posterior."""

import numpy as np

from .._compute import blocks, in_threads, log_sum, query_blocks
from ._average import Average, posterior_bounds
from ._densities import Kernels


def exact_scores(
    model: Kernels | Average, X: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Return (K, n) scores. The blocks, and so the result, do not depend on n_jobs."""
    out = np.empty((len(model.parts[0].points), len(X)))

    def work(part: slice) -> None:
        with np.errstate(all="ignore"):
            out[:, part] = model.log_densities(X[part])

    n_points = max(len(points) for kernels in model.parts for points in kernels.points)
    in_threads(work, query_blocks(len(X), n_points, X.shape[1]), n_jobs)
    return out


def bounded_scores(
    model: Kernels | Average,
    X: np.ndarray,
    priors: np.ndarray,
    tol: float,
    n_jobs: int | None,
) -> np.ndarray:
    """Return (K, n) scores whose posteriors are within ``tol`` of the exact ones.

    A grid brackets each density. Wherever the brackets leave a posterior more than
    ``tol`` of room, as in the tails, the row is scored exactly.
    """
    from .._compute.kernel_grid import grid_may_pay

    error = tol / 5
    sets = [points for kernels in model.parts for points in kernels.points]
    if not any(grid_may_pay(points, len(X), error) for points in sets):
        return exact_scores(model, X, n_jobs)
    out, unsure = np.empty((len(priors), len(X))), np.empty(len(X), dtype=bool)
    for part in blocks(len(X), len(priors), 2**21):
        bounds = model.log_density_bounds(X[part], error)
        for piece in blocks(bounds.shape[2], len(priors)):
            lower, upper = np.exp(
                posterior_bounds(bounds[..., piece] + np.log(priors)[:, None])
            )
            unsure[part][piece] = ~((upper - lower).max(axis=0) <= tol)
            out[:, part][:, piece] = log_sum(bounds[..., piece]) - np.log(2)
    out[:, unsure] = exact_scores(model, X[unsure], n_jobs)
    return out
