"""Discriminant analysis for scikit-learn."""

from ._gaussian import LinearDiscriminant, QuadraticDiscriminant
from ._validation import SkdiscWarning

__all__ = ["LinearDiscriminant", "QuadraticDiscriminant", "SkdiscWarning"]
__version__ = "0.1.0"
