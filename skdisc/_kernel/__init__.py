"""Bayes' rule on kernel density estimates."""

from ._classifier import KernelDensityClassifier

__all__ = ["KernelDensityClassifier"]
