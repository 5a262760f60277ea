"""Regularisation, wide data, streaming and robust estimates."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import multivariate_normal, multivariate_t
from sklearn.base import clone
from sklearn.covariance import EmpiricalCovariance, MinCovDet

from skdisc import LinearDiscriminant, QuadraticDiscriminant, SkdiscWarning
from tests.estimators import each, fitted
from tests.helpers import load, two


@pytest.mark.parametrize("p", [4, 230])
@pytest.mark.parametrize("pooling", [0, 0.6, 1])
def test_regularised_densities_follow_the_formula(p, pooling):
    X, y = two(0, n=10, p=p)
    X, queries = X[3:] * np.linspace(1, 3, p), X[:3]
    y = y[3:]
    own = [np.cov(X[y == k].T) for k in (0, 1)]
    pooled = (6 * own[0] + 9 * own[1]) / 15
    covariances = [
        0.7 * ((1 - pooling) * S + pooling * pooled) + 0.3 * np.diag(pooled.diagonal())
        for S in own
    ]
    expected = [
        np.log(np.mean(y == k))
        + multivariate_normal(X[y == k].mean(axis=0), C).logpdf(queries)
        for k, C in enumerate(covariances)
    ]
    model = QuadraticDiscriminant(pooling=pooling, shrinkage=0.3).fit(X, y)
    assert_allclose(model.covariances_, covariances, atol=1e-10)
    assert_allclose(model.predict_joint_log_proba(queries).T, expected)
    if pooling == 1:
        linear = LinearDiscriminant(shrinkage=0.3).fit(X, y)
        assert_allclose(linear.covariance_, covariances[0], atol=1e-10)
        assert_allclose(linear.predict_joint_log_proba(queries).T, expected)
        assert_allclose(linear.decision_function(queries), expected[1] - expected[0])


def test_predictive_densities_are_normalised():
    X, y = two(0, n=10)
    joint = (
        QuadraticDiscriminant(rule="predictive").fit(X, y).predict_joint_log_proba(X)
    )
    density = multivariate_t(X[:10].mean(axis=0), np.cov(X[:10].T) * 9 * 1.1 / 7, df=7)
    assert_allclose(joint[:, 0], np.log(0.5) + density.logpdf(X))


@pytest.mark.parametrize("name", ["iris", "banknote"])
def test_coefficients_give_the_decision_function(name):
    X, y = load(name)
    model = LinearDiscriminant(priors="equal").fit(X, y)
    scores = X @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(X), scores.squeeze(), atol=1e-9)
    scores = np.column_stack([0 * scores, scores]) if name == "banknote" else scores
    assert_allclose(model.predict_proba(X), softmax(scores, axis=1), atol=1e-9)


def test_signs_depend_on_neither_labels_nor_units():
    X, y = load("iris")
    codes = np.unique(y, return_inverse=True)[1]
    scores = LinearDiscriminant().fit_transform(X * [1e5, 1, 1e-5, 1], (codes + 1) % 3)
    assert_allclose(scores, LinearDiscriminant().fit_transform(X, y), atol=1e-9)


@each(
    [
        LinearDiscriminant(),
        QuadraticDiscriminant(),
        QuadraticDiscriminant(pooling=0.2, shrinkage=0.1, rule="predictive"),
    ]
)
@pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")
@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 4, 25, 220]),
    st.booleans(),
    st.booleans(),
)
def test_partial_fit_equals_one_fit(model, seed, p, shuffled, declared):
    rng = np.random.default_rng(seed)
    y = np.repeat(["c", "a", "b"], 14)
    X = rng.normal(size=(42, p)) + (y == "a")[:, None] + 1e4
    weights = rng.integers(1, 4, 42) / rng.choice([1, 100])
    streamed = clone(model)
    for rows in np.array_split(
        rng.permutation(42) if shuffled else np.arange(42), rng.integers(1, 20)
    ):
        streamed.partial_fit(
            X[rows], y[rows], ["a", "b", "c"] if declared else None, weights[rows]
        )
        assert_allclose(streamed.predict_proba(X).sum(axis=1), 1)
    whole = fitted(model, X, y, sample_weight=weights)
    assert_allclose(
        streamed.predict_joint_log_proba(X), whole.predict_joint_log_proba(X), rtol=1e-6
    )


def test_partial_fit_refuses_strangers_and_loses_nothing():
    X, y = two(0)
    model = LinearDiscriminant().partial_fit(X[::2], y[::2], classes=[0, 1])
    with pytest.raises(ValueError, match="label 2, which `classes` lacks"):
        model.partial_fit(X, y + 1)
    model.partial_fit(X[1::2], y[1::2])
    assert_allclose(model.coef_, LinearDiscriminant().fit(X, y).coef_)
    assert not hasattr(LinearDiscriminant(shrinkage="auto"), "partial_fit")


@pytest.mark.parametrize("rule", [LinearDiscriminant, QuadraticDiscriminant])
def test_min_cov_det_resists_outliers(rule):
    (X, y), test = two(0, n=100), two(1, n=1000)
    X[:10] = np.random.default_rng(0).normal(1e6, 1e3, (10, 3))
    robust = rule(covariance_estimator=MinCovDet(random_state=0))
    assert (
        robust.fit(X, y).score(*test) > 0.88 > 0.7 > fitted(rule(), X, y).score(*test)
    )
    expected, mixing = (
        robust.predict_proba(test[0]),
        np.c_[np.diag([1e-8, 1, 1e8]), [0, 2, 0], [0, 0, 0]],
    )
    assert_allclose(
        robust.fit(X @ mixing, y).predict_proba(test[0] @ mixing), expected, atol=1e-6
    )


def test_a_covariance_estimator_supplies_the_covariances():
    X, y = two(0)
    model = QuadraticDiscriminant(covariance_estimator=EmpiricalCovariance()).fit(X, y)
    assert_allclose(model.covariances_, [np.cov(X[y == k].T, ddof=0) for k in (0, 1)])


def peak_memory(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@each(
    [
        LinearDiscriminant(),
        QuadraticDiscriminant(),
        LinearDiscriminant(shrinkage="auto"),
    ]
)
def test_wide_data_build_no_square_matrix(model):
    X, y = two(0, n=50, p=20_000, shift=0.2)
    assert peak_memory(lambda: fitted(model, X, y).predict(X)) < 8 * X.nbytes
    assert fitted(model, X, y).score(*two(1, n=50, p=20_000, shift=0.2)) > 0.95


@each([LinearDiscriminant(), QuadraticDiscriminant()])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32])
def test_a_large_fit_makes_no_copy(model, form):
    X, y = two(0, n=30_000, p=50)
    X = form(X)
    assert peak_memory(lambda: clone(model).fit(X, y)) < X.nbytes / 2


def test_a_separating_combination_of_columns_is_used():
    X, y = two(0, p=2, shift=0)
    X = np.column_stack([X, X.sum(axis=1) + 0.01 * y])
    for rule in LinearDiscriminant, QuadraticDiscriminant:
        with pytest.warns(SkdiscWarning, match="differ in column 2"):
            assert_array_equal(rule().fit(X, y).predict(X), y)


def test_auto_regularises_as_the_data_ask():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 200)
    automatic = QuadraticDiscriminant(pooling="auto", shrinkage="auto")
    assert (
        automatic.fit(rng.normal(size=(400, 5)) * (1 + 2 * y[:, None]), y).pooling_
        <= 0.1
    )
    chosen = [
        automatic.fit(*two(s, n=20, p=30, shift=0.5)).shrinkage_ for s in range(9)
    ]
    assert np.median(chosen) >= 0.5
    X = (
        rng.normal(size=(400, 1))
        + 0.05 * rng.normal(size=(400, 2))
        + [0.2, 0] * y[:, None]
    )
    assert LinearDiscriminant(shrinkage="auto").fit(X, y).shrinkage_ <= 0.003


@pytest.mark.parametrize(
    "setting",
    [
        {"shrinkage": 1.1},
        {"shrinkage": np.nan},
        {"rule": "bayes"},
        {"n_components": 2},
        {"n_components": 0},
        {"covariance_estimator": "mcd"},
    ],
)
def test_bad_parameters_are_named(setting):
    with pytest.raises(ValueError, match=f"`{next(iter(setting))}`"):
        LinearDiscriminant(**setting).fit(*two(0))
