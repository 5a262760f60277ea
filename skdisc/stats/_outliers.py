"""Outliers, by distances from the minimum covariance determinant (MCD) estimate."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtr, chdtrc, chdtri

from .._compute import (
    UndefinedError,
    resampled_moments,
    squared_distances,
    squared_lengths,
    whiten,
)
from .._validation import as_generator, check_number
from ._geometry import centered, named_table, shuffled, spanning
from ._results import sentences

_STARTS, _FINALISTS, _SEARCH_ROWS = 200, 10, 600
_REACH = 30  # in median absolute deviations


def robust_outliers(
    X: ArrayLike, *, quantile: float = 0.975, random_state: Any = 0
) -> pd.DataFrame:
    """Flag the rows that lie far from the bulk of the data.

    Distances are measured from the reweighted minimum covariance determinant estimate
    (Rousseeuw and Van Driessen, 1999), which a cluster of outliers cannot pull towards
    itself. Flags are for a second look: even normal data have ``1 - quantile`` of their
    rows flagged, and small samples more.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Rows of one class. Constant and redundant columns are left out.
    quantile : float, default=0.975
        The chi-square quantile beyond which a squared distance is flagged.
    random_state : int, RandomState or Generator, default=0
        Seeds the search, so that the same data get the same flags.

    Returns
    -------
    DataFrame
        With the index of X: squared_distance, pvalue and outlier. Its ``attrs`` hold
        the "cutoff" and a "note".

    Examples
    --------
    >>> import numpy as np
    >>> from skdisc.stats import robust_outliers
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> X[:3] += 8
    >>> table = robust_outliers(X, quantile=0.9999)
    >>> table.index[table["outlier"]].tolist()
    [0, 1, 2]
    """
    level = check_number(quantile, "quantile", 0, 1, above=True)
    table = outlier_table(*named_table(X), "X", level, as_generator(random_state))
    if isinstance(X, pd.DataFrame | pd.Series):
        table.index = X.index
    return table


def outlier_table(
    X: np.ndarray,
    names: list[Any],
    subject: str,
    quantile: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return `robust_outliers` for checked rows."""
    Z = _standardized(X)
    # Rank does not depend on the length of a row, and a wild one would hide the rest.
    kept, note = spanning(Z / (1 + np.abs(Z).max(axis=1))[:, None], names, subject)
    Z = _standardized(X[:, kept])
    # The search starts from the same rows whatever the columns' order or signs.
    ranks = np.log1p(squared_lengths(Z)).round(3)
    (n, p), rows = Z.shape, Z[shuffled(np.c_[ranks, X[:, kept]], rng)]
    reach = np.abs(rows).max(axis=1)
    if n < 2 * p + 2:
        raise UndefinedError(
            f"Too few rows in {subject} to tell outliers from the rest: it has {n}, "
            f"and {p} features need at least {2 * p + 2}."
        )
    # Tied values can put half of the rows in one plane, where there are no distances.
    half = (n + p + 1) // 2
    for size in (half, (half + n) // 2, (half + 7 * n) // 8, n):
        # Wild rows, such as codes for missing values, would swamp any covariance.
        tame = rows[reach <= max(_REACH, np.partition(reach, size - 1)[size - 1])]
        if (raw := _search(tame, size / len(tame), rng)) is not None:
            break
    else:
        raise UndefinedError(f"The covariance of {subject} is too close to singular.")
    if size > half:
        note = sentences(
            f"Half of the rows of {subject} lie in one plane, as tied values do, so "
            f"the estimate rests on {size} of the {n}.",
            note,
        )
    # The tightest half of a small sample is tighter still. This allowance flags about
    # as many rows as R's robustbase does with its own.
    raw /= _consistency(size / len(tame), p) * (1 + (6 + 2 * p) / (n - p))
    inliers = raw <= max(chdtri(p, 0.025), np.partition(raw, size - 1)[size - 1])
    distances = _distances(tame, inliers[None], Z)[0][0]
    distances /= _consistency(inliers.sum() / len(tame), p)
    cutoff = float(chdtri(p, 1 - quantile))
    table = pd.DataFrame(
        {
            "squared_distance": distances,
            "pvalue": chdtrc(p, distances),
            "outlier": distances > cutoff,
        }
    )
    table.attrs.update(cutoff=cutoff, note=note)
    return table


def _standardized(X: np.ndarray) -> np.ndarray:
    """Measure from the most central row, in units that outliers do not inflate."""
    gaps = np.abs(X - np.median(X, axis=0))
    scale = np.median(gaps, axis=0)
    scale = np.where(scale > 0, scale, gaps.mean(axis=0))
    scale[~centered(X).any(axis=0)] = np.inf
    return (X - X[(gaps / scale).sum(axis=1).argmin()]) / scale


def _search(
    rows: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray | None:
    """Return squared distances from the tightest ``share`` of shuffled rows.

    Returns None if that share lies in a plane. scikit-learn's MinCovDet is not used, as
    it tries its starts one by one, warns on ties, and changed its scale in 1.8.
    """
    p = rows.shape[1]
    some = rows[: max(_SEARCH_ROWS, 10 * p)]
    n_starts = min(_STARTS, max(_FINALISTS, _STARTS * 20**2 // p**2))
    starts = _nearest(rng.random((n_starts, len(some))), (p + 1) / len(some))
    distances, sizes = _distances(some, starts, some)
    # Few random starts are clean with many features; the centre usually is.
    distances = np.vstack([(some**2).sum(axis=1), distances[np.isfinite(sizes)]])
    stages = [(some, 2, _FINALISTS), (some, 50, 1), (rows, 50, 1)]
    support = _nearest(distances, share)
    for data, n_steps, n_kept in stages:
        for _ in range(n_steps):
            distances, sizes = _distances(data[: support.shape[1]], support, data)
            if np.isnan(sizes).any():
                return None
            before, support = support, _nearest(distances, share)
            if np.array_equal(before, support):
                break
        support = support[sizes.argsort(kind="stable")[:n_kept]]
    return distances[0]


def _nearest(distances: np.ndarray, share: float) -> np.ndarray:
    """Return, for each row of distances, the mask of the smallest ``share``."""
    size = round(share * distances.shape[1])
    mask = np.zeros(distances.shape, dtype=bool)
    np.put_along_axis(mask, distances.argpartition(size - 1)[:, :size], True, axis=1)
    return mask


def _distances(
    rows: np.ndarray, subsets: np.ndarray, queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return squared distances from each subset, and its log size: NaN if flat."""
    counts, means, scatters = resampled_moments(rows, subsets * 1.0)
    with np.errstate(all="ignore"):
        covariances = scatters / (counts - 1)[:, None, None]
        whiteners, sizes = whiten(covariances, tolerance=1e-14, floor=1e-10)
        return squared_distances(queries, means, whiteners), sizes


def _consistency(share: float, p: int) -> float:
    """Return how much trimming a normal sample to ``share`` shrinks its covariance."""
    return share / chdtr(p + 2, chdtri(p, 1 - share))
