"""Bandwidths that the user gives, in the data's units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._compute import Frame, whiten
from .._validation import Sample, listing
from ._densities import Kernels, place_kernels


def explicit_kernels(sample: Sample, bandwidth: Any, factor: float) -> Kernels:
    """Return the densities for a number, vector or matrix, or a mapping to those."""
    if isinstance(bandwidth, pd.Series):
        labels = set(bandwidth.index)
        if labels != set(sample.names) and labels >= set(sample.classes):
            bandwidth = bandwidth.to_dict()
    if isinstance(bandwidth, Mapping):
        if missing := [label for label in sample.classes if label not in bandwidth]:
            raise ValueError(
                f"`bandwidth` has no entry for {listing(missing, 'class')}. Give one "
                f"for each of {listing(sample.classes)}."
            )
        kernels = [
            _parse(bandwidth[label], sample.names, f" for {listing([label], 'class')}")
            for label in sample.classes
        ]
    else:
        kernels = [_parse(bandwidth, sample.names, "")] * len(sample.classes)
    # The frame's unit is the widest kernel, so the whiteners are of order 1.
    scale = np.max([deviations for deviations, _ in kernels], axis=0)
    whiteners = np.array([scale / (factor * deviations) for deviations, _ in kernels])
    if any(matrix is not None for _, matrix in kernels):
        identity = np.eye(len(scale))
        matrices = [identity if matrix is None else matrix for _, matrix in kernels]
        whiteners = np.array(matrices) * whiteners[:, None, :]
    weights, means = sample.weights, []
    for rows in sample.members:
        some = rows[:: len(rows) // 256 + 1]  # any point near the middle will do
        means.append(weights[some] @ sample.X[some] / weights[some].sum())
    frame = Frame(means[0], scale)
    centres = frame.standardize(np.array(means))
    return place_kernels(frame, sample.X, sample.members, weights, centres, whiteners)


def _parse(
    value: Any, names: list[Any], where: str
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return standard deviations, and for a matrix the whitener of its correlations."""
    p = len(names)
    if isinstance(value, pd.Series) and set(value.index) == set(names):
        value = value.loc[names]
    elif isinstance(value, pd.DataFrame) and set(value.index) == set(value) == set(
        names
    ):
        value = value.loc[names, names]
    try:
        values = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape not in [(), (p,), (p, p)]:
        raise ValueError(
            f"`bandwidth`{where} has shape {values.shape}, but X has {p} features. "
            f"Give a number, {p} standard deviations or a {p} x {p} covariance matrix."
        )
    sizes = values.diagonal() if values.ndim == 2 else np.full(p, values)
    if isinstance(value, bool) or not (np.isfinite(values).all() and (sizes > 0).all()):
        raise ValueError(
            f"`bandwidth`{where} must be the name of a selector, or positive and "
            f"finite; got {value!r}."
        )
    if values.ndim < 2:
        return sizes, None
    deviations = np.sqrt(sizes)
    correlations = values / deviations / deviations[:, None]
    whitener, log_root = whiten(correlations, 1e-14)
    if np.isnan(log_root) or np.abs(correlations - correlations.T).max() > 1e-6:
        raise ValueError(
            f"`bandwidth`{where} is a matrix, so is the kernel's covariance, and must "
            "be symmetric and positive definite."
        )
    return deviations, whitener
