"""The populations and published errors of two simulation studies."""

import json
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal, multivariate_t
from sklearn.utils import Bunch

from ..distributions import Mixture, MultivariateSkewNormal
from ..simulation import Scenario
from ._files import read_table, read_text

_ARBITRARY = {
    2: [[10, 3], [3, 2]],
    3: [[4, 3, 2], [3, 3, 2], [2, 2, 2]],
    4: [[4, 3, 2, 1], [3, 3, 2, 1], [2, 2, 2, 1], [1, 1, 1, 1]],
}
_SLANTS = {2: [-1, 1], 3: [-2, 0, 2], 4: [-2, -1, 1, 2]}


def load_estevez_study() -> Bunch:
    """Load Estévez's (2013) comparison of linear, quadratic and kernel rules.

    The scenarios' parameters are inferred from the published errors, and seven of
    the twelve are only calibrated stand-ins. ``DESCR`` says which.

    Returns
    -------
    Bunch
        ``scenarios`` maps names such as ``"E1-1"`` to a
        `~skdisc.simulation.Scenario`. ``published`` has the 90 mean true errors, in
        columns ``scenario``, ``n_train``, ``model`` and ``error``. ``design`` has a
        row for each scenario, with its ``published_bayes_error`` and whether it is a
        ``stand_in``. ``DESCR`` describes the study.

    Examples
    --------
    >>> from skdisc.datasets import load_estevez_study
    >>> study = load_estevez_study()
    >>> round(study.scenarios["E1-1"].bayes_error(), 2)
    0.36
    """
    entries = json.loads(read_text("estevez_scenarios.json"))
    scenarios = {
        entry["scenario"]: Scenario([_normals(**each) for each in entry.pop("classes")])
        for entry in entries
    }
    return Bunch(
        scenarios=scenarios,
        published=read_table("estevez_published.csv"),
        design=pd.DataFrame(entries),
        DESCR=read_text("estevez.txt"),
    )


def _normals(weights: list[float], means: Any, covariances: Any) -> Any:
    parts = list(map(multivariate_normal, means, covariances))
    return parts[0] if len(parts) == 1 else Mixture(parts, weights, fixed_counts=True)


def load_cortes_study() -> Bunch:
    """Load Cortés Vélez's (2014) comparison on normal, skew-normal and t populations.

    Returns
    -------
    Bunch
        ``scenarios`` maps 90 names such as ``"previous-p2-MND-d3"`` to a
        `~skdisc.simulation.Scenario`, and ``design`` gives the ``covariance``,
        ``n_features``, ``distribution`` and ``distance`` of each. ``published`` has
        240 mean errors, as fractions, in columns ``table``, ``scenario``,
        ``n_train``, ``model`` and ``error``. ``DESCR`` describes the study.

    Examples
    --------
    >>> from skdisc.datasets import load_cortes_study
    >>> study = load_cortes_study()
    >>> round(study.scenarios["previous-p2-MND-d2"].bayes_error(), 2)
    0.15
    """
    cells = list(
        product(("previous", "arbitrary"), _SLANTS, ("MND", "MSND", "MTD"), range(2, 7))
    )
    scenarios = {"{}-p{}-{}-d{}".format(*cell): _shifted_pair(*cell) for cell in cells}
    design = pd.DataFrame(
        cells, columns=["covariance", "n_features", "distribution", "distance"]
    )
    design.insert(0, "scenario", list(scenarios))
    return Bunch(
        scenarios=scenarios,
        published=read_table("cortes_published.csv"),
        design=design,
        DESCR=read_text("cortes.txt"),
    )


def _shifted_pair(covariance: str, p: int, law: str, distance: int) -> Scenario:
    matrix = _ARBITRARY[p] if covariance == "arbitrary" else np.eye(p).clip(min=0.3)
    build = {
        "MND": lambda location: multivariate_normal(location, matrix),
        "MSND": lambda location: MultivariateSkewNormal(location, matrix, _SLANTS[p]),
        "MTD": lambda location: multivariate_t(location, matrix, df=10),
    }[law]
    return Scenario([build(side * distance * np.eye(p)[0]) for side in (-0.5, 0.5)])
