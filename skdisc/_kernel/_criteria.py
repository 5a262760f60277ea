"""What the classical selectors minimise, with gradients, for sphered rows.

A kernel covariance H is a matrix, or a vector of variances if it is diagonal.
"""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from .._compute import whiten, whitened
from .._compute.kernel_scans import PairScatter, kernel_rows, scan_widths


class Rows(NamedTuple):
    """The distinct rows of one class."""

    Y: np.ndarray
    weights: np.ndarray
    mass: np.ndarray  # the weight that is left out with each


class Criterion:
    """Calling it with H gives a value of order 1, and its gradient in H."""

    most_rows: ClassVar[int] = 4000

    def __init__(self, rows: Rows, diagonal: bool) -> None:
        self.rows, self.diagonal = rows, diagonal
        self.n, self.p = rows.weights.sum(), rows.Y.shape[1]

    def __call__(self, H: np.ndarray) -> tuple[float, np.ndarray]:
        raise NotImplementedError

    def starts(self, least: float) -> list[float]:
        """Return widths, above ``least``, from which to search."""
        raise NotImplementedError


class _CrossValidation(Criterion):
    """A function of the kernel sums at each row, without that row."""

    def _kernel_sums(
        self, Y: np.ndarray, kept: np.ndarray, shares: np.ndarray, logarithmic: bool
    ) -> tuple[float, np.ndarray]:
        """Return sum_i shares_i g(s_i), and twice its gradient in H at the identity.

        Here s_i = kept_i + sum of w_j k_ij over other rows; g is log, or nothing.
        """
        scatter, value = PairScatter(Y), 0.0
        everyone = [np.arange(len(Y))]
        for rows, values, sums, logs in kernel_rows(
            Y, np.log(self.rows.weights), everyone
        ):
            whole = _with_own(logs, kept[rows])
            value += shares[rows] @ (whole if logarithmic else np.exp(whole))
            factors = shares[rows] * np.exp(logs - whole * logarithmic) / sums
            scatter.add(rows, values, factors, sums)
        return value, scatter.result(self.diagonal)

    def __call__(self, H: np.ndarray) -> tuple[float, np.ndarray]:
        if self.diagonal:
            whitener, log_root = H**-0.5, np.log(H).sum() / 2
        else:
            whitener, log_root = whiten(H, 0.0)
        value, slope = self._whitened(
            whitened(self.rows.Y, np.zeros(self.p), whitener), log_root
        )
        return value, slope / (
            2 * H
        ) if self.diagonal else whitener.T @ slope @ whitener / 2

    def _whitened(self, Y: np.ndarray, log_root: float) -> tuple[float, np.ndarray]:
        """Return the value and twice its gradient, where H is the identity."""
        raise NotImplementedError

    def _profile(self, logs: np.ndarray, widths: np.ndarray) -> np.ndarray:
        """Return the value at each of the widths, from the (n, widths) log sums."""
        raise NotImplementedError

    def starts(self, least: float) -> list[float]:
        """Return the best widths of a spherical kernel, from one pass over the data."""
        Y, weights, _ = self.rows
        widths = 2.0 ** np.arange(1.5, max(math.log2(min(least, 0.5)), -14) - 0.1, -0.5)
        logs = scan_widths(Y, Y, np.log(weights), np.arange(len(Y)), widths)
        values = self._profile(logs, widths)
        widths = widths[-len(values) :]
        # With ties the criterion may fall without end, so a true minimum is preferred.
        dips = 1 + np.flatnonzero(
            (values[1:-1] < values[:-2]) & (values[1:-1] <= values[2:])
        )
        best = widths[dips[values[dips].argmin()] if len(dips) else values.argmin()]
        # Small samples have several minima, and can afford to look for them.
        return [best, 2 * best, best / 2] if len(Y) <= 200 else [best]

    @property
    def _identity(self) -> np.ndarray:
        return np.ones(self.p) if self.diagonal else np.eye(self.p)


class Likelihood(_CrossValidation):
    """Minus the mean leave-one-out log density (Habbema et al. 1974; Duin 1976)."""

    def _whitened(self, Y: np.ndarray, log_root: float) -> tuple[float, np.ndarray]:
        _, weights, mass = self.rows
        value, slope = self._kernel_sums(Y, weights - mass, weights / self.n, True)
        return log_root - value, self._identity - slope

    def _profile(self, logs: np.ndarray, widths: np.ndarray) -> np.ndarray:
        _, weights, mass = self.rows
        return self.p * np.log(widths) - weights / self.n @ _with_own(
            logs, (weights - mass)[:, None]
        )


class LeastSquares(_CrossValidation):
    """The integral of the squared estimate, less twice its mean leave-one-out value.

    That is Rudemo's (1982) and Bowman's (1984) criterion. Its inverse hyperbolic sine
    is returned, relative to the integral for a normal density: that has the same
    minima, and stays of order 1 with many features.
    """

    def _shares(self) -> tuple[np.ndarray, np.ndarray]:
        _, weights, mass = self.rows
        share = weights / self.n
        return 2 ** (-self.p / 2) * share / self.n, 2 * share / (self.n - mass)

    def _squash(
        self, value: np.ndarray, log_root: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the criterion, and its derivative in ``value``."""
        scale = np.exp(np.minimum(self.p / 2 * math.log(2) - log_root, 600))
        return np.arcsinh(value * scale), scale / np.hypot(1, value * scale)

    def _whitened(self, Y: np.ndarray, log_root: float) -> tuple[float, np.ndarray]:
        _, weights, mass = self.rows
        square, cross = self._shares()
        first, first_slope = self._kernel_sums(Y / math.sqrt(2), weights, square, False)
        second, second_slope = self._kernel_sums(Y, weights - mass, cross, False)
        value, rate = self._squash(np.array(first - second), log_root)
        slope = first_slope - second_slope - (first - second) * self._identity
        return float(value), rate * slope

    def _profile(self, logs: np.ndarray, widths: np.ndarray) -> np.ndarray:
        _, weights, mass = self.rows
        square, cross = self._shares()
        sums = np.exp(logs)  # each width is sqrt(2) times the next, as 2H needs
        value = square @ (sums[:, :-1] + weights[:, None])
        value -= cross @ (sums[:, 1:] + (weights - mass)[:, None])
        return self._squash(value, self.p * np.log(widths[1:]))[0]


def _with_own(logs: np.ndarray, kept: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.logaddexp(logs, np.log(kept))
