"""The criterion of the plug-in selector."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import eval_genlaguerre, gammaln

from .._compute import blocks, squared_lengths, whiten
from ._criteria import Criterion, Rows


class AsymptoticError(Criterion):
    """The log of the asymptotic mean integrated squared error (Wand and Jones 1994):

        (4 pi)^(-p/2) / (n sqrt(det H)) + 1/4 ∫ tr(H D²f)².

    The curvature of f is estimated with a pilot kernel shaped like the class's
    covariance, whose width is chosen in two stages. For one feature this is Sheather
    and Jones's (1991) direct plug-in. The factor (2 pi)^(-p/2) is left out throughout.
    """

    most_rows = 2000

    def __init__(self, rows: Rows, diagonal: bool) -> None:
        super().__init__(rows, diagonal)
        p, most = self.p, 100 if diagonal else 12
        if p > most:
            raise ValueError(
                f'`bandwidth="plug_in"` takes at most {most} features with this '
                f'`shape`, and X has {p}. Use "auto" or "likelihood_cv".'
            )
        self.entries = (np.arange(p),) * 2 if diagonal else np.tril_indices(p)
        covariance = (rows.Y.T * rows.weights) @ rows.Y / (self.n - 1)
        sphere, self.log_root = whiten(covariance + 1e-6 * np.eye(p))
        self.precision, self.sphered = sphere.T @ sphere, sphere @ rows.Y.T

        # The roughness of order r, the integral of |D^r f|², sets the pilot for r - 1.
        scale = 1.0
        if p == 1:  # as in R, whose selectors resist outliers only for one feature
            scale = (
                min(_interquartile_range(self.sphered[0], rows.weights) / 1.349, 1) or 1
            )
        roughness = _peak(4, p) / (math.sqrt(2) * scale) ** (p + 8)
        pilot = (2 * _peak(3, p) / (self.n * roughness)) ** (1 / (p + 8))
        roughness = sum(
            weights @ (48 * eval_genlaguerre(3, p / 2 - 1, squared_lengths(gaps) / 2))
            for gaps, weights in self._pairs(pilot)
        ) / pilot ** (p + 6)
        self.pilot = (2 * _peak(2, p) / (self.n * roughness)) ** (1 / (p + 6))

        self.mass, self.second = 0.0, np.zeros((p, p))
        self.fourth = np.zeros((len(self.entries[0]),) * 2)
        for gaps, weights in self._pairs(self.pilot):
            u = sphere.T @ gaps.T
            products = u[self.entries[0]] * u[self.entries[1]]
            self.mass += weights.sum()
            self.second += (u * weights) @ u.T
            self.fourth += (products * weights) @ products.T

    def _pairs(self, pilot: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield differences in pilot widths, and kernel weights, for all pairs."""
        Y, shares = self.sphered / pilot, self.rows.weights / self.n
        n = len(shares)
        for part in blocks(n, n * len(self.entries[0]), 2**17):
            gaps = (Y[:, part, None] - Y[:, None, part.start :]).reshape(self.p, -1).T
            weights = np.outer(shares[part], shares[part.start :])
            weights[:, part.stop - part.start :] *= 2  # stand for their mirror images
            yield (
                gaps,
                weights.ravel() * np.exp(-np.minimum(squared_lengths(gaps), 1e3) / 2),
            )

    def __call__(self, H: np.ndarray) -> tuple[float, np.ndarray]:
        # With P the pilot's precision and u = P (x - x'), its fourth derivative
        # contracts with H and H to (u'Hu - tr HP)² - 4 u'HPHu + 2 tr HPHP.
        H, P = np.diag(H) if self.diagonal else H, self.precision
        rows, columns = self.entries
        half = np.zeros_like(H)  # half the gradient of that quadratic form
        half[rows, columns] = half[columns, rows] = self.fourth @ (
            H[rows, columns] * (2 - (rows == columns))
        )
        trace, mixed = (H * P).sum(), P @ H @ self.second
        half -= (
            trace * self.second + (H * self.second).sum() * P + 2 * (mixed + mixed.T)
        )
        half += self.mass * (trace * P + 2 * P @ H @ P)
        form = (half * H).sum()
        log_bias = (
            math.log(form / 4) - (self.p + 4) * math.log(self.pilot) - self.log_root
        )
        log_variance = (
            -math.log(2 ** (self.p / 2) * self.n) - np.linalg.slogdet(H)[1] / 2
        )
        value = np.logaddexp(log_variance, log_bias)
        share = np.exp(log_variance - value)
        slope = (1 - share) * 2 * half / form - share / 2 * np.linalg.inv(H)
        return float(value), slope.diagonal() if self.diagonal else slope

    def starts(self, least: float) -> list[float]:
        return [self.pilot]


def _peak(order: int, p: int) -> float:
    """Return the size at 0 of the iterated Laplacian of exp(-|x|² / 2)."""
    return 2**order * math.exp(gammaln(p / 2 + order) - gammaln(p / 2))


def _interquartile_range(values: np.ndarray, weights: np.ndarray) -> float:
    """Return that of the values, each repeated by its weight."""
    order, ranks = values.argsort(), np.array([0.25, 0.75]) * (weights.sum() - 1)
    ends = weights[order].cumsum()[:-1]
    below, above = (
        values[order[np.searchsorted(ends, np.floor(ranks) + step, "right")]]
        for step in (0, 1)
    )
    return float(np.diff(below + ranks % 1 * (above - below))[0])
