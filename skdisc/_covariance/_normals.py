"""Regularised covariances, and the densities that they define."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from .._compute import RANK_TOLERANCE, Frame, blocks, squared_distances, whiten
from ._coordinates import Coordinates


class Normals(NamedTuple):
    """Fitted class densities, in the coordinates of a frame."""

    frame: Frame
    means: np.ndarray  # (K, r)
    whiteners: np.ndarray  # (K, r, r), or (1, r, r) if all classes share one
    log_roots: np.ndarray  # half the log determinant of each covariance
    shrinkage: float  # which is also the variance outside the frame's basis
    # For the predictive rule: rows behind each mean, and degrees of freedom behind each
    # covariance. None for the plug-in rule.
    evidence: tuple[np.ndarray, np.ndarray] | None

    def reorder(self, classes: np.ndarray) -> "Normals":
        """Return the densities of these classes."""
        matrices = classes if len(self.whiteners) > 1 else slice(None)
        return self._replace(
            means=self.means[classes],
            whiteners=self.whiteners[matrices],
            log_roots=self.log_roots[matrices],
            evidence=self.evidence
            and (self.evidence[0][classes], self.evidence[1][classes]),
        )

    def log_densities(self, X: np.ndarray) -> np.ndarray:
        """Return (K, n) log densities in the data's units."""
        K, r = self.means.shape
        p = len(self.frame.columns)
        log_roots = self.log_roots[:, None] + self.frame.log_volume
        if p > r:
            log_roots = log_roots + 0.5 * (p - r) * math.log(self.shrinkage)
        evidence = self.evidence and tuple(a[:, None] for a in self.evidence)
        out = np.empty((K, len(X)))
        for part in blocks(len(X), X.shape[1], max(2**15, 256 * X.shape[1])):
            Z, outside = self.frame.decompose(X[part])
            distances = squared_distances(Z, self.means, self.whiteners, len(X))
            if p > r:
                distances += outside / self.shrinkage
            out[:, part] = log_density(
                distances, log_roots, p, self.shrinkage, evidence
            )
        return out


def log_density(
    distances: np.ndarray,
    log_roots: np.ndarray,
    p: int,
    shrinkage: float,
    evidence: Any,
) -> np.ndarray:
    """Return log densities from squared Mahalanobis distances, which are overwritten.

    Given ``evidence`` (n, nu), this is Geisser's (1964) predictive Student t: it has
    nu - p + 1 degrees of freedom and the scale matrix C nu (1 + 1/n) / (nu - p + 1).
    Shrinkage keeps the degrees of freedom from falling below its share of nu.
    """
    if evidence is None:
        distances *= -0.5
        distances -= log_roots + 0.5 * p * math.log(2 * math.pi)
        return distances
    counts, degrees = evidence
    degrees = np.maximum(degrees, 1)
    df = np.maximum(degrees - p + 1, np.maximum(shrinkage * degrees, 1))
    spread = degrees * (1 + 1 / counts)
    constant = gammaln((df + p) / 2) - gammaln(df / 2) - p / 2 * np.log(np.pi * spread)
    return constant - log_roots - (df + p) / 2 * np.log1p(distances / spread)


def blend(own: Any, pooled: Any, pooling: Any) -> Any:
    """Return (1 - pooling) own + pooling pooled, for matrices or degrees of freedom."""
    return (1 - pooling) * own + pooling * pooled


def shrink(
    matrices: np.ndarray, target: np.ndarray | float, shrinkage: float
) -> np.ndarray:
    """Return (1 - shrinkage) matrices + shrinkage diag(target)."""
    if shrinkage == 0:
        return matrices
    shrunk = (1 - shrinkage) * matrices
    np.einsum("...ii->...i", shrunk)[...] += shrinkage * target
    return shrunk


def fit_normals(
    coordinates: Coordinates, pooling: float, shrinkage: float, predictive: bool = False
) -> tuple[Normals, np.ndarray]:
    """Return the densities, and the pooling of each class.

    If the rows are too few even for the pooled covariance, shrinkage is supplied. A
    class that has no covariance of its own pools as if it had p more rows drawn with
    the pooled one: the weakest proper inverse-Wishart prior centred there.
    """
    rescued = False
    if coordinates.short is not None and shrinkage < RANK_TOLERANCE:
        rescued, shrinkage = True, _rescue_shrinkage(coordinates, coordinates.short)
    moments = coordinates.moments
    added = np.diag(coordinates.added) if np.count_nonzero(coordinates.added) else 0.0
    pooled = moments.pooled() + added
    own_degrees = moments.counts - 1
    poolings = np.where(own_degrees < 1, 1.0, pooling)
    if pooling == 1:
        whiteners, log_roots = whiten(shrink(pooled[None], 1.0, shrinkage), 0.0)
    else:
        own = moments.covariances() + added

        def factorize(classes: Any, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
            blended = blend(own[classes], pooled, poolings[classes, None, None])
            return whiten(shrink(blended, 1.0, shrinkage), tolerance, 1e-11 * tolerance)

        whiteners, log_roots = factorize(slice(None), RANK_TOLERANCE)
        singular = np.isnan(log_roots) | rescued
        if np.count_nonzero(singular):
            p = len(coordinates.frame.columns)
            poolings[singular] = np.maximum(p / (own_degrees + p), poolings)[singular]
            whiteners[singular], log_roots[singular] = factorize(singular, 0.0)
    evidence = None
    if predictive:
        evidence = moments.counts, blend(own_degrees, moments.degrees, poolings)
    frame, means = coordinates.frame, moments.means
    return Normals(frame, means, whiteners, log_roots, shrinkage, evidence), poolings


def _rescue_shrinkage(coordinates: Coordinates, rank: float) -> float:
    """Return a shrinkage for rows that span only ``rank`` directions.

    This is the oracle-approximating rule of Chen, Wiesel, Eldar and Hero (2010, eq.
    23). It needs only the moments, so `partial_fit` can apply it too.
    """
    pooled, p = coordinates.moments.pooled(), len(coordinates.frame.columns)
    trace, square = np.trace(pooled), np.square(pooled).sum()
    excess = (rank + 1 - 2 / p) * (square - trace**2 / p)
    wanted = (1 - 2 / p) * square + trace**2
    return 1.0 if wanted >= excess else float(wanted / excess)
