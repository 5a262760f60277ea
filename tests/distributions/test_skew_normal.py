import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from skdisc.distributions import MultivariateSkewNormal
from tests.helpers import reference


@pytest.mark.parametrize("name", reference("distributions"))
def test_equals_sn(name):
    case = reference("distributions")[name]
    given, expected = case["inputs"], case["outputs"]
    law = MultivariateSkewNormal(given["xi"], given["Omega"], given["alpha"])
    assert_allclose(law.logpdf(given["x"]), expected["logpdf"], rtol=1e-11)
    assert_allclose(law.mean, expected["mean"], rtol=1e-12)
    assert_allclose(law.cov, expected["cov"], rtol=1e-12)


@given(st.integers(0, 2**31), st.integers(1, 5), st.sampled_from([0, 1, 50]))
def test_sample_moments_match_the_formulas(seed, p, slant):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(p, p + 1)) * 10.0 ** rng.integers(-6, 7, (p, 1))
    law = MultivariateSkewNormal(root[:, 0], root @ root.T, slant * rng.normal(size=p))
    n, sd = 20_000, np.sqrt(law.cov.diagonal())
    Z = (law.rvs(n, rng).reshape(n, p) - law.mean) / sd
    assert_allclose(Z.mean(axis=0), 0, atol=5 / np.sqrt(n))
    assert_allclose(Z.T @ Z / n, law.cov / np.outer(sd, sd), atol=8 / np.sqrt(n))


def test_one_feature_is_scipys_skew_normal():
    law, peer = MultivariateSkewNormal(1, 4, -3), stats.skewnorm(-3, 1, 2)
    x = np.linspace(-6, 4, 11)
    assert_allclose(law.pdf(x), peer.pdf(x))
    assert law.logpdf(0.5) == pytest.approx(peer.logpdf(0.5))
    assert stats.kstest(law.rvs(5000, 0), peer.cdf).pvalue > 0.01


def test_far_tails():
    law, x = MultivariateSkewNormal([0], [[1]], [1]), 1e4
    # Mills' ratio: Phi(-x) is phi(x) / x, to a part in x squared.
    assert law.logpdf([[-x]]) == pytest.approx(-(x**2) - np.log(np.pi * x), abs=1e-6)
    pair = MultivariateSkewNormal([0, 0], np.eye(2) / 9, [5, -5])
    assert pair.logpdf([1e308, 1e308]) == -np.inf


def test_shapes():
    law = MultivariateSkewNormal([0, 0], np.eye(2), [1, 2])
    assert law.rvs((3, 4), 0).shape == (3, 4, 2)
    assert law.rvs(0).shape == (0, 2)
    assert law.logpdf(np.zeros((3, 4, 2))).shape == (3, 4)
    with pytest.raises(ValueError, match="has 2 features"):
        law.logpdf(np.zeros((5, 1)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scale": [[1, 2], [2, 1]]}, "positive definite"),
        ({"scale": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"slant": [1]}, "`slant` has shape"),
        ({"location": [0, np.nan]}, "`location` must be an array of finite"),
    ],
)
def test_bad_parameters(change, message):
    good = {"location": [0, 0], "scale": np.eye(2), "slant": [1, 1]}
    with pytest.raises(ValueError, match=message):
        MultivariateSkewNormal(**good | change)
