"""Priors and costs, matched to the classes by label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._wording import listing, warn


def check_priors(priors: Any, classes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the prior of each class; ``sizes`` gives the default shares.

    A mapping may name classes that the data lack, as a fold may lack a rare class.
    """
    if priors is None:
        return sizes / sizes.sum()
    if isinstance(priors, str) and priors == "equal":
        return np.full(len(classes), 1 / len(classes))
    remedy = f'Give one for each of {listing(classes)}, or pass "equal".'
    labelled = isinstance(priors, Mapping | pd.Series)
    given = _amounts(
        [value for _, value in priors.items()] if labelled else priors, "priors", remedy
    )
    if labelled:
        values = given[_positions(list(priors.keys()), classes, "priors", remedy)]
    elif given.shape == classes.shape:
        values = given
    else:
        raise ValueError(
            f"`priors` has shape {given.shape}, but y has {len(classes)} classes. "
            + remedy
        )
    # Wide enough for shares typed to three decimals, such as 0.333.
    if abs(given.sum() - 1) > 1.001e-3 * min(len(given), 10):
        raise ValueError(
            f"`priors` must sum to 1, but sum to {given.sum():g}. Divide them by "
            "their sum."
        )
    if not values.any():
        raise ValueError(f"`priors` is zero for every class in y. {remedy}")
    if len(given) > len(classes):
        present = set(classes.tolist())
        absent = [label for label, _ in priors.items() if label not in present]
        warn(
            f"`priors` names {listing(absent, 'class')}, which y lacks. The other "
            "priors are rescaled to sum to 1."
        )
    return values / values.sum()


def check_costs(costs: Any, classes: np.ndarray) -> np.ndarray | None:
    """Return ``costs[true, predicted]`` in the order of ``classes``, or None."""
    if costs is None:
        return None
    remedy = (
        "Give a row (true class) and a column (predicted class) for each of "
        f"{listing(classes)}."
    )
    values = _amounts(costs, "costs", remedy)
    if isinstance(costs, pd.DataFrame):
        rows = _positions(list(costs.index), classes, "costs", remedy)
        columns = _positions(list(costs.columns), classes, "costs", remedy)
        return values[np.ix_(rows, columns)]
    if values.shape != (len(classes), len(classes)):
        raise ValueError(
            f"`costs` has shape {values.shape}, but y has {len(classes)} classes. "
            + remedy
        )
    return values


def _amounts(values: Any, name: str, remedy: str) -> np.ndarray:
    try:
        amounts = np.array(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"`{name}` must be numbers; got {values!r}. {remedy}"
        ) from None
    if not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise ValueError(f"`{name}` must be finite and not negative; got {values!r}.")
    return amounts


def _positions(
    labels: list[Any], classes: np.ndarray, name: str, remedy: str
) -> list[int]:
    position = {label: index for index, label in enumerate(labels)}
    if len(position) < len(labels):
        raise ValueError(f"`{name}` names a class twice. {remedy}")
    missing = [label for label in classes if label not in position]
    if missing:
        raise ValueError(
            f"`{name}` has no entry for {listing(missing, 'class')}. {remedy}"
        )
    return [position[label] for label in classes]
