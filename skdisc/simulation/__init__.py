"""Compare classifiers, and estimates of their error, on known populations."""

from ._scenario import Scenario

__all__ = ["Scenario"]
