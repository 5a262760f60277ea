import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import binomtest
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import ExtraTreeClassifier

from skdisc import LinearDiscriminant, QuadraticDiscriminant, SkdiscWarning
from skdisc.model_selection import (
    Bootstrap,
    GroupBootstrap,
    StratifiedBootstrap,
    _notices,
    bootstrap_error,
    leave_one_out_error,
)
from tests.helpers import load, reference, two


class Nearest(ClassifierMixin, BaseEstimator):
    """One nearest neighbour; a tie goes to the first class."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.members_ = [X[y == label] for label in self.classes_]
        return self

    def predict(self, X):
        gaps = np.array([cdist(X, rows).min(axis=1) for rows in self.members_])
        return self.classes_[gaps.round(9).argmin(axis=0)]


MODELS = {"lda": LinearDiscriminant(), "qda": QuadraticDiscriminant(), "1nn": Nearest()}


def pairs(resamples):
    return [(rows, np.setdiff1d(np.arange(len(rows)), rows)) for rows in resamples]


def refitting(model):
    """Hide a model's shortcuts behind a step that does nothing."""
    return make_pipeline(FunctionTransformer(), model)


def rare_class():
    X, y = two(29, 20, 2)
    return np.r_[X, np.random.default_rng(0).normal(5, 1, (3, 2))], np.r_[y, 2, 2, 2]


@pytest.mark.parametrize("name", [k for k in reference("errors_ipred") if "parts" in k])
def test_estimates_equal_r(name):
    case = reference("errors_ipred")[name]
    fixed = reference("resamples")[case["inputs"]["resamples"]]
    X, y = load(case["dataset"])
    y = fixed["inputs"].get("labels", y)
    model, expected = MODELS[case["inputs"]["model"]], case["outputs"]
    result = bootstrap_error(model, X, y, cv=pairs(fixed["outputs"]["indices"]))
    ipred = reference("errors_ipred")[name.replace("parts", "ipred")]["outputs"]
    assert {
        "apparent": result.apparent,
        "loo": leave_one_out_error(model, X, y).error,
        "oob_mean": result.out_of_bag,
        "err1": result.leave_one_out_bootstrap,
        "gamma": result.no_information,
        "err632": result.point632,
        "err632plus_clipped": result.point632_plus,
    } == pytest.approx(expected | ipred, abs=1e-12)


def test_point632_plus_is_sane_without_signal():
    X, y = two(17, 15, 2, 0)
    rng = np.random.RandomState(0)
    cv = pairs([rng.choice(30, 30) for _ in range(200)])
    linear = bootstrap_error(LinearDiscriminantAnalysis("lsqr"), X, y, cv=cv)
    assert (linear.apparent, linear.no_information) == pytest.approx((0.6, 0.5))
    assert linear.leave_one_out_bootstrap == pytest.approx(0.5896, abs=5e-5)
    assert linear.point632_plus == pytest.approx(0.5934, abs=5e-5)
    nearest = bootstrap_error(Nearest(), X, y, cv=cv)
    assert nearest.point632_plus == pytest.approx(0.3329, abs=5e-5)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_number_means_the_splitter(grouped):
    X, y = two(0, shift=0.7)
    groups = np.arange(60) % 12 if grouped else None
    splitter = (GroupBootstrap if grouped else StratifiedBootstrap)(30, random_state=4)
    model = LinearDiscriminant()
    direct = bootstrap_error(model, X, y, cv=30, groups=groups, random_state=4)
    for cv in (splitter, splitter.split(X, y, groups)):
        result = bootstrap_error(model, X, y, cv=cv, groups=groups)
        assert np.array_equal(result.row_losses, direct.row_losses)


@pytest.mark.parametrize("scaled", [False, True])
def test_shortcut_is_taken_and_equals_refitting(scaled, monkeypatch):
    X, y = two(1, shift=0.7)
    steps = [StandardScaler() if scaled else "passthrough", LinearDiscriminant()]
    model = make_pipeline(*steps)
    slow = bootstrap_error(refitting(model), X, y, cv=30, random_state=0)
    monkeypatch.setattr(LinearDiscriminant, "fit", None)
    fast = bootstrap_error(model, X, y, cv=30, random_state=0)
    assert np.array_equal(fast.row_losses, slow.row_losses)
    assert fast.point632_plus == slow.point632_plus


def test_costs_equal_brute_force():
    X, y = load("iris")
    X, names = X[:, :2], np.unique(y)
    costs = pd.DataFrame([[0, 1, 2], [3, 0, 5], [7, 1, 0]], names, names)
    cv, model = Bootstrap(25, random_state=0), LinearDiscriminant()
    result = bootstrap_error(model, X, y, cv=cv, costs=costs.iloc[::-1])
    loss, truth = costs.to_numpy(), names.searchsorted(y)
    losses = np.full((25, 150), np.nan)
    for b, (train, test) in enumerate(cv.split(X)):
        said = clone(model).fit(X[train], y[train]).predict(X[test])
        losses[b, test] = loss[truth[test], names.searchsorted(said)]
    fitted = names.searchsorted(model.fit(X, y).predict(X))
    assert np.allclose(result.row_losses, np.nanmean(losses, axis=0))
    assert result.out_of_bag == pytest.approx(np.nanmean(losses, axis=1).mean())
    assert result.apparent == pytest.approx(loss[truth, fitted].mean())
    assert result.no_information == pytest.approx(loss[np.ix_(truth, fitted)].mean())
    assert 0 < result.interval().low < result.point632_plus < result.interval().high < 7


def test_interval_counts_rows_or_groups():
    X, y = two(2, shift=9)
    model = LinearDiscriminant()
    for groups, trials in [(None, 60), (np.arange(60) % 12, 12)]:
        result = bootstrap_error(model, X, y, groups=groups, random_state=0)
        wilson = binomtest(0, trials).proportion_ci(0.9, "wilson")
        assert result.interval(0.9) == pytest.approx(tuple(wilson))
    assert pickle.loads(pickle.dumps(result)).interval() == result.interval()
    with pytest.raises(ValueError, match="confidence_level"):
        result.interval(95)


def test_interval_covers_a_rule_that_memorises():
    X, y = two(9, 1000, 2)
    new, labels = two(10, 3000, 2)
    true = np.mean(Nearest().fit(X, y).predict(new) != labels)
    result = bootstrap_error(Nearest(), X, y, cv=15, random_state=0)
    assert result.point632_plus + 0.02 < true < result.interval().high


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_stay_intact(frame):
    X, y = two(18)
    table = frame({"a": X[:, 0], "b": X[:, 1], "note": ["text"] * 60})
    select = make_column_transformer(("passthrough", ["a", "b"]))
    model = make_pipeline(select, LinearDiscriminant())
    labels = pd.Series(np.array(["no", "yes"])[y], index=range(99, 39, -1))
    result = bootstrap_error(model, table, labels, cv=10, random_state=0)
    plain = bootstrap_error(LinearDiscriminant(), X[:, :2], y, cv=10, random_state=0)
    assert result.point632_plus == plain.point632_plus


def test_lists_sparse_matrices_and_distances():
    X, y = two(3, shift=0.7)
    expected = bootstrap_error(Nearest(), X, y, cv=5, random_state=0).point632_plus
    for metric, data in [
        ("euclidean", X.tolist()),
        ("euclidean", sparse.coo_array(X)),
        ("precomputed", cdist(X, X)),
    ]:
        model = KNeighborsClassifier(1, metric=metric)
        result = bootstrap_error(model, data, y, cv=5, random_state=0)
        assert result.point632_plus == expected


def test_memory_is_linear_in_rows():
    X, y = two(18, 5000)
    tracemalloc.start()
    bootstrap_error(GaussianNB(), X, y, cv=10, random_state=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6  # an n by n array of bytes takes 100e6
    with pytest.raises(MemoryError, match="fewer resamples"):
        bootstrap_error(GaussianNB(), X, y, cv=10**11)


@pytest.mark.parametrize(
    "model",
    [
        LinearDiscriminantAnalysis(priors=[0.5, 0.3, 0.2]),
        LinearDiscriminant(priors={0: 0.5, 1: 0.3, 2: 0.2}, costs=1 - np.eye(3)),
        refitting(LinearDiscriminant(priors=np.array([0.5, 0.3, 0.2]))),
        GridSearchCV(LinearDiscriminant(), {"priors": [[0.5, 0.3, 0.2]]}, cv=2),
    ],
)
def test_priors_and_costs_are_cut_to_the_classes_present(model):
    X, y = rare_class()
    train, test = np.arange(0, 40, 2).repeat(2), np.r_[1:40:2, 40:43]
    result = bootstrap_error(model, X, y, cv=[(train, test)])
    cut = LinearDiscriminant(priors=[5 / 8, 3 / 8]).fit(X[train], y[train])
    assert result.n_failed == 0
    assert np.array_equal(result.row_losses[test], cut.predict(X[test]) != y[test])


def test_a_resample_of_one_class_predicts_it():
    X, y = two(4)
    cv = [(np.arange(30, 50), np.arange(25, 30))]
    assert bootstrap_error(LogisticRegression(), X, y, cv=cv).out_of_bag == 1


class NeedsThreeClasses(Nearest):
    def fit(self, X, y):
        if len(set(y)) < 3:
            raise RuntimeError("too few classes")
        return super().fit(X, y)


def test_failed_fits_are_counted_and_left_out():
    X, y = rare_class()
    splits = list(Bootstrap(100, random_state=0).split(X))
    good = [split for split in splits if 2 in y[split[0]]]
    bad = [split for split in splits if 2 not in y[split[0]]]
    with pytest.warns(
        SkdiscWarning, match=f"{len(bad)} of the refits.*too few"
    ) as said:
        result = bootstrap_error(NeedsThreeClasses(), X, y, cv=splits)
    assert (len(said), result.n_failed, result.n_resamples) == (1, len(bad), len(good))
    expected = bootstrap_error(Nearest(), X, y, cv=good)
    assert result.point632_plus == expected.point632_plus
    with pytest.raises(ValueError, match=r"refits failed.*too few classes"):
        bootstrap_error(NeedsThreeClasses(), X, y, cv=bad)


class Grumbles(Nearest):
    def fit(self, X, y):
        warnings.warn("always", UserWarning, stacklevel=1)
        if len(np.unique(X, axis=0)) < len(X):
            warnings.warn(f"copies {X.sum()}", ConvergenceWarning, stacklevel=1)
        return super().fit(X, y)


def test_warnings_come_once():
    with pytest.warns() as said:
        result = bootstrap_error(Grumbles(), *two(5), cv=20, random_state=0)
    assert [w.category for w in said] == [UserWarning, ConvergenceWarning]
    assert "first of 20" in str(said[1].message)
    assert result.n_failed == 0


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_do_not_change_an_unseeded_estimator(backend):
    X, y = two(6, shift=0.7)
    filters, state = list(warnings.filters), np.random.get_state()[2]  # noqa: NPY002
    serial = bootstrap_error(ExtraTreeClassifier(), X, y, cv=20, random_state=0)
    assert state == np.random.get_state()[2]  # noqa: NPY002
    with parallel_config(backend):
        shared = bootstrap_error(
            ExtraTreeClassifier(), X, y, cv=20, random_state=0, n_jobs=2
        )
    assert np.array_equal(serial.row_losses, shared.row_losses, equal_nan=True)
    assert filters == warnings.filters


def test_threads_get_the_configuration_and_leave_the_warning_filters_alone():
    seen = []

    class Spy(Nearest):
        def fit(self, X, y):
            seen.append((get_config()["working_memory"], warnings.filters))
            return super().fit(X, y)

    with parallel_config("threading"), config_context(working_memory=7):
        bootstrap_error(Spy(), *two(6), cv=20, n_jobs=2)
    assert [memory for memory, _ in seen] == [7] * 21
    assert len({id(filters) for _, filters in seen[1:]}) == 1


def test_progress_shows_only_for_long_work(capsys, monkeypatch):
    X, y = two(7)
    bootstrap_error(Nearest(), X, y, cv=5)
    monkeypatch.setattr(_notices, "_PATIENCE", -1)
    bootstrap_error(Nearest(), X, y, cv=5, progress=False)
    assert not capsys.readouterr().err
    assert bootstrap_error(Nearest(), X, y, cv=5).n_resamples == 5
    assert "Refitting" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": 0}, "`cv` must be a whole number"),
        ({"cv": 2.5}, "`cv` must be a whole number"),
        ({"cv": [(range(60), range(60))]}, "test on others"),
        ({"cv": [([0, 60], [1])]}, "from 0 to 59"),
        ({"cv": []}, "no split"),
        ({"groups": [1, 2]}, "`groups` has shape"),
        ({"costs": [[0, 1]]}, "`costs` has shape"),
        ({"y": np.zeros(60)}, "two classes"),
        ({"X": np.full((60, 3), np.nan)}, "missing values"),
        ({"estimator": LinearRegression()}, "Pass a classifier"),
        ({"estimator": FrozenEstimator(GaussianNB().fit(*two(8)))}, "never refitted"),
    ],
)
def test_misuse_is_named(arguments, message):
    X, y = two(8)
    with pytest.raises(ValueError, match=message):
        bootstrap_error(**{"estimator": MODELS["lda"], "X": X, "y": y} | arguments)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_classes_of_one_row_count_as_errors():
    X, y = two(0, n=20, shift=9)
    X, y = np.r_[X, 50 * np.arange(1, 11)[:, None] * np.ones(3)], np.r_[y, 2:12]
    result = bootstrap_error(LinearDiscriminant(), X, y, random_state=0)
    assert result.leave_one_out_bootstrap == pytest.approx(0.2)
    assert result.interval().low < 0.2 < result.interval().high
