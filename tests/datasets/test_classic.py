import numpy as np
import pandas as pd
import pytest

from tests.helpers import LOADERS, load, queries, reference


@pytest.mark.parametrize("name", LOADERS)
def test_rows_are_those_that_r_was_given(name):
    X, y = load(name)
    case = reference("datasets")[name]
    assert np.array_equal(X[case["rows"]], queries(name)[: len(case["rows"])])
    assert np.unique(y).tolist() == case["classes"]


@pytest.mark.parametrize("loader", LOADERS.values())
def test_every_form_holds_the_same_data(loader):
    plain, framed = loader(), loader(as_frame=True)
    X, y = loader(return_X_y=True, as_frame=True)
    assert plain.frame is None
    assert list(X.columns) == plain.feature_names
    assert np.array_equal(X, plain.data)
    assert y.tolist() == plain.target.tolist()
    pd.testing.assert_frame_equal(framed.frame, X.join(y))


@pytest.mark.parametrize("loader", LOADERS.values())
def test_description_matches_the_data(loader):
    data = loader()
    assert "Source:" in data.DESCR
    assert all(name in data.DESCR for name in data.feature_names)
    for label in data.target_names:
        assert f"{label} ({np.sum(data.target == label)})" in data.DESCR
