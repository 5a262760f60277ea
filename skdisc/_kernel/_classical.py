"""Bandwidths chosen class by class, to estimate each density well."""

from typing import Any, NamedTuple

import numpy as np

from .._compute import (
    FUZZ,
    Frame,
    class_moments,
    rounding_steps,
    unwhiten,
    whiten,
    within_frame,
)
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
    selector, but is held above the rounding error like the rest.
    """
    spheres = _by_covariance(sample) if shape == "full" else _by_variance(sample)
    frame, remarks = spheres.frame, spheres.remarks
    widths = normal_reference(spheres.counts, len(frame.columns))
    whiteners = (spheres.whiteners.T / widths).T
    if selector != "normal_reference" and spheres.sound.any() and spheres.means.size:
        from ._selection import above_rounding, select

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
        for k in np.flatnonzero(~spheres.sound):
            whiteners[k] = above_rounding(whiteners[k], steps / scale)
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
    variances = (moments.covariances() / frame.scale**2).take(columns, axis=1)
    flat = variances < 1e-20
    sound, remarks = ~flat.any(axis=1), ""
    if np.count_nonzero(flat):
        variances[flat] = _borrowed_variances(sample, columns, flat, counts)[flat]
        flat[:, separating[columns]] = False
        borrowers, constant = flat.any(axis=1), flat[counts > 1].any(axis=0)
        remarks = separation_remark(sample, separating.nonzero()[0])
        remarks += borrowing_remark(
            sample, sample.classes[borrowers], columns[constant]
        )
    means = frame.standardize(moments.means)
    return _Spheres(frame, means, variances**-0.5, 1.0, counts, sound, remarks)


def _borrowed_variances(
    sample: Sample, columns: np.ndarray, flat: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return (K, r) shares of the pooled variance, for where a class is ``flat``.

    Among classes that take the same value, the narrowest kernel would win by its
    narrowness alone. So those that are flat at it share a width, which grows towards
    the other classes' as their rows take that value too, as in a rare indicator.
    """
    out, firsts = np.ones(flat.shape), [rows[0] for rows in sample.members]
    for k in np.flatnonzero(flat.any(axis=1) & (counts > 1)):
        values, others = sample.X[:, columns[flat[k]]], flat[:, flat[k]]
        value = values[firsts[k]]
        same = np.abs(values - value) <= FUZZ * np.abs(value)
        # As if the smallest had one more row, drawn with the pooled variance.
        least = (others & same[firsts]).T * ((counts > 1) / counts)
        weights = sample.weights[:, None] * ~others[sample.codes]
        ties = (weights * same).sum(axis=0)
        shares = ties / np.where(ties > 0, weights.sum(axis=0), 1)
        out[k, flat[k]] = np.maximum(least.max(axis=1), shares**2)
    return out


def _by_covariance(sample: Sample) -> _Spheres:
    coordinates = choose_coordinates(summarize(sample, "each"), "each", sample.X)
    normals, poolings = fit_normals(coordinates, 0.0, 0.0)
    whiteners, moments = normals.whiteners, coordinates.moments
    if np.count_nonzero(poolings) and normals.frame.basis is None:
        flat = moments.scatters.diagonal(0, 1, 2) < 1e-20
        wanted = _borrowed_variances(
            sample, normals.frame.columns, flat, moments.counts
        )
        for k in np.flatnonzero(flat.any(axis=1) & (poolings > 0)):
            (matrix,) = unwhiten(whiteners[k : k + 1])
            lacking = flat[k] * np.maximum(wanted[k] - matrix.diagonal(), 0)
            whiteners[k], _ = whiten(matrix + np.diag(lacking), 0.0)
    return _Spheres(
        normals.frame,
        normals.means,
        whiteners,
        normals.shrinkage,
        moments.counts,
        (poolings == 0) & (len(coordinates.separating) == 0),
        describe(sample, coordinates, sample.classes[poolings > 0], normals.shrinkage),
    )
