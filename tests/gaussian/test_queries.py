"""Many queries at once, which the Gaussian rules take in blocks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from scipy.stats import multivariate_normal

from skdisc import LinearDiscriminant, QuadraticDiscriminant

METHODS = ["predict", "predict_proba", "decision_function", "transform"]


def problem(n_classes, p=3, n_queries=70_000):
    rng = np.random.default_rng(0)
    y = np.arange(n_classes * (p + 40)) % n_classes
    X = rng.normal(size=(len(y), p)) + rng.normal(size=(n_classes, p))[y]
    return X, y, 3 * rng.normal(size=(n_queries, p))


def by_formula(model, covariances, queries):
    laws = map(multivariate_normal, model.means_, covariances)
    with np.errstate(divide="ignore"):
        scores = np.array([law.logpdf(queries) for law in laws]).T + np.log(
            model.priors_
        )
    return log_softmax(scores, axis=1)


@pytest.mark.parametrize("priors", [[0.3, 0.7], [0, 1], [0.5, 0, 0.5], [0.2, 0.3, 0.5]])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_every_block_follows_the_formula(priors, dtype):
    X, y, queries = problem(len(priors))
    names, queries = np.array(["a", "bb", "ccc"], dtype=object), queries.astype(dtype)
    model = LinearDiscriminant(priors=priors).fit(X, names[y])
    expected = by_formula(model, [model.covariance_] * len(priors), queries)
    assert_allclose(model.predict_log_proba(queries), expected, atol=1e-10)
    assert_allclose(model.predict_proba(queries), np.exp(expected), rtol=1e-10)
    assert_array_equal(model.predict(queries), names[expected.argmax(axis=1)])
    scores = (queries - model.xbar_) @ model.scalings_
    assert_allclose(model.transform(queries), scores, atol=1e-10)


def test_more_classes_than_a_byte_can_number():
    X, y, queries = problem(300, n_queries=2000)
    model = LinearDiscriminant().fit(X, y)
    expected = by_formula(model, [model.covariance_] * 300, queries)
    assert_array_equal(model.predict(queries), expected.argmax(axis=1))


@pytest.mark.parametrize(("p", "n_queries"), [(151, 4000), (151, 3), (261, 700)])
def test_the_quadratic_rule_with_many_features(p, n_queries):
    X, y, queries = problem(2, p, n_queries)
    model = QuadraticDiscriminant().fit(X, y)
    expected = by_formula(model, [np.cov(X[y == k].T) for k in (0, 1)], queries)
    assert_allclose(model.predict_log_proba(queries), expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_far_query_leaves_its_neighbours_alone(n_classes):
    X, y, queries = problem(n_classes)
    model = LinearDiscriminant().fit(X, y)
    expected = model.predict_proba(queries)
    expected[-5] = model.predict_proba([[1e6, -1e6, 0]])
    queries[-5] = 1e308, -1e308, 0
    assert_allclose(model.predict_proba(queries), expected, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("ignored", [False, True])
def test_a_gap_in_the_last_block_is_named(method, n_classes, value, word, ignored):
    X, y, queries = problem(n_classes)
    X[:, 1] *= not ignored
    queries[-1, 1] = value
    X, queries = (pd.DataFrame(A, columns=["a", "b", "c"]) for A in (X, queries))
    with pytest.raises(ValueError, match=f"{word}.* column 'b'"):
        getattr(LinearDiscriminant().fit(X, y), method)(queries)


def test_scores_are_refused_only_if_they_overflow():
    X, y, _ = problem(3)
    model = LinearDiscriminant().fit(X * 1e-9, y)
    assert_allclose(model.transform([[1e200, 0, 0]]), 1e200 * model.scalings_[:1])
    with pytest.raises(ValueError, match="overflow"):
        model.transform([[1e308, -1e308, 0]])
