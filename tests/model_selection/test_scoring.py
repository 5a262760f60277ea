import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
    learning_curve,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from skdisc import LinearDiscriminant
from skdisc.model_selection import bootstrap_error, point632
from tests.helpers import two

X, y = two(0, shift=0.8)


@pytest.mark.parametrize("plus", [True, False])
@pytest.mark.parametrize(
    "model",
    [
        LinearDiscriminant(),
        make_pipeline(StandardScaler(), KNeighborsClassifier(1)),
        RandomForestClassifier(3),
        ExtraTreeClassifier(max_depth=2),
        Perceptron(random_state=None),
    ],
)
def test_score_equals_the_direct_call(model, plus):
    frame = pd.DataFrame(X, columns=list("abc"))
    score = cross_val_score(model, frame, y, **point632(8, plus=plus, random_state=3))
    direct = bootstrap_error(model, frame, y, cv=8, random_state=3)
    assert score.tolist() == [1 - (direct.point632_plus if plus else direct.point632)]


def test_search_equals_the_direct_call_and_scores_new_rows_plainly():
    model = make_pipeline(StandardScaler(), ExtraTreeClassifier())
    grid = {"extratreeclassifier__max_depth": [3, None]}
    search = GridSearchCV(model, grid, n_jobs=2, **point632(10, random_state=0))
    results = search.fit(X, y).cv_results_
    for params, score in zip(
        results["params"], results["mean_test_score"], strict=True
    ):
        direct = bootstrap_error(
            model.set_params(**params), X, y, cv=10, random_state=0
        )
        assert score == 1 - direct.point632_plus
    search = pickle.loads(pickle.dumps(search))
    new, labels = two(1, shift=0.8)
    for rows in (np.arange(60), np.tile(np.arange(60), 2), [0, 0], [0, 59, 59, 0]):
        accuracy = np.mean(search.predict(new[rows]) == labels[rows])
        assert search.score(new[rows], labels[rows]) == accuracy


def test_candidates_share_resamples_without_a_seed():
    grid = {"shrinkage": [None] * 3}
    search = GridSearchCV(LinearDiscriminant(), grid, **point632(10)).fit(X, y)
    assert np.ptp(search.cv_results_["mean_test_score"]) == 0


def test_nested_cross_validation_is_plain_and_leaks_nothing():
    seen = []

    class Recording(GaussianNB):
        def fit(self, X, y):
            seen.extend(X[:, 0])
            return super().fit(X, y)

    search = GridSearchCV(Recording(), {"var_smoothing": [1e-9, 1]}, **point632(5))
    for train, test in StratifiedKFold(2).split(X, y):
        seen.clear()
        outer = cross_validate(search, X, y, cv=[(train, test)], return_estimator=True)
        assert set(seen) == set(X[train, 0])
        predicted = outer["estimator"][0].predict(X[test])
        assert outer["test_score"][0] == np.mean(predicted == y[test])


@pytest.mark.parametrize("model", [LogisticRegression(), LinearDiscriminant()])
def test_fit_parameters_are_refused(model):
    with pytest.raises(ValueError, match="sample_weight"):
        cross_val_score(model, X, y, params={"sample_weight": 1 + y}, **point632(5))


@pytest.mark.parametrize("model", [GaussianNB(), ExtraTreeClassifier()])
def test_learning_curves_are_refused(model):
    with pytest.raises(ValueError, match="learning_curve"):
        learning_curve(model, X, y, train_sizes=[35], **point632(5))


def test_other_wrong_uses_are_refused():
    model = GaussianNB()
    with pytest.raises(ValueError, match="groups"):
        cross_val_score(model, X, y, groups=np.arange(60) // 2, **point632(5))
    with pytest.raises(ValueError, match="never refitted"):
        cross_val_score(FrozenEstimator(model.fit(X, y)), X, y, **point632(5))
    with pytest.raises(ValueError, match="consistent folds"):
        HalvingGridSearchCV(model, {"var_smoothing": [0, 1]}, **point632(5)).fit(X, y)
