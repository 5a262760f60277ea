import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skdisc.distributions import Mixture

PARTS = [stats.norm(-20), stats.t(5, 20)]


def test_density_is_the_weighted_sum():
    parts = [stats.multivariate_normal([0, 1]), stats.multivariate_t([2, 0], df=3)]
    X = np.random.default_rng(0).normal(size=(9, 2))
    expected = 0.25 * parts[0].pdf(X) + 0.75 * parts[1].pdf(X)
    assert_allclose(Mixture(parts, [1, 3]).pdf(X), expected)
    nested = Mixture([Mixture(parts, [0.5, 0.5]), parts[1], parts[0]], [0.5, 0.5, 0])
    assert_allclose(nested.pdf(X), expected)
    assert nested.pdf(X[0]) == pytest.approx(expected[0])


def test_log_density_does_not_underflow():
    law = Mixture([stats.norm(0), stats.norm(1)], [0.5, 0.5])
    assert law.logpdf(1001) == pytest.approx(np.log(0.5) + stats.norm.logpdf(1000))


@pytest.mark.parametrize("fixed", [False, True])
def test_any_part_of_a_sample_follows_the_law(fixed):
    x = Mixture(PARTS, [0.3, 0.7], fixed_counts=fixed).rvs(8000, 0)[:4000]
    test = stats.kstest(x, lambda x: 0.3 * PARTS[0].cdf(x) + 0.7 * PARTS[1].cdf(x))
    assert test.pvalue > 0.01


def test_counts_are_binomial_unless_fixed():
    def counts(n, fixed):
        law = Mixture(PARTS, [0.3, 0.7], fixed_counts=fixed)
        return np.array([np.sum(law.rvs(n, seed) < 0) for seed in range(400)])

    assert counts(20, False).var() == pytest.approx(20 * 0.3 * 0.7, rel=0.25)
    assert (counts(20, True) == 6).all()
    assert counts(1, True).mean() == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize(
    ("components", "weights", "message"),
    [
        (PARTS, [1], "one weight for each of the 2"),
        (PARTS, [2, -1], "not be negative"),
        ([PARTS[0], stats.multivariate_normal([0, 0])], [1, 1], "component 1 has 2"),
        ([PARTS[0], "normal"], [1, 1], "Component 1 has no `logpdf`"),
    ],
)
def test_bad_parameters(components, weights, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Mixture(components, weights)
