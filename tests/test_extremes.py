"""Gross outliers, classes far apart and coarse input, under the default settings."""

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.naive_bayes import GaussianNB

from skdisc import (
    FuzzyCMeans,
    FuzzyCMeansClassifier,
    KernelDensityClassifier,
    LinearDiscriminant,
    QuadraticDiscriminant,
    SkdiscWarning,
)
from skdisc.feature_selection import StepwiseSelector
from skdisc.model_selection import bootstrap_error, leave_one_out_error
from skdisc.plot import ChiSquareQQDisplay
from skdisc.stats import wilks_lambda
from tests.estimators import each, fitted
from tests.helpers import two

GAUSSIAN = [LinearDiscriminant(), QuadraticDiscriminant()]
DEFAULTS = [*GAUSSIAN, KernelDensityClassifier(), FuzzyCMeansClassifier(random_state=0)]
TEST = two(1, n=500)  # the Bayes rule scores 0.90


@pytest.mark.parametrize(
    ("n", "value"), [(100, 999_999), (100, -1e12), (3500, 999_999)]
)
def test_the_default_kernel_survives_a_code_for_missing(n, value):
    X, y = two(0, n=n)
    X[7] = value
    assert fitted(KernelDensityClassifier(), X, y).score(*TEST) > 0.87


def test_an_outlier_does_not_make_columns_look_redundant():
    X, y = two(0, n=100)
    X[7] = 999_999
    assert_allclose(
        fitted(QuadraticDiscriminant(), X, y).covariances_[1], np.cov(X[100:].T)
    )
    pooled = (np.cov(X[:100].T) + np.cov(X[100:].T)) / 2
    expected = np.linalg.solve(pooled, X[100:].mean(axis=0) - X[:100].mean(axis=0))
    assert_allclose(LinearDiscriminant().fit(X, y).coef_[0], expected, rtol=1e-3)


@pytest.mark.parametrize(
    "work",
    [
        LinearDiscriminant().fit,
        QuadraticDiscriminant().fit,
        FuzzyCMeansClassifier().fit,
        StepwiseSelector().fit,
        wilks_lambda,
        ChiSquareQQDisplay.from_data,
    ],
)
@pytest.mark.parametrize("value", [999_999_999, -1e30])
def test_an_outlier_that_hides_the_covariance_is_named(work, value):
    X, y = two(0, n=100)
    X[7] = value
    with pytest.raises(ValueError, match=r"outliers .* codes for missing values"):
        work(X, y)


@pytest.mark.parametrize("value", [1e6, 1e9, 1e30])
def test_a_copy_of_a_column_with_an_outlier_changes_nothing(value):
    X, y = two(0, n=100)
    X[7, 0] = value
    padded = np.c_[X, 2.54 * X[:, 0]]
    assert_allclose(
        LinearDiscriminant().fit(padded, y).predict_proba(padded),
        LinearDiscriminant().fit(X, y).predict_proba(X),
    )


@each(DEFAULTS)
def test_an_outlier_of_no_weight_changes_nothing(model):
    X, y = two(0, n=100)
    X[0] = 1e9
    assert (
        fitted(model, X, y, sample_weight=np.r_[1e-30, np.ones(199)]).score(*TEST)
        > 0.87
    )


@each(DEFAULTS)
@pytest.mark.parametrize("far", [2e4, 1e8])
def test_a_separating_column_with_uneven_gaps(model, far):
    y = np.repeat([0, 1, 2], 50)
    X = np.c_[default_rng(0).normal(size=150), np.array([0, 1, far])[y]]
    assert fitted(model, X, y).score(X, y) == 1


@each(GAUSSIAN)
def test_start_and_end_times_that_separate(model):
    y, start = np.repeat([0, 1], 100), 1.7e9 + default_rng(0).uniform(0, 3e7, 200)
    X = np.c_[start, start + 300 * y]
    assert fitted(model, X, y).score(X, y) == 1


@each(DEFAULTS)
@pytest.mark.parametrize("distance", [1e4, 1e7, 1e9])
def test_a_distant_class_does_not_blur_the_others(model, distance):
    X, y = two(0, n=100)
    model = fitted(model, np.r_[X, X[:100] + distance], np.r_[y, [2] * 100])
    assert model.score(*TEST) > 0.87
    assert_array_equal(
        model.predict(TEST[0]), model.predict_proba(TEST[0]).argmax(axis=1)
    )


@each(GAUSSIAN)
def test_a_distant_class_does_not_blur_leave_one_out(model):
    X, y = two(0)
    near, far = (
        leave_one_out_error(model, np.r_[X, X[:30] + d], np.r_[y, [2] * 30]).proba
        for d in (100, 1e8)
    )
    assert_allclose(far, near, atol=1e-6)


@each(GAUSSIAN)
@pytest.mark.parametrize(
    ("unit", "offset", "dtype"), [(1, 1000, "f4"), (1e-3, 1e9, "f8")]
)
def test_a_sum_of_coarsely_stored_columns_changes_nothing(model, unit, offset, dtype):
    X, y = two(0, n=100)
    X = X * unit + offset
    X = np.c_[X, X.sum(axis=1)].astype(dtype)
    assert_allclose(
        fitted(model, X, y).predict_proba(X),
        fitted(model, X[:, :3], y).predict_proba(X[:, :3]),
        atol=1e-3,
    )


@each(DEFAULTS)
def test_a_rare_class_that_stands_apart_is_found(model):
    y = np.repeat([0, 1], [980, 20])
    X = default_rng(0).normal(size=(1000, 2)) + [6, 0] * y[:, None]
    assert (
        fitted(model, X, y).predict(default_rng(1).normal([6, 0], 1, (500, 2))).mean()
        > 0.9
    )


@each(
    [KernelDensityClassifier(), QuadraticDiscriminant(pooling="auto", shrinkage="auto")]
)
def test_two_rows_a_class(model):
    y, means = np.repeat(np.arange(60), 2), 3 * default_rng(5).normal(size=(60, 4))
    X, *queries = means[y] + default_rng(0).normal(size=(6, 120, 4))
    test = np.concatenate(queries), np.tile(y, 5)
    assert (
        fitted(model, X, y).score(*test)
        > LinearDiscriminant().fit(X, y).score(*test) - 0.03
    )


@pytest.mark.parametrize("fill", [1e20, -1e20])
def test_a_fill_value_takes_one_cluster_and_leaves_the_rest(fill):
    X, _ = two(0, n=100)
    plain = FuzzyCMeans(2, random_state=0).fit(X).cluster_centers_
    found = FuzzyCMeans(3, random_state=0).fit(np.r_[X, [[fill] * 3]]).cluster_centers_
    found = found[np.abs(found[:, 0]) < 1e10]
    assert_allclose(np.sort(found, axis=0), np.sort(plain, axis=0), atol=1e-4)


@each(GAUSSIAN)
def test_joint_log_probabilities_that_overflow_are_not_nan(model):
    X, y = two(0)
    joint = fitted(model, X * 1e-5, y).predict_joint_log_proba([[1e308, -1e308, 0]])
    assert (joint == -np.inf).all()


@each(GAUSSIAN)
def test_a_constant_table_is_no_better_than_guessing(model):
    result = bootstrap_error(model, np.ones((20, 1)), np.repeat([0, 1], 10))
    assert result.point632_plus == pytest.approx(0.5)


@pytest.mark.parametrize("loader", [load_iris, load_wine, load_digits])
@pytest.mark.parametrize(
    "base", [GaussianNB(), KernelDensityClassifier("normal_reference")]
)
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")
def test_probabilities_that_sum_to_one_are_not_taken_for_outliers(loader, base, dtype):
    X, y = loader(return_X_y=True)
    P = fitted(base, X, y).predict_proba(X).astype(dtype)
    whole, part = (LinearDiscriminant().fit(A, y).predict(A) for A in (P, P[:, :-1]))
    assert_array_equal(whole, part)
    assert StepwiseSelector().fit(P, y).wilks_lambda_ < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_a_coarse_copy_of_a_long_tailed_column_changes_nothing(seed):
    X, y = two(seed, n=200, p=2)
    X = np.c_[X[:, 0], np.exp(8 * X[:, 1:]) * [1, 2.54]].astype("f4")
    whole, part = (LinearDiscriminant().fit(A, y).predict(A) for A in (X, X[:, :2]))
    assert_array_equal(whole, part)


@pytest.mark.parametrize("value", [1e11, 9.97e36])
@pytest.mark.parametrize(
    "model",
    [
        QuadraticDiscriminant(),
        KernelDensityClassifier("normal_reference"),
        KernelDensityClassifier("normal_reference", shape="full"),
    ],
)
def test_a_fill_value_is_blamed_and_not_the_clean_classes(model, value):
    X, y = load_iris(return_X_y=True)
    spoiled = X.copy()
    spoiled[3, 1] = value
    with pytest.warns(SkdiscWarning, match="vastly more in column 1"):
        assert clone(model).fit(spoiled, y).score(X, y) > 0.95
    X[y == 2, 1] = 3.0
    with pytest.warns(SkdiscWarning, match="no variation in column 1"):
        clone(model).fit(X, y)
