"""The kernel rules among which "auto" chooses, each scored by leaving rows out.

The main family preserves variance. With a class's mean m and regularised covariance C,
each row x carries the kernel N(m + a (x - m), h² C), where a² + h² = 1. The estimate
then has covariance C for every h: small h is a nearest-neighbour rule, and h = 1 is
linear or quadratic discriminant analysis. A row left out leaves m and C too.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from .._compute import (
    Distinct,
    Frame,
    LeftOut,
    Spread,
    class_moments,
    downdates,
    squared_lengths,
    whiten,
    within_frame,
)
from .._covariance import Coordinates, fit_normals, require_matrices
from . import _spectra
from ._densities import Kernels, place_kernels
from ._warp import Warp

# Shrinkages for each pooling. The simplest rules come first, and win a tie.
_SHAPES = {1.0: (0.05, 0.001, 0.3, 1.0), 0.5: (0.3, 0.02), 0.05: (0.3, 0.05, 0.001)}
_WIDTHS = np.array([1, 0.9, 0.75, 0.6, 0.45, 0.3, 0.17, 0.08])
_RELEVANCE_WIDTHS = np.array([1.4, 1, 0.7, 0.5])
_MOST_FACTORISING = 2e9  # classes x features³, beyond which classes share a covariance


class Candidate(NamedTuple):
    """The settings of one rule. The relevance kernel has no pooling or shrinkage."""

    kernel: Literal["variance_preserving", "corrected", "relevance"]
    transformed: bool
    pooling: float
    shrinkage: float
    width: float

    @property
    def by_relevance(self) -> bool:
        """Whether this kernel weights the features, and does not preserve variance."""
        return self.kernel == "relevance"

    @property
    def is_normal(self) -> bool:
        """Whether all of a class's kernels coincide, in one normal density."""
        return self.width == 1 and not self.by_relevance


class View:
    """Distinct rows, perhaps transformed, in standardised coordinates."""

    def __init__(self, X: np.ndarray, distinct: Distinct, warp: Warp) -> None:
        self.warp, self.codes, self.weights = warp, distinct.codes, distinct.weights
        self.transformed = bool(len(warp.columns))
        self.X, self.members = warp.apply(X[distinct.rows]), distinct.members
        raw = class_moments(self.X, self.members, self.weights, "diagonal")
        self.plain, self.separating = within_frame(raw)
        self.frame = self.plain.spanning(self.X)
        self.Z = np.ascontiguousarray(self.frame.project(self.X))
        K, r = len(self.members), self.Z.shape[1]
        shared = K * r**3 > _MOST_FACTORISING or distinct.has_many_pairs
        self.spread: Spread = "pooled" if shared else "each"
        require_matrices(K, r, self.spread)
        self.moments = class_moments(self.Z, self.members, self.weights, self.spread)

    def total_frame(self) -> Frame:
        """Return the frame in which each column has variance 1 over all classes."""
        scale, columns = self.plain.scale.copy(), self.plain.columns
        Z = self.plain.standardize(self.X)
        scale[columns] *= np.sqrt(self.weights @ (Z * Z) / self.weights.sum())
        return Frame(self.plain.center, scale)

    def family(
        self, scored: np.ndarray, mass: np.ndarray
    ) -> Iterator[tuple[Candidate, np.ndarray]]:
        """Yield each variance-preserving rule, with (K, n) left-out log densities."""
        left = LeftOut(self.Z[scored], self.codes[scored], mass[scored])
        for pooling, shrinkages in _SHAPES.items():
            if pooling < 1 and self.spread == "pooled":
                continue
            densities = self._left_out(left, scored, pooling, shrinkages)
            for shrinkage, by_width in zip(shrinkages, densities, strict=True):
                for width, values in zip(_WIDTHS.tolist(), by_width, strict=True):
                    settings = self.transformed, pooling, shrinkage, width
                    yield Candidate("variance_preserving", *settings), values
        if _spectra.worth_correcting(self.moments):
            rule = Candidate(
                "corrected", self.transformed, np.nan, _spectra.SHRINKAGE, 1.0
            )
            yield rule, _spectra.left_out_densities(left, self.moments)

    def weighted(
        self, scored: np.ndarray, mass: np.ndarray, frame: Frame
    ) -> Iterator[tuple[Candidate, np.ndarray]]:
        """Yield the ordinary kernel rules that are spherical in ``frame``."""
        Y = frame.project(self.X)
        densities = [
            self._scan(k, scored, mass[scored], Y[scored], Y[rows], _RELEVANCE_WIDTHS)
            for k, rows in enumerate(self.members)
        ]
        for width, values in zip(
            _RELEVANCE_WIDTHS.tolist(), np.stack(densities, 1), strict=True
        ):
            yield (
                Candidate("relevance", self.transformed, np.nan, np.nan, width),
                values,
            )

    def _left_out(
        self,
        left: LeftOut,
        scored: np.ndarray,
        pooling: float,
        shrinkages: tuple[float, ...],
    ) -> np.ndarray:
        moments, pulls = self.moments, np.sqrt(1 - _WIDTHS**2)
        out = np.empty((len(shrinkages), len(_WIDTHS), len(self.members), len(scored)))
        residuals = left.Z - moments.means[left.codes]
        stretch, vectors = left.stretch(moments), None
        for change in downdates(left, moments, pooling):
            k, rows = change.code, change.rows
            if change.vectors is not vectors:
                vectors = change.vectors
                u, means = residuals[rows] @ vectors, moments.means @ vectors
            q = u + (means - means[k])[left.codes[rows]]
            z = (self.Z[self.members[k]] - moments.means[k]) @ vectors
            # Without the row its own class's mean retreats, and takes the kernels
            # along.
            retreat = (left.codes[rows] == k) * (stretch[rows] - 1)
            stretches = 1 + retreat[:, None] * (1 - pulls)
            for by_width, shrinkage in zip(out, shrinkages, strict=True):
                unit = (
                    (1 - shrinkage) * np.maximum(change.values, 0) + shrinkage
                ) ** -0.5
                b = (1 - shrinkage) * change.rates
                delta = np.maximum(1 - b * squared_lengths(u * unit), 1e-9)
                tilts = u * unit * np.sqrt(b / delta)[:, None]
                sums = self._scan(
                    k,
                    scored[rows],
                    left.mass[rows],
                    q * unit,
                    z * unit,
                    _WIDTHS,
                    pulls,
                    stretches,
                    tilts,
                )
                by_width[:, k, rows] = sums + np.log(unit).sum() - np.log(delta) / 2
        return out

    def _scan(
        self,
        k: int,
        scored: np.ndarray,
        mass: np.ndarray,
        queries: np.ndarray,
        points: np.ndarray,
        widths: np.ndarray,
        pulls: np.ndarray | float = 1.0,
        stretches: np.ndarray | float = 1.0,
        tilts: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return (widths, n) log means of class k's kernels, less each row's mass."""
        from .._compute.kernel_scans import scan_widths

        rows, own = self.members[k], self.codes[scored] == k
        positions = np.where(own, scored - rows[0], -1)
        sums = scan_widths(
            queries,
            points,
            np.log(self.weights[rows]),
            positions,
            widths,
            pulls,
            stretches,
            tilts,
        )
        kept = own * (self.weights[scored] - mass)
        if kept.any():  # the copies that stay
            gaps = (stretches - pulls) * np.ones(sums.shape)
            lengths = squared_lengths(queries)
            if tilts is not None:
                lengths += np.einsum("ij,ij->i", queries, tilts) ** 2
            with np.errstate(divide="ignore"):
                staying = (
                    np.log(kept)[:, None] - lengths[:, None] * (gaps / widths) ** 2 / 2
                )
            sums = np.logaddexp(sums, staying)
        return sums.T - np.log(self.moments.sizes[k] - own * mass)

    def kernels(
        self, candidate: Candidate, width: float, factor: float, relevant: Frame
    ) -> Kernels:
        """Return the densities of a candidate at this width, widened by ``factor``."""
        rows = self.X, self.members, self.weights
        if candidate.by_relevance:
            origins = np.zeros((len(self.members), len(relevant.columns)))
            return place_kernels(
                relevant, *rows, origins, origins + 1 / (width * factor)
            )
        if candidate.kernel == "corrected":
            whiteners, _ = whiten(_spectra.corrected_covariances(self.moments), 0.0)
            means = self.moments.means
            return place_kernels(self.frame, *rows, means, whiteners / factor, pull=0.0)
        nothing = np.zeros(0)
        coordinates = Coordinates(
            self.frame, self.moments, nothing, nothing, nothing, None
        )
        normals, _ = fit_normals(coordinates, candidate.pooling, candidate.shrinkage)
        return place_kernels(
            self.frame,
            *rows,
            normals.means,
            normals.whiteners / (width * factor),
            candidate.shrinkage * (width * factor) ** 2,
            (1 - width**2) ** 0.5,
        )
