"""Discriminant analysis for scikit-learn."""

from ._gaussian import LinearDiscriminant, QuadraticDiscriminant
from ._kernel import KernelDensityClassifier
from ._oracle import OracleClassifier
from ._validation import SkdiscWarning

__all__ = [
    "KernelDensityClassifier",
    "LinearDiscriminant",
    "OracleClassifier",
    "QuadraticDiscriminant",
    "SkdiscWarning",
]
__version__ = "0.1.0"
