"""One-way MANOVA: whether the class means differ."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from .._validation import warn
from ._geometry import Basis, Scatter, labelled_sample


@dataclass(frozen=True, eq=False)
class WilksResult:
    """Wilks' lambda, and the other MANOVA statistics.

    Attributes
    ----------
    statistic : float
        Wilks' lambda: 1 if the class means are equal, near 0 if they are far apart.
    pvalue : float
        From Rao's F approximation.
    table : DataFrame
        Rows wilks, pillai, hotelling_lawley and roy; columns statistic, F, df1, df2 and
        pvalue, as in R's ``summary.manova``. Roy's p-value is a lower bound.
    note : str
        Which columns were not used or separate the classes perfectly, if any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import wilks_lambda
    >>> wilks_lambda(*load_iris(return_X_y=True)).table["F"].round().tolist()
    [199.0, 53.0, 581.0, 1167.0]
    """

    statistic: float
    pvalue: float
    table: pd.DataFrame = field(repr=False)
    note: str


def wilks_lambda(X: ArrayLike, y: ArrayLike) -> WilksResult:
    """Test whether all classes have the same mean.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Numeric features. Constant and redundant columns are left out.
    y : array-like of shape (n_samples,)
        Class labels.

    Returns
    -------
    WilksResult
        ``statistic``, ``pvalue`` and the ``table`` of all four MANOVA statistics.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import wilks_lambda
    >>> round(wilks_lambda(*load_iris(return_X_y=True)).statistic, 5)
    0.02344
    """
    sample = labelled_sample(X, y)
    scatter = Scatter.of(sample)
    basis = Basis.of(scatter)
    if basis.separation:
        warn(basis.separation)
    roots, _ = principal_axes(scatter, basis)
    p, q, v = len(basis.columns), len(scatter.sizes) - 1, scatter.degrees
    s, r = min(p, q), max(p, q)
    log_ratio, trace = np.log1p(roots).sum(), roots.sum()
    pillai = (roots / (1 + roots)).sum()
    # Each is a statistic, F * df1 / df2, df1 and df2.
    tests = {
        "wilks": (np.exp(-log_ratio), *rao(log_ratio, p, q, v)),
        "pillai": (pillai, pillai / (1 / (1 + roots)).sum(), s * r, s * (v - p + s)),
        "hotelling_lawley": (trace, trace / s, s * r, s * (v - p - 1) + 2),
        "roy": (roots[0], roots[0], r, v - r + q),
    }
    table = pd.DataFrame(
        [(statistic, *f_test(*rest)) for statistic, *rest in tests.values()],
        index=pd.Index(tests, name="test"),
        columns=["statistic", "F", "df1", "df2", "pvalue"],
    )
    statistic, *_, pvalue = table.loc["wilks"].tolist()
    return WilksResult(statistic, pvalue, table, basis.note)


def principal_axes(scatter: Scatter, basis: Basis) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues of W⁻¹B, and its axes as columns, once sphered."""
    _, singular, axes = np.linalg.svd(basis.sphere(scatter.between), False)
    rank = min(len(basis.columns), len(scatter.sizes) - 1)
    return singular[:rank] ** 2, axes[:rank].T


def rao(log_ratio: float, p: int, q: int, v: int) -> tuple[float, float, float]:
    """Return F * df1 / df2, df1 and df2 for Wilks' lambda = exp(-log_ratio)."""
    t = np.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * q > 2 else 1.0
    return np.expm1(log_ratio / t), p * q, (v - (p - q + 1) / 2) * t - p * q / 2 + 1


def f_test(ratio: float, df1: float, df2: float) -> tuple[float, float, float, float]:
    """Return F, df1, df2 and the p-value for a ratio of sums of squares."""
    if df2 <= 0:  # no residual information
        return 0.0, df1, 0.0, 1.0
    F = ratio * df2 / df1
    return F, df1, df2, float(fdtrc(df1, df2, F))
