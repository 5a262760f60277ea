"""Mardia's and Henze and Zirkler's tests of multivariate normality."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr

from .._compute import blocks
from ._geometry import named_table, sphered
from ._results import NormalityResult, sentences, warn_if_unreliable


@dataclass(frozen=True)
class MardiaResult:
    """Mardia's two tests.

    Attributes
    ----------
    skewness : NormalityResult
        n b1 / 6, which is chi-square; with Mardia's correction under 20 rows.
    kurtosis : NormalityResult
        b2 as a standard normal score, positive for heavy tails. Two-sided.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import mardia
    >>> mardia(load_iris().data[:50]).skewness.df
    20
    """

    skewness: NormalityResult
    kurtosis: NormalityResult


def mardia(X: ArrayLike) -> MardiaResult:
    """Test normality by multivariate skewness and kurtosis (Mardia, 1970).

    The covariance has divisor n, as in R's MVN. Test one class at a time: a mixture of
    normal classes is not normal.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Rows of one class. Constant and redundant columns are left out.

    Returns
    -------
    MardiaResult
        ``skewness`` and ``kurtosis``, each with ``statistic`` and ``pvalue``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import mardia
    >>> result = mardia(load_iris().data[:50])
    >>> round(result.skewness.pvalue, 3), round(result.kurtosis.pvalue, 3)
    (0.177, 0.195)
    """
    Z, note = sphered(*named_table(X), "X")
    result = MardiaResult(skewness_test(Z, note, "X"), kurtosis_test(Z, note, "X"))
    warn_if_unreliable(result.skewness if result.kurtosis.reliable else result.kurtosis)
    return result


def henze_zirkler(X: ArrayLike) -> NormalityResult:
    """Test normality by the characteristic function (Henze and Zirkler, 1990).

    With enough rows it detects any departure. The covariance has divisor n, and the
    p-value is the lognormal approximation, as in R's MVN.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Rows of one class. Constant and redundant columns are left out.

    Returns
    -------
    NormalityResult
        ``statistic`` and ``pvalue``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import henze_zirkler
    >>> round(henze_zirkler(load_iris().data[:50]).statistic, 4)
    0.9488
    """
    result = henze_zirkler_test(*sphered(*named_table(X), "X"), "X")
    warn_if_unreliable(result)
    return result


def skewness_test(Z: np.ndarray, note: str, subject: str) -> NormalityResult:
    """Return Mardia's test of skewness for sphered rows."""
    n, p = Z.shape
    # Σ_ij (z_i . z_j)³ is also the sum of squares of the third-moment tensor.
    if p * p < 2 * n:
        total = 0.0
        for j in range(p):  # entries whose first index is the smallest
            moments = (Z[:, j:] * Z[:, j, None]).T @ Z[:, j:]
            moments *= moments
            total += moments[0, 0] + 3 * (moments[0, 1:].sum() + moments[1:, 1:].sum())
    else:
        tiles = blocks(n, 1, 256)
        products = (Z[a] @ Z[b].T for a in tiles for b in tiles)
        total = sum(np.einsum("ij,ij,ij->", t, t, t) for t in products)
    statistic = float(total) / (6 * n)
    # The statistic's exact mean, as a share of its limit.
    share = n * ((n + 1) * (p + 1) - 6) / ((p + 1) * (n + 1) * (n + 3))
    if n < 20:
        statistic, share = statistic / share, 1.0
    df = p * (p + 1) * (p + 2) // 6
    doubt = ""
    if (1 - share) * np.sqrt(df / 2) > 2:
        doubt = (
            f"Mardia's skewness can hardly reject with {p} features and only {n} rows "
            f"in {subject}."
        )
    pvalue = float(chdtrc(df, statistic))
    return NormalityResult(statistic, pvalue, df, not doubt, sentences(doubt, note))


def kurtosis_test(Z: np.ndarray, note: str, subject: str) -> NormalityResult:
    """Return Mardia's test of kurtosis for sphered rows."""
    n, p = Z.shape
    limit = p * (p + 2)
    deviation = np.sqrt(8 * limit / n)
    score = float((np.mean(np.einsum("ij,ij->i", Z, Z) ** 2) - limit) / deviation)
    # The exact mean lies 2 p (p + 2) / (n + 1) under the limit, which with many
    # features is alone enough to reject. These are the exact moments of the score.
    mean = -2 * limit / (n + 1) / deviation
    variance = (
        n * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    )
    size = ndtr((-1.96 - mean) / np.sqrt(variance))
    doubt = _too_often("Mardia's kurtosis", Z, subject) if size > 0.1 else ""
    pvalue = float(2 * ndtr(-abs(score)))
    return NormalityResult(score, pvalue, None, not doubt, sentences(doubt, note))


def henze_zirkler_test(Z: np.ndarray, note: str, subject: str) -> NormalityResult:
    """Return Henze and Zirkler's test for sphered rows."""
    from .._compute.kernel_sums import log_kernel_sums

    n, p = Z.shape
    b = ((2 * p + 1) * n / 4) ** (2 / (p + 4)) / 2  # the squared smoothing parameter
    points = np.ascontiguousarray(Z * np.sqrt(b))
    # Each row's pair with itself adds 1 in all. Keeping that apart from the statistic
    # and its mean keeps their small difference exact with many features.
    pairs = np.exp(log_kernel_sums(points, points, own=np.arange(n))).sum() / n
    singles = np.exp(-np.einsum("ij,ij->i", points, points) / (2 * (1 + b))).sum()
    a, w = 1 + 2 * b, (1 + b) * (1 + 3 * b)
    excess = pairs - 2 * (1 + b) ** (-p / 2) * singles + n * a ** (-p / 2)

    q = p * (p + 2)
    shortfall = a ** (-p / 2) * (1 + p * b / a + q * b**2 / (2 * a**2))
    variance = (
        2 * (1 + 4 * b) ** (-p / 2)
        + 2 * a**-p * (1 + 2 * p * b**2 / a**2 + 3 * q * b**4 / (4 * a**4))
        - 4 * w ** (-p / 2) * (1 + 3 * p * b**2 / (2 * w) + q * b**4 / (2 * w**2))
    )
    log_variance = max(np.log1p(variance / (1 - shortfall) ** 2), 1e-300)
    log_mean = np.log1p(-shortfall) - log_variance / 2
    pvalue = ndtr((log_mean - np.log1p(excess)) / np.sqrt(log_variance))
    # In simulation the size passes 10% only here, and soon reaches 100%.
    doubt = _too_often("Henze-Zirkler", Z, subject) if p > 7 and n < 2 * p else ""
    # A few rare close pairs then make up the variance, and only skewness is noticed.
    n_close = n * n / 2 * ((1 + 4 * b) / a**2) ** (p / 2)
    if n_close < 5 and pvalue > 0.05 and p > 7:
        doubt = doubt or (
            f"Henze-Zirkler can hardly reject with {p} features and only {n} rows in "
            f"{subject}."
        )
    if variance < 1e-290:
        doubt = f"Henze-Zirkler is always 1 with the {p} features of {subject}."
    return NormalityResult(
        float(1 + excess), float(pvalue), None, not doubt, sentences(doubt, note)
    )


def _too_often(test: str, Z: np.ndarray, subject: str) -> str:
    return (
        f"{test} rejects normal data too often with {Z.shape[1]} features and only the "
        f"{len(Z)} rows of {subject}."
    )
