"""Whatever is passed as a model, as a classifier that can be copied and seeded."""

from copy import copy, deepcopy
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import get_tags

from ..model_selection._adapting import rewrite


class Model(NamedTuple):
    """An unfitted classifier, which is never changed."""

    template: Any
    unseeded: bool

    def instance(self, seed: int) -> Any:
        """Return a fresh copy, with a seed for every part that had none."""
        # Copying a clone is several times as fast as cloning again.
        estimator = deepcopy(self.template)
        if self.unseeded:
            _seed(estimator, seed)
        return estimator


def check_model(estimator: Any, name: Any, estimates: tuple[str, ...]) -> Model:
    """Return a classifier or clusterer ready for use, or say why it cannot be used."""
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "get_params")
    ):
        raise TypeError(
            f"Model {name!r} must be a scikit-learn estimator, such as "
            f"LinearDiscriminant(); got {estimator!r}."
        )
    template = clone(estimator)
    tagged = isinstance(template, BaseEstimator)
    kind = str(get_tags(template).estimator_type).lower() if tagged else "classifier"
    clusters = kind in ("clusterer", "density_estimator", "densityestimator")
    if kind in ("regressor", "outlier_detector") or not (
        hasattr(template, "predict")
        or hasattr(template, "final_estimator")  # stacking has `predict` once fitted
        or (clusters and hasattr(template, "fit_predict"))
    ):
        raise TypeError(
            f"Model {name!r} predicts neither classes nor clusters. Give a "
            "classifier or a clusterer, or a pipeline that ends in one."
        )
    if clusters:
        if not hasattr(template, "predict") and estimates != ("apparent",):
            raise ValueError(
                f"Model {name!r} cannot assign new rows to its clusters. Ask only for "
                'estimates=["apparent"].'
            )
        template = NamedClusters(template)
    return Model(template, _seed(deepcopy(template), 0))


def _seed(estimator: Any, seed: int) -> bool:
    """Give each unseeded part a seed of its own; say if there was any."""
    seeds = count(seed)

    def change(name: str, value: Any) -> Any:
        if name == "random_state" and value is None:
            return next(seeds)
        if name == "cv" and getattr(value, "random_state", 0) is None:
            value = copy(value)
            value.random_state = next(seeds)
        return value

    return rewrite(estimator, change)


class NamedClusters(ClassifierMixin, BaseEstimator):
    """A clusterer that sees no labels until its clusters are matched to classes."""

    def __init__(self, clusterer: Any) -> None:
        self.clusterer = clusterer

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Cluster the rows, and match the clusters to their classes."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        # Every caller has already made a copy of its own.
        if hasattr(self.clusterer, "fit_predict"):
            clusters = self.clusterer.fit_predict(X)
        else:
            clusters = self.clusterer.fit(X).predict(X)
        self.labels_ = clusters
        self.matches_ = best_matches(clusters, codes, None)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the class matched to each row's cluster."""
        clusters = self.clusterer.predict(X)
        codes = self.matches_[np.minimum(clusters, len(self.matches_) - 1)]
        if (codes < 0).any():
            raise ValueError(
                "Resampling estimates need a class for every cluster. Ask for no more "
                'clusters than classes, or only for "true" and "apparent".'
            )
        return self.classes_[codes]


def best_matches(
    clusters: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Return each cluster's class in the best one-to-one match, or -1 if it has none.

    The last entry is -1 too, and serves the label -1, which marks noise.
    """
    shape = (clusters.max() + 2, codes.max() + 1)
    cells = clusters % shape[0] * shape[1] + codes
    table = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
    matched, classes = linear_sum_assignment(table[:-1], maximize=True)
    matches = np.full(shape[0], -1)
    matches[matched] = classes
    return matches
