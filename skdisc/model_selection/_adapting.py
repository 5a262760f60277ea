"""Changes to an estimator's parameters that suit it to one resample."""

from collections.abc import Callable, Mapping
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder

from ._nesting import CopiesTogether

# Takes a parameter's own name and value, and returns the value to use.
Change = Callable[[str, Any], Any]


def rewrite(estimator: Any, change: Change) -> bool:
    """Apply ``change`` in place, at any depth and in search grids; say if it acted."""
    parameters = estimator.get_params(deep=True)
    changed = {}
    for path, value in parameters.items():
        owner, _, name = path.rpartition("__")
        if name == "cv" and isinstance(parameters.get(owner), TargetEncoder):
            continue  # takes only a number of folds
        ridge = isinstance(parameters.get(owner, estimator), RidgeClassifierCV)
        if name == "cv" and ridge and value is None:
            continue  # means its own closed form, not five folds
        if name in ("param_grid", "param_distributions"):
            grids = [value] if isinstance(value, Mapping) else value
            if any([_rewrite_grid(grid, change) for grid in grids]):
                changed[path] = value
        elif (new := change(name, value)) is not value:
            changed[path] = new
    if changed:
        estimator.set_params(**changed)
    return bool(changed)


def _rewrite_grid(grid: Any, change: Change) -> bool:
    acted = False
    for path, values in grid.items():
        if hasattr(values, "rvs"):
            continue
        old = list(values)
        new = [change(path.rpartition("__")[2], value) for value in old]
        if any(a is not b for a, b in zip(old, new, strict=True)):
            grid[path], acted = new, True
        for value in old:
            if hasattr(value, "get_params") and not isinstance(value, type):
                acted |= rewrite(value, change)
    return acted


def seeding(seed: int) -> Change:
    """Give ``seed`` to whatever has none."""
    return lambda name, value: (
        seed if name == "random_state" and value is None else value
    )


def keeping_copies_together(
    origin: np.ndarray, groups: np.ndarray | None, seed: int | None
) -> Change:
    """Make every inner cross-validation split the distinct rows of a resample."""

    def change(name: str, cv: Any) -> Any:
        if name != "cv" or isinstance(cv, str):
            return cv
        if isinstance(cv, PredefinedSplit) or not (
            cv is None or isinstance(cv, Real) or hasattr(cv, "split")
        ):
            raise ValueError(
                "The estimator's own `cv` lists fixed rows, which mean nothing in a "
                "resample. Give it a number of folds or a splitter."
            )
        return CopiesTogether(cv, origin, groups, seed)

    return change


def dropping_classes(classes: np.ndarray, present: np.ndarray) -> Change:
    """Cut priors, costs and an oracle's laws down to the ``present`` classes."""

    def change(name: str, value: Any) -> Any:
        if value is None or isinstance(value, str):
            return value
        if name in ("priors", "class_prior"):
            if isinstance(value, Mapping | pd.Series):
                total = sum(value[label] for label in classes[present])
                return {label: value[label] / total for label in classes[present]}
            if np.shape(value) == present.shape:
                kept = np.asarray(value, dtype=np.float64)[present]
                return kept / (kept.sum() or 1)
        if name == "distributions" and isinstance(value, list | tuple):
            return list(compress(value, present))
        if name == "costs":
            if isinstance(value, pd.DataFrame):
                kept = classes[present]
                return value.loc[value.index.isin(kept), value.columns.isin(kept)]
            if np.shape(value) == present.shape * 2:
                return np.asarray(value)[np.ix_(present, present)]
        return value

    return change
