"""The default bandwidth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.metrics import log_loss

from skdisc import KernelDensityClassifier
from skdisc._compute import merge_copies
from skdisc._kernel._candidates import View
from skdisc._kernel._warp import NO_WARP
from tests.helpers import two


@settings(max_examples=3)
@given(st.integers(0, 10**6), st.booleans())
def test_closed_form_equals_leaving_the_row_out(seed, whole):
    rng = np.random.default_rng(seed)
    X, y = two(seed, n=6, p=2)
    distinct = merge_copies(
        X, [np.arange(6), np.arange(6, 12)], rng.integers(1, 4, 12) * 1.0
    )
    view, mass = View(X, distinct, NO_WARP), distinct.weights if whole else np.ones(12)
    Z, n = view.Z, distinct.weights.sum()
    for rule, densities in list(view.family(np.arange(12), mass))[::5]:
        for i in 0, 7:
            left = distinct.weights - (np.arange(12) == i) * mass
            weights = [left * (y == k) for k in (0, 1)]
            scatters = [np.cov(Z.T, aweights=w, ddof=0) * w.sum() for w in weights]
            for k, w in enumerate(weights):
                own = scatters[k] / (distinct.weights[y == k].sum() - 1 - (y[i] == k))
                C = (1 - rule.pooling) * own + rule.pooling * sum(scatters) / (n - 3)
                C = (1 - rule.shrinkage) * C + rule.shrinkage * np.eye(2)
                mean = w @ Z / w.sum()
                centres = mean + np.sqrt(1 - rule.width**2) * (Z - mean)
                logs = multivariate_normal(Z[i], rule.width**2 * C).logpdf(centres)
                # Factors that all classes share are left out of the closed form.
                shared = np.log(2 * np.pi * rule.width**2)
                assert_allclose(
                    densities[k, i] - shared, logsumexp(logs, b=w / w.sum())
                )


def among_noise(kind, n, seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], n)
    X, side = rng.normal(size=(2 * n, 10)), rng.choice([-1, 1], 2 * n)
    X[:, 0] += 1.5 * side if kind == "xor" else 3 * (y + side)
    X[:, 1] += 1.5 * side * (2 * y - 1) * (kind == "xor")
    return X, y


@pytest.mark.parametrize(
    ("kind", "bayes", "relevant"), [("xor", 0.125, 2), ("stripes", 0.1, 1)]
)
def test_irrelevant_features_are_found(kind, bayes, relevant):
    model = KernelDensityClassifier().fit(*among_noise(kind, 200, 0))
    assert 1 - model.score(*among_noise(kind, 3000, 1)) < bayes + 0.04
    assert model.feature_importances_[:relevant].sum() > 0.7
    assert model.rules_.kernel[0] == "relevance"
    assert model.rules_.weight.sum() == pytest.approx(1)


def test_skewed_features_are_straightened():
    (X, y), (queries, truth) = two(0, n=150), two(1, n=3000)
    X[:, 1], queries[:, 1] = np.exp(2 * X[:, 1]), np.exp(2 * queries[:, 1])
    model = KernelDensityClassifier().fit(X, y)
    assert_array_equal(model.transformed_features_, [1])
    assert model.score(queries, truth) > 0.885  # the Bayes rule scores 0.903


def test_probabilities_are_calibrated():
    queries, truth = two(1, n=3000)
    best = 1 / (1 + np.exp(-1.5 * (queries - 0.75).sum(axis=1)))
    proba = KernelDensityClassifier().fit(*two(0, n=200)).predict_proba(queries)
    assert log_loss(truth, proba) < log_loss(truth, best) + 0.01


@pytest.mark.parametrize("p", [1, 3])
def test_copies_do_not_shrink_the_bandwidth(p):
    X, y = two(0, n=80, p=p)
    once = KernelDensityClassifier().fit(X, y)
    for weight in 3, 10**6:
        heavy = KernelDensityClassifier().fit(X, y, sample_weight=np.full(160, weight))
        assert_allclose(heavy.predict_proba(X), once.predict_proba(X))
    rows, (queries, truth) = (
        np.random.default_rng(0).integers(0, 160, 160),
        two(1, 2000, p),
    )
    copied, distinct = (
        log_loss(
            truth, KernelDensityClassifier().fit(X[r], y[r]).predict_proba(queries)
        )
        for r in (rows, np.unique(rows))
    )
    assert copied < distinct + 0.05


def test_natural_ties_are_evidence():
    X = np.random.default_rng(0).integers(0, 2, (400, 4))
    parity = X.sum(axis=1) % 2
    assert KernelDensityClassifier().fit(X[:200], parity[:200]).score(X, parity) == 1


def test_a_rare_class_survives_the_subset():
    X, y = two(0, n=7000, p=1, shift=0)
    X, y = np.r_[X[:7000], X[-10:] + 9], y[:7010]
    assert_array_equal(KernelDensityClassifier().fit(X, y).predict([[0], [9]]), [0, 1])


def test_the_joint_density_integrates_to_the_priors():
    X, y = two(0, n=200, p=1)
    model = KernelDensityClassifier(priors=[0.3, 0.7]).fit(X, y)
    masses = (
        np.exp(model.predict_joint_log_proba(np.arange(-10, 12, 0.01)[:, None])).sum(
            axis=0
        )
        / 100
    )
    assert masses.sum() == pytest.approx(1)
    assert_allclose(masses, [0.3, 0.7], atol=0.02)
