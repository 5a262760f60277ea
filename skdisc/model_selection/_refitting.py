"""Fitting a classifier again and again to parts of one sample."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags, indexable

from .._validation import encode_labels, listing
from ._adapting import dropping_classes, keeping_copies_together, rewrite, seeding
from ._nesting import is_unseeded
from ._notices import Notice, announce, collecting, with_progress
from ._rows import count_rows, encode_groups, take
from ._workers import in_workers

# Rows to train on, rows to predict, and a seed for whatever has none.
Task = tuple[np.ndarray, np.ndarray, int | None]


class Traits(NamedTuple):
    """What an estimator needs of each refit."""

    random: bool  # some part has no seed
    nested: bool  # some part has folds of its own
    shuffles: bool  # and draws them without a seed
    pairwise: bool  # X is a square of distances or similarities


@dataclass
class Outcome:
    """What one refit predicted, or why it failed."""

    codes: np.ndarray | None = None
    proba: np.ndarray | None = None
    failure: str = ""
    notices: list[Notice] = field(default_factory=list)


class Problem:
    """A classifier and a labelled sample. X stays in the caller's container."""

    def __init__(self, estimator: Any, X: Any, y: Any, groups: Any = None) -> None:
        last = estimator
        while isinstance(last, Pipeline):
            last = last.steps[-1][1]
        if isinstance(last, FrozenEstimator):
            raise ValueError(
                "A FrozenEstimator is never refitted, so it would be tested on rows "
                "that it has seen. Pass the classifier itself."
            )
        self.estimator, self.X = estimator, X
        self.classes, self.codes = encode_labels(y, count_rows(X))
        if len(self.classes) < 2:
            raise ValueError(
                f"y must have at least two classes; it has {len(self.classes)}."
            )
        self.y = self.classes[self.codes]
        self.groups = None if groups is None else encode_groups(groups, len(self.y))

    def shortcut(self, name: str, *arguments: Any) -> tuple[Any, Any]:
        """Return a copy of the rule and what its shortcut gave, or None and None."""
        rule, rescaled = self.estimator, False
        while type(rule) is Pipeline:
            steps = [s for _, s in rule.steps[:-1] if s not in (None, "passthrough")]
            if any(type(step) is not StandardScaler for step in steps):
                return None, None
            rule, rescaled = rule.steps[-1][1], rescaled or bool(steps)
        if getattr(type(rule), name, None) is None:
            return None, None
        model = copy(rule)  # a fit replaces all state, and `clone` is slow
        result = getattr(model, name)(self.X, self.y, *arguments, rescaled=rescaled)
        return (None, None) if result is None else (model, result)

    def encode(self, labels: Any) -> np.ndarray:
        """Return the position of each predicted label among the classes."""
        labels = np.ravel(labels)
        codes = self.classes.searchsorted(labels).clip(max=len(self.classes) - 1)
        strange = self.classes[codes] != labels
        if strange.any():
            raise ValueError(
                f"The estimator predicted {listing(labels[strange][:1])}, which is not "
                "a class of y. Pass a classifier."
            )
        return codes

    def fit_whole(self, seed: int | None) -> Any:
        """Return a clone fitted to every row."""
        model = self._clone_for(np.arange(len(self.y)), seed)
        model.fit(self.X, self.y)
        return model

    @cached_property
    def _traits(self) -> Traits:
        model = self.estimator
        named = [(k.rpartition("__")[2], v) for k, v in model.get_params().items()]
        folds = [value for name, value in named if name == "cv"]
        return Traits(
            random=rewrite(clone(model), seeding(0)),
            nested=bool(folds),
            shuffles=any(is_unseeded(cv) for cv in folds),
            pairwise=isinstance(model, BaseEstimator)
            and get_tags(model).input_tags.pairwise,
        )

    def _clone_for(self, rows: np.ndarray, seed: int | None) -> Any:
        model, traits = clone(self.estimator), self._traits
        if traits.random and seed is not None:
            rewrite(model, seeding(seed))
        if traits.nested and (
            self.groups is not None
            or np.bincount(rows).max() > 1
            or (traits.shuffles and seed is not None)
        ):
            groups = None if self.groups is None else self.groups[rows]
            rewrite(model, keeping_copies_together(rows, groups, seed))
        return model

    def prepare_refits(self) -> None:
        """Do once what every refit would do."""
        (self.X,) = indexable(self.X)
        _ = self._traits

    def refit(self, task: Task, proba: bool) -> Outcome:
        """Fit to some rows and predict others, holding back warnings and errors."""
        with collecting() as notices:
            try:
                outcome = self._refit(*task, proba)
            except (MemoryError, Warning):
                raise
            except Exception as error:
                outcome = Outcome(failure=f"{type(error).__name__}: {error}")
        outcome.notices = notices
        return outcome

    def _refit(
        self, train: np.ndarray, test: np.ndarray, seed: int | None, proba: bool
    ) -> Outcome:
        present = np.bincount(self.codes[train], minlength=len(self.classes)) > 0
        if np.count_nonzero(present) == 1:
            only = np.full(len(test), present.argmax())
            return Outcome(only, np.tile(present * 1.0, (len(test), 1)))
        model = self._clone_for(train, seed)
        if not present.all():
            rewrite(model, dropping_classes(self.classes, present))
        seen, unseen = take(self.X, train), take(self.X, test)
        if self._traits.pairwise:
            seen, unseen = seen[:, train], unseen[:, train]
        model.fit(seen, self.y[train])
        outcome = Outcome(self.encode(model.predict(unseen)))
        if proba and hasattr(model, "predict_proba"):
            outcome.proba = np.zeros((len(test), len(self.classes)))
            outcome.proba[:, self.encode(model.classes_)] = model.predict_proba(unseen)
        return outcome


@dataclass
class Refits:
    """Runs the refits of one estimate, and keeps what they have to report."""

    problem: Problem
    n_jobs: int | None
    progress: bool
    notices: list[Notice] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def run(
        self, tasks: Iterable[Task], n_tasks: int, *, proba: bool = False
    ) -> Iterator[Outcome]:
        """Yield the outcome of each task, in order."""
        if not n_tasks:
            return
        self.problem.prepare_refits()
        refit = self.problem.refit
        outcomes: Iterable[Outcome]
        with collecting() as from_threads:
            if effective_n_jobs(self.n_jobs) == 1:
                outcomes = (refit(task, proba) for task in tasks)
            else:
                outcomes = in_workers(refit, ((t, proba) for t in tasks), self.n_jobs)
            for outcome in with_progress(outcomes, n_tasks * self.progress):
                self.notices += outcome.notices
                if outcome.failure:
                    self.failures.append(outcome.failure)
                yield outcome
        self.notices += from_threads

    def report(self, whole: list[Notice], n_splits: int) -> None:
        """Raise if nothing could be fitted; otherwise give each warning once."""
        if len(self.failures) == n_splits:
            raise ValueError(
                f"All {n_splits} refits failed. The first said: {self.failures[0]}"
            )
        announce(whole, self.notices, self.failures)
