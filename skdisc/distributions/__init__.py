"""Populations that scipy.stats lacks. Take the normal and the t from there."""

from ._mixture import Mixture
from ._skew_normal import MultivariateSkewNormal

__all__ = ["Mixture", "MultivariateSkewNormal"]
