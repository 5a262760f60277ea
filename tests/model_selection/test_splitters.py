import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score, cross_validate

from skdisc import SkdiscWarning
from skdisc.model_selection import Bootstrap, GroupBootstrap, StratifiedBootstrap
from tests.helpers import two

labels = st.lists(st.integers(0, 3), min_size=5, max_size=60).map(np.array)


@given(labels, st.integers(0, 99))
def test_stratified_keeps_class_sizes_and_tests_every_class(y, seed):
    splits = list(StratifiedBootstrap(20, random_state=seed).split(y, y))
    assert len(splits) == 20
    for train, test in splits:
        assert np.array_equal(np.bincount(y[train]), np.bincount(y))
        assert np.array_equal(test, np.setdiff1d(np.arange(len(y)), train))
        assert set(y[test]) == set(np.flatnonzero(np.bincount(y) > 1))


@given(labels)
def test_label_names_do_not_change_resamples(y):
    cv = StratifiedBootstrap(5, random_state=0)
    renamed = np.array(list("dcba"))[y]
    for one, other in zip(cv.split(y, y), cv.split(y, renamed), strict=True):
        assert np.array_equal(one[0], other[0])


def test_every_row_is_equally_likely():
    splits = Bootstrap(4000, random_state=0).split(range(30))
    counts = np.array([np.bincount(train, minlength=30) for train, _ in splits])
    assert np.allclose(counts.mean(axis=0), 1, atol=0.06)
    assert np.allclose((counts == 0).mean(axis=0), (29 / 30) ** 30, atol=0.03)


def test_groups_are_drawn_whole():
    groups = np.array(list("abcabcaab"))
    for train, test in GroupBootstrap(30, random_state=0).split(groups, None, groups):
        counts = np.bincount(train, minlength=9)
        assert all(np.ptp(counts[groups == name]) == 0 for name in "abc")
        assert counts[:3].sum() == 3
        assert len(test) and not set(groups[train]) & set(groups[test])


def test_groups_are_routed():
    X, y = two(0)
    cv, groups = GroupBootstrap(3, random_state=0), np.arange(60) % 10
    model = LinearDiscriminantAnalysis()
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_validate(model, X, y, cv=cv, params={"groups": groups})
    direct = cross_val_score(model, X, y, cv=cv, groups=groups)
    assert np.array_equal(routed["test_score"], direct)


def test_probability_scores_are_defined_with_a_rare_class():
    X, y = two(29, 20, 2)
    X, y = np.r_[X, np.random.default_rng(0).normal(5, 1, (3, 2))], np.r_[y, 2, 2, 2]
    scores = cross_validate(
        LinearDiscriminantAnalysis(),
        X,
        y,
        cv=StratifiedBootstrap(30, random_state=0),
        scoring=["neg_log_loss", "roc_auc_ovr"],
    )
    assert np.isfinite(scores["test_neg_log_loss"]).all()
    assert scores["test_roc_auc_ovr"].min() > 0.7


def test_misuse_is_named():
    with pytest.raises(ValueError, match="n_splits"):
        Bootstrap(0)
    with pytest.raises(ValueError, match="pass y"):
        next(StratifiedBootstrap().split(range(5)))
    with pytest.raises(ValueError, match="pass `groups`"):
        next(GroupBootstrap().split(range(5)))
    with pytest.raises(ValueError, match="at least 2 groups"):
        next(GroupBootstrap().split(range(5), groups=[1] * 5))
    with pytest.warns(SkdiscWarning, match="Use GroupBootstrap"):
        next(Bootstrap().split(range(5), groups=range(5)))
