"""Fuzzy c-means, as a clusterer and as a classifier."""

from ._classifier import FuzzyCMeansClassifier
from ._clusterer import FuzzyCMeans

__all__ = ["FuzzyCMeans", "FuzzyCMeansClassifier"]
