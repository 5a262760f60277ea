"""The compiled kernel sums against their plain formulas."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from skdisc._compute._lanes import WIDTH, exp2, load, log2, store
from skdisc._compute.kernel_grid import bounded_log_sums, plan_grid
from skdisc._compute.kernel_scans import PairScatter, kernel_rows, scan_widths
from skdisc._compute.kernel_sums import log_kernel_sums

seeds = st.integers(0, 10**6)


def test_exp2_and_log2():
    @numba.njit
    def both(t, powers, logs):
        for i in range(0, len(t), WIDTH):
            store(powers, i, exp2(load(t, i)))
            store(logs, i, log2(load(powers, i)))

    t = np.r_[np.linspace(-2, 2, 1600), np.linspace(-970, 970, 1600)]
    powers, logs = np.empty_like(t), np.empty_like(t)
    both(t, powers, logs)
    assert_allclose(powers[:1600], np.exp2(t[:1600]), rtol=5e-14)
    assert_allclose(powers, np.exp2(t), rtol=1e-13)  # the rounding of t itself
    assert_allclose(logs, np.log2(powers), rtol=1e-15, atol=1e-14)


@pytest.mark.parametrize("p", [0, 1, 2, 9, 30])
@pytest.mark.parametrize("spread", [0.3, 5, 8, 1e4])
@given(seeds, st.sampled_from([2, 16, 17, 1100]))
def test_sums(p, spread, seed, n):
    rng = np.random.default_rng(seed)
    points, log_weights = rng.normal(0, spread, (n, p)), rng.normal(0, 5, n)
    queries = rng.normal(size=(101, p)) * rng.choice([0, spread, 1e6], (101, 1))
    own = rng.integers(-1, n, 101)
    queries[::2] += points[own[::2]]
    exponents = log_weights - cdist(queries, points, "sqeuclidean") / 2
    exponents[own >= 0, own[own >= 0]] = -np.inf
    sums = log_kernel_sums(queries, points, log_weights, own=own)
    assert_allclose(sums, logsumexp(exponents, axis=1), rtol=1e-13, atol=1e-10)


@given(seeds)
def test_many_widths_in_one_pass(seed):
    rng = np.random.default_rng(seed)
    queries, tilts, points = rng.normal(size=(3, 21, 3))
    widths, pulls, stretches = (
        rng.uniform(0.05, 1, 4),
        rng.random(4),
        1 + rng.random((21, 4)),
    )
    log_weights = rng.normal(size=21)
    gaps = (
        stretches[..., None, None] * queries[:, None, None]
        - pulls[:, None, None] * points
    )
    distances = (gaps**2).sum(axis=3) + np.einsum("ihjd,id->ihj", gaps, tilts) ** 2
    exponents = log_weights - distances / 2 / widths[:, None] ** 2
    exponents[range(21), :, range(21)] = -np.inf
    sums = scan_widths(
        queries, points, log_weights, np.arange(21), widths, pulls, stretches, tilts
    )
    assert_allclose(sums, logsumexp(exponents, axis=2), atol=1e-10)


@given(seeds)
def test_scatter_of_pairs(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(300, 3)), rng.random(300)
    kernel = (
        weights * np.exp(-cdist(points, points, "sqeuclidean") / 2) * (1 - np.eye(300))
    )
    scatter = PairScatter(points)
    for rows, values, sums, logs in kernel_rows(
        points, np.log(weights), [np.arange(300)]
    ):
        assert_allclose(np.exp(logs), kernel[rows].sum(axis=1))
        scatter.add(rows, values, np.exp(logs) / sums, sums)
    gaps = points[:, None] - points
    expected = np.einsum("ij,ija,ijb->ab", kernel, gaps, gaps)
    assert_allclose(scatter.result(diagonal=False), expected)
    assert_allclose(scatter.result(diagonal=True), expected.diagonal())


@pytest.mark.parametrize("p", [1, 2, 3])
@given(seeds, st.sampled_from([0.1, 1e-3, 1e-8]))
def test_the_grid_brackets_the_sums(p, seed, error):
    rng = np.random.default_rng(seed)
    points, queries = rng.normal(0, 2, (20_000, p)), rng.normal(0, 6, (200, p))
    points[:3], queries[:2] = rng.normal(0, 1e9, (3, p)), 0
    queries[2], log_weights = points[0], rng.normal(size=20_000)
    plan = plan_grid(points, 10**6, error)
    assert 3 <= (~plan.inside).sum() < 200
    lower, upper = bounded_log_sums(queries, points, log_weights, plan)
    exact = log_kernel_sums(queries, points, log_weights)
    assert (lower <= exact + 1e-12).all() and (exact <= upper + 1e-12).all()
    assert upper[0] - lower[0] < 2 * error
