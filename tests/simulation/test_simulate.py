import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from skdisc import LinearDiscriminant, QuadraticDiscriminant, SkdiscWarning
from skdisc.model_selection import leave_one_out_error
from skdisc.simulation import Scenario
from tests.simulation.cases import Threshold, run, scenarios

MODELS = {
    "LDA": LinearDiscriminant(),
    "tree": make_pipeline(StandardScaler(), ExtraTreeClassifier()),
    "Bayes": Scenario.oracle,
}
SETTINGS = {"estimates": ["true", "point632"], "n_bootstrap": 3, "n_replicates": 4}


@pytest.fixture(scope="module")
def serial():
    return run(MODELS, **SETTINGS).errors


def test_true_error_weights_classes_by_their_priors():
    scenario = Scenario([stats.norm(0), stats.norm(2)], priors=[0.8, 0.2])
    models = {"cut": Threshold(0.5), "Bayes": Scenario.oracle}
    table = run(models, {"s": scenario}, n_replicates=100).summary()
    exact = 0.8 * stats.norm.sf(0.5) + 0.2 * stats.norm.cdf(-1.5)
    misses = table["error"] - [exact, scenario.bayes_error()]
    assert (misses.abs() < 4 * table["standard_error"]).all()


def test_estimates_come_from_the_training_sample():
    seen = []

    class Spy(LinearDiscriminant):
        def fit(self, X, y):
            seen.append((X, y))
            return super().fit(X, y)

    run({"spy": Spy()})
    result = run(estimates=["apparent", "leave_one_out"])
    expected = [
        [
            1 - LinearDiscriminant().fit(X, y).score(X, y),
            leave_one_out_error(LinearDiscriminant(), X, y).error,
        ]
        for X, y in seen
    ]
    assert_allclose(result.values.swapaxes(3, 4).reshape(12, 2), expected)


def test_one_bootstrap_serves_all_its_estimates(tmp_path):
    log = tmp_path / "log"
    estimates = ["out_of_bag", "point632", "point632_plus"]
    run({"cut": Threshold(log=log)}, estimates=estimates, n_bootstrap=5)
    assert len(log.read_text()) == 12 * (5 + 1)


def test_tables_agree_with_the_rows():
    result = run(MODELS, n_train=[5, 9], estimates=["apparent", "true"])
    keys = ["scenario", "n_train", "model", "estimate"]
    errors = pickle.loads(pickle.dumps(result)).errors
    expected = errors.groupby(keys, sort=False)["error"].agg(["mean", "sem"])
    summary = result.summary().set_index(keys)
    assert summary.index.equals(expected.index)
    assert_allclose(summary[["error", "standard_error"]], expected)
    wide = errors.pivot(index=[*keys[:3], "replicate"], columns="estimate")["error"]
    misses = wide["apparent"] - wide["true"]
    bias = result.bias().set_index(keys[:3]).sort_index()
    assert_allclose(bias["bias"], misses.groupby(keys[:3]).mean())
    assert_allclose(bias["rmse"] ** 2, (misses**2).groupby(keys[:3]).mean())


def test_a_replicate_does_not_depend_on_the_rest_of_the_run():
    whole = run(MODELS, n_train=[5, 10], estimates=["apparent", "true"])
    part = run({"other": MODELS["tree"]}, {"twin": scenarios()["twin"]}, n_replicates=3)
    assert_array_equal(part.values[0, 0, 0, 0], whole.values[1, 1, 1, 1, :3])
    assert len(np.unique(whole.values[1, 1, 1, 1])) > 3


def test_an_unseeded_run_is_new_and_can_be_repeated():
    first, second = run(random_state=None), run(random_state=None)
    assert not np.array_equal(first.values, second.values)
    assert_array_equal(run(random_state=first.random_state).values, first.values)


def test_nested_parts_are_seeded_and_nothing_else_changes():
    search = GridSearchCV(
        Pipeline([("rule", DummyClassifier())]),
        {"rule": [ExtraTreeClassifier(), KNeighborsClassifier(1)]},
        cv=KFold(2, shuffle=True),
    )
    before = pickle.dumps((search, np.random.get_state()))  # noqa: NPY002
    first, second = (run({"search": search}, n_replicates=3) for _ in range(2))
    assert_array_equal(first.values, second.values)
    assert pickle.dumps((search, np.random.get_state())) == before  # noqa: NPY002


def test_a_model_that_writes_on_its_input_harms_no_other():
    careless = make_pipeline(StandardScaler(copy=False), QuadraticDiscriminant())
    models = {"first": Threshold(), "careless": careless, "last": Threshold()}
    values = run(models, estimates=["true", "apparent"]).values
    assert_array_equal(values[:, :, 0], values[:, :, 2])


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_backends_give_the_serial_result(backend, serial):
    with parallel_config(backend):
        errors = run(MODELS, n_jobs=2, **SETTINGS).errors
    pd.testing.assert_frame_equal(errors, serial, check_exact=True)


def test_a_dask_cluster_gives_the_serial_result(serial, tmp_path):
    from dask.distributed import Client, LocalCluster, get_task_stream

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path / "dask",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
        get_task_stream() as stream,
        parallel_config("dask"),
    ):
        errors = run(MODELS, n_jobs=-1, memory=tmp_path, **SETTINGS).errors
    assert stream.data
    pd.testing.assert_frame_equal(errors, serial, check_exact=True)


def test_failures_are_counted_and_reported():
    class Fussy(Threshold):
        def fit(self, X, y):
            if X[0, 1] > 0:
                raise RuntimeError("not this sample")
            return super().fit(X, y)

    with pytest.warns(SkdiscWarning, match="'fussy' failed in .* not this") as caught:
        result = run({"fussy": Fussy(), "calm": Threshold()}, n_replicates=10)
    assert len(caught) == 1
    errors, summary = result.errors, result.summary()
    failed = errors["failure"] == "RuntimeError: not this sample"
    assert failed.equals(errors["error"].isna().rename("failure"))
    assert 0 < summary["n_failed"].sum() == failed.sum() < 20
    assert (summary["n_failed"] + summary["n_replicates"] == 10).all()
    assert summary["error"].notna().all()


def test_a_models_warning_is_given_once_and_is_no_failure():
    class Noisy(Threshold):
        def fit(self, X, y):
            warnings.warn("careful", RuntimeWarning, stacklevel=1)
            return super().fit(X, y)

    with pytest.warns(RuntimeWarning, match="careful") as caught:
        result = run({"noisy": Noisy()})
    assert len(caught) == 1
    assert not result.failures


@pytest.mark.parametrize(
    "model", [KMeans(3), GaussianMixture(3), make_pipeline(StandardScaler(), KMeans(3))]
)
def test_clusters_are_matched_to_classes(model):
    apart = Scenario({k: stats.norm(1000 * i) for i, k in enumerate("cab")})
    estimates = ["true", "apparent", "point632"]
    result = run(
        {"m": model}, {"s": apart}, estimates=estimates, n_bootstrap=2, n_replicates=2
    )
    assert (result.values == 0).all()


@pytest.mark.parametrize(
    ("model", "expected"),
    [(AgglomerativeClustering(2), 1 / 3), (DBSCAN(eps=1e-9), 1), (DBSCAN(eps=50), 0)],
)
def test_the_match_is_one_to_one(model, expected):
    apart = Scenario([stats.norm(0), stats.norm(1000), stats.norm(5000)])
    assert_allclose(
        run({"m": model}, {"s": apart}, estimates="apparent").values, expected
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": [LinearDiscriminant()]}, "`models` must be a mapping"),
        ({"models": {"m": LinearDiscriminant}}, "'m' must be a scikit-learn"),
        ({"models": {"m": LinearRegression()}}, "neither classes nor clusters"),
        ({"models": {"m": DBSCAN()}}, "cannot assign new rows"),
        ({"populations": {"s": [stats.norm()]}}, "Scenario 's' must be"),
        ({"n_train": [10, 0]}, "`n_train` must be a whole number"),
        ({"n_train": []}, "`n_train` must be one value or a list"),
        ({"estimates": "loo"}, "'leave_one_out'"),
        ({"random_state": -1}, "`random_state` must be"),
        ({"memory": 3}, "`memory` must be"),
        ({"n_test": 10**13}, "Lower `n_train` or `n_test`"),
        ({"n_replicates": 10**13}, "table of errors"),
    ],
)
def test_bad_requests_are_refused_before_any_work(settings, message):
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        run(**settings)
