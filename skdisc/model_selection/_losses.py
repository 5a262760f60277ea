"""Losses of predictions, and the interval for their mean."""

from typing import NamedTuple

import numpy as np

from .._validation import check_number


class Interval(NamedTuple):
    """Confidence limits for the true error.

    Attributes
    ----------
    low : float
        Lower limit.
    high : float
        Upper limit.

    Examples
    --------
    >>> from skdisc.model_selection import Interval
    >>> low, high = Interval(0.1, 0.3)
    """

    low: float
    high: float


def losses_of(
    truth: np.ndarray, predicted: np.ndarray, costs: np.ndarray | None
) -> np.ndarray:
    """Return the loss of each prediction; both hold class positions."""
    return (predicted != truth) * 1.0 if costs is None else costs[truth, predicted]


def no_information(
    truth: np.ndarray, predicted: np.ndarray, n_classes: int, costs: np.ndarray | None
) -> float:
    """Return the mean loss over all pairings of a true class with a prediction."""
    observed = np.bincount(truth, minlength=n_classes) / len(truth)
    assigned = np.bincount(predicted, minlength=n_classes) / len(truth)
    return float(observed @ (1 - assigned if costs is None else costs @ assigned))


def largest_loss(costs: np.ndarray | None) -> float:
    """Return the most that one prediction can lose."""
    return 1.0 if costs is None else float(costs.max()) or 1.0


def loss_interval(
    estimate: float, n_units: float, largest: float, confidence_level: float
) -> Interval:
    """Return Wilson's interval for a mean of ``n_units`` losses in [0, ``largest``].

    Among such losses all-or-nothing ones vary most, so it errs on the wide side for
    unequal costs.
    """
    from statsmodels.stats.proportion import proportion_confint

    level = check_number(confidence_level, "confidence_level", 0, 1, above=True)
    if level == 1:
        return Interval(0.0, largest)
    share = min(estimate / largest, 1.0)
    low, high = proportion_confint(share * n_units, n_units, 1 - level, "wilson")
    return Interval(
        min(float(low) * largest, estimate), max(float(high) * largest, estimate)
    )
