"""scikit-learn's own checks, and its tools that wrap a classifier."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import DecisionBoundaryDisplay, permutation_importance
from sklearn.model_selection import TunedThresholdClassifierCV, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

from skdisc import (
    FuzzyCMeans,
    FuzzyCMeansClassifier,
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
)
from tests.estimators import each
from tests.helpers import two

DEFAULTS = [
    LinearDiscriminant(),
    QuadraticDiscriminant(),
    KernelDensityClassifier(),
    FuzzyCMeansClassifier(random_state=0),
]


# The checks' own data are often too small or too wide for the plain rules.
@pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")
@parametrize_with_checks(
    [
        *DEFAULTS,
        FuzzyCMeans(),
        FuzzyCMeansClassifier(clustering="global"),
        QuadraticDiscriminant(pooling="auto", shrinkage="auto", rule="predictive"),
        KernelDensityClassifier(1.0),
        KernelDensityClassifier("normal_reference", shape="full"),
        KernelDensityClassifier("likelihood_cv"),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


WRAPPERS = {
    "calibrated": lambda m: CalibratedClassifierCV(m, cv=3),
    "threshold": lambda m: TunedThresholdClassifierCV(m, cv=3, thresholds=20),
    "voting": lambda m: VotingClassifier(
        [("a", m), ("b", LinearDiscriminant())], voting="soft"
    ),
    "stacking": lambda m: StackingClassifier([("a", m)], cv=3),
    "bagging": lambda m: BaggingClassifier(m, n_estimators=5, random_state=0),
    "boosting": lambda m: AdaBoostClassifier(m, n_estimators=5, random_state=0),
}


@each(DEFAULTS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_meta_estimators_stay_near_the_bayes_error(model, wrapper):
    labels = np.array(["no", "yes"])
    (X, y), (queries, truth) = two(0, n=150), two(1, n=500)
    score = WRAPPERS[wrapper](model).fit(X, labels[y]).score(queries, labels[truth])
    assert score > 0.85  # the Bayes rule scores 0.903


@each(DEFAULTS)
def test_inspection(model):
    X, y = two(0, n=60, p=2, shift=0)
    X[:, 1] += 3 * y
    model = clone(model).fit(X, y)
    noise, signal = permutation_importance(model, X, y, random_state=0).importances_mean
    assert signal > 0.3 > 0.05 > abs(noise)
    display = DecisionBoundaryDisplay.from_estimator(
        model, X, response_method="predict_proba", grid_resolution=9
    )
    plt.close(display.figure_)
    grid = np.column_stack([display.xx0.ravel(), display.xx1.ravel()])
    assert_allclose(display.response.ravel(), model.predict_proba(grid)[:, 1])
    assert_array_equal(
        FrozenEstimator(model).fit(X, 1 - y).predict(X), model.predict(X)
    )


@each(DEFAULTS)
def test_metadata_routing_delivers_weights(model):
    X, y = two(0)
    weights = 1 + 4.0 * y
    with config_context(enable_metadata_routing=True):
        routed = (
            clone(model)
            .set_fit_request(sample_weight=True)
            .set_score_request(sample_weight=False)
        )
        result = cross_validate(
            routed, X, y, cv=2, params={"sample_weight": weights}, return_estimator=True
        )
    assert_allclose([m.priors_ for m in result["estimator"]], [[1 / 6, 5 / 6]] * 2)


def test_scores_come_as_a_labelled_frame():
    X, y = load_iris(return_X_y=True, as_frame=True)
    scores = (
        LinearDiscriminant().set_output(transform="pandas").fit(X, y).transform(X[5:])
    )
    assert list(scores.columns) == ["lineardiscriminant0", "lineardiscriminant1"]
    assert scores.index.equals(X.index[5:])


@each(DEFAULTS)
def test_columns_in_another_order_are_refused(model):
    X, y = load_iris(return_X_y=True, as_frame=True)
    with pytest.raises(ValueError, match="feature names"):
        clone(model).fit(X, y).predict(X[X.columns[::-1]])
