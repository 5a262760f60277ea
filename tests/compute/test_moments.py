"""Moments, whitening and distances against their plain formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skdisc._compute import class_moments, distinct_rows, squared_distances, whiten

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("spread", ["each", "pooled", "diagonal"])
@given(seeds, st.sampled_from([30, 5000]), st.sampled_from([2, 20]))
def test_moments(spread, seed, n, p):
    rng = np.random.default_rng(seed)
    X, y, weights = (
        rng.normal(size=(n, p)),
        rng.permutation(np.arange(n) % 3),
        rng.random(n),
    )
    members = [np.flatnonzero(y == k) for k in range(3)]
    moments = class_moments(X, members, weights, spread)
    scatters = np.array(
        [
            np.cov(X[m].T, aweights=weights[m], ddof=0) * weights[m].sum()
            for m in members
        ]
    )
    expected = {
        "each": scatters,
        "pooled": scatters.sum(axis=0)[None],
        "diagonal": scatters.diagonal(0, 1, 2),
    }
    assert_allclose(moments.scatters, expected[spread], atol=1e-9)
    assert_allclose(
        moments.means, [np.average(X[m], 0, weights[m]) for m in members], atol=1e-12
    )


@pytest.mark.parametrize("n_rows", [0, 10**9])
@given(seeds, st.sampled_from([1, 2, 7, 40]), st.sampled_from([2, 30]))
def test_distances(n_rows, seed, p, M):
    rng = np.random.default_rng(seed)
    roots, means, Z = (
        rng.normal(size=(M, p, 3 * p)),
        rng.normal(size=(M, p)),
        rng.normal(size=(133, p)),
    )
    covariances = roots @ roots.swapaxes(1, 2)
    whiteners, log_roots = whiten(covariances)
    expected = [
        cdist([m], Z, "mahalanobis", VI=np.linalg.inv(C))[0] ** 2
        for m, C in zip(means, covariances, strict=True)
    ]
    assert_allclose(squared_distances(Z, means, whiteners, n_rows), expected)
    assert_allclose(2 * log_roots, np.linalg.slogdet(covariances)[1])


@given(seeds, st.integers(1, 4))
def test_distinct_rows(seed, p):
    X = np.random.default_rng(seed).integers(0, 3, (40, p)) * 1.0
    (rows, weights), (expected, counts) = (
        distinct_rows(X, np.ones(40)),
        np.unique(X, axis=0, return_counts=True),
    )
    assert_array_equal(X[rows], expected)
    assert_array_equal(weights, counts)
