"""FuzzyCMeans against e1071, scikit-fuzzy, k-means and its own theory."""

import numpy as np
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from skdisc import FuzzyCMeans, SkdiscWarning
from tests.helpers import load, reference, two

seeds = st.integers(0, 10**6)
fuzziness = st.sampled_from([1, 1.001, 1.3, 2, 3.5, 20])


def memberships(X, centers, m):
    powers = cdist(X, centers) ** (-2 / (m - 1))
    return powers / powers.sum(axis=1, keepdims=True)


def from_case(case, **settings):
    X, centers = load(case["dataset"])[0], case["inputs"]["centers"]
    model = FuzzyCMeans(
        len(centers), fuzziness=case["inputs"]["m"], init=centers, **settings
    )
    return model.fit(X), len(X), reference("datasets")[case["dataset"]]["rows"]


@pytest.mark.parametrize("name", reference("fcm_r"))
def test_equals_e1071(name):
    case = reference("fcm_r")[name]
    expected, indices = case["outputs"], case["outputs"]["fclustIndex"]
    one_step = from_case(case, max_iter=1)[0].cluster_centers_
    assert_allclose(one_step, expected["centers_after_one_step"], rtol=1e-12)
    model, n, rows = from_case(case, tol=1e-13, max_iter=10**4)
    assert_allclose(model.cluster_centers_, expected["centers"], rtol=1e-7)
    assert_allclose(model.membership_[rows], expected["membership"], atol=1e-7)
    assert_allclose(
        [
            model.objective_,
            model.xie_beni_,
            model.partition_coefficient_,
            model.partition_entropy_,
        ],
        [n * expected["withinerror"], n * indices["xb"], indices["pc"], indices["pe"]],
        rtol=1e-6,
    )


@pytest.mark.parametrize("name", reference("fcm_skfuzzy"))
def test_equals_stored_scikit_fuzzy(name):
    case = reference("fcm_skfuzzy")[name]
    model, _, rows = from_case(case, tol=1e-13, max_iter=10**4)
    assert_allclose(model.cluster_centers_, case["outputs"]["centers"], rtol=1e-10)
    assert_allclose(model.membership_[rows], case["outputs"]["membership"], atol=1e-10)
    assert_allclose(model.objective_, case["outputs"]["objective"], rtol=1e-10)


@pytest.mark.parametrize("m", [1.4, 2, 3])
@pytest.mark.parametrize("p", [1, 3, 40])
@pytest.mark.filterwarnings("ignore:The clusters have collapsed")
def test_equals_live_scikit_fuzzy(m, p):
    X, _ = two(0, n=333, p=p, shift=3)
    start = X[[0, 5, -1]] + 0.1
    centers, u, *_ = skfuzzy.cmeans(X.T, 3, m, 0, 4, init=memberships(X, start, m).T)
    model = FuzzyCMeans(3, fuzziness=m, init=start, max_iter=4, tol=0)
    model.fit(X)
    assert model.n_iter_ == 4
    assert_allclose(model.cluster_centers_, centers, atol=1e-11)
    assert_allclose(model.membership_, u.T, atol=1e-11)


def test_crisp_case_is_k_means():
    X, _ = two(1, n=200)
    model, peer = FuzzyCMeans(4, fuzziness=1, init=X[:4]), KMeans(4, init=X[:4], tol=0)
    assert_array_equal(model.fit(X).labels_, peer.fit(X).labels_)
    assert_allclose(model.cluster_centers_, peer.cluster_centers_)
    assert_allclose([model.objective_, -model.score(X)], peer.inertia_)
    assert set(model.membership_.ravel()) == {0, 1}


@pytest.mark.filterwarnings("ignore:The clusters have collapsed")
@given(seeds, fuzziness, st.integers(1, 5))
def test_memberships_sum_to_one_and_the_objective_never_rises(seed, m, c):
    X, _ = two(seed, n=21)
    weights = np.random.default_rng(seed).random(len(X))
    objectives = []
    for steps in range(1, 7):
        model = FuzzyCMeans(c, fuzziness=m, max_iter=steps, tol=0, random_state=seed)
        u = model.fit(X, sample_weight=weights).membership_
        assert_allclose(u.sum(axis=1), 1, rtol=1e-13)
        distances = cdist(X, model.cluster_centers_, "sqeuclidean")
        assert_allclose(
            model.objective_, weights @ (u**m * distances).sum(axis=1), rtol=1e-6
        )
        objectives.append(model.objective_)
    assert (np.diff(objectives) <= 1e-11 * objectives[0]).all()


@pytest.mark.parametrize(
    ("x", "m", "unit", "expected"),
    [
        (1, 2, 1, [0.9, 0.1]),
        (1, 1.001, 1, [1, 0]),
        (1, 1, 1, [1, 0]),
        (2, 1, 1, [1, 0]),
        (0, 2, 1, [1, 0]),
        (0, 10, 1, [1, 0]),
        (1, 2, 1e-17, [0.9, 0.1]),
        (1, 2, 1e-130, [0.9, 0.1]),
        (1e300, 1, 1, [0, 1]),
    ],
)
def test_memberships_at_the_edges(x, m, unit, expected):
    centers = np.array([[0.0], [4.0]]) * unit
    model = FuzzyCMeans(fuzziness=m, init=centers).fit(centers)
    assert_allclose(model.predict_proba([[x * unit]]), [expected], rtol=1e-14, atol=0)


def many_features():
    rng, y = np.random.default_rng(15), np.repeat(np.arange(5), 40)
    return 0.6 * rng.normal(size=(5, 100))[y] + rng.normal(size=(200, 100)), y


@pytest.mark.parametrize("seed", range(8))
def test_auto_avoids_collapse(seed):
    X, y = many_features()
    model = FuzzyCMeans(5, random_state=seed).fit(X)
    assert 1 < model.fuzziness_ < 1.192
    assert adjusted_rand_score(y, model.labels_) > 0.95


@pytest.mark.parametrize("m", [2, 1.5, 1.25])
def test_collapse_is_reported_with_a_remedy(m):
    with pytest.warns(SkdiscWarning, match=r"collapsed.*`fuzziness` of 1\.09"):
        FuzzyCMeans(5, fuzziness=m, random_state=0).fit(many_features()[0])


def test_auto_is_two_where_that_works():
    assert FuzzyCMeans(3, random_state=0).fit(load("iris")[0]).fuzziness_ == 2


def test_too_few_distinct_rows_are_reported():
    with pytest.warns(SkdiscWarning, match="fewer than 3 distinct rows"):
        model = FuzzyCMeans(3).fit([[0.0], [0.0], [1.0], [1.0]])
    assert_allclose(model.membership_.sum(axis=1), 1)


def test_restarts_keep_the_best():
    X = np.random.default_rng(0).normal(size=(100, 2))
    few, many = (
        FuzzyCMeans(8, fuzziness=1, n_init=n, random_state=1).fit(X) for n in (1, 20)
    )
    assert many.objective_ < few.objective_


@pytest.mark.parametrize(
    "setting",
    [
        {"fuzziness": 0.5},
        {"n_clusters": 0},
        {"n_clusters": 61},
        {"init": [[0, 1]]},
        {"init": "random"},
        {"tol": -1},
        {"max_iter": 0},
    ],
)
def test_bad_parameters_are_named(setting):
    with pytest.raises(ValueError, match=f"`{next(iter(setting))}`"):
        FuzzyCMeans(**setting).fit(two(0)[0])
