"""FuzzyCMeansClassifier against its formula, and on data with known answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skdisc import FuzzyCMeansClassifier
from tests.helpers import two


@pytest.mark.parametrize("p", [3, 230])
def test_one_prototype_follows_the_formula(p):
    (X, y), queries = two(0, p=p), two(1, n=5, p=p)[0]
    X, y = X[10:], y[10:]
    means = np.array([X[y == k].mean(axis=0) for k in (0, 1)])
    pooled = np.cov((X - means[y]).T)
    metric = np.linalg.inv(0.95 * pooled + 0.05 * np.diag(pooled.diagonal()))
    scores = [20, 30] * cdist(queries, means, "mahalanobis", VI=metric) ** (-2 / 0.5)
    model = FuzzyCMeansClassifier(1, fuzziness=1.5).fit(X, y)
    assert_allclose(model.prototypes_, means)
    assert_allclose(
        model.predict_proba(queries), scores / scores.sum(axis=1, keepdims=True)
    )


@pytest.mark.parametrize("clustering", ["per_class", "global"])
@pytest.mark.parametrize("fuzziness", ["auto", 1])
def test_prototypes_find_the_modes(clustering, fuzziness):
    rng, modes = np.random.default_rng(0), np.array([[0, 0], [9, 9], [0, 9], [9, 0]])
    which = rng.integers(0, 4, 400)
    X, y = modes[which] + rng.normal(size=(400, 2)), np.array(list("aabb"))[which]
    model = FuzzyCMeansClassifier(
        2, fuzziness=fuzziness, clustering=clustering, random_state=0
    ).fit(X, y)
    distances = cdist(modes, model.prototypes_)
    assert distances.min(axis=1).max() < 0.4
    assert_array_equal(model.prototype_classes_[distances.argmin(axis=1)], list("aabb"))
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    "setting",
    [
        {"n_prototypes": 0},
        {"fuzziness": 0.9},
        {"clustering": "all"},
        {"random_state": "x"},
    ],
)
def test_bad_parameters_are_named(setting):
    with pytest.raises(ValueError, match=f"`{next(iter(setting))}`"):
        FuzzyCMeansClassifier(**setting).fit(*two(0))
