"""The rules compared on shared resamples, and the chosen one cross-validated."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from .._gaussian import LinearDiscriminant, QuadraticDiscriminant
from .._kernel import KernelDensityClassifier
from .._validation import SkdiscWarning, warn
from ..model_selection import (
    BootstrapErrorResult,
    StratifiedBootstrap,
    bootstrap_error,
    leave_one_out_error,
)
from ..model_selection._notices import collecting
from ._preparation import Prepared

# Simplest first.
RULES: dict[str, tuple[Any, dict[str, str]]] = {
    "linear": (LinearDiscriminant, {}),
    "shrunken linear": (LinearDiscriminant, {"shrinkage": "auto"}),
    "quadratic": (QuadraticDiscriminant, {}),
    "regularised quadratic": (
        QuadraticDiscriminant,
        {"pooling": "auto", "shrinkage": "auto"},
    ),
    "kernel": (KernelDensityClassifier, {}),
}
_CLOSED_FORM = ("linear", "quadratic")


@dataclass(frozen=True, eq=False)
class Comparison:
    """How the rules did, and which to use."""

    table: pd.DataFrame
    best: str
    chosen: str
    n_rows: int
    n_resamples: int
    guess: Any  # the class to predict if there were no features
    baseline: float  # the loss of doing so
    remarks: dict[str, list[str]]


def make_rule(name: str, data: Prepared) -> Any:
    """Return one of `RULES`, unfitted, with the data's priors and costs."""
    family, settings = RULES[name]
    return family(priors=data.priors, costs=data.costs, **settings)


@contextmanager
def remarking() -> Iterator[list[str]]:
    """Turn skdisc's warnings into sentences for the report; let others pass."""
    remarks: list[str] = []
    with collecting() as notices:
        yield remarks
    for category, message in notices:
        if issubclass(category, SkdiscWarning):
            # Advice on an estimator's parameters is no use to the report's reader.
            remarks.append(re.sub(r" Set `\w+` [^.]*\.", "", message))
        else:
            warn(message, category)


def row_budget(n_features: int, n_classes: int) -> int:
    """Return the most rows on which to compare rules and to check assumptions."""
    return int(np.clip(600_000 / (n_features + n_classes), 2000, 20_000))


def resample_budget(n_rows: int, n_features: int, n_classes: int) -> int:
    """Return how many resamples the rules that tune themselves can afford."""
    # Roughly proportional to one fit of each rule. Tuning scores a bounded subset.
    rank = min(n_rows, n_features)
    work = 200 + min(n_rows, 10_000) * (1 + rank / 50) * (1 + n_classes / 20)
    work += n_features / 2
    return 10 * int(np.clip(round(160 / work**0.5), 1, 10))


def compare(
    data: Prepared,
    n_resamples: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: bool,
    announce: Callable[[str], None],
) -> Comparison:
    """Estimate each rule's loss in the population that the priors describe."""
    n, priors = len(data.codes), data.class_priors
    costs = 1 - np.eye(len(priors)) if data.costs is None else data.costs.to_numpy()
    # A class that is commoner in the population than in the sample counts for more.
    loss = costs * (priors * n / data.sizes)[:, None]
    resamples = StratifiedBootstrap(n_resamples, random_state=int(rng.integers(2**31)))
    results, remarks = {}, {}
    for name in RULES:
        announce(f"{name} rule")
        with remarking() as remarks[name]:
            results[name] = bootstrap_error(
                make_rule(name, data),
                data.X,
                data.y,
                cv=resamples,
                costs=loss,
                n_jobs=n_jobs,
                progress=progress,
            )
    table, best, chosen = _tabulate(results, float(loss[loss > 0].min()))
    table["high"] = table["high"].clip(upper=priors @ costs.max(axis=1))  # all wrong
    blind = priors @ costs
    guess, baseline = data.classes[blind.argmin()], float(blind.min())
    return Comparison(table, best, chosen, n, n_resamples, guess, baseline, remarks)


def _tabulate(
    results: dict[str, BootstrapErrorResult], least_loss: float
) -> tuple[pd.DataFrame, str, str]:
    """Return the table, the best rule, and the simplest that is not clearly worse.

    Rules are ranked on rows left out. The .632+ estimate would flatter a rule that
    can memorise its sample, by a margin that more rows do not remove.
    """
    losses = pd.DataFrame({name: r.row_losses for name, r in results.items()}).dropna()
    best = losses.mean().idxmin()
    excess = losses.sub(losses[best], axis=0)
    # As in McNemar's continuity correction: less than one mistake decides nothing.
    margin = 1.96 * excess.sem().fillna(np.inf) + least_loss / len(losses)
    margin[best] = 0.0
    table = pd.DataFrame(
        [
            (r.apparent, r.point632_plus, *r.interval(), r.leave_one_out_bootstrap)
            for r in results.values()
        ],
        index=pd.Index(list(results), name="rule"),
        columns=["apparent", "point632_plus", "low", "high", "left_out"],
    )
    table["excess"], table["margin"] = excess.mean(), margin
    table["clearly_worse"] = table["excess"] > table["margin"]
    return table, best, table["clearly_worse"].idxmin()


def cross_validate(
    name: str, data: Prepared, plain: bool, rng: np.random.Generator, n_jobs: int | None
) -> tuple[pd.DataFrame, str]:
    """Return a rule's cross-validated confusion matrix, and the method's name.

    ``plain`` says that the fit needed no rescue, so leave-one-out has a closed form.
    """
    model, n = make_rule(name, data), len(data.codes)
    if n <= 100 or (plain and name in _CLOSED_FORM):
        method = "leave-one-out"
        predicted = leave_one_out_error(
            model, data.X, data.y, n_jobs=n_jobs, progress=False
        ).predictions
    else:
        n_folds = 10 if n <= 2000 else 5
        method = f"stratified {n_folds}-fold"
        # Dealt in turn, class by class: StratifiedKFold refuses when all are small.
        folds = np.empty(n, dtype=int)
        folds[np.lexsort([rng.random(n), data.codes])] = np.arange(n) % n_folds
        predicted = cross_val_predict(
            model, data.X, data.y, cv=PredefinedSplit(folds), n_jobs=n_jobs
        )
    labels = pd.Index(data.classes)
    counts = pd.crosstab(data.codes, labels.get_indexer(predicted))
    positions = range(len(labels))
    counts = counts.reindex(index=positions, columns=positions, fill_value=0)
    table = pd.DataFrame(
        counts.to_numpy(), labels.rename("true"), labels.rename("predicted")
    )
    return table, method
