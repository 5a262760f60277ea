"""A whole simulation: checking the request, running it and reporting on it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from .._validation import (
    as_generator,
    check_choice,
    check_integer,
    listing,
    require_memory,
    warn,
)
from ..model_selection._notices import Notice, collecting
from ._batches import run_missing
from ._models import Model, check_model
from ._replicates import ESTIMATES, Cell
from ._result import SimulationResult
from ._scenario import Scenario
from ._store import Store, check_memory, kept_seed


def simulate(
    scenarios: Mapping[Any, Scenario],
    models: Mapping[Any, Any],
    *,
    n_train: int | Iterable[int],
    n_test: int = 2000,
    n_replicates: int = 200,
    estimates: str | Iterable[str] = ("true",),
    n_bootstrap: int = 200,
    random_state: Any = None,
    n_jobs: int | None = None,
    memory: Any = None,
    progress: bool = True,
) -> SimulationResult:
    """Measure the error of classifiers on repeated samples from known populations.

    All models see the same samples. A sample depends only on the seed, the scenario
    and its name, the size and the replicate's number; not on what else is in the run,
    nor on `n_jobs` or joblib's backend.

    Parameters
    ----------
    scenarios : mapping
        A `Scenario` for each name.
    models : mapping
        For each name, a classifier, pipeline or search; a clusterer, which is scored
        by the best one-to-one match of clusters to classes; or a function that makes
        one of those from the scenario, such as ``Scenario.oracle``. Parts without a
        ``random_state`` get one in each replicate.
    n_train : int or sequence of int
        Training rows per class.
    n_test : int, default=2000
        New rows per class, on which the true error is measured.
    n_replicates : int, default=200
        Samples of each scenario at each size.
    estimates : str or sequence of str, default=("true",)
        Any of "true", which weights the classes by the scenario's priors, and of what
        `skdisc.model_selection` computes from the training sample alone: "apparent",
        "leave_one_out", "out_of_bag", "point632" and "point632_plus".
    n_bootstrap : int, default=200
        Stratified resamples. One bootstrap serves the last three estimates.
    random_state : int, Generator or RandomState, default=None
        Seed. None draws a new one; with `memory`, the first that is drawn is kept in
        the folder, so that an unseeded run can be resumed too.
    n_jobs : int, default=None
        Workers, as in joblib.
    memory : str, path or joblib.Memory, default=None
        A folder in which errors are saved as they arrive. A later call computes only
        what is missing, has failed or has changed.
    progress : bool, default=True
        Show a progress bar once the run has taken two seconds.

    Returns
    -------
    SimulationResult
        With ``errors``, ``summary()`` and ``bias()``. Where a model raises an
        exception its error is NaN; the run goes on, and warns at the end.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.simulation import Scenario, simulate
    >>> result = simulate(
    ...     {"shift": Scenario([norm(0), norm(2)])},
    ...     {"LDA": LinearDiscriminant(), "Bayes": Scenario.oracle},
    ...     n_train=10,
    ...     random_state=0,
    ... )
    >>> result.summary()[["model", "error"]].round(2)
       model  error
    0    LDA   0.17
    1  Bayes   0.16
    """
    _check_names(scenarios, "scenarios", '{"shift": Scenario(...)}')
    _check_names(models, "models", '{"LDA": LinearDiscriminant()}')
    sizes = _distinct(check_integer(n, "n_train") for n in _several(n_train, "n_train"))
    wanted = _distinct(
        check_choice(name, "estimates", ESTIMATES)
        for name in _several(estimates, "estimates")
    )
    n_test = check_integer(n_test, "n_test")
    n_bootstrap = check_integer(n_bootstrap, "n_bootstrap")
    n_replicates = check_integer(n_replicates, "n_replicates")
    shape = (len(scenarios), len(sizes), len(models), len(wanted), n_replicates)
    require_memory(
        2 * np.prod(shape, dtype=float), "The table of errors", "Ask for fewer."
    )
    ready = _check_models(scenarios, models, wanted)
    folder = check_memory(memory)
    seed = _check_seed(random_state, folder)

    cells = []
    for s, (name, scenario) in enumerate(scenarios.items()):
        n_rows = len(scenario.classes) * (max(sizes) + n_test * ("true" in wanted))
        require_memory(
            3 * n_rows * (scenario.n_features + 1),
            f"A replicate of scenario {name!r}",
            "Lower `n_train` or `n_test`.",
        )
        for i, n in enumerate(sizes):
            digest = hashlib.sha256(f"{seed} {n} {name}".encode()).digest()
            own_seed = int.from_bytes(digest[:12])
            cells.append(
                Cell(
                    (s, i), scenario, ready[s], wanted, n, n_test, n_bootstrap, own_seed
                )
            )

    result = SimulationResult(
        tuple(scenarios), sizes, tuple(models), wanted, seed, np.full(shape, np.nan), {}
    )
    store = None if folder is None else Store(folder, cells)
    notices = _fill(result, cells, store, n_jobs, progress)
    _report(result, notices)
    return result


def _check_names(named: Any, name: str, example: str) -> None:
    if not isinstance(named, Mapping) or not named:
        raise ValueError(
            f"`{name}` must be a mapping with at least one name, such as {example}; "
            f"got {named!r}."
        )


def _several(values: Any, name: str) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values):
        return [values]
    if isinstance(values, Mapping) or not (listed := list(values)):
        raise ValueError(f"`{name}` must be one value or a list; got {values!r}.")
    return listed


def _distinct(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


def _check_models(
    scenarios: Mapping[Any, Any], models: Mapping[Any, Any], estimates: tuple[str, ...]
) -> list[list[Model]]:
    """Return the models of each scenario."""
    for name, scenario in scenarios.items():
        if not isinstance(scenario, Scenario):
            raise TypeError(
                f"Scenario {name!r} must be a skdisc.simulation.Scenario; got "
                f"{scenario!r}. Wrap its distributions in one."
            )
    fixed = {
        name: check_model(model, name, estimates)
        for name, model in models.items()
        if hasattr(model, "fit") or not callable(model)
    }
    return [
        [
            fixed.get(name) or check_model(model(scenario), name, estimates)
            for name, model in models.items()
        ]
        for scenario in scenarios.values()
    ]


def _check_seed(random_state: Any, folder: Path | None) -> int:
    drawn = int(as_generator(random_state).integers(2**63))
    if isinstance(random_state, Integral):
        return int(random_state)
    return kept_seed(folder, drawn) if random_state is None and folder else drawn


def _fill(
    result: SimulationResult,
    cells: list[Cell],
    store: Store | None,
    n_jobs: int | None,
    progress: bool,
) -> list[Notice]:
    """Put every error in ``result``, and return what the models warned of."""
    values = result.values
    notices: list[Notice] = []
    if store:
        store.load(values)
    pending = np.isnan(values).any(axis=(2, 3))
    batches = run_missing(cells, values, n_jobs, saving=store is not None)
    try:
        with collecting() as from_threads, closing(batches):
            for batch in _with_progress(batches, pending) if progress else batches:
                errors = values[batch.position]
                if store:
                    new = np.isnan(errors[:, :, batch.replicates])
                    saved = np.where(new, batch.errors, np.nan)
                    store.save(batch.position, batch.replicates, saved)
                errors[:, :, batch.replicates] = batch.errors
                result.failures.update(batch.failures)
                notices += batch.notices
    finally:
        if store and pending.any():
            store.follow(values)
    return notices + from_threads


def _with_progress(batches: Iterable[Any], pending: np.ndarray) -> Iterable[Any]:
    from tqdm import tqdm

    with tqdm(
        desc="Simulating",
        total=pending.size,
        initial=int((~pending).sum()),
        unit="replicate",
        delay=2,
        mininterval=0.5,
        leave=False,
    ) as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch.replicates))


def _report(result: SimulationResult, notices: list[Notice]) -> None:
    # Messages may quote numbers, and so differ in every replicate.
    shown: Counter[type[Warning]] = Counter()
    for category, message in dict.fromkeys(notices):
        shown[category] += 1
        if shown[category] <= 3:
            warn(message, category)
    if not result.failures:
        return
    failed = np.isnan(result.values).any(axis=3)
    accounts = []
    for m in np.flatnonzero(failed.any(axis=(0, 1, 3))):
        first = min(position for position in result.failures if position[2] == m)
        accounts.append(
            f"Model {listing([result.models[m]])} failed in {failed[:, :, m].sum()} of "
            f"{failed[:, :, m].size} replicates, first in scenario "
            f"{listing([result.scenarios[first[0]]])} at n_train="
            f"{result.n_train[first[1]]}: {result.failures[first]}"
        )
    remedy = (
        "Means leave these out; see `n_failed` in summary() and `failure` in errors."
    )
    warn("\n".join([*accounts, remedy]))
