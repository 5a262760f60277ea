"""Discriminant analysis for scikit-learn."""

from ._fuzzy import FuzzyCMeans, FuzzyCMeansClassifier
from ._gaussian import LinearDiscriminant, QuadraticDiscriminant
from ._kernel import KernelDensityClassifier
from ._oracle import OracleClassifier
from ._validation import SkdiscWarning

__all__ = [
    "FuzzyCMeans",
    "FuzzyCMeansClassifier",
    "KernelDensityClassifier",
    "LinearDiscriminant",
    "OracleClassifier",
    "QuadraticDiscriminant",
    "SkdiscWarning",
]
__version__ = "0.1.0"
