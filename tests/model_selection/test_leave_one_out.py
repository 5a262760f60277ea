import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from skdisc import LinearDiscriminant, SkdiscWarning
from skdisc.model_selection import bootstrap_error, leave_one_out_error
from tests.helpers import two
from tests.model_selection.test_bootstrap import NeedsThreeClasses, refitting


@pytest.mark.parametrize(
    "model", [LinearDiscriminant(), GaussianNB(), RidgeClassifierCV()]
)
def test_equals_refitting(model):
    X, y = two(0, 15, shift=0.7)
    y = np.array(["b", "a"])[y]
    result = leave_one_out_error(model, X, y, costs=[[0, 2], [5, 0]])
    expected = cross_val_predict(model, X, y, cv=LeaveOneOut())
    table = confusion_matrix(y, expected)
    assert np.array_equal(result.predictions, expected)
    assert np.array_equal(result.confusion, table)
    assert list(result.confusion.index) == ["a", "b"]
    assert result.error == pytest.approx((2 * table[0, 1] + 5 * table[1, 0]) / 30)
    if hasattr(model, "predict_proba"):
        proba = cross_val_predict(model, X, y, cv=LeaveOneOut(), method="predict_proba")
        assert np.allclose(result.proba, proba, rtol=0, atol=1e-10)
    else:
        assert result.proba is None


@pytest.mark.parametrize(("priors", "errors"), [(None, 17), ("equal", 12)])
def test_default_priors_are_estimated_again(priors, errors):
    result = leave_one_out_error(
        LinearDiscriminant(priors=priors), *two(21, 10, 2, 0.3)
    )
    assert result.error == errors / 20


@pytest.mark.parametrize(("shift", "trials"), [(9, 40), (0, 20)])
def test_the_interval_widens_for_a_weak_rule(shift, trials):
    X, y = two(0, 20, shift=shift)
    if not shift:
        X[20:] = X[:20]  # no signal at all, and every row is misclassified
    result = leave_one_out_error(LinearDiscriminant(), X, y)
    assert result.error == (0 if shift else 1)
    low, high = (
        binomtest(round(error * trials), trials).proportion_ci(method="wilson")
        for error in (min(result.error, 0.5), result.error)
    )
    assert result.interval() == pytest.approx((low.low, high.high))


@pytest.mark.parametrize("wrap", [lambda model: model, refitting])
def test_columns_stay_aligned_when_a_class_has_one_row(wrap):
    X, y = two(1, 10)
    X, y = np.r_[X, [[0.5, 0.5, 0.5]]], np.r_[2 * y, 1]
    result = leave_one_out_error(wrap(LinearDiscriminant(priors=[0.2, 0.2, 0.6])), X, y)
    without = LinearDiscriminant(priors=[0.25, 0.75]).fit(X[:-1], y[:-1])
    first, last = without.predict_proba(X[-1:])[0]
    assert result.proba[-1] == pytest.approx([first, 0, last])


def test_the_only_other_class_is_predicted():
    X, _ = two(2, 5)
    result = leave_one_out_error(LinearDiscriminantAnalysis(), X, [1] * 9 + [0])
    assert (result.predictions[-1], result.proba[-1].tolist()) == (1, [0, 1])


def test_a_failed_fit_is_reported():
    X, y = two(3, 5, shift=9)
    y[-1], X[-1] = 2, 99
    with pytest.warns(SkdiscWarning, match="1 of the refits failed"):
        result = leave_one_out_error(NeedsThreeClasses(), X, y)
    assert (result.error, result.n_failed, result.predictions[-1]) == (0, 1, None)
    assert result.confusion.to_numpy().sum() == 9


@pytest.mark.parametrize(("shift", "widest"), [(0.7, 0.3), (0.1, 0.5)])
def test_intervals_cover_the_true_error(shift, widest):
    covered, widths = [], []
    for seed in range(300):
        X, y = two(seed, 25, 4, shift)
        model = LinearDiscriminant().fit(X, y)
        w, b = model.coef_[0], model.intercept_[0]
        true = norm.cdf(np.array([b, -b - shift * w.sum()]) / np.linalg.norm(w)).mean()
        intervals = [
            leave_one_out_error(model, X, y).interval(),
            bootstrap_error(model, X, y, cv=50, random_state=seed).interval(),
        ]
        covered.append([low <= true <= high for low, high in intervals])
        widths.append([high - low for low, high in intervals])
    assert np.mean(covered, axis=0).min() >= 0.93
    assert np.mean(widths, axis=0).max() < widest
