"""Scenarios and models shared by the tests of simulate."""

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin

from skdisc import LinearDiscriminant
from skdisc.distributions import Mixture
from skdisc.simulation import Scenario, simulate


def scenarios(shift=2):
    normal, t = stats.multivariate_normal, stats.multivariate_t
    twin = Mixture([normal([-2, 0]), t([2, 0], df=4)], [0.4, 0.6])
    return {
        "shift": Scenario([normal([0, 0]), normal([shift, 0])]),
        "twin": Scenario({"inner": normal([0, 0]), "outer": twin}),
    }


def run(models=None, populations=None, **settings):
    defaults = {"n_train": 10, "n_test": 200, "n_replicates": 6, "random_state": 0}
    return simulate(
        populations or scenarios(),
        models or {"LDA": LinearDiscriminant()},
        **defaults | settings,
        progress=False,
    )


class Threshold(ClassifierMixin, BaseEstimator):
    """Cuts the first feature, and leaves a mark in a file for every fit."""

    def __init__(self, cut=1.0, log=None):
        self.cut = cut
        self.log = log

    def fit(self, X, y):
        if self.log:
            with open(self.log, "a") as file:
                file.write(".")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[(X[:, 0] > self.cut) * 1]
