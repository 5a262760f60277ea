import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skdisc import LinearDiscriminant
from skdisc.feature_selection import StepwiseSelector
from skdisc.model_selection import bootstrap_error
from tests.helpers import load, two

DIRECTIONS = ["both", "forward", "backward"]


@parametrize_with_checks([StepwiseSelector(), StepwiseSelector("backward")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def wilks(X, y):
    within = X - pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
    total = X - X.mean(axis=0)
    return np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total)


def ancova(X, y, column, others):
    """Return F and the p-value for the classes' effect on a column, given others."""
    dummies = pd.get_dummies(y).to_numpy(dtype=float)
    full = sm.OLS(X[:, column], np.c_[dummies, X[:, others]]).fit()
    reduced = sm.OLS(X[:, column], np.c_[np.ones(len(X)), X[:, others]]).fit()
    return full.compare_f_test(reduced)[:2]


def correlated(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(60) % 3
    X = rng.normal(size=(60, 6)) + rng.normal(size=(3, 6))[y] * [1, 1, 0.5, 0, 0, 0]
    return X @ (np.eye(6) + 0.4 * rng.normal(size=(6, 6))), y


@given(st.integers(0, 999), st.sampled_from(DIRECTIONS))
def test_every_step_is_the_best_and_equals_an_analysis_of_covariance(seed, direction):
    X, y = correlated(seed)
    selector = StepwiseSelector(direction).fit(X, y)
    chosen = set(range(6)) if direction == "backward" else set()
    for step in selector.steps_.itertuples():
        rivals = set(range(6)) - chosen if step.action == "enter" else chosen
        best = min(rivals, key=lambda j: wilks(X[:, sorted(chosen ^ {j})], y))
        assert step.feature == best
        test = ancova(X, y, best, sorted(chosen - {best}))
        assert (step.F, step.pvalue) == pytest.approx(test, rel=1e-6)
        chosen ^= {best}
        assert step.wilks_lambda == pytest.approx(wilks(X[:, sorted(chosen)], y))
    assert sorted(chosen) == selector.get_support(indices=True).tolist()
    assert selector.wilks_lambda_ == pytest.approx(wilks(X[:, sorted(chosen)], y))
    for j in range(6):
        pvalue = ancova(X, y, j, sorted(chosen - {j}))[1]
        if j in chosen and direction != "forward" and len(chosen) > 1:
            assert pvalue <= 0.1
        elif j not in chosen and direction != "backward":
            assert pvalue > 0.05


def test_both_removes_a_feature_that_others_replace():
    X, y = two(0, 200, 2, 1.0)
    X = np.c_[X, X.sum(axis=1) + np.random.default_rng(1).normal(0, 0.7, 400)]
    steps = StepwiseSelector().fit(X, y).steps_
    assert steps["feature"].iloc[[0, -1]].tolist() == [2, 2]
    assert steps["action"].tolist() == ["enter"] * 3 + ["remove"]
    assert StepwiseSelector("forward").fit(X, y).support_.all()


@given(st.integers(0, 999), st.sampled_from(DIRECTIONS))
def test_units_order_and_idle_columns_change_nothing(seed, direction):
    X, y = correlated(seed)
    expected = StepwiseSelector(direction).fit(X, y)
    moved = X * [1e-8, 1, 1e8, 1, 1, 1] + [0, 1e9, 0, 0, 0, 0]
    padded = np.c_[moved, np.full(60, 0.1), -3 * X[:, :2]]
    selector = StepwiseSelector(direction).fit(padded[::-1], y[::-1])
    assert selector.support_.tolist() == [*expected.support_, False, False, False]
    assert selector.wilks_lambda_ == pytest.approx(expected.wilks_lambda_, rel=1e-5)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_perfect_column_is_kept_with_those_that_finish_its_work(direction):
    X, y = load("iris")
    selector = StepwiseSelector(direction).fit(np.c_[X, y == "setosa"], y)
    assert selector.support_[3:].all()
    assert np.isfinite(selector.steps_[["F", "pvalue"]].to_numpy(dtype=float)).all()


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_an_outlier_does_not_make_columns_look_redundant(direction):
    X, y = two(0, n=100)
    X[:, 1] *= -1
    near, far = (
        StepwiseSelector(direction).fit(np.r_[X, [[value] * 3]], np.r_[y, 0])
        for value in (999, 999_999)
    )
    assert far.support_.tolist() == near.support_.tolist()
    assert far.wilks_lambda_ == pytest.approx(near.wilks_lambda_, rel=0.01)
    assert far.wilks_lambda_ < 0.6


@given(st.integers(0, 999))
def test_a_sum_of_coarsely_stored_columns_is_not_selected_beside_them(seed):
    X, y = two(seed, n=100)
    X = np.c_[X + 1e4, X.sum(axis=1) + 3e4].astype(np.float32)
    assert StepwiseSelector("forward", alpha_enter=1).fit(X, y).support_.sum() == 3


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_limits(direction):
    X, y = load("banknote")
    assert StepwiseSelector(direction, max_features=2).fit(X, y).support_.sum() == 2
    strict = StepwiseSelector(direction, alpha_enter=0, alpha_remove=0)
    assert strict.fit(*two(1, shift=0)).support_.sum() == 1


def test_wide_data():
    X, y = two(2, 20, 5000, 0)
    X[:, 77] += 4 * y
    selector = StepwiseSelector().fit(X, y)
    assert selector.steps_["feature"].iloc[0] == 77
    assert selector.support_.sum() <= 38
    backward = StepwiseSelector("backward")
    with pytest.raises(ValueError, match='direction="forward"'):
        backward.fit(X, y)
    with pytest.raises(NotFittedError):
        backward.transform(X)


def test_selection_inside_a_pipeline_is_not_flattered():
    X, y = two(3, 20, 200, 0)
    model = make_pipeline(StepwiseSelector(max_features=5), LinearDiscriminant())
    result = bootstrap_error(model, X, y, cv=30, random_state=0)
    assert result.apparent < 0.2 < 0.4 < result.leave_one_out_bootstrap


def test_names_are_kept():
    X, y = two(4)
    frame = pd.DataFrame(X * [1, 0, 1], columns=list("abc"))
    selector = StepwiseSelector().set_output(transform="pandas").fit(frame, y)
    assert list(selector.transform(frame)) == sorted(selector.steps_["feature"])
    assert list(selector.get_feature_names_out()) == ["a", "c"]


@pytest.mark.parametrize(
    "bad", [{"direction": "up"}, {"alpha_enter": 5}, {"max_features": 0}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        StepwiseSelector(**bad).fit(*two(5))
