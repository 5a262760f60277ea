"""Tests of the assumptions of discriminant analysis, and its canonical tables."""

from ._assumptions import AssumptionsResult, check_assumptions
from ._canonical import CanonicalResult, canonical_analysis
from ._covariances import BoxMResult, box_m
from ._manova import WilksResult, wilks_lambda
from ._normality import MardiaResult, henze_zirkler, mardia
from ._outliers import robust_outliers
from ._results import NormalityResult
from ._shapiro import multivariate_shapiro, royston

__all__ = [
    "AssumptionsResult",
    "BoxMResult",
    "CanonicalResult",
    "MardiaResult",
    "NormalityResult",
    "WilksResult",
    "box_m",
    "canonical_analysis",
    "check_assumptions",
    "henze_zirkler",
    "mardia",
    "multivariate_shapiro",
    "robust_outliers",
    "royston",
    "wilks_lambda",
]
