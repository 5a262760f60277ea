"""The report's numbers and its recommendation."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from skdisc import LinearDiscriminant, report
from skdisc.datasets import load_banknotes, load_flea_beetles
from skdisc.model_selection import bootstrap_error
from skdisc.report import _analysis
from skdisc.report._comparison import _tabulate
from tests.helpers import load, two

analyze = partial(report.analyze, random_state=0, n_resamples=10, progress=False)


def words(result):
    return " ".join(str(result).split())


def test_banknotes_with_priors():
    X, y = load_banknotes(return_X_y=True, as_frame=True)
    priors = {"genuine": 0.99, "counterfeit": 0.01}
    result = analyze(X, y, priors=priors)
    # As in MASS, the quadratic rule passes one forgery in 100, and 1% of notes are.
    assert result.comparison.loc["quadratic", "apparent"] == pytest.approx(1e-4)
    assert "chi-square 121.90 on 21 df" in words(result)
    assert result.priors.to_dict() == pytest.approx(priors)
    np.testing.assert_allclose(result.model.priors_, [0.01, 0.99])
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_iris_gets_the_linear_rule_and_its_leave_one_out_confusion():
    X, y = load("iris")
    result = analyze(X, y)
    assert result.recommended == "linear"
    predicted = cross_val_predict(LinearDiscriminant(), X, y, cv=LeaveOneOut())
    np.testing.assert_array_equal(result.confusion, pd.crosstab(y, predicted))
    assert "misclassifies 3 of 150 rows (2.0%)" in words(result)
    assert max(map(len, str(result).splitlines())) <= 88
    assert str(analyze(X, y)) == str(result)


def test_a_more_flexible_rule_is_recommended_only_when_it_is_needed():
    X, y = two(0, 100, 2, 0)
    assert analyze(X * (1 + 3 * y[:, None]), y).recommended == "quadratic"
    stripes = np.floor(1.5 * X[:, 0]) % 2
    result = analyze(X, stripes)
    assert result.recommended == "kernel"
    assert result.confusion.sum(axis=1).tolist() == np.bincount(stripes > 0).tolist()
    assert "stratified 10-fold" in words(result)
    assert "not enough to show" not in words(result)
    assert "not enough to show" in words(analyze(X, y))


def test_expected_cost_is_that_of_the_population_the_priors_describe():
    X, y = two(0, 600, 1, 2.0)
    result = analyze(X, y, priors=[0.9, 0.1], costs=[[0, 1], [4, 0]])
    cut = 1 + np.log(0.9 / 0.4) / 2
    bayes_risk = 0.9 * norm.sf(cut) + 0.4 * norm.cdf(cut - 2)
    row = result.comparison.loc["linear"]
    assert row["point632_plus"] == pytest.approx(bayes_risk, abs=0.02)
    assert row["low"] < bayes_risk < row["high"]
    assert "expected cost under the given priors" in words(result)
    assert "against 0.400 for always predicting class 0" in words(result)
    assert result.model.predict([[cut - 0.15], [cut + 0.15]]).tolist() == [0, 1]


def test_a_rule_that_memorises_is_not_preferred_for_its_632_error():
    X, y = two(0, 10_000, 2, 2.8)  # normal classes: no rule beats the linear one
    rules = {"linear": LinearDiscriminant(), "nearest": KNeighborsClassifier(1)}
    results = {
        name: bootstrap_error(rule, X, y, cv=10, random_state=0)
        for name, rule in rules.items()
    }
    table, best, chosen = _tabulate(results, 1.0)
    assert table["point632_plus"].idxmin() == "nearest"
    assert (best, chosen) == ("linear", "linear")


def test_large_data_is_compared_on_a_draw_but_fitted_whole(monkeypatch):
    monkeypatch.setattr(_analysis, "row_budget", lambda *shape: 100)
    X, y = two(0, 400)
    result = analyze(X, y)
    assert result.confusion.to_numpy().sum() == 100
    np.testing.assert_allclose(result.model.means_[0], X[:400].mean(axis=0))
    assert "confusion matrix use 100, drawn at random" in words(result)


def test_tiny_classes_and_wide_data_are_explained_without_warnings():
    X, y = two(0, 8, 30)
    y[0], y[1:3] = 2, 3
    result = analyze(np.c_[X, np.ones(16)], y)
    assert result.canonical is None
    assert np.isfinite(result.comparison.to_numpy(float)).all()
    text = words(result)
    assert "only one row of class 2" in text
    assert "Equal covariances cannot be tested" in text
    assert "Constant, and so of no use: column 30" in text
    assert "nan" not in text.lower().replace("discriminant", "")


def test_the_interval_allows_for_a_class_that_cannot_be_tested():
    X, y = two(0, 100, 1, 20)
    X[0], y[0] = -20, 2
    row = analyze(X, y, priors=[0.45, 0.45, 0.1]).comparison.loc["linear"]
    assert row["left_out"] == pytest.approx(0.1) and row["high"] > 0.1
    assert analyze(X[::20], y[::20], priors="equal").comparison["high"].max() <= 1


def test_a_column_that_gives_the_label_away_is_named_in_the_summary():
    X, y = two(0, 15)
    result = analyze(pd.DataFrame(X, columns=[*"abc"]).assign(batch=y), y)
    assert "column 'batch'" in words(result).split("1. Data")[0]


def test_progress_goes_to_stderr_unless_switched_off(monkeypatch, capsys):
    import tqdm

    real = tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda **given: real(**given | {"delay": 0}))
    analyze(*two(0, 10))
    assert capsys.readouterr() == ("", "")
    analyze(*two(0, 10), progress=True)
    out, err = capsys.readouterr()
    assert out == "" and "Step 9 of 9: cross-validation" in err


def test_the_text_keeps_names_whole_and_the_digits_that_differ():
    X, y = load_flea_beetles(return_X_y=True, as_frame=True)
    X = X.iloc[:, :2] * [1e-8, 1] + [1, 0]
    report = analyze(X, y, random_state=0, n_resamples=10, progress=False)
    words = str(report).split()
    assert "heikertinge" not in words
    assert f"{X.iloc[:, 0][y == 'concinna'].mean():.9e}" in words
