"""Coordinates without units, in which every rule is estimated."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import qr

from ._moments import Moments

# Differences this small, relative to the values, are the rounding of the input.
FUZZ = 8 * np.finfo(np.float64).eps
# A column that separates the classes perfectly is given this many standard deviations
# between the closest two: enough for posteriors of exactly 0 and 1, and few enough to
# leave precision for classes that it does not tell apart.
_SEPARATION = 100
# Up to here a p x p matrix is cheap even when rows are fewer.
_NARROW = 200


class Frame(NamedTuple):
    """z = basis @ ((x - center) / scale), over the columns of finite scale."""

    center: np.ndarray  # (p,)
    scale: np.ndarray  # (p,) infinite for a column that is not used
    basis: np.ndarray | None = None  # (r, columns used), with orthonormal rows

    @property
    def columns(self) -> np.ndarray:
        """Indices of the columns used."""
        return np.isfinite(self.scale).nonzero()[0]

    @property
    def log_volume(self) -> float:
        """What to subtract from a log density of z to return to the data's units."""
        return float(np.log(self.scale[self.columns]).sum())

    def standardize(self, X: np.ndarray) -> np.ndarray:
        """Return the columns used, centred and scaled."""
        center, scale = self.center, self.scale
        if np.count_nonzero(np.isinf(scale)):
            columns = self.columns
            X, center, scale = X[:, columns], center[columns], scale[columns]
        # NumPy is slow along a short last axis.
        order: Literal["F", "K"] = "F" if len(scale) < 12 else "K"
        Z = np.subtract(X, center, order=order)
        Z *= np.reciprocal(scale)
        return Z

    def project(self, X: np.ndarray) -> np.ndarray:
        """Return the coordinates z."""
        Z = self.standardize(X)
        return Z if self.basis is None else Z @ self.basis.T

    def decompose(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Return the coordinates z, and the squared length that the basis misses."""
        Z = self.standardize(X)
        if self.basis is None:
            return Z, 0.0
        inside = Z @ self.basis.T
        return inside, np.maximum(squared_lengths(Z) - squared_lengths(inside), 0)

    def pull_in(self, X: np.ndarray, reach: float) -> np.ndarray:
        """Move rows straight towards the centre until within ``reach`` scales of it.

        Far enough out, scores overflow or lose their differences to rounding; but there
        the winner depends on the direction alone, which is kept.
        """
        safe = (reach * self.scale - np.abs(self.center)).min()
        if np.linalg.norm(X) < safe:  # as a rule, and much the quickest test
            return X
        if np.abs(self.standardize(X)).max(initial=0) <= reach:
            return X
        # Halves and roots keep every step finite.
        halves = np.where(np.isinf(self.scale), 0.0, X / 2 - self.center / 2)
        least = self.scale.min()
        largest = (np.abs(halves) * (least / self.scale)).max(axis=1)
        excess = np.log(largest) - np.log(least * reach / 2)
        root = np.exp(-excess[:, None] / 2)
        return np.where(root < 1, self.center + halves * root * root * 2, X)

    def pull_back(self, directions: np.ndarray) -> np.ndarray:
        """Return linear functions of z, one a row, as functions of x - center."""
        if self.basis is not None:
            directions = directions @ self.basis
        columns = self.columns
        full = np.zeros((len(directions), len(self.scale)))
        full[:, columns] = directions / self.scale[columns]
        return full

    def covariances(self, matrices: np.ndarray, outside: float = 0.0) -> np.ndarray:
        """Return covariances of z, (K, r, r), in the data's units, (K, p, p).

        ``outside`` is the variance in every direction that the basis misses.
        """
        columns, p = self.columns, len(self.scale)
        if self.basis is not None:
            matrices = matrices - outside * np.eye(len(self.basis))
            matrices = self.basis.T @ matrices @ self.basis
            np.einsum("kii->ki", matrices)[:] += outside
        full = np.zeros((len(matrices), p, p))
        scale = self.scale[columns]
        full[:, columns[:, None], columns] = matrices * np.outer(scale, scale)
        return full

    def spanning(self, X: np.ndarray) -> "Frame":
        """Return the frame confined to the span of these rows, if that is smaller."""
        if len(self.columns) <= max(len(X), _NARROW):
            return self
        basis = qr(self.standardize(X).T, mode="economic", check_finite=False)[0]
        return self._replace(basis=basis.T)


def squared_lengths(X: np.ndarray) -> np.ndarray:
    """Return the squared length of each row."""
    return np.einsum("...j,...j->...", X, X)


def typical_deviations(X: np.ndarray) -> np.ndarray:
    """Return each column's median distance from its median, among those not zero."""
    distances = np.sort(np.abs(X - np.median(X, axis=0)), axis=0)
    middle = (len(X) + (distances == 0).sum(axis=0) - 1) // 2
    typical = distances[middle, np.arange(X.shape[1])]
    return np.where(typical > 0, typical, np.inf)


def within_frame(moments: Moments) -> tuple[Frame, np.ndarray]:
    """Return the frame of unit pooled variance, without the constant columns.

    Also returns a mask of the columns that vary between classes but not within any.
    """
    pooled, means = moments.pooled(), moments.means
    scale = np.sqrt(np.maximum(pooled.diagonal() if pooled.ndim == 2 else pooled, 0))
    fuzz = FUZZ * np.abs(means).max(axis=0)
    flat = scale <= fuzz
    if np.count_nonzero(flat):
        scale[flat] = separating_scale(means[:, flat], fuzz[flat])
        flat &= np.isfinite(scale)
    shares = moments.sizes / sum(moments.sizes.tolist())
    center = means[0] + shares @ (means - means[0])
    return Frame(center, scale), flat


def separating_scale(means: np.ndarray, fuzz: np.ndarray | float) -> np.ndarray:
    """Return a spread for columns that have none within classes; inf if constant."""
    return smallest_gaps(means, fuzz) / _SEPARATION


def smallest_gaps(X: np.ndarray, fuzz: np.ndarray | float) -> np.ndarray:
    """Return the least difference above ``fuzz`` in each column, or inf."""
    gaps = np.diff(np.sort(X, axis=0), axis=0)
    return np.where(gaps > fuzz, gaps, np.inf).min(axis=0, initial=np.inf)
