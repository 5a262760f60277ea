"""Explicit bandwidths, threads and the tolerance."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from statsmodels.nonparametric.kernel_density import KDEMultivariate

from skdisc import KernelDensityClassifier
from skdisc._compute import kernel_grid
from tests.estimators import fitted
from tests.helpers import two

TILTED = np.array([[1, 0.5], [0.5, 4]])


@pytest.mark.parametrize(
    ("bandwidth", "expected"),
    [
        (2, [4 * np.eye(2)] * 2),
        ([1, 2], [np.diag([1, 4])] * 2),
        (pd.Series({"b": 2, "a": 1}), [np.diag([1, 4])] * 2),
        (TILTED, [TILTED] * 2),
        (
            pd.DataFrame(TILTED[::-1], index=["b", "a"], columns=["a", "b"]),
            [TILTED] * 2,
        ),
        ({1: TILTED, 0: 3}, [9 * np.eye(2), TILTED]),
        (pd.Series({1: 2, 0: 3}), [9 * np.eye(2), 4 * np.eye(2)]),
    ],
)
def test_forms_of_bandwidth(bandwidth, expected):
    X, y = two(0, p=2)
    model = KernelDensityClassifier(bandwidth, bandwidth_factor=3)
    assert_allclose(
        model.fit(pd.DataFrame(X, columns=["a", "b"]), y).bandwidths_,
        9 * np.array(expected),
        atol=1e-12,
    )


@pytest.mark.parametrize(
    "bandwidth", ["auto", "normal_reference", "likelihood_cv", "plug_in"]
)
def test_the_factor_multiplies_standard_deviations(bandwidth):
    once, twice = (
        KernelDensityClassifier(bandwidth, bandwidth_factor=f).fit(*two(0))
        for f in (1, 2)
    )
    assert_allclose(twice.bandwidths_, 4 * once.bandwidths_, atol=1e-12)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("p", [1, 6, 30])
def test_densities_equal_live_statsmodels(p):
    (X, y), widths = two(0, p=p), np.linspace(0.8, 2, p)
    joint = KernelDensityClassifier(widths).fit(X, y).predict_joint_log_proba(X)
    expected = KDEMultivariate(np.tile(X[y == 1], (2, 1)), "c" * p, bw=widths).pdf(X)
    assert_allclose(joint[:, 1], np.log(expected / 2), atol=1e-10)


@pytest.mark.parametrize(
    "setting",
    [
        {"bandwidth": value}
        for value in (
            0,
            -1,
            np.nan,
            None,
            True,
            "scott",
            [1, 2],
            np.ones((3, 3)),
            {0: 1},
            1e-200,
        )
    ]
    + [{"bandwidth_factor": 0}, {"shape": "round"}, {"tol": -1}, {"n_jobs": 0}],
)
def test_bad_parameters_are_named(setting):
    with pytest.raises(ValueError, match=f"`{next(iter(setting))}`"):
        KernelDensityClassifier(**setting).fit(*two(0))


def test_threads_give_the_serial_result():
    model, queries = (
        KernelDensityClassifier(0.5).fit(*two(0, n=300)),
        two(1, n=15_000)[0],
    )
    assert_array_equal(
        model.predict_proba(queries), model.set_params(n_jobs=2).predict_proba(queries)
    )


@pytest.mark.parametrize("bandwidth", ["auto", "normal_reference", "plug_in", 0.3])
@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([0.05, 1e-3, 1e-6]))
def test_tol_bounds_every_posterior(bandwidth, seed, tol):
    rng = np.random.default_rng(seed)
    p, tails = rng.integers(1, 4), rng.choice([1.5, 3, 100])
    y = rng.permutation(np.repeat([0, 1, 2], [600, 150, 5]))
    X = rng.standard_t(tails, (755, p)) + y[:, None] * rng.choice([-2, 2], (755, 1))
    X[0] *= rng.choice([1, 50])
    queries = np.r_[rng.standard_t(2, (1500, p)) * 2, X[:20] + 0.1]
    model = KernelDensityClassifier(
        bandwidth, shape="full", priors=[None, [0.001, 0.099, 0.9]][seed % 2]
    )
    model = fitted(model, X, y, sample_weight=rng.random(755))
    exact = model.predict_proba(queries)
    with pytest.MonkeyPatch.context() as patch:  # so that even this size takes the grid
        patch.setattr(kernel_grid, "_visiting_cost", lambda *_: -1e7)
        assert_allclose(
            model.set_params(tol=tol).predict_proba(queries), exact, rtol=0, atol=tol
        )


def test_tol_takes_the_grid_only_where_it_is_cheaper():
    X, y = two(0, n=5000, p=2)
    exact, loose = (
        KernelDensityClassifier(0.2, tol=tol).fit(X, y) for tol in (0, 1e-3)
    )
    assert 0 < np.abs(loose.predict_proba(X) - exact.predict_proba(X)).max() <= 1e-3
    assert_array_equal(loose.predict_proba(X[:5]), exact.predict_proba(X[:5]))


@pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")
@pytest.mark.parametrize("shape", ["diagonal", "full"])
@pytest.mark.parametrize(
    ("selector", "most"),
    [("normal_reference", 0.3), ("likelihood_cv", 0.18), ("plug_in", 0.18)],
)
def test_rare_indicators_do_not_hand_a_small_class_every_row(selector, most, shape):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 0, 1], [300, 30, 1000, 1000])
    X = np.c_[rng.normal(1.5 * y, 1, (2, len(y))).T, rng.random((len(y), 5)) < 0.02]
    X[300:330, 2:] = 0
    model = KernelDensityClassifier(selector, shape=shape, priors="equal")
    assert 1 - model.fit(X[:330], y[:330]).score(X[330:], y[330:]) < most


@pytest.mark.parametrize("row", [0, 50])
@pytest.mark.parametrize("fill", [1e20, -9.97e36])
def test_a_fill_value_does_not_blur_the_other_rows(row, fill):
    X, y = two(0)
    X[row] = fill
    ordinary = np.delete(X, row, axis=0)
    sums = np.exp(-2 * cdist(ordinary, X, "sqeuclidean")) @ np.eye(2)[y]
    assert_allclose(
        KernelDensityClassifier(0.5).fit(X, y).predict_proba(ordinary),
        sums / sums.sum(axis=1, keepdims=True),
        atol=1e-10,
    )


@pytest.mark.parametrize(
    ("index", "columns", "message"),
    [
        (["b", "A"], ["a", "b"], "labelled 'b' and 'A'"),
        ([0, 1], None, "features or classes"),
    ],
)
def test_a_series_that_could_be_misread_is_refused(index, columns, message):
    X, y = two(0, p=2)
    model = KernelDensityClassifier(pd.Series([0.1, 2.0], index))
    with pytest.raises(ValueError, match=message):
        model.fit(pd.DataFrame(X, columns=columns), y)


@pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")
def test_a_flat_class_borrows_only_from_those_that_take_its_value():
    def share(X, y):  # of the pooled variance
        widths = KernelDensityClassifier("normal_reference").fit(X, y).bandwidths_
        pooled = sum(X[y == k, 1].var() * np.sum(y == k) for k in set(y))
        return widths[0, 1, 1] / pooled * (len(y) - len(set(y)))

    X, y = two(0, n=100, p=2)
    X[:, 1] = 0.3 + (np.arange(200) >= 195)
    expected = share(X, y)
    X[100:195, 1] = 0.1 + 0.2  # one bit off
    assert share(X, y) == pytest.approx(expected)
    X[100:, 1] += 5
    assert share(X, y) == pytest.approx(expected / 0.95**2 / 100)
    tiny = share(np.r_[X, [[0, 9], [1, 9]]], np.r_[y, 2, 2])
    assert tiny == pytest.approx(share(X, y))
