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
    estimates: tuple[float, float],
    n_units: float,
    largest: float,
    confidence_level: float,
) -> Interval:
    """Return Wilson's interval for a mean of ``n_units`` losses in [0, ``largest``].

    The lower limit is that of the lower estimate, and the upper that of the higher.
    Among such losses all-or-nothing ones vary most, so it errs on the wide side for
    unequal costs.
    """
    from statsmodels.stats.proportion import proportion_confint

    level = check_number(confidence_level, "confidence_level", 0, 1, above=True)
    if level == 1:
        return Interval(0.0, largest)
    ends = np.sort(estimates)
    counts = np.minimum(ends / largest, 1) * n_units
    low, high = proportion_confint(counts, n_units, 1 - level, "wilson")
    return Interval(
        float(min(low[0] * largest, ends[0])), float(max(high[1] * largest, ends[1]))
    )
