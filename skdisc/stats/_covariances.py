"""Box's test that the classes share one covariance matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from .._compute import UndefinedError, class_moments, whiten
from .._validation import Sample, listing
from ._geometry import (
    Basis,
    Scatter,
    independent,
    labelled_sample,
    lengths,
    named,
    too_few,
)
from ._results import sentences, warn_if_unreliable


@dataclass(frozen=True)
class BoxMResult:
    """Box's M test.

    Attributes
    ----------
    statistic : float
        Box's chi-square approximation, as R's biotools reports.
    df : int
        Its degrees of freedom.
    pvalue : float
        A small value is evidence against equal covariances, or against normality.
    reliable : bool
        False if the classes are too small for the approximation.
    note : str
        Why it is not reliable, and which columns were not used, if any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import box_m
    >>> box_m(*load_iris(return_X_y=True)).df
    20
    """

    statistic: float
    df: int
    pvalue: float
    reliable: bool
    note: str


def box_m(X: ArrayLike, y: ArrayLike) -> BoxMResult:
    """Test whether all classes have the same covariance matrix (Box, 1949).

    Equal covariances favour the linear rule over the quadratic. The test assumes normal
    classes, and heavy tails alone can make it reject.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Numeric features. Constant and redundant columns are left out.
    y : array-like of shape (n_samples,)
        Class labels.

    Returns
    -------
    BoxMResult
        ``statistic``, ``df`` and ``pvalue``.

    Raises
    ------
    ValueError
        Naming the class, if its covariance matrix is singular.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import box_m
    >>> round(box_m(*load_iris(return_X_y=True)).statistic, 2)
    140.94
    """
    result = box_test(labelled_sample(X, y))
    warn_if_unreliable(result)
    return result


def box_test(sample: Sample) -> BoxMResult:
    """Return Box's M for a checked sample."""
    from statsmodels.stats.multivariate import test_cov_oneway

    X, moments = sample.X, None
    if sample.sizes.min() > X.shape[1]:  # so the matrices are smaller than the data
        moments = class_moments(X, sample.members, sample.weights, "each")
    scatter = Scatter.of(sample, moments)
    try:
        basis = Basis.of(scatter)
    except UndefinedError:
        if scatter.means.any():  # the data are wide, rather than constant
            _require_rows(sample, len(sample.names))
        raise
    _require_rows(sample, len(basis.columns))
    if moments is None or len(basis.columns) < X.shape[1]:
        X = X[:, basis.columns]
        moments = class_moments(X, sample.members, sample.weights, "each")
    scale = lengths(basis.root)
    covariances = moments.covariances() / np.outer(scale, scale)
    for k in np.flatnonzero(np.isnan(whiten(covariances, floor=1e-28)[1])):
        flat = np.delete(basis.columns, independent(X[sample.members[k]]))
        if len(flat):
            raise UndefinedError(
                f"The covariance of {listing(sample.classes[[k]], 'class')} is "
                "singular, so Box's M is undefined. Constant or a combination of "
                f"others in that class: {named(sample.names, flat)}."
            )
    with np.errstate(divide="ignore", invalid="ignore"):  # in the F form, not used
        test = test_cov_oneway(list(covariances), sample.sizes)
    doubt = ""
    if _bias(sample.sizes - 1, len(scale)) > 0.4:
        doubt = (
            f"Box's M rejects too often with {len(scale)} features and as few rows as "
            f"in {listing([sample.classes[sample.sizes.argmin()]], 'class')}."
        )
    return BoxMResult(
        statistic=max(float(test.statistic_chi2), 0.0),
        df=int(test.df_chi2),
        pvalue=float(test.pvalue_chi2),
        reliable=not doubt,
        note=sentences(doubt, basis.note),
    )


def _require_rows(sample: Sample, p: int) -> None:
    small = sample.sizes <= p
    if small.any():
        subject = listing(sample.classes[small][:1], "class")
        raise UndefinedError(
            f"The covariance is singular in {listing(sample.classes[small], 'class')}, "
            "so Box's M is undefined. "
            + too_few(subject, int(sample.sizes[small][0]), p, p + 1)
        )


def _bias(degrees: np.ndarray, p: int) -> float:
    """Return the statistic's exact null mean less its df, in standard deviations."""

    def shortfall(v: Any) -> float:  # v E[log det(Wishart(v, I) / v)]
        return v * (digamma((v - np.arange(p)) / 2) - np.log(v / 2)).sum()

    total, others = degrees.sum(), len(degrees) - 1
    mean = shortfall(total) - sum(map(shortfall, degrees))
    excess = (1 / degrees).sum() - 1 / total
    correction = excess * (2 * p * p + 3 * p - 1) / (6 * (p + 1) * others)
    df = others * p * (p + 1) / 2
    return ((1 - correction) * mean - df) / np.sqrt(2 * df)
