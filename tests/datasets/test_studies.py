from itertools import product

import numpy as np
import pytest
from scipy import stats

from skdisc.datasets import load_cortes_study, load_estevez_study

ESTEVEZ, CORTES = load_estevez_study(), load_cortes_study()

# By quasi-Monte Carlo, to about 0.0002.
BAYES = {
    "E1": (0.3618, 0.3615, 0.3606),
    "E2": (0.2398, 0.2373, 0.2017),
    "S1": (0.3655, 0.3113, 0.4479),
    "M1": (0.4333, 0.4371, 0.4324),
}


@pytest.mark.parametrize(("family", "kind"), list(product(BAYES, (1, 2, 3))))
def test_estevez_bayes_errors(family, kind):
    name = f"{family}-{kind}"
    error = ESTEVEZ.scenarios[name].bayes_error()
    published = ESTEVEZ.design.set_index("scenario")["published_bayes_error"]
    assert error == pytest.approx(BAYES[family][kind - 1], abs=0.001)
    assert error == pytest.approx(published[name], abs=0.005)


def test_no_published_error_is_below_the_bayes_error():
    # As printed, with rules and scenarios transposed, some are.
    table = ESTEVEZ.published.merge(ESTEVEZ.design)
    assert len(table) == 90
    assert (table["error"] > table["published_bayes_error"] - 0.0003).all()
    assert ESTEVEZ.design["stand_in"].sum() == 7


def test_cortes_covers_the_whole_design():
    assert len(CORTES.scenarios) == 2 * 3 * 3 * 5
    assert len(CORTES.published.merge(CORTES.design)) == 240
    for row in CORTES.design.itertuples():
        assert CORTES.scenarios[row.scenario].n_features == row.n_features


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # The first diagonal entry of the inverse matrix is 1 / 0.91, then 1, then 1.
        ("previous-p2-MND-d3", stats.norm.cdf(-1.5 / np.sqrt(0.91))),
        ("arbitrary-p3-MND-d2", stats.norm.cdf(-1)),
        ("arbitrary-p4-MTD-d4", stats.t.cdf(-2, 10)),
        # By quadrature.
        ("previous-p2-MSND-d2", 0.10781),
        ("arbitrary-p2-MSND-d4", 0.16655),
    ],
)
def test_cortes_bayes_errors(name, expected):
    assert CORTES.scenarios[name].bayes_error() == pytest.approx(expected, abs=0.001)
