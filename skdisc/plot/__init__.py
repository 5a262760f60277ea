"""Plots of classes, decision regions and errors, as scikit-learn displays.

A ``from_*`` method computes, draws and returns the display; its ``plot`` method draws
again. Drawing needs matplotlib, which is loaded on first use.
"""

from ._canonical import CanonicalDisplay
from ._densities import ClassDensityDisplay
from ._distributions import DistributionDisplay
from ._error_curves import ErrorCurveDisplay
from ._quantiles import ChiSquareQQDisplay, NormalQQDisplay
from ._regions import DecisionRegionDisplay, PairwiseRegionDisplay
from ._scatter import ScatterMatrixDisplay

__all__ = [
    "CanonicalDisplay",
    "ChiSquareQQDisplay",
    "ClassDensityDisplay",
    "DecisionRegionDisplay",
    "DistributionDisplay",
    "ErrorCurveDisplay",
    "NormalQQDisplay",
    "PairwiseRegionDisplay",
    "ScatterMatrixDisplay",
]
