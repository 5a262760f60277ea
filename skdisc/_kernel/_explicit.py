"""Bandwidths that the user gives, in the data's units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._compute import Frame, middle, whiten
from .._validation import Sample, listing
from ._densities import Kernels, place_kernels


def explicit_kernels(sample: Sample, bandwidth: Any, factor: float) -> Kernels:
    """Return the densities for a number, vector or matrix, or a mapping to those."""
    if isinstance(bandwidth, pd.Series) and _is_by_class(bandwidth, sample):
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
    X, members = sample.X, sample.members
    frame = Frame(middle(X), scale)
    some = [rows[:: len(rows) // 32 + 1] for rows in members]
    centres = frame.standardize(np.array([middle(X[rows]) for rows in some]))
    return place_kernels(frame, X, members, sample.weights, centres, whiteners)


def _is_by_class(bandwidth: pd.Series, sample: Sample) -> bool:
    """Say whether a Series has an entry for each class, or one for each feature."""
    index = set(bandwidth.index)
    by_class = index >= set(sample.classes)
    if by_class and index == set(sample.names):
        raise ValueError(
            f"`bandwidth` has the index {listing(bandwidth.index)}, which could mean "
            "features or classes. Give a list for features, or a dict for classes."
        )
    return by_class


def _in_order(value: pd.Series | pd.DataFrame, names: list[Any], where: str) -> Any:
    """Match labels to the columns by name, or by position if either side has none."""
    for labels in names, list(range(len(names))):
        if all(set(axis) == set(labels) for axis in value.axes):
            return value.loc[labels] if value.ndim == 1 else value.loc[labels, labels]
    if names != list(range(len(names))):
        raise ValueError(
            f"`bandwidth`{where} is labelled {listing(value.index)}, but X has "
            f"{listing(names, 'column')}. Use those names, or give an array."
        )
    return value


def _parse(
    value: Any, names: list[Any], where: str
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return standard deviations, and for a matrix the whitener of its correlations."""
    p = len(names)
    if isinstance(value, pd.Series | pd.DataFrame):
        value = _in_order(value, names, where)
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
