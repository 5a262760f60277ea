"""Bandwidths chosen class by class, to estimate each density well."""

from typing import Any, NamedTuple

import numpy as np

from .._compute import Frame, class_moments, rounding_steps, within_frame
from .._covariance import (
    borrowing_remark,
    choose_coordinates,
    describe,
    fit_normals,
    separation_remark,
    summarize,
)
from .._validation import Sample, listing, warn
from ._densities import Kernels, place_kernels

SELECTORS = ("normal_reference", "likelihood_cv", "least_squares_cv", "plug_in")


def normal_reference(n: Any, p: int) -> Any:
    """Return the best width for n normal rows, in standard deviations (Silverman)."""
    return (4 / ((p + 2) * n)) ** (1 / (p + 4))


class _Spheres(NamedTuple):
    """What makes each class's variances, or its covariance, the identity."""

    frame: Frame
    means: np.ndarray
    whiteners: np.ndarray  # (K, r) or (K, r, r)
    outside: float
    counts: np.ndarray
    sound: np.ndarray  # mask of the classes that borrowed nothing
    remarks: str


def classical_kernels(
    sample: Sample, selector: str, shape: str, factor: float
) -> tuple[Kernels, bool]:
    """Return the densities, and whether the plain rule applied throughout.

    A class that has to borrow its spread takes the normal reference, whatever the
    selector.
    """
    spheres = _by_covariance(sample) if shape == "full" else _by_variance(sample)
    frame, remarks = spheres.frame, spheres.remarks
    widths = normal_reference(spheres.counts, len(frame.columns))
    whiteners = (spheres.whiteners.T / widths).T
    if selector != "normal_reference" and spheres.sound.any() and spheres.means.size:
        from ._selection import select

        X = sample.X[:, frame.columns]
        steps, scale = rounding_steps(X), frame.scale[frame.columns]
        held = np.zeros(len(widths), dtype=bool)
        for k in np.flatnonzero(spheres.sound):
            rows = sample.members[k]
            whitener, held[k] = select(
                selector,
                X[rows],
                sample.weights[rows],
                spheres.whiteners[k] / scale,
                steps,
            )
            whiteners[k] = whitener * scale
        if held.any():
            remarks += (
                f"Ties in {listing(sample.classes[held], 'class')} drive "
                f'"{selector}" towards a bandwidth of zero, so it is held at the '
                "spread of the rounding error."
            )
    if remarks:
        warn(remarks.strip())
    outside = spheres.outside * (widths * factor) ** 2
    kernels = place_kernels(
        frame,
        sample.X,
        sample.members,
        sample.weights,
        spheres.means,
        whiteners / factor,
        outside,
    )
    return kernels, not remarks


def _by_variance(sample: Sample) -> _Spheres:
    moments = class_moments(sample.X, sample.members, sample.weights, "diagonal")
    frame, separating = within_frame(moments)
    columns, counts = frame.columns, moments.counts
    variances = moments.covariances()[:, columns] / frame.scale[columns] ** 2
    flat = variances < 1e-20
    # As if the class had one more row, drawn with the pooled variance.
    variances = np.where(flat, 1 / counts[:, None], variances)
    sound = ~flat.any(axis=1)
    flat[:, separating[columns]] = False
    borrowers = flat.any(axis=1)
    remarks = separation_remark(sample, separating.nonzero()[0]) + borrowing_remark(
        sample, sample.classes[borrowers], columns[flat[counts > 1].any(axis=0)]
    )
    means = frame.standardize(moments.means)
    return _Spheres(frame, means, variances**-0.5, 1.0, counts, sound, remarks)


def _by_covariance(sample: Sample) -> _Spheres:
    coordinates = choose_coordinates(summarize(sample, "each"), "each", sample.X)
    normals, poolings = fit_normals(coordinates, 0.0, 0.0)
    return _Spheres(
        normals.frame,
        normals.means,
        normals.whiteners,
        normals.shrinkage,
        coordinates.moments.counts,
        (poolings == 0) & (len(coordinates.separating) == 0),
        describe(sample, coordinates, sample.classes[poolings > 0], normals.shrinkage),
    )
