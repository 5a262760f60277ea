"""A search inside a resample must not be tested on copies of its training rows."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedShuffleSplit,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from skdisc import KernelDensityClassifier
from skdisc.model_selection import Bootstrap, bootstrap_error, point632
from skdisc.model_selection._nesting import CopiesTogether
from tests.helpers import two


class Witness(GaussianNB):
    """Records how many of the rows that it predicts it was trained on."""

    shares = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        self.seen_ = X[:, 0]
        return super().fit(X, y)

    def predict_proba(self, X):
        self.shares.append(np.isin(X[:, 0], self.seen_).mean())
        return super().predict_proba(X)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def search(model, cv):
    return GridSearchCV(model, {}, cv=cv, error_score="raise")


@pytest.mark.parametrize(
    "model",
    [
        search(Witness(), None),
        search(Witness(), KFold(3, shuffle=True)),
        search(Witness(), ShuffleSplit(2, test_size=0.3)),
        search(Witness(), LeaveOneOut()),
        search(Witness(), Bootstrap(3)),
        search(search(Witness(), 2), 2),
        make_pipeline("passthrough", search(Witness(), 3)),
        GridSearchCV(make_pipeline(Witness()), {"witness": [search(Witness(), 2)]}),
        CalibratedClassifierCV(Witness(), cv=3, ensemble=False),
        TunedThresholdClassifierCV(Witness(), cv=0.4, thresholds=5),
    ],
)
def test_no_inner_fit_is_tested_on_a_copy(model):
    Witness.shares.clear()
    result = bootstrap_error(model, *two(0, 15), cv=2, random_state=0)
    assert result.n_failed == 0
    assert len(Witness.shares) > 3
    assert [share for share in Witness.shares if share] == [1]  # the apparent error


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_inner_folds_respect_groups(cv):
    X, y = two(1)
    X[:, 0] = groups = np.arange(60) % 15
    Witness.shares.clear()
    bootstrap_error(search(Witness(), cv), X, y, cv=3, groups=groups, random_state=0)
    assert [share for share in Witness.shares if share] == [1]


def test_point632_inside_and_outside_a_search():
    X, y = two(2, 15)
    Witness.shares.clear()
    cross_val_score(search(Witness(), 3), X, y, **point632(3, random_state=0))
    inner = GridSearchCV(Witness(), {}, **point632(3, random_state=0))
    assert bootstrap_error(inner, X, y, cv=3, random_state=0).n_failed == 0
    assert set(Witness.shares) == {0, 1}


def test_a_tuned_bandwidth_does_not_collapse():
    chosen = []

    class Recording(GridSearchCV):
        def fit(self, X, y):
            chosen.append(super().fit(X, y).best_params_["bandwidth"])
            return self

    grid = {"bandwidth": [1.6, 0.8, 0.4, 0.2, 0.1, 0.05]}
    model = Recording(KernelDensityClassifier(), grid)
    bootstrap_error(model, *two(3, 50, 2, 1.0), cv=10, random_state=0)
    assert np.median(chosen[1:]) >= 0.4  # 0.1 with ordinary folds


def test_shuffled_inner_folds_are_seeded():
    grid = {"var_smoothing": [1e-9, 1, 5, 50]}
    model = GridSearchCV(GaussianNB(), grid, cv=KFold(2, shuffle=True))
    X, y = two(4, shift=0.3)
    one, other = (bootstrap_error(model, X, y, cv=4, random_state=0) for _ in "12")
    assert np.array_equal(one.row_losses, other.row_losses, equal_nan=True)


def test_fixed_inner_rows_are_refused():
    X, y = two(5)
    model = search(GaussianNB(), list(KFold(3).split(X)))
    with pytest.raises(ValueError, match="lists fixed rows"):
        bootstrap_error(model, X, y, cv=3)


@pytest.mark.parametrize(
    "cv",
    [StratifiedShuffleSplit(3, test_size=0.3), RepeatedStratifiedKFold(n_repeats=2)],
)
def test_any_inner_splitter_keeps_groups_whole(cv):
    groups, rows = np.arange(160) // 4, np.random.default_rng(0).integers(0, 160, 160)
    folds = list(
        CopiesTogether(cv, rows, groups[rows], 0).split(rows[:, None], groups[rows] % 2)
    )
    assert len(folds) == cv.get_n_splits()
    for train, test in folds:
        assert len(train) + len(test) == 160
        assert not set(groups[rows[train]]) & set(groups[rows[test]])


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    "model",
    [
        RidgeClassifierCV(store_cv_results=True),
        GridSearchCV(GaussianNB(), {"var_smoothing": [0.1, 1]}),
    ],
)
def test_small_resamples_can_still_be_tuned(model):
    assert bootstrap_error(model, *two(0, n=5), cv=3, random_state=0).n_failed == 0
