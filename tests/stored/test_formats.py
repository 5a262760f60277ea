"""What users pickled with any release opens whole."""

import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone


@pytest.mark.parametrize("name", ["format-1"])
def test_stored_objects_still_work(name):
    stored = pickle.loads(Path(__file__).with_name(f"{name}.pickle").read_bytes())
    for model, method, queries, expected in stored["calls"]:
        assert_allclose(getattr(model, method)(queries), expected, atol=1e-10)
    result, errors = stored["simulation"]
    assert_allclose(result.summary()["error"], errors)
    model, X, y = stored["stream"]
    assert_allclose(
        model.partial_fit(X[1::2], y[1::2]).coef_, clone(model).fit(X, y).coef_
    )
