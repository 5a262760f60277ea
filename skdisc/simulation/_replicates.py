"""The work that goes to a worker: some replicates of one scenario at one size."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..model_selection import bootstrap_error, leave_one_out_error
from ..model_selection._notices import Notice, collecting
from ._models import Model, NamedClusters, best_matches
from ._scenario import Scenario

BOOTSTRAP = ("out_of_bag", "point632", "point632_plus")
ESTIMATES = ("true", "apparent", "leave_one_out", *BOOTSTRAP)


@dataclass(frozen=True)
class Cell:
    """One scenario at one training size."""

    position: tuple[int, int]  # among the scenarios and the sizes
    scenario: Scenario
    models: list[Model]
    estimates: tuple[str, ...]
    n_train: int
    n_test: int
    n_bootstrap: int
    seed: int  # from the run's seed, the scenario's name and n_train


@dataclass
class Batch:
    """Replicates of one cell, and once they have been run, what came of them."""

    position: tuple[int, int]
    replicates: np.ndarray  # (r,)
    errors: np.ndarray  # (models, estimates, r); NaN where not known
    failures: dict[tuple[int, ...], str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    seconds: float = 0.0


class Rows(NamedTuple):
    """A sample, and for a test sample the share of the population in each row."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None = None


def run_batch(cell: Cell, replicates: np.ndarray, known: np.ndarray) -> Batch:
    """Compute the errors that ``known`` lacks."""
    start = time.perf_counter()
    batch = Batch(cell.position, replicates, known.copy())
    with collecting() as batch.notices:
        for index in range(len(replicates)):
            _run_replicate(cell, batch, index)
    batch.seconds = time.perf_counter() - start
    return batch


def _run_replicate(cell: Cell, batch: Batch, index: int) -> None:
    replicate = int(batch.replicates[index])
    # The order of these draws is fixed, so that the training sample depends on neither
    # n_test nor the estimates.
    rng = np.random.Generator(np.random.SFC64([cell.seed, replicate]))  # the fastest
    model_seed, bootstrap_seed = (int(2**30 * u) for u in rng.random(2).tolist())
    X, y = cell.scenario.sample(cell.n_train, rng)
    order = rng.permutation(len(y))  # some models mind rows that are sorted by class
    train = Rows(X.take(order, axis=0), y[order])
    test = _test_rows(cell, rng) if "true" in cell.estimates else train

    missing = np.isnan(batch.errors[:, :, index]).tolist()
    for m, model in enumerate(cell.models):
        trial = _Trial(model, model_seed, bootstrap_seed, cell.n_bootstrap, train, test)
        for e, estimate in enumerate(cell.estimates):
            if missing[m][e]:
                error = trial.estimate(estimate)
                if isinstance(error, str):
                    batch.failures[*cell.position, m, e, replicate] = error
                else:
                    batch.errors[m, e, index] = error


def _test_rows(cell: Cell, rng: np.random.Generator) -> Rows:
    scenario = cell.scenario
    X, y = scenario.sample(cell.n_test, rng)
    priors = scenario.priors.tolist()
    if min(priors) == max(priors):
        return Rows(X, y)
    codes = scenario.classes.searchsorted(y)
    return Rows(X, y, scenario.priors[codes] / np.bincount(codes)[codes])


@dataclass
class _Trial:
    """One model on one sample. Estimates share a fit, or a bootstrap, or its failure.

    The model gets copies of the rows, as it might write on them.
    """

    model: Model
    model_seed: int
    bootstrap_seed: int
    n_bootstrap: int
    train: Rows
    test: Rows
    shared: dict[str, Any] = field(default_factory=dict)

    def estimate(self, name: str) -> float | str:
        """Return an error rate, or the reason why there is none."""
        try:
            if name == "leave_one_out":
                return leave_one_out_error(*self._problem(), progress=False).error
            if name in BOOTSTRAP:
                return getattr(self._once(self._bootstrap), name)
            fitted = self._once(self._fit)
            return _error(fitted, self.test if name == "true" else self.train, name)
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    def _once(self, step: Any) -> Any:
        if step.__name__ not in self.shared:
            try:
                self.shared[step.__name__] = step()
            except Exception as error:
                self.shared[step.__name__] = error
        outcome = self.shared[step.__name__]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _problem(self) -> tuple[Any, np.ndarray, np.ndarray]:
        X, y, _ = self.train
        return self.model.instance(self.model_seed), X.copy(), y.copy()

    def _fit(self) -> Any:
        estimator, X, y = self._problem()
        estimator.fit(X, y)
        return estimator

    def _bootstrap(self) -> Any:
        return bootstrap_error(
            *self._problem(),
            cv=self.n_bootstrap,
            random_state=self.bootstrap_seed,
            progress=False,
        )


def _error(fitted: Any, rows: Rows, estimate: str) -> float:
    X, y, weights = rows
    if isinstance(fitted, NamedClusters):
        own = estimate == "apparent"
        clusters = fitted.labels_ if own else fitted.clusterer.predict(X.copy())
        codes = fitted.classes_.searchsorted(y)
        wrong = best_matches(clusters, codes, weights)[clusters] != codes
    else:
        wrong = np.asarray(fitted.predict(X.copy("K"))).reshape(y.shape) != y
    return np.count_nonzero(wrong) / len(y) if weights is None else weights @ wrong
