"""Every estimator, in each setting that takes a path of its own."""

import warnings

import pytest
from sklearn.base import clone

from skdisc import (
    FuzzyCMeansClassifier,
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
    SkdiscWarning,
)

GAUSSIAN = [
    LinearDiscriminant(),
    LinearDiscriminant(shrinkage="auto", rule="predictive"),
    QuadraticDiscriminant(),
    QuadraticDiscriminant(pooling=0.3, shrinkage=0.2, rule="predictive"),
    QuadraticDiscriminant(pooling="auto", shrinkage="auto"),
]
UNIT_FREE = [
    *GAUSSIAN,
    KernelDensityClassifier(),
    KernelDensityClassifier("normal_reference"),
    KernelDensityClassifier("normal_reference", shape="full"),
    KernelDensityClassifier("likelihood_cv"),
    KernelDensityClassifier("least_squares_cv"),
    KernelDensityClassifier("plug_in"),
    FuzzyCMeansClassifier(random_state=0),
    FuzzyCMeansClassifier(clustering="global", random_state=0),
]
CLASSIFIERS = [*UNIT_FREE, KernelDensityClassifier(0.8)]


def each(models):
    names = [
        "".join(repr(model).split("(distributions")[0].split()) for model in models
    ]
    return pytest.mark.parametrize("model", models, ids=names)


def fitted(model, X, y, **arguments):
    """Fit a copy, without its remarks on the data."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SkdiscWarning)
        return clone(model).fit(X, y, **arguments)
