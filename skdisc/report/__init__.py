"""A whole discriminant analysis in one call, as text, in a notebook or as a page."""

from ._analysis import analyze
from ._report import Report

__all__ = ["Report", "analyze"]
