"""Write the pickle of a new format. Run it at the lowest supported versions.

python -m tests.stored.write tests/stored/format-N.pickle
"""

import pickle
import sys
from pathlib import Path

import numpy as np

from skdisc import (
    FuzzyCMeans,
    KernelDensityClassifier,
    LinearDiscriminant,
    OracleClassifier,
)
from skdisc.distributions import MultivariateSkewNormal
from skdisc.feature_selection import StepwiseSelector
from skdisc.simulation import Scenario, simulate
from tests.estimators import CLASSIFIERS, fitted
from tests.helpers import two

if __name__ == "__main__":
    laws = {k: MultivariateSkewNormal([k] * 3, np.eye(3), [1, 0, k]) for k in (0, 1)}
    (X, y), (wide, labels) = two(0, n=15), two(0, n=3, p=201)
    X[:, 0] = np.exp(X[:, 0])
    models = [*CLASSIFIERS, FuzzyCMeans(random_state=0), OracleClassifier(laws)]
    calls = [(fitted(model, X, y), "predict_proba", X[::6]) for model in models]
    calls += [
        (fitted(model, X, y), "transform", X[::6])
        for model in (LinearDiscriminant(), StepwiseSelector())
    ]
    calls += [
        (fitted(model, wide, labels), "predict_proba", wide[:1] / 2)
        for model in (
            LinearDiscriminant(),
            KernelDensityClassifier("normal_reference", shape="full"),
        )
    ]
    result = simulate(
        {"a": Scenario(laws)},
        {"LDA": LinearDiscriminant()},
        n_train=9,
        n_replicates=3,
        random_state=0,
    )
    stored = {
        "calls": [(*call, getattr(*call[:2])(call[2])) for call in calls],
        "simulation": (result, result.summary()["error"].tolist()),
        "stream": (LinearDiscriminant().partial_fit(X[::2], y[::2]), X, y),
    }
    with Path(sys.argv[1]).open("xb") as file:
        pickle.dump(stored, file)
