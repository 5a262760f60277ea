"""Class moments from one of scikit-learn's covariance estimators."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._compute import Moments, Spread, class_moments, merge_copies, typical_deviations
from .._covariance import choose_coordinates, require_matrices
from .._validation import Sample, require_memory


def estimated_moments(sample: Sample, estimator: Any, spread: Spread) -> Moments:
    """Return moments with each class's location and covariance from ``estimator``.

    It sees standardised columns, none redundant, in a fixed order of rows. Columns that
    it does not see are left with no variance.
    """
    if not hasattr(estimator, "fit"):
        raise ValueError(
            "`covariance_estimator` must be an estimator from sklearn.covariance, such "
            f"as MinCovDet(), or None; got {estimator!r}."
        )
    if (sample.weights != np.round(sample.weights)).any():
        raise ValueError(
            "`covariance_estimator` takes no weights, so `sample_weight` must hold "
            "whole numbers, which repeat the rows."
        )
    K, p = len(sample.classes), sample.X.shape[1]
    require_matrices(K, p, "each")
    require_memory(
        4 * p * sample.weights.sum(),
        "Repeating the rows for `covariance_estimator`",
        "Use smaller weights.",
    )
    distinct = merge_copies(sample.X, sample.members, sample.weights)
    rows = distinct.rows.repeat(distinct.weights.astype(np.intp))
    X, codes = sample.X[rows].astype(np.float64), sample.codes[rows]
    members = [np.flatnonzero(codes == k) for k in range(K)]
    means = np.array([np.median(X[indices], axis=0) for indices in members])
    Z = X - means[codes]
    # Gross outliers must decide neither the scale nor which columns look redundant.
    scale = typical_deviations(Z)
    Z /= scale
    size = np.abs(Z).max(axis=1)
    tame = [m[size[m] <= max(1e3, size[m].min())] for m in members]
    plain = class_moments(X, tame, np.ones(len(X)), "pooled")
    used = np.isfinite(
        choose_coordinates(plain, "pooled", X, len(distinct.rows) - K).frame.scale
    )
    means[:, ~used] = 0
    columns = np.flatnonzero(used & np.isfinite(scale))
    scale, scatters = scale[columns], np.zeros((K, p, p))
    for k, indices in enumerate(members):
        block = Z[np.ix_(indices, columns)]
        if block.any():
            fitted = clone(estimator, safe=False)
            fitted.fit(block)
            means[k, columns] += scale * getattr(
                fitted, "location_", block.mean(axis=0)
            )
            covariance = fitted.covariance_ * np.outer(scale, scale)
            scatters[k, columns[:, None], columns] = (len(block) - 1) * covariance
    if spread == "pooled":
        scatters = scatters.sum(axis=0, keepdims=True)
    return Moments(sample.sizes, sample.sizes, means, scatters)
