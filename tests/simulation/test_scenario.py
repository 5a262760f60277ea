from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skdisc.simulation import Scenario

COV = np.array([[4, 1.5], [1.5, 1]])


@pytest.mark.parametrize(
    "law",
    [
        stats.multivariate_normal([1, -2], COV),
        stats.multivariate_normal([1, -2], [[1, 2], [2, 4]], allow_singular=True),
        stats.multivariate_t([1, -2], COV, df=2.5),
        stats.multivariate_t([1, -2], COV, df=np.inf),
    ],
)
def test_samples_follow_scipys(law):
    ours = Scenario([law, law]).sample(4000, 0)[0]
    theirs = law.rvs(8000, random_state=1)
    for direction in ([1, 0], [0, 1], [1, -3]):
        assert stats.ks_2samp(ours @ direction, theirs @ direction).pvalue > 0.001
    assert np.isfinite(law.logpdf(ours)).all()


def test_labels_sizes_and_priors_are_matched_by_name():
    laws = {"z": stats.norm(100), "a": stats.norm(0)}
    scenario = Scenario(laws, priors={"z": 0.9, "a": 0.1})
    X, y = scenario.sample({"z": 1, "a": 3}, 0)
    assert y.tolist() == ["a", "a", "a", "z"]
    assert_allclose(X, [[0], [0], [0], [100]], atol=5)
    assert_allclose(scenario.oracle().predict_proba([[50]]), [[0.1, 0.9]])


@pytest.mark.parametrize("prior", [0.5, 0.9])
@pytest.mark.parametrize("shift", [0.1, 2, 6])
def test_bayes_error_equals_the_closed_form(prior, shift):
    scenario = Scenario([stats.norm(0), stats.norm(shift)], [prior, 1 - prior])
    cut = shift / 2 + np.log(prior / (1 - prior)) / shift
    exact = prior * stats.norm.sf(cut) + (1 - prior) * stats.norm.cdf(cut - shift)
    assert scenario.bayes_error() == pytest.approx(exact, abs=0.001)


def test_bayes_error_with_bounded_supports():
    scenario = Scenario([stats.uniform(0, 2), stats.uniform(1, 2), stats.uniform(9)])
    assert scenario.bayes_error() == pytest.approx(1 / 6, abs=0.001)


def test_bad_requests():
    pair = [stats.norm(), stats.norm(1)]
    with pytest.raises(ValueError, match="at least two"):
        Scenario(pair[:1])
    with pytest.raises(ValueError, match="class 1 has 2"):
        Scenario([pair[0], stats.multivariate_normal([0, 0])])
    with pytest.raises(ValueError, match="one for each of 0 and 1"):
        Scenario(pair).sample([1, 2, 3])
    with pytest.raises(MemoryError, match="Draw fewer"):
        Scenario(pair).sample(10**13)


def test_threads_can_share_a_scenario_with_text_labels():
    scenario = Scenario({"low": stats.norm(0), "high": stats.norm(2)})
    expected = np.repeat(["high", "low"], 2000)
    with ThreadPoolExecutor(4) as pool:
        for _, y in pool.map(partial(scenario.sample, 2000), range(1000)):
            assert np.array_equal(y, expected)


def test_a_univariate_law_with_vector_parameters_is_refused():
    with pytest.raises(ValueError, match=r"class 0 .*multivariate_normal"):
        Scenario([stats.norm([0, 0]), stats.norm([1, 1])])
