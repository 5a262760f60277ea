"""Azzalini's multivariate skew-normal distribution."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import log_ndtr

from ._protocol import Distribution, finite_array, normal_noise


@dataclass(eq=False)
class MultivariateSkewNormal(Distribution):
    """A normal distribution slanted to one side.

    The density is ``2 phi(x; location, scale) Phi(slant @ ((x - location) / omega))``,
    where ``omega`` is the square root of the diagonal of ``scale``. These are the
    parameters of Azzalini and Capitanio (1999) and of R's ``sn::dmsn``.

    Parameters
    ----------
    location : array-like of shape (dim,)
        Azzalini's xi. It is not the mean, unless the slant is zero.
    scale : array-like of shape (dim, dim)
        Omega, symmetric and positive definite. It is not the covariance, unless the
        slant is zero.
    slant : array-like of shape (dim,)
        Alpha. It acts on standardised coordinates, so has no units.

    Attributes
    ----------
    dim : int
        Number of features.

    Examples
    --------
    >>> from skdisc.distributions import MultivariateSkewNormal
    >>> law = MultivariateSkewNormal([0, 0], [[1, 0.3], [0.3, 1]], [-1, 1])
    >>> law.mean.round(3)
    array([-0.361,  0.361])
    >>> law.rvs(100, random_state=0).shape
    (100, 2)
    """

    location: Any
    scale: Any
    slant: Any

    def __post_init__(self) -> None:
        self.location = finite_array(self.location, "location", 1)
        self.scale = finite_array(self.scale, "scale", 2)
        self.slant = finite_array(self.slant, "slant", 1)
        p = self.dim = len(self.location)
        for name, shape in [("location", (p,)), ("scale", (p, p)), ("slant", (p,))]:
            if getattr(self, name).shape != shape:
                raise ValueError(
                    f"`{name}` has shape {getattr(self, name).shape}; with {p} "
                    f"features it must have shape {shape}."
                )
        try:
            np.linalg.cholesky(self.scale)
        except np.linalg.LinAlgError:
            raise ValueError(
                "`scale` must be positive definite, as a covariance matrix is."
            ) from None
        omega = np.sqrt(self.scale.diagonal())
        if (np.abs(self.scale - self.scale.T) > 1e-8 * np.outer(omega, omega)).any():
            raise ValueError("`scale` must be symmetric, as a covariance matrix is.")

    @property
    def mean(self) -> np.ndarray:
        """The mean, of shape (dim,)."""
        return self.location + self._drift()

    @property
    def cov(self) -> np.ndarray:
        """The covariance matrix, of shape (dim, dim)."""
        drift = self._drift()
        return self.scale - np.outer(drift, drift)

    def _direction(self) -> np.ndarray:
        """Return the slant in the data's units."""
        return self.slant / np.sqrt(self.scale.diagonal())

    def _drift(self) -> np.ndarray:
        direction = self._direction()
        pull = self.scale @ direction
        return pull * np.sqrt(2 / np.pi / (1 + direction @ pull))

    def _log_density(self, X: np.ndarray) -> np.ndarray:
        offsets = X - self.location
        root = np.linalg.cholesky(self.scale)
        z = solve_triangular(root, offsets.T, lower=True, check_finite=False)
        constant = np.log(2) - self.dim * np.log(2 * np.pi) / 2
        values = constant - np.log(root.diagonal()).sum() - (z * z).sum(axis=0) / 2
        values += log_ndtr(offsets @ self._direction())
        # Overflow, as inf - inf, happens only where the density is zero.
        return np.where(np.isnan(values) & ~np.isnan(X).any(axis=1), -np.inf, values)

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        # Keeping z with probability Phi(direction @ z), and otherwise reflecting it,
        # gives the density exactly.
        points = normal_noise(self.scale, n, rng)
        keep = rng.standard_normal(n) <= points @ self._direction()
        points *= np.where(keep, 1.0, -1.0)[:, None]
        return points + self.location
