"""Fitted kernel densities, one for each class."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from .._compute import Frame, blocks, unwhiten, whitened

FARTHEST = 1e145  # in kernel widths; the square still fits in a double


class Kernels(NamedTuple):
    """A weighted mean of normal kernels for each class, in a frame's coordinates."""

    frame: Frame
    means: np.ndarray  # (K, r) from which each class's points are measured
    whiteners: np.ndarray  # triangular: (K, r, r), (1, r, r) if shared, or (K, r)
    log_roots: np.ndarray  # (K,) half the log determinant of each kernel
    outside: np.ndarray  # (K,) kernel variance where the frame's basis does not reach
    points: list[np.ndarray]  # whitened centres of the kernels
    log_weights: list[np.ndarray]  # whose exponentials sum to 1 in each class

    @property
    def parts(self) -> list["Kernels"]:
        """The kernel densities that a prediction evaluates."""
        return [self]

    def log_densities(self, X: np.ndarray) -> np.ndarray:
        """Return (K, n) log densities in the data's units."""
        from .._compute.kernel_sums import log_kernel_sums

        out = np.empty((len(self.points), len(X)))
        for k, (queries, constant) in enumerate(self._whitened(X)):
            out[k] = log_kernel_sums(queries, self.points[k], self.log_weights[k])
            out[k] += constant
        return out

    def log_density_bounds(self, X: np.ndarray, error: float) -> np.ndarray:
        """Return (2, K, n) bounds, about ``error`` apart except in the tails."""
        from .._compute.kernel_grid import bounded_log_sums, plan_grid
        from .._compute.kernel_sums import log_kernel_sums

        out = np.empty((2, len(self.points), len(X)))
        for k, (queries, constant) in enumerate(self._whitened(X)):
            arguments = queries, self.points[k], self.log_weights[k]
            plan = plan_grid(self.points[k], len(X), error)
            out[:, k] = (
                bounded_log_sums(*arguments, plan)
                if plan
                else log_kernel_sums(*arguments)
            )
            out[:, k] += constant
        return out

    def covariances(self) -> np.ndarray:
        """Return the (K, p, p) kernel covariances in the data's units."""
        if self.whiteners.ndim == 2:
            matrices = self.whiteners[:, None] ** -2.0 * np.eye(self.means.shape[1])
        else:
            matrices = unwhiten(self.whiteners)
        return np.concatenate(
            [
                self.frame.covariances(matrix[None], outside)
                for matrix, outside in zip(cycle(matrices), self.outside)
            ]
        )

    def _whitened(
        self, X: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray | float]]:
        """Yield each class's queries, and what turns their log sums into densities."""
        Z, missed = self.frame.decompose(X)
        p, r = len(self.frame.columns), Z.shape[1]
        common = -self.frame.log_volume - p / 2 * math.log(2 * math.pi)
        constants = (common - self.log_roots).tolist()
        shared = len(self.whiteners) == 1  # so the product is needed only once
        if shared:
            Z, means = (
                whitened(a, self.means[0], self.whiteners[0]) for a in (Z, self.means)
            )
        for k, constant in enumerate(constants):
            queries = (
                Z - means[k]
                if shared
                else whitened(Z, self.means[k], self.whiteners[k])
            )
            if not _within_reach(queries):
                queries = np.nan_to_num(queries, nan=FARTHEST).clip(-FARTHEST, FARTHEST)
            if p > r:
                outside = self.outside[k]
                constant = (
                    constant - ((p - r) * math.log(outside) + missed / outside) / 2
                )
            yield queries, constant


def _within_reach(Z: np.ndarray) -> bool:
    flat = Z.ravel(order="K")
    return bool(np.vdot(flat, flat) < FARTHEST**2)


def place_kernels(
    frame: Frame,
    X: np.ndarray,
    members: list[np.ndarray],
    weights: np.ndarray,
    means: np.ndarray,
    whiteners: np.ndarray,
    outside: np.ndarray | float = 1.0,
    pull: float = 1.0,
) -> Kernels:
    """Centre a kernel on each row, or ``pull`` of the way to it from the mean."""
    points, log_weights = [], []
    for rows, mean, whitener in zip(members, means, cycle(whiteners)):
        rows = rows if pull else rows[:1]
        centres = np.empty((len(rows), len(mean)))
        for part in blocks(len(rows), X.shape[1], 2**18):
            Z = frame.project(X.take(rows[part], axis=0))
            centres[part] = whitened(Z, mean, pull * whitener)
        if not _within_reach(centres):
            raise ValueError(
                "The bandwidth is too small to compute with, beside the spread of the "
                "data. Give a larger `bandwidth` or `bandwidth_factor`."
            )
        points.append(centres)
        own = weights[rows]
        own /= own.sum()
        log_weights.append(np.log(own, out=own))
    diagonals = whiteners if whiteners.ndim == 2 else whiteners.diagonal(0, 1, 2)
    each = np.zeros(len(means))
    log_roots, outside = each - np.log(diagonals).sum(axis=1), each + outside
    return Kernels(frame, means, whiteners, log_roots, outside, points, log_weights)
