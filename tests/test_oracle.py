import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from skdisc import OracleClassifier
from skdisc.model_selection import Bootstrap, bootstrap_error

NORMALS = {
    "b": stats.multivariate_normal([2, 0]),
    "a": stats.multivariate_normal([0, 0]),
}
X, y = np.array([[0, 0], [0, 1], [2, 0]]), np.array(["a", "a", "b"])


class AnyDimension:
    def __repr__(self):
        return "AnyDimension()"

    def __init__(self, center):
        self.center = center

    def logpdf(self, X):
        return -((X - self.center) ** 2 + np.log(2 * np.pi)).sum(axis=1) / 2


class Guessing(OracleClassifier):
    """The checks' data do not come from the distributions."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


LABELS = [-1, 0, 1, 2, 3, "one", "two", "three"]


@parametrize_with_checks([Guessing({k: AnyDimension(i) for i, k in enumerate(LABELS)})])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("priors", "odds"), [("equal", 1), (None, 0.5), ({"b": 0.9, "a": 0.1}, 9)]
)
def test_posteriors_by_hand(priors, odds):
    oracle = clone(OracleClassifier(NORMALS, priors=priors)).fit(X, y)
    expected = expit(2 * X[:, 0] - 2 + np.log(odds))
    assert_allclose(oracle.predict_proba(X)[:, 1], expected)
    assert_allclose(oracle.predict_proba(X[:1])[:, 1], expected[:1])
    joint = np.exp(oracle.predict_joint_log_proba(X))
    assert_allclose(joint[:, 1], odds / (1 + odds) * NORMALS["b"].pdf(X))


def test_costs_move_the_threshold():
    oracle = OracleClassifier(NORMALS, costs=[[0, np.e**2], [1, 0]]).fit(X, y)
    assert oracle.predict([[1.99, 0], [2.01, 0]]).tolist() == ["a", "b"]


def test_a_list_is_in_the_order_of_the_classes():
    oracle = OracleClassifier([NORMALS["a"], NORMALS["b"]]).fit(X, y)
    assert oracle.predict(X).tolist() == y.tolist()


@pytest.mark.parametrize("far", [1e3, 1e9, 1e20, 1e200, 1.7e308])
def test_far_queries_go_by_their_direction(far):
    proba = OracleClassifier(NORMALS).fit(X, y).predict_proba([[-far, far], [far, 0]])
    assert_allclose(proba, np.eye(2))


def test_outside_every_support_the_priors_stand():
    laws = [stats.uniform(0, 2), stats.gamma(0.5, 1)]
    oracle = OracleClassifier(laws, priors=[0.2, 0.8]).fit([[0.5], [3]], [0, 1])
    expected = [[0.2, 0.8], [1, 0], [0, 1], [0, 1]]  # the gamma has a pole at 1
    assert_allclose(oracle.predict_proba([[-1], [0.5], [1], [3]]), expected)


@pytest.mark.parametrize(
    ("laws", "columns", "message"),
    [
        (NORMALS, [0], "class 'a' does not fit X: X has 1 features"),
        ([stats.norm(), stats.norm(1)], [0, 1], "distribution of 2 features"),
        ([stats.norm(), stats.norm(0, -1)], [0], "class 'b' .* NaN"),
        ({"a": NORMALS["a"]}, [0, 1], "no entry for class 'b'"),
        (NORMALS["a"], [0, 1], "must be a mapping"),
    ],
)
def test_distributions_that_do_not_fit(laws, columns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        OracleClassifier(laws).fit(X[:, columns], y)


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="new in SciPy 1.15")
def test_random_variables_that_forget_their_parameters_are_refused():
    oracle = OracleClassifier([stats.Normal(mu=5, sigma=2), stats.norm()])
    for candidate in (oracle, clone(oracle)):
        with pytest.raises(TypeError, match=r"scipy\.stats\.norm\(loc"):
            candidate.fit(X[:, :1], y)


def test_a_list_is_not_misread_when_a_class_is_absent():
    labels = np.repeat([1, 2, 3], [20, 20, 2])
    rows = np.random.default_rng(0).normal(4 * labels)[:, None]
    laws = [stats.norm(4), stats.norm(8), stats.norm(12)]
    with pytest.raises(ValueError, match="lists 3, but y has classes 1 and 2"):
        OracleClassifier(laws).fit(rows[:40], labels[:40])
    cv = Bootstrap(30, random_state=0)
    listed, named = (
        bootstrap_error(OracleClassifier(given), rows, labels, cv=cv)
        for given in (laws, dict(enumerate(laws, 1)))
    )
    assert listed.n_failed == 0
    assert listed.out_of_bag == named.out_of_bag


def test_far_from_every_class_the_nearest_wins():
    laws = [stats.norm(mean, 1e-8) for mean in (0, 1, 10)]
    oracle = OracleClassifier(laws).fit([[0], [1], [10]], [0, 1, 2])
    assert oracle.predict([[0.4], [0.6], [5], [6], [11]]).tolist() == [0, 1, 1, 2, 2]


def test_a_rival_that_overflows_keeps_a_finite_log_probability():
    oracle = OracleClassifier([stats.norm(), stats.norm(1, 2)]).fit([[0], [1]], [0, 1])
    assert np.isfinite(oracle.predict_log_proba([[2e154]])).all()


@pytest.mark.parametrize(("unit", "keys"), [("ns", list), ("D", np.ndarray.tolist)])
def test_dates_as_labels(unit, keys):
    days = np.array(["2020-01-01", "2021-01-01"], dtype=f"datetime64[{unit}]")
    oracle = OracleClassifier(
        dict(zip(keys(days), map(stats.norm, [0, 5]), strict=True))
    )
    assert oracle.fit([[0], [5]], days).score([[1], [4]], days) == 1
