"""Rules that model each class as a normal distribution."""

from ._linear import LinearDiscriminant
from ._quadratic import QuadraticDiscriminant

__all__ = ["LinearDiscriminant", "QuadraticDiscriminant"]
