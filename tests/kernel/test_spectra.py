"""The normal rule with corrected covariances, which is one candidate of "auto"."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from skdisc import KernelDensityClassifier, QuadraticDiscriminant
from skdisc._compute import LeftOut, class_moments
from skdisc._kernel._spectra import SHRINKAGE, corrected_covariances, left_out_densities


def moments_of(X, y, weights):
    members = [np.flatnonzero((y == k) & (weights > 0)) for k in np.unique(y)]
    return class_moments(X, members, weights, "each")


@given(st.integers(0, 999), st.integers(2, 4), st.booleans())
def test_closed_form_equals_leaving_the_row_out(seed, K, whole):
    rng = np.random.default_rng(seed)
    y = np.arange(12 * K) % K
    X = rng.normal(size=(len(y), 4)) * rng.uniform(0.5, 2, (K, 4))[y] + y[:, None]
    weights = rng.integers(1, 4, len(y)) * 1.0
    mass = weights if whole else np.ones(len(y))
    found = left_out_densities(LeftOut(X, y, mass), moments_of(X, y, weights))
    for row in range(K):
        rest = moments_of(X, y, weights - mass * (np.arange(len(y)) == row))
        rest.scatters[y[row]] += SHRINKAGE * mass[row] * np.eye(4)  # stays fixed
        laws = map(multivariate_normal, rest.means, corrected_covariances(rest))
        expected = [law.logpdf(X[row]) for law in laws]
        assert_allclose(np.diff(found[:, row]), np.diff(expected), atol=1e-8)


def test_noise_is_removed_and_a_real_difference_kept():
    y, truth = np.repeat([0, 1], 200), np.r_[np.ones(9), 4]
    X = np.random.default_rng(0).normal(size=(400, 10)) * truth ** (y[:, None] / 2)
    moments = moments_of(X, y, np.ones(400))
    plain, corrected = (
        np.log(np.sort(np.linalg.eigvals(np.linalg.solve(*pair)).real) / truth)
        for pair in (moments.covariances(), corrected_covariances(moments))
    )
    assert corrected @ corrected < plain @ plain / 3
    assert abs(corrected[-1]) < 0.25


def test_the_default_beats_qda_when_classes_differ_in_few_directions():
    rng = np.random.default_rng(0)
    y = np.tile([0, 1], 3200)
    X = rng.normal(size=(len(y), 20)) * np.r_[3, 1 / 3, np.ones(18)] ** y[:, None]
    X = X @ np.linalg.qr(rng.normal(size=(20, 20)))[0]
    default, plain = (
        model.fit(X[:400], y[:400]).score(X[400:], y[400:])
        for model in (KernelDensityClassifier(), QuadraticDiscriminant())
    )
    assert default > plain + 0.015
