"""Labels and weights in the less usual containers."""

import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

from skdisc import LinearDiscriminant
from tests.helpers import two

X, y = two(0, shift=0.5)


@pytest.mark.parametrize(
    "labels",
    [
        pd.cut(y, [-1, 0, 1]),
        [datetime.date(2020, 1 + k, 1) for k in y],
        np.array([b"a", b"b"])[y],
        y.astype(">u2"),
        y.astype(">f8"),
        y.astype(bool),
    ],
)
def test_score_takes_any_labels_that_fit_takes(labels):
    weights = np.arange(len(y))
    expected = accuracy_score(
        y, LinearDiscriminant().fit(X, y).predict(X), sample_weight=weights
    )
    score = LinearDiscriminant().fit(X, labels).score(X, labels, weights)
    assert score == pytest.approx(expected)


def test_score_refuses_labels_of_another_type():
    with pytest.raises(ValueError, match="another type"):
        LinearDiscriminant().fit(X, y).score(X, y.astype(str))


@pytest.mark.parametrize(
    "masked",
    [np.ma.masked_equal(np.r_[999, y[1:]], 999), pd.array([None, *y[1:]], "Int64")],
)
def test_a_masked_entry_is_missing(masked):
    with pytest.raises(ValueError, match=r"missing labels .* row 0"):
        LinearDiscriminant().fit(X, masked)
    with pytest.raises(ValueError, match=r"row 0 has nan|none missing"):
        LinearDiscriminant().fit(X, y, masked + 1)
