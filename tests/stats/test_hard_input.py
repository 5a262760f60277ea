import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skdisc import SkdiscWarning
from skdisc.stats import (
    box_m,
    canonical_analysis,
    check_assumptions,
    henze_zirkler,
    mardia,
    multivariate_shapiro,
    robust_outliers,
    royston,
    wilks_lambda,
)
from tests.helpers import load, two

TESTS = ["shapiro", "multivariate_normality", "bartlett", "box_m"]


def figures(X, y):
    """Return a number or two from every statistic."""
    results = [
        box_m(X, y),
        wilks_lambda(X, y),
        *vars(mardia(X)).values(),
        henze_zirkler(X),
        royston(X),
        multivariate_shapiro(X, n_simulations=99),
    ]
    return [
        *(value for result in results for value in (result.statistic, result.pvalue)),
        *canonical_analysis(X, y).distances.iloc[0],
        *np.sort(robust_outliers(X)["squared_distance"]),
    ]


@given(st.integers(0, 999))
def test_units_order_and_idle_columns_change_nothing(seed):
    X, y = two(seed)
    moved = X * [1e-8, 1, 1e8] + [0, 1e9, 0]
    padded = np.c_[np.full(60, 0.1), moved, X[:, 0] - 2 * X[:, 2]][::-1]
    padded.flags.writeable = False
    expected = pytest.approx(figures(X, y), rel=1e-4, abs=1e-6)
    assert figures(padded, np.array(["a", "b"])[y][::-1]) == expected


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.float32,
        np.int16,
        np.asfortranarray,
        pl.DataFrame,
        lambda X: pd.DataFrame(X).astype("Int64"),
    ],
)
def test_containers_change_nothing(convert):
    X, y = load("insects")
    assert figures(convert(X), y) == pytest.approx(figures(X, y))


def test_box_m_neither_overflows_nor_underflows():
    X, y = two(19, 500, 3, 0)
    X[y == 1] *= 4
    assert box_m(X, y).statistic == pytest.approx(2218.0055, abs=5e-5)
    X, y = two(19, 200, 40, 0)
    result = box_m(X * 1e-5, y)
    assert (round(result.statistic, 3), round(result.pvalue, 4)) == (842.933, 0.2818)


def test_box_m_names_what_makes_it_undefined():
    X, y = two(19)
    with pytest.raises(ValueError, match="singular in class 1"):
        box_m(X[:33], y[:33])
    with pytest.raises(ValueError, match="singular in classes 0 and 1"):
        box_m(*two(19, 5, 50))
    X[y == 0, 2] = 1
    with pytest.raises(ValueError, match=r"class 0 is singular.*column 2"):
        box_m(X, y)
    X[:10, 1] = np.nan
    with pytest.raises(ValueError, match=r"missing values \(NaN\) in column 1"):
        box_m(X, y)


def test_doubtful_approximations_warn():
    X, y = two(0, 25, 22)
    with pytest.warns(SkdiscWarning, match="too often"):
        assert not box_m(X, y).reliable
    for test in (mardia, henze_zirkler, royston):
        with pytest.warns(SkdiscWarning, match="too often"):
            test(X[:25])
    checks = check_assumptions(X, y)
    assert checks.box_m["verdict"].item() == "uninformative"
    assert "rejected" not in set(checks.multivariate_normality["verdict"])


@pytest.mark.parametrize(
    "test", [mardia, henze_zirkler, royston, multivariate_shapiro, robust_outliers]
)
def test_undefined_statistics_raise(test):
    with pytest.raises(ValueError, match="Too few rows"):
        test(two(1, 3, 5)[0])
    with pytest.raises(ValueError, match="constant"):
        test(np.ones((20, 2)))


def test_a_perfect_column_is_used_and_named():
    X, y = two(3, p=2, shift=0)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "leak": X[:, 0] + y})
    with pytest.warns(SkdiscWarning, match="'leak'"):
        assert wilks_lambda(frame, y).statistic < 1e-9
    with pytest.warns(SkdiscWarning, match="'leak'"):
        result = canonical_analysis(frame, y)
    scores = (frame @ result.raw_coefficients)["LD1"]
    assert len(set(zip(scores > scores.mean(), y, strict=True))) == 2


def test_far_apart_classes_lose_no_column():
    X, y = two(4)
    far = canonical_analysis(X + 1e7 * y[:, None], y)
    assert (far.note, far.raw_coefficients.all().item()) == ("", True)


@given(
    st.lists(st.integers(1, 14), min_size=2, max_size=4),
    st.integers(1, 8),
    st.sampled_from([0.0, 0.4, 1.0, 100.0]),
    st.integers(0, 99),
)
def test_a_verdict_is_always_words_with_a_reason(sizes, p, coarseness, seed):
    y = np.repeat(list("abcd")[: len(sizes)], sizes)
    X = np.round(np.random.default_rng(seed).normal(size=(len(y), p)) * coarseness)
    checks = check_assumptions(X, y)
    for name in TESTS:
        table = getattr(checks, name)
        undefined = table["verdict"] == "undefined"
        assert table["pvalue"][~undefined].between(0, 1).all()
        assert table["note"][undefined].str.contains("class|constant").all()
    assert checks.outliers["note"][checks.outliers["n_outliers"].isna()].ne("").all()
    assert checks.outliers["n_outliers"].sum() == len(checks.outlier_rows)


def test_checks_carry_the_callers_labels():
    X, y = two(5, 40)
    X[7] = 30
    frame = pd.DataFrame(X, [f"r{i}" for i in range(80)], ["a", "b", "flag"])
    frame["flag"] = np.where(y, X[:, 2] > 1.5, 0)
    labels = np.array(["one", "two"])[y].tolist()
    labels[-1] = "solo"
    checks = check_assumptions(frame, labels)
    assert checks.outlier_rows["class"].head(1).to_dict() == {"r7": "one"}
    assert "constant in class 'one'" in checks.shapiro.loc[("one", "flag"), "note"]
    assert "Only 2 distinct" in checks.shapiro.loc[("two", "flag"), "note"]
    assert "'flag'" in checks.multivariate_normality.loc[("one", "royston"), "note"]
    assert checks.multivariate_normality["note"]["solo"].str.contains("'solo'").all()
    assert "class 'solo'" in checks.box_m["note"].item()
    assert "multivariate_normality" in repr(checks)


@pytest.mark.parametrize("p", [2, 20])
@pytest.mark.parametrize("where", [6, 1e6])
def test_a_cluster_of_outliers_is_not_masked(p, where):
    X = np.random.default_rng(0).normal(size=(1000, p))
    X[:250] += where
    flags = robust_outliers(X)["outlier"]
    assert flags[:250].all()
    assert flags[250:].mean() < 0.04


def test_outliers_survive_ties_and_hold_their_rate():
    setosa = robust_outliers(load("iris")[0][:50])
    assert np.isfinite(setosa["squared_distance"]).all()
    assert setosa["outlier"].sum() < 12
    normal = robust_outliers(np.random.default_rng(0).normal(size=(10_000, 5)))
    assert 0.015 < normal["outlier"].mean() < 0.03


def test_multivariate_shapiro_holds_its_level_and_has_power():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(4, 4))

    def rejected(samples):
        return np.mean(
            [multivariate_shapiro(X @ mixing).pvalue < 0.05 for X in samples]
        )

    assert 0.035 < rejected(rng.normal(size=(1500, 50, 4))) < 0.065
    assert rejected(rng.lognormal(size=(50, 50, 4))) > 0.9


def test_large_samples_take_linear_memory_and_say_what_they_used():
    X = np.random.default_rng(0).normal(size=(6000, 3))
    henze_zirkler(X[:50])  # compiles
    tracemalloc.start()
    mardia(X), henze_zirkler(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # an n by n array takes 288e6
    assert "2,000 of the 6,000" in royston(X).note
    assert royston(X[::-1]) == royston(X)
    assert "5,000 of the 6,000" in multivariate_shapiro(X, n_simulations=9).note


def test_skewness_that_cannot_reject_is_called_uninformative():
    table = check_assumptions(*two(0, n=80, p=50)).multivariate_normality
    assert table.loc[(0, "mardia_skewness"), "verdict"] == "uninformative"


def test_printing_hides_no_column():
    text = repr(check_assumptions(*two(0)))
    assert "..." not in text
    assert text.count("pvalue") >= 4


def test_an_outlier_does_not_make_columns_look_redundant():
    X, y = two(0, n=100)
    X[7] = 999_999
    assert mardia(X[:100]).skewness.df == 10
    assert box_m(X, y).df == 6
    within = sum(np.cov(X[y == k].T) * 99 for k in (0, 1))
    expected = np.linalg.det(within) / np.linalg.det(np.cov(X.T) * 199)
    assert wilks_lambda(X, y).statistic == pytest.approx(expected, rel=1e-3)


def test_outlier_flags_do_not_depend_on_the_order_or_sign_of_columns():
    X, y = load("chaetocnema")
    X = X[y == "heikertingeri"]
    first, *others = (robust_outliers(Z)["outlier"] for Z in (X, X[:, ::-1], -X))
    assert all(first.equals(flags) for flags in others)


def test_henze_zirkler_does_not_clear_what_it_cannot_see():
    rng = np.random.default_rng(0)
    with pytest.warns(SkdiscWarning, match="can hardly reject"):
        assert not henze_zirkler(rng.uniform(size=(200, 50))).reliable
    assert henze_zirkler(rng.lognormal(size=(200, 50))).pvalue < 0.01


def test_royston_is_doubtful_with_many_correlated_features():
    X = np.random.default_rng(0).normal(size=(500, 16))
    assert royston(X).reliable
    with pytest.warns(SkdiscWarning, match="too often"):
        royston(X[:, 1:] + 1.2 * X[:, :1])
