"""Straightening skewed and long-tailed features before kernels are laid on them."""

from typing import NamedTuple

import numpy as np

from .._compute import blocks, typical_deviations

_CENTRES = (0, 0.1, 0.5, 0.9, 1)  # as quantiles
_SCALES = (2, 0.7, 0.25, 0.08)  # in standard deviations


class Warp(NamedTuple):
    """asinh((x - center) / scale) in some columns: linear near the centre, then log."""

    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        """Return the rows with these columns transformed."""
        if not len(self.columns):
            return X
        out = X.copy()
        out[:, self.columns] = np.arcsinh(
            (X[:, self.columns] - self.center) / self.scale
        )
        return out


NO_WARP = Warp(np.zeros(0, dtype=np.intp), np.zeros(0), np.zeros(0))


def choose_warp(
    X: np.ndarray, codes: np.ndarray, weights: np.ndarray, columns: np.ndarray
) -> Warp:
    """Transform each of ``columns`` that thereby looks more normal within the classes.

    The family is Johnson's (1949) unbounded one. A transform must raise the likelihood
    by log n, the Schwarz penalty for its two parameters. Rows are sorted by class.
    """
    n, starts = weights.sum(), np.flatnonzero(np.diff(codes, prepend=-1))
    sizes = np.add.reduceat(weights, starts)

    def log_variance(Y: np.ndarray) -> np.ndarray:
        means = np.add.reduceat(Y * weights, starts, axis=-1) / sizes
        own = np.maximum(
            np.add.reduceat(Y * Y * weights, starts, axis=-1) / sizes - means**2, 1e-12
        )
        # Partly pooled, or a class with a single value would have infinite likelihood.
        return np.log(0.7 * own + 0.3 * (own @ sizes / n)[:, None]) @ sizes / n

    found = []
    for part in blocks(len(columns), len(X), 2**16):
        values = np.ascontiguousarray(X[:, columns[part]].T)
        centres = np.quantile(values, _CENTRES, axis=1)
        spread = values.std(axis=1)
        spread[spread == 0] = 1
        Z = (values - centres[2][:, None]) / spread[:, None]
        plain = log_variance(Z)
        best = np.log(n) - n / 2 * plain
        # A transform cannot change a binary column, nor help one that separates.
        between = (values > centres[0][:, None]) & (values < centres[-1][:, None])
        best[~between.any(axis=1) | (plain < -20)] = np.inf
        chosen = np.zeros((2, len(values)))
        trials = [(centre, scale * spread) for centre in centres for scale in _SCALES]
        # Gross outliers inflate the standard deviation, and need a scale of their own.
        typical = np.clip(
            3 * typical_deviations(values.T), 1e-100 * spread, _SCALES[-1] * spread
        )
        for centre, scale in [*trials, (centres[2], typical)]:
            Z = (values - centre[:, None]) / scale[:, None]
            jacobian = np.log1p(Z * Z) @ weights / 2 + n * np.log(scale / spread)
            likelihood = -n / 2 * log_variance(np.arcsinh(Z)) - jacobian
            better = likelihood > best + 1e-3
            best[better] = likelihood[better]
            chosen[:, better] = centre[better], scale[better]
        found.append(chosen)
    center, scales = np.concatenate([np.zeros((2, 0)), *found], axis=1)
    return Warp(columns[scales > 0], center[scales > 0], scales[scales > 0])
