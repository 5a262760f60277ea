"""Small inputs that defeat other tools, with their right values.

Those of resampling, c-means and Box's M are with the tests of those modules.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

from skdisc import (
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
    SkdiscWarning,
)
from tests.estimators import each, fitted
from tests.helpers import two

both = each([LinearDiscriminant(), QuadraticDiscriminant()])


def second(model, X, y, query, **arguments):
    return fitted(model, X, y, **arguments).predict_proba([query])[0, 1]


def bandwidth(selector, x):
    """Return the bandwidth chosen for x, beside a copy of it as the other class."""
    X, y = np.r_[x, x], np.repeat([0, 1], len(x))
    return KernelDensityClassifier(selector).fit(X, y).bandwidths_[0, 0, 0] ** 0.5


@pytest.mark.parametrize("unit", [1, 0.01, 1e-5])
def test_small_units_are_not_singularity(unit):
    X, y = two(1)
    X *= unit
    assert second(QuadraticDiscriminant(), X, y, X[0]) == approx(0.143178, abs=1e-6)
    assert second(LinearDiscriminant(), X, y, X[0]) == approx(0.253854, abs=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_that_is_the_sum_of_two(dtype):
    X, y = two(2, p=2)
    densities = [
        multivariate_normal(X[y == k].mean(0), np.cov(X[y == k].T)).logpdf(X)
        for k in (0, 1)
    ]
    X = np.column_stack([X, X.sum(axis=1)]).astype(dtype)
    assert_allclose(
        QuadraticDiscriminant().fit(X, y).predict_proba(X).T,
        softmax(densities, axis=0),
        atol=1e-6,
    )


@both
@pytest.mark.parametrize("columns", [[0, 1], [1]])
def test_a_column_constant_within_classes_separates_them(model, columns):
    X, y = two(3, p=1, shift=0)
    X = np.column_stack([X, y])[:, columns]
    assert_array_equal(fitted(model, X, y).predict_proba(X), np.eye(2)[y])


@both
def test_a_class_of_one_row(model):
    X, y = two(4)
    assert fitted(model, np.r_[X, [[6, -6, 6]]], np.r_[y, 2]).predict([[6, -6, 6]]) == 2


def test_a_regularised_fit_needs_no_borrowing():
    X, y = two(4)
    assert (
        QuadraticDiscriminant(shrinkage=0.5).fit(X[:32], y[:32]).class_pooling_.max()
        == 0
    )
    with pytest.warns(SkdiscWarning, match="class 1"):
        assert QuadraticDiscriminant().fit(X[:32], y[:32]).class_pooling_ == approx(
            [0, 0.75]
        )


def test_priors_do_not_change_the_covariance():
    y = np.repeat([0, 1], [90, 10])
    X = (
        default_rng(5).normal(size=(100, 2)) * np.where(y[:, None], [4, 0.5], [0.5, 2])
        + 2 * y[:, None]
    )
    assert second(LinearDiscriminant(priors="equal"), X, y, [1.5, 0]) == approx(
        0.450428, abs=1e-6
    )


@both
def test_the_divisor_is_that_of_r(model):
    assert second(model, [[0], [2], [4], [6]], [0, 0, 1, 1], [3.5]) == approx(expit(1))


def test_case_weights():
    weights = default_rng(7).integers(0, 4, 60)
    posterior = second(
        LinearDiscriminant(priors="equal"), *two(7), [0.75] * 3, sample_weight=weights
    )
    # The reference value has divisor n, and the weighted shares as priors.
    n, odds = weights.sum(), weights[30:].sum() / weights[:30].sum()
    logit = np.log(posterior / (1 - posterior)) * n / (n - 2) + np.log(odds)
    assert expit(logit) == approx(0.780617, abs=1e-6)


@pytest.mark.parametrize("unit", [1, 1000])
def test_the_normal_reference_follows_the_spread(unit):
    x = default_rng(10).normal(size=(100, 1)) * unit
    assert bandwidth("normal_reference", x) == approx(
        0.3334 * unit * (4 / 3) ** 0.2, rel=2e-4
    )


def test_the_kernel_posterior_is_not_zero_over_zero():
    model = KernelDensityClassifier(0.2).fit([[0], [1], [10], [11]], [0, 0, 1, 1])
    assert_allclose(model.predict_log_proba([[20]]), [[-3500, 0]])


def test_least_squares_cv_on_a_long_tail():
    x = default_rng(12).lognormal(0, 2, size=(25, 1))
    assert bandwidth("least_squares_cv", x) == approx(0.482, rel=0.01)


def test_copies_do_not_collapse_likelihood_cv():
    x = default_rng(13).normal(size=(100, 1))
    assert bandwidth("likelihood_cv", x) == approx(0.385, abs=0.002)
    assert bandwidth("likelihood_cv", x.repeat(2, axis=0)) == approx(0.385, abs=0.002)


@pytest.mark.parametrize("selector", ["likelihood_cv", "least_squares_cv"])
def test_rounding_does_not_collapse_cross_validation(selector):
    x = np.round(default_rng(13).normal(size=(100, 1)))
    with pytest.warns(SkdiscWarning, match="Ties in classes 0 and 1"):
        assert bandwidth(selector, x) == approx(12**-0.5, rel=0.01)


@both
def test_a_large_offset(model):
    X, y = two(23)
    drift = fitted(model, X + 1e9, y).predict_proba(X + 1e9) - fitted(
        model, X, y
    ).predict_proba(X)
    assert np.abs(drift).max() < 4e-7


@each(
    [LinearDiscriminant(), QuadraticDiscriminant(), LinearDiscriminant(shrinkage=0.1)]
)
def test_scales_far_apart(model):
    X, y = two(24)
    scaled = X * [1e-8, 1, 1e8]
    assert_allclose(
        fitted(model, scaled, y).predict_proba(scaled),
        fitted(model, X, y).predict_proba(X),
        atol=1e-13,
    )


def test_five_hundred_columns_and_forty_rows():
    train, test = two(26, 20, 500, 0.25), two(260, 200, 500, 0.25)
    for model in (
        LinearDiscriminant(),
        QuadraticDiscriminant(),
        KernelDensityClassifier(),
    ):
        assert 1 - fitted(model, *train).score(*test) <= 0.12
    assert 1 - KernelDensityClassifier(1).fit(*train).score(*test) == approx(0.28)
    wide = KernelDensityClassifier(3).fit(*train)
    assert 1 - wide.score(*test) == approx(0.2325)
    assert wide.predict_joint_log_proba(test[0])[0, 0] - np.log(0.5) == approx(
        -1061.656677, abs=1e-6
    )


@both
def test_labelled_priors_go_to_their_class(model):
    X, y = two(27)
    model = type(model)(priors=pd.Series({"lo": 0.9, "hi": 0.1})).fit(
        X, np.array(["lo", "hi"])[y]
    )
    assert dict(zip(model.classes_, model.priors_, strict=True)) == {
        "hi": 0.1,
        "lo": 0.9,
    }
