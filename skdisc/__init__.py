"""Discriminant analysis for scikit-learn."""

from ._validation import SkdiscWarning

__all__ = ["SkdiscWarning"]
__version__ = "0.1.0"
