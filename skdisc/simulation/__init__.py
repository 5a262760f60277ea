"""Compare classifiers, and estimates of their error, on known populations."""

from ._result import SimulationResult
from ._scenario import Scenario
from ._simulate import simulate

__all__ = ["Scenario", "SimulationResult", "simulate"]
