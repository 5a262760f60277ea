"""Each shortcut behind the error estimates equals refitting."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skdisc import KernelDensityClassifier, LinearDiscriminant, QuadraticDiscriminant
from skdisc.model_selection import Bootstrap, bootstrap_error, leave_one_out_error
from tests.estimators import each
from tests.helpers import two

pytestmark = pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")

with_shortcuts = each(
    [
        LinearDiscriminant(),
        LinearDiscriminant(rule="predictive"),
        LinearDiscriminant(shrinkage=0.3),
        QuadraticDiscriminant(),
        QuadraticDiscriminant(pooling=0.4, rule="predictive"),
        QuadraticDiscriminant(pooling=1),
        QuadraticDiscriminant(shrinkage=0.2),
        QuadraticDiscriminant(pooling=0.5, shrinkage=0.1, rule="predictive"),
        KernelDensityClassifier(0.7),
        KernelDensityClassifier("normal_reference", bandwidth_factor=1.3),
        KernelDensityClassifier("normal_reference", shape="full"),
    ]
)


@st.composite
def problems(draw):
    """Small problems with copies, ties, redundant columns and singular classes."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    p, K = rng.integers(1, 5), rng.integers(2, 4)
    y = np.repeat(np.arange(K), rng.choice([1, 2, 4, 9, 12, 12, 16, 16], K))
    y = np.r_[y, 0, 0, 1]
    X = rng.normal(size=(len(y), p)) + rng.normal(size=(K, p))[y]
    if rng.random() < 0.3:
        X = np.round(X)
    if rng.random() < 0.3:
        X, y = np.r_[X, X[:4]], np.r_[y, y[:4]]
    if rng.random() < 0.3:
        extras = (
            X.sum(axis=1),
            np.ones(len(y)),
            np.arange(len(y)) == 0,
            X[:, 0] ** 2 * (y > 0),
        )
        X = np.column_stack([X, extras[rng.integers(4)]])
    decisions = {
        "priors": [None, "equal", rng.dirichlet(np.ones(K))][rng.integers(3)],
        "costs": [None, rng.random((K, K)) * (1 - np.eye(K))][rng.integers(2)],
    }
    return X, y, decisions


def by_refitting(model):
    return make_pipeline(FunctionTransformer(), model)


@with_shortcuts
@settings(max_examples=25)
@given(problems())
def test_leave_one_out_equals_refitting(model, problem):
    X, y, decisions = problem
    model = clone(model).set_params(**decisions)
    quick, slow = (leave_one_out_error(m, X, y) for m in (model, by_refitting(model)))
    assert_array_equal(quick.predictions, slow.predictions)
    assert_allclose(quick.proba, slow.proba, atol=1e-7)


@with_shortcuts
@settings(max_examples=25)
@given(problems())
def test_bootstrap_equals_refitting(model, problem):
    X, y, decisions = problem
    model, cv = clone(model).set_params(**decisions), Bootstrap(20, random_state=0)
    quick, slow = (
        bootstrap_error(m, X, y, cv=cv) for m in (model, by_refitting(model))
    )
    for name in "apparent", "out_of_bag", "leave_one_out_bootstrap", "point632_plus":
        assert getattr(quick, name) == pytest.approx(getattr(slow, name), abs=1e-12)


@with_shortcuts
def test_ordinary_data_need_no_refit(model):
    X, y = two(0)
    counts = np.random.default_rng(0).multinomial(60, np.full(60, 1 / 60), 200)
    assert not clone(model)._leave_one_out(X, y)[2].any()
    assert not clone(model)._bootstrap(X, y, counts)[1].any()


def test_a_subclass_that_changes_the_rule_is_refitted():
    class Contrary(LinearDiscriminant):
        def predict(self, X):
            return 1 - super().predict(X)

    X, y = two(0)
    errors = [
        leave_one_out_error(m, X, y).error for m in (LinearDiscriminant(), Contrary())
    ]
    assert sum(errors) == pytest.approx(1)
