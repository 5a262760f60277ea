"""Canonical discriminant analysis: the axes that separate the classes, explained."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.linalg import solve_triangular
from scipy.spatial.distance import pdist, squareform

from .._validation import warn
from ._geometry import Basis, Scatter, labelled_sample, lengths
from ._manova import principal_axes
from ._results import titled_tables


@dataclass(frozen=True, eq=False, repr=False)
class CanonicalResult:
    """The tables of a canonical discriminant analysis. Axes are LD1, LD2 and so on.

    Attributes
    ----------
    axes : DataFrame
        A row for each axis: eigenvalue, proportion (of their sum), correlation
        (canonical), and Bartlett's test that this axis and all later ones separate
        nothing: wilks_lambda, chi2, df and pvalue.
    raw_coefficients : DataFrame
        Features by axes. Scores have unit variance within classes, as in R's MASS.
    standardized_coefficients : DataFrame
        The same for features of unit variance within classes.
    structure_coefficients : DataFrame
        Correlations of features with scores, pooled within classes.
    centroids : DataFrame
        Classes by axes: mean scores, about the grand mean.
    distances : DataFrame
        Classes by classes: Mahalanobis distances (not squared) between the means.
    note : str
        Which columns were not used or separate the classes perfectly, if any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import canonical_analysis
    >>> canonical_analysis(*load_iris(return_X_y=True)).distances.round(1)
    class     0    1     2
    class
    0       0.0  9.5  13.4
    1       9.5  0.0   4.1
    2      13.4  4.1   0.0
    """

    axes: pd.DataFrame
    raw_coefficients: pd.DataFrame
    standardized_coefficients: pd.DataFrame
    structure_coefficients: pd.DataFrame
    centroids: pd.DataFrame
    distances: pd.DataFrame
    note: str

    __repr__ = titled_tables


def canonical_analysis(X: ArrayLike, y: ArrayLike) -> CanonicalResult:
    """Find the axes that best separate the classes, and say what they are made of.

    The axes are those of ``LinearDiscriminant().transform``. Each points so that its
    largest standardised coefficient is positive.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Numeric features. Constant and redundant columns get coefficients of 0.
    y : array-like of shape (n_samples,)
        Class labels.

    Returns
    -------
    CanonicalResult
        Tables labelled by column and class.

    Raises
    ------
    ValueError
        If there are more features than rows less classes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc.stats import canonical_analysis
    >>> result = canonical_analysis(*load_iris(return_X_y=True))
    >>> result.axes["correlation"].round(3).to_dict()
    {'LD1': 0.985, 'LD2': 0.471}
    """
    sample = labelled_sample(X, y)
    scatter = Scatter.of(sample)
    basis = Basis.of(scatter)
    if basis.separation:
        warn(basis.separation)
    roots, directions = principal_axes(scatter, basis)
    unit = np.sqrt(scatter.degrees)

    raw = np.zeros((len(sample.names), len(roots)))
    raw[basis.columns] = solve_triangular(basis.root, directions) * unit
    spread = lengths(scatter.within)
    spread[basis.columns] = lengths(basis.root)
    covariances = scatter.within.T @ (scatter.within @ raw) / unit
    covariances[basis.columns] = basis.root.T @ directions
    standardized = raw * spread[:, None] / unit
    structure = covariances / np.where(spread > 0, spread, 1)[:, None]
    sizes = np.abs(standardized)
    # The first of the nearly largest, so that rounding cannot flip an axis.
    leading = (sizes >= 0.99999 * sizes.max(axis=0)).argmax(axis=0)
    signs = np.sign(standardized[leading, np.arange(len(roots))])
    centroids = scatter.means @ raw * signs

    axes = pd.Index([f"LD{i + 1}" for i in range(len(roots))], name="axis")
    features = pd.Index(sample.names, name="feature", tupleize_cols=False)
    classes = pd.Index(sample.classes, name="class")
    return CanonicalResult(
        axes=_successive_tests(roots, scatter, len(basis.columns)).set_index(axes),
        raw_coefficients=pd.DataFrame(raw * signs + 0.0, features, axes),
        standardized_coefficients=pd.DataFrame(
            standardized * signs + 0.0, features, axes
        ),
        structure_coefficients=pd.DataFrame(structure * signs + 0.0, features, axes),
        centroids=pd.DataFrame(centroids, classes, axes),
        distances=pd.DataFrame(squareform(pdist(centroids)), classes, classes),
        note=basis.note,
    )


def _successive_tests(roots: np.ndarray, scatter: Scatter, p: int) -> pd.DataFrame:
    n, n_classes, before = (
        scatter.sizes.sum(),
        len(scatter.sizes),
        np.arange(len(roots)),
    )
    log_ratios = np.log1p(roots)[::-1].cumsum()[::-1]
    chi2 = (n - 1 - (p + n_classes) / 2) * log_ratios
    df = (p - before) * (n_classes - 1 - before)
    return pd.DataFrame(
        {
            "eigenvalue": roots,
            "proportion": roots / (roots.sum() or 1),
            "correlation": np.sqrt(roots / (1 + roots)),
            "wilks_lambda": np.exp(-log_ratios),
            "chi2": chi2,
            "df": df,
            "pvalue": stats.chi2.sf(chi2, df),
        }
    )
