"""What holds for every estimator, whatever the data."""

import pickle
import random
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_info

from skdisc import (
    FuzzyCMeans,
    KernelDensityClassifier,
    LinearDiscriminant,
    OracleClassifier,
    QuadraticDiscriminant,
    SkdiscWarning,
)
from tests.estimators import CLASSIFIERS, GAUSSIAN, UNIT_FREE, each, fitted
from tests.helpers import two

ORACLE = OracleClassifier({k: stats.multivariate_normal([1.5 * k] * 3) for k in (0, 1)})
EVERYTHING = [*CLASSIFIERS, ORACLE, FuzzyCMeans(random_state=0)]
seeds = st.integers(0, 10**6)
few = settings(max_examples=6)


@st.composite
def problems(draw):
    """Correlated classes of unequal size and spread, some skewed, with queries."""
    rng = np.random.default_rng(draw(seeds))
    p, K = rng.integers(1, 6), rng.integers(2, 5)
    y = np.repeat(np.arange(K), rng.integers(12, 30, K))
    X = rng.normal(size=(len(y) + 10, p)) @ (np.eye(p) + rng.normal(0, 0.2, (p, p)))
    X[:-10] = X[:-10] * rng.uniform(0.7, 1.5, (K, p))[y] + rng.normal(size=(K, p))[y]
    if rng.random() < 0.5:
        X[:, 0] = np.exp(X[:, 0] / 2)
    return X[:-10], y, X[-10:], rng


def proba(model, X, y, queries, **arguments):
    return fitted(model, X, y, **arguments).predict_proba(queries)


@each(UNIT_FREE)
@few
@given(problems())
def test_units_do_not_matter(model, problem):
    X, y, queries, rng = problem
    expected = proba(model, X, y, queries)
    scales = 10.0 ** rng.choice([-100, -8, 0, 8, 100], X.shape[1])
    assert_allclose(proba(model, X * scales, y, queries * scales), expected, atol=1e-5)
    assert_allclose(proba(model, X + 1e9, y, queries + 1e9), expected, atol=1e-4)


@each(CLASSIFIERS)
@few
@given(problems())
def test_row_order_and_label_names_do_not_matter(model, problem):
    X, y, queries, rng = problem
    order, names = rng.permutation(len(y)), np.array(["d", "c", "b", "a"])
    renamed = proba(model, X[order], names[y][order], queries)
    assert_allclose(renamed[:, ::-1], proba(model, X, y, queries), atol=1e-6)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


CONTAINERS = [
    np.ndarray.tolist,
    np.asfortranarray,
    read_only,
    np.ma.masked_array,
    lambda X: X.astype(np.int16),
    lambda X: X.astype(np.uint8),
    lambda X: X.astype(np.float16),
    lambda X: X.astype(np.float32),
    lambda X: X.astype(np.longdouble),
    lambda X: X.astype(">f8"),
    lambda X: X.astype(object),
    lambda X: X.repeat(2, axis=1)[:, ::2],
    lambda X: pd.DataFrame(X, columns=list("abc"), index=range(len(X), 0, -1)),
    lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "Float32", 2: "category"}),
    lambda X: pl.DataFrame(X, schema=list("abc")).cast({"a": pl.Int32}),
]
LABELS = [
    np.ndarray.tolist,
    lambda y: y.astype(bool),
    lambda y: y.astype(float),
    lambda y: y.astype(object),
    lambda y: [f"c{k}" for k in y],
    lambda y: np.array(["2020-01-01", "2021-01-01"], dtype="datetime64[D]")[y],
    lambda y: pd.Series(y, dtype="Int64", index=range(len(y), 0, -1)),
    lambda y: pd.Series(y, dtype="boolean"),
    lambda y: pd.Series(y).astype("string"),
    lambda y: pd.Series(pd.Categorical.from_codes(2 - y, ["unused", "z", "a"])),
    lambda y: pl.Series([f"c{k}" for k in y], dtype=pl.Categorical),
]


@each(EVERYTHING)
@settings(max_examples=2)
@given(seeds)
def test_containers_do_not_matter_and_are_not_modified(model, seed):
    X, y = two(seed, n=15)
    X = np.round(10 * X + 100)
    expected = proba(model, X, y, X)
    for container in CONTAINERS:
        held = container(X)
        assert_allclose(proba(model, held, y, held), expected, atol=1e-6)
        assert_array_equal(np.asarray(held, dtype=float), X)


@each([LinearDiscriminant(), KernelDensityClassifier("normal_reference")])
@pytest.mark.parametrize("container", LABELS)
def test_label_types_do_not_matter(model, container):
    X, y = two(27, shift=8)
    labels = container(y)
    assert_allclose(proba(model, X, labels, X), proba(model, X, y, X))
    assert_array_equal(fitted(model, X, labels).predict(X), np.asarray(labels))


@each(CLASSIFIERS)
@few
@given(problems())
def test_weights_are_frequencies(model, problem):
    X, y, queries, rng = problem
    weights = rng.integers(0, 4, len(y))
    assert_allclose(
        proba(model, X, y, queries, sample_weight=weights),
        proba(model, X.repeat(weights, axis=0), y.repeat(weights), queries),
        atol=1e-6,
    )
    shares = np.full(len(y), 1 / len(y))
    assert_allclose(
        proba(model, X, y, queries, sample_weight=shares),
        proba(model, X, y, queries),
        atol=1e-6,
    )


@each(CLASSIFIERS)
@few
@given(problems())
def test_priors_shift_the_log_odds_and_costs_the_decision(model, problem):
    X, y, queries, rng = problem
    plain = fitted(model, X, y)
    K = len(plain.classes_)
    priors, costs = rng.dirichlet(np.ones(K)), rng.random((K, K))
    order = rng.permutation(K)
    labelled = {
        "priors": pd.Series(priors).iloc[order],
        "costs": pd.DataFrame(costs).iloc[order, order[::-1]],
    }
    changed = fitted(clone(model).set_params(**labelled), X, y)
    expected = softmax(
        plain.predict_log_proba(queries) + np.log(priors / plain.priors_), axis=1
    )
    assert_allclose(changed.predict_proba(queries), expected, atol=1e-9)
    assert_array_equal(changed.predict(queries), (expected @ costs).argmin(axis=1))
    if hasattr(model, "predict_joint_log_proba"):
        assert_allclose(
            softmax(changed.predict_joint_log_proba(queries), axis=1),
            expected,
            atol=1e-9,
        )


@each(EVERYTHING)
@few
@given(seeds, st.sampled_from([1e-100, 1, 1e100]))
def test_probabilities_are_finite_however_far_away(model, seed, unit):
    X, y = two(seed, n=15)
    rng = np.random.default_rng(seed)
    queries = rng.choice([-1, 1], (40, 3)) * rng.choice(
        [0, 1e3, 1e20, 1e160, 1.7e308], (40, 3)
    )
    model = fitted(model, X * unit, y)
    assert_allclose(model.predict_proba(queries).sum(axis=1), 1)
    if hasattr(model, "predict_log_proba"):
        assert np.isfinite(model.predict_log_proba(queries)).all()


@each(
    [
        LinearDiscriminant(),
        KernelDensityClassifier(),
        KernelDensityClassifier(0.2),
        KernelDensityClassifier("normal_reference"),
    ]
)
@pytest.mark.parametrize("distance", [1e3, 1e20, 1e300])
def test_far_queries_go_to_the_nearer_class(model, distance):
    X, y = [[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1]
    assert_allclose(proba(model, X, y, [[-distance], [distance]]), np.eye(2), atol=1e-6)


@each(UNIT_FREE)
@few
@given(problems(), st.sampled_from([0, 0.1, -3e12]))
def test_a_constant_column_changes_nothing(model, problem, value):
    X, y, queries, _ = problem
    wider = proba(
        model, np.insert(X, 0, value, axis=1), y, np.insert(queries, 0, 1e30, axis=1)
    )
    assert_allclose(wider, proba(model, X, y, queries), atol=1e-6)


@each(GAUSSIAN)
@few
@given(problems())
def test_a_combination_of_columns_changes_nothing(model, problem):
    X, y, queries, rng = problem
    mixing = np.column_stack([np.eye(X.shape[1]), rng.normal(size=(X.shape[1], 3))])
    wider = clone(model).fit(X @ mixing + 7, y).predict_proba(queries @ mixing + 7)
    assert_allclose(wider, proba(model, X, y, queries), atol=1e-8)


@each(
    [
        *GAUSSIAN[:4],
        KernelDensityClassifier(0.7),
        KernelDensityClassifier("normal_reference"),
    ]
)
@given(seeds)
def test_ties_go_to_the_first_class(model, seed):
    rng = np.random.default_rng(seed)
    half, middle = rng.normal(2, 1, (9, 2)), rng.normal(size=2)
    X, y = middle + np.r_[half, -half], np.repeat(["a", "b"], 9)
    assert (
        fitted(model, X, y).predict([middle])
        == fitted(model, X, y[::-1]).predict([middle])
        == "a"
    )


def awkward(kind, seed):
    """Return well separated data for which the plain rule does not exist."""
    X, y = two(seed, n=12, p={"wide": 40, "very wide": 300}.get(kind, 3), shift=4)
    y = np.array(["left", "right"], dtype=object)[y]
    if kind == "one row":
        X, y = np.vstack([X, [9, -9, 9]]), np.append(y, "odd")
    elif kind == "one row each":
        X, y = X[[0, -1]], y[[0, -1]]
    elif kind == "flat":
        X[:12, 1] = 0.1
    elif kind == "separating":
        X = np.column_stack([X[:, 0] - 4 * (y == "right"), y == "right"])
    return pd.DataFrame(X).add_prefix("v"), y


@each([m for m in UNIT_FREE if getattr(m, "bandwidth", "") != "plug_in"])
@pytest.mark.parametrize(
    "kind", ["wide", "very wide", "one row", "one row each", "flat", "separating"]
)
@settings(max_examples=2)
@given(seeds)
def test_fits_survive_and_warn_at_most_once(model, kind, seed):
    X, y = awkward(kind, seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SkdiscWarning)
        model = clone(model).fit(X, y)
    assert len(caught) <= 1
    assert kind != "separating" or "'v1'" in str(caught[0].message)
    assert model.score(X, y) == 1
    assert np.isfinite(model.predict_log_proba(X * 3)).all()


@each(
    [QuadraticDiscriminant(), KernelDensityClassifier("normal_reference", shape="full")]
)
@pytest.mark.parametrize(
    ("kind", "named"),
    [
        ("wide", "40 features"),
        ("very wide", "300 features"),
        ("one row", "class 'odd'"),
        ("flat", "class 'left'.*column 'v1'"),
    ],
)
def test_borrowing_is_reported_by_name(model, kind, named):
    with pytest.warns(SkdiscWarning, match=named) as caught:
        clone(model).fit(*awkward(kind, 0))
    assert caught[0].filename == __file__


@each(UNIT_FREE)
def test_columns_that_are_all_constant_give_the_priors(model):
    assert_allclose(
        proba(model, np.ones((8, 2)), [0, 0, 0, 1] * 2, [[1, 5]]), [[0.75, 0.25]]
    )


@each(EVERYTHING)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda X: X.assign(b=X.b.where(X.index != 3)),
            "NaN.*column 'b'.*SimpleImputer",
        ),
        (lambda X: X.assign(b=pd.array([None] + [1] * 59, "Int64")), "NaN.*column 'b'"),
        (lambda X: X.assign(b=np.array([pd.NA] + [1] * 59)), "NaN.*column 'b'"),
        (lambda X: np.ma.masked_greater(X.to_numpy(), 3), "NaN"),
        (lambda X: X.assign(c=np.inf), "infinity in column 'c'"),
        (lambda X: X.assign(a="x", c=pd.Timestamp(0)), "text.*columns 'a' and 'c'"),
        (lambda X: pl.DataFrame({"a": ["x"] * 60, "b": range(60)}), "text.*column 'a'"),
        (lambda X: X.assign(a=X.a * 1e-200), "scale outside.*column 'a'"),
        (lambda X: X.assign(a=X.a * 1e200), "scale outside.*column 'a'"),
        (lambda X: sparse.csr_array(X.to_numpy()), "[Ss]parse"),
    ],
)
def test_bad_features_are_named_and_leave_no_model(model, spoil, message):
    X, y = two(0)
    model = clone(model)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(spoil(pd.DataFrame(X, columns=list("abc"))), y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@each([LinearDiscriminant(), KernelDensityClassifier(1.0)])
@pytest.mark.parametrize(
    ("setting", "arguments", "message"),
    [
        ({"priors": {"lo": 1.0}}, {}, "`priors` has no entry for class 'hi'"),
        ({"priors": [1]}, {}, "`priors` has shape"),
        ({"priors": [-1, 2]}, {}, "`priors` must be finite and not negative"),
        ({"priors": [0.5, 0.6]}, {}, "`priors` must sum to 1"),
        ({"priors": "even"}, {}, "`priors` must be numbers"),
        ({"costs": [0, 1]}, {}, "`costs` has shape"),
        ({"costs": pd.DataFrame(np.eye(2))}, {}, "`costs` has no entry for classes"),
        ({}, {"sample_weight": [1] * 59 + [-1]}, "row 59"),
        ({}, {"y": ["lo"] * 59 + [None]}, "missing labels.*row 59"),
        ({}, {"y": ["lo"] * 59 + [np.nan]}, "missing labels.*row 59"),
        ({}, {"y": ["lo"] * 59 + [1]}, "mixes labels"),
        ({}, {"y": ["lo"] * 60}, "only one class, 'lo'"),
    ],
)
def test_a_failed_refit_keeps_the_earlier_model(model, setting, arguments, message):
    X, y = two(0)
    model = clone(model).fit(X, y)
    expected = model.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**setting).fit(
            X[:, :2], **{"y": np.array(["lo", "hi"])[y]} | arguments
        )
    assert_array_equal(model.predict_proba(X), expected)


@each(EVERYTHING)
def test_memory_is_linear_in_rows(model):
    X, y = two(0, n=2500)  # one class's n x n array would take 50 MB
    if getattr(model, "bandwidth", "") == "auto":
        X, y = two(0, n=2500, p=1)
    fitted(model, X[::100], y[::100]).predict_proba(X[:9])
    tracemalloc.start()
    fitted(model, X, y).predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


def is_plain(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(
        value, np.ndarray | np.generic | int | float | str
    )


@each(EVERYTHING)
@settings(max_examples=2)
@given(seeds)
def test_fitted_models_are_plain_and_touch_no_global_state(model, seed):
    def state():
        numpy_state = np.random.get_state()  # noqa: NPY002
        threads = [pool["num_threads"] for pool in threadpool_info()]
        return repr(
            [
                numpy_state[1].tolist(),
                numpy_state[2],
                random.getstate(),
                np.geterr(),
                warnings.filters,
                threads,
            ]
        )

    X, y = two(seed, n=15)
    fitted(model, X, y).predict(X)  # libraries load on first use
    before, model = state(), fitted(model, X, y)
    expected = model.predict_proba(X)
    assert state() == before
    assert is_plain({k: v for k, v in vars(model).items() if "distributions" not in k})
    queries, X[:] = X.copy(), 0  # the model must hold no view of its input
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(queries), expected
    )
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(model.predict_proba, [queries] * 8):
            assert_array_equal(result, expected)
