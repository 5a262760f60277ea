"""Shapiro and Wilk's W, and the two multivariate tests built on it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy.special import chdtrc, log_ndtr, ndtri, ndtri_exp

from .._compute import UndefinedError, blocks
from .._validation import as_generator, check_integer
from ._geometry import at_most, centered, lengths, named_table, spanning, sphered
from ._results import NormalityResult, sentences, warn_if_unreliable

# The largest samples for which Royston fitted his approximations.
SHAPIRO_ROWS, _ROYSTON_ROWS = 5000, 2000


def royston(X: ArrayLike) -> NormalityResult:
    """Test normality by combining the features' Shapiro-Wilk tests (Royston, 1992).

    As in R's MVN 6.3, a feature with kurtosis above 3 gets the Shapiro-Francia
    statistic. That makes the test reject somewhat too often.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Rows of one class. Constant and redundant columns are left out. Past 2,000
        rows, where the approximation ends, a fixed random subset is tested.

    Returns
    -------
    NormalityResult
        ``statistic`` (H), ``df`` and ``pvalue``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import royston
    >>> round(royston(load_iris().data[:50]).statistic, 3)
    31.518
    """
    result = royston_test(*named_table(X), "X")
    warn_if_unreliable(result)
    return result


def royston_test(X: np.ndarray, names: list[Any], subject: str) -> NormalityResult:
    """Return Royston's test for checked rows."""
    X, subset = at_most(X, _ROYSTON_ROWS)
    Z = centered(X)
    kept, note = spanning(X, names, subject)
    Z = Z[:, kept] / lengths(Z[:, kept])
    n, p = Z.shape
    heavy = n * (Z**4).sum(axis=0) > 3
    W = np.where(heavy, _straightness(Z.T, _normal_scores(n)), shapiro_statistics(Z.T))
    squares = ndtri_exp(log_ndtr(-shapiro_scores(W, n)) - np.log(2)) ** 2

    r = (Z.T @ Z)[np.triu_indices(p, 1)].clip(-1, 1)
    v = polyval(np.log(n), [0.21364, 0, 0.015124, -0.0018034])
    inflation = 1 + 2 * (r**5 * (1 - 0.715 * (1 - r) ** 0.715 / v)).sum() / p
    if inflation <= 0:
        raise UndefinedError(
            f"Royston's degrees of freedom are negative for the {p} correlated "
            f"features of {subject}. Use henze_zirkler or mardia."
        )
    H, df = float(squares.sum() / inflation), float(p / inflation)
    doubt = ""
    # Each feature adds a little bias; the size passes 10% about here.
    if p > 20 or (p > 10 and np.abs(r).mean() > 0.45):
        doubt = f"Royston's test rejects too often with the {p} features of {subject}."
    return NormalityResult(
        H, float(chdtrc(df, H)), df, not doubt, sentences(doubt, subset, note)
    )


def multivariate_shapiro(
    X: ArrayLike, *, n_simulations: int | None = None, random_state: Any = 0
) -> NormalityResult:
    """Test normality by Shapiro and Wilk's W in the direction of the farthest row.

    The statistic is that of R's ``mshapiro.test``. R takes no account of having chosen
    the direction, and rejects 44% of normal samples of 50 rows and 4 features at a
    nominal 5%. Here the p-value comes from normal samples of the same shape.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Rows of one class. Constant and redundant columns are left out. Past 5,000
        rows a fixed random subset is tested.
    n_simulations : int, default=None
        Normal samples to draw. The p-value is at least 1 / (n_simulations + 1). By
        default 9,999, falling to 999 for large data.
    random_state : int, RandomState or Generator, default=0
        Seeds the simulation, so that the same data get the same p-value.

    Returns
    -------
    NormalityResult
        ``statistic`` (W) and ``pvalue``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import multivariate_shapiro
    >>> result = multivariate_shapiro(load_iris().data[50:100])
    >>> round(result.statistic, 4), result.pvalue > 0.05
    (0.9304, True)
    """
    values, names = named_table(X)
    values, subset = at_most(values, SHAPIRO_ROWS)
    Z, note = sphered(values, names, "X")
    if n_simulations is None:
        n_simulations = min(max(3 * 10**7 // Z.size, 1000), 10_000) - 1
    count = check_integer(n_simulations, "n_simulations")
    null = _null_statistics(*Z.shape, count, as_generator(random_state).integers(2**63))
    W = float(_farthest_statistics(Z[None])[0])
    pvalue = (1 + int(null.searchsorted(W, "right"))) / (1 + count)
    return NormalityResult(W, pvalue, note=sentences(subset, note))


@lru_cache(maxsize=32)
def _null_statistics(n: int, p: int, count: int, seed: int) -> np.ndarray:
    """Return sorted statistics of normal samples, whatever their mean and scale."""
    rng, statistics = np.random.default_rng(seed), np.empty(count)
    for part in blocks(count, n * p, 2**17):
        Z = rng.standard_normal((part.stop - part.start, p, n))
        Z -= Z.mean(axis=2, keepdims=True)
        Z = np.linalg.inv(np.linalg.cholesky(Z @ Z.swapaxes(1, 2))) @ Z
        statistics[part] = _farthest_statistics(Z.swapaxes(1, 2))
    return np.sort(statistics)


def _farthest_statistics(Z: np.ndarray) -> np.ndarray:
    """Return W along the farthest row, for each of a stack of sphered samples."""
    farthest = Z[np.arange(len(Z)), np.einsum("bij,bij->bi", Z, Z).argmax(axis=1)]
    return shapiro_statistics((Z @ farthest[:, :, None])[:, :, 0])


def shapiro_statistics(samples: np.ndarray) -> np.ndarray:
    """Return W for each centred row of ``samples``, by Royston's (1992) weights.

    SciPy takes one sample at a time, which is too slow for thousands of them.
    """
    n = samples.shape[1]
    weights = _normal_scores(n)
    if n > 3:
        ends = 2 if n > 5 else 1
        corrections = [
            [0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
            [0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
        ]
        outer = weights[::-1][:ends] + [polyval(n**-0.5, c) for c in corrections[:ends]]
        inner = weights[ends:-ends]
        inner = inner * np.sqrt((1 - 2 * outer @ outer) / (inner @ inner))
        weights = np.concatenate([-outer, inner, outer[::-1]])
    return _straightness(samples, weights)


def shapiro_scores(W: np.ndarray, n: int) -> np.ndarray:
    """Return the standard normal score of each W, high if it is far from 1."""
    if n == 3:  # the exact law
        pvalue = 6 / np.pi * np.arcsin(np.sqrt(W)) - 2
        return -ndtri(pvalue.clip(0, 1))
    gap = np.log1p(-W)
    if n < 12:
        gap = -np.log(np.maximum(0.459 * n - 2.273 - gap, 1e-300))
        mean = polyval(n, [0.544, -0.39978, 0.025054, -0.0006714])
        spread = polyval(n, [1.3822, -0.77857, 0.062767, -0.0020322])
    else:
        mean = polyval(np.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915])
        spread = polyval(np.log(n), [-0.4803, -0.082676, 0.0030302])
    return (gap - mean) / np.exp(spread)


def _normal_scores(n: int) -> np.ndarray:
    scores = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    return scores / np.linalg.norm(scores)


def _straightness(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the squared correlation of each sorted, centred row with unit weights."""
    fit = (np.sort(samples, axis=1) @ weights) ** 2 / lengths(samples.T) ** 2
    return np.minimum(fit, 1 - 1e-16)
