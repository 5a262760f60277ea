import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from skdisc import LinearDiscriminant
from skdisc.plot import DecisionRegionDisplay, PairwiseRegionDisplay
from tests.helpers import load, two

CORNERS = np.array([[0.0, 0.0], [4.0, 1.0], [1.0, 4.0]])


def nearest(points, labels):
    return KNeighborsClassifier(1).fit(points, labels)


def boundary(ax, dashed):
    lines = [c for c in ax.collections if hasattr(c, "levels")]
    lines = [c for c in lines if (c.get_linestyle()[0][1] is not None) == dashed]
    return [piece for c in lines for piece in c.allsegs[0]]


def test_both_boundaries_lie_on_the_bisectors_and_are_traced_once():
    labels, moved = ["a", "b", "c"], CORNERS + 0.5
    display = DecisionRegionDisplay.from_estimator(
        nearest(CORNERS, labels),
        CORNERS,
        labels,
        reference=nearest(moved, labels),
        limits=[(-2, 6), (-2, 6)],
        grid_resolution=161,
    )
    for centers, dashed in [(CORNERS, False), (moved, True)]:
        pieces = boundary(display.ax_, dashed)
        distances = np.sort(cdist(np.concatenate(pieces), centers), axis=1)
        assert (distances[:, 1] - distances[:, 0]).max() < 0.12
    # Three rays from the circumcentre (1.7, 1.7) to the edge of the window.
    length = sum(
        np.linalg.norm(np.diff(piece, axis=0), axis=1).sum()
        for piece in boundary(display.ax_, False)
    )
    assert length == pytest.approx(4.3 * 2**0.5 + 2 * 3.7 * 17**0.5 / 4, rel=0.03)


def test_regions_are_tinted_with_their_class_and_errors_are_ringed():
    X, y = two(1, p=2)
    frame = pd.DataFrame(X, columns=["u", "v"])
    scale_by_name = make_column_transformer((StandardScaler(), ["v", "u"]))
    model = make_pipeline(scale_by_name, LinearDiscriminant()).fit(frame, y)
    display = DecisionRegionDisplay.from_estimator(model, X, y, features=["v", "u"])
    v, u = display.grid
    asked = pd.DataFrame({"u": u[40], "v": v})
    np.testing.assert_array_equal(display.regions[40], model.predict(asked))
    image = display.ax_.images[0].get_array()
    assert image[0, 0, 2] > image[0, 0, 0] and image[-1, -1, 0] > image[-1, -1, 2]
    (rings,) = [c for c in display.ax_.collections if c.get_gid() == "misclassified"]
    wrong = model.predict(frame) != y
    assert wrong.any()
    np.testing.assert_array_equal(rings.get_offsets(), X[wrong, ::-1])
    means = [line.get_xydata()[0] for line in display.ax_.lines]
    np.testing.assert_allclose(means, frame.groupby(y)[["v", "u"]].mean())


def test_other_features_are_held_at_their_means_and_a_class_may_be_absent():
    X, y = load("iris")
    model = LinearDiscriminant().fit(X, y)
    display = DecisionRegionDisplay.from_estimator(
        model, X[50:], y[50:], features=[2, 3], grid_resolution=20
    )
    rows = np.tile(X[50:].mean(axis=0), (20, 1))
    rows[:, 2], rows[:, 3] = display.grid[0], display.grid[1][9]
    predicted = display.classes[display.regions[9]]
    np.testing.assert_array_equal(predicted, model.predict(rows))
    assert len(display.classes) == 3


def test_each_pair_is_refitted_and_gives_the_apparent_errors_of_mass():
    model = LinearDiscriminant()
    display = PairwiseRegionDisplay.from_estimator(
        model, *load("iris"), grid_resolution=20
    )
    # combn(4, 2, function(j) sum(predict(lda(iris[j], iris$Species))$class != ...))
    assert [p.misclassified.sum() for p in display.panels] == [30, 5, 6, 7, 5, 6]
    assert display.ax_.get_title() == "apparent error 20.0%"
    assert not hasattr(model, "classes_")


def test_refusals_name_the_cause():
    X, y = two(0, p=2)
    model, draw = LinearDiscriminant().fit(X, y), DecisionRegionDisplay.from_estimator
    with pytest.raises(NotFittedError):
        draw(LinearDiscriminant(), X, y)
    with pytest.raises(ValueError, match="KMeans has no `classes_`"):
        draw(KMeans(2, random_state=0).fit(X), X, y)
    with pytest.raises(ValueError, match="class 2, unknown to the classifier"):
        draw(model, X, y + 1)
    with pytest.raises(ValueError, match="predicts 2"):
        draw(model, X, y, reference=LinearDiscriminant().fit(X, y + 1))
    with pytest.raises(ValueError, match="two different features"):
        draw(model, X, y, features=[0, 0])
    with pytest.raises(ValueError, match="`limits` must be"):
        draw(model, X, y, limits=[(1, 0), (0, 1)])
    with pytest.raises(ValueError, match="use ClassDensityDisplay"):
        PairwiseRegionDisplay.from_estimator(model, X[:, :1], y)


def test_a_pipeline_that_takes_only_values_like_the_data():
    X, y = load("iris")
    X = np.c_[X[:, 2:], np.arange(150) % 2]
    steps = make_column_transformer(
        (FunctionTransformer(np.log), [0, 1]), (OneHotEncoder(drop="first"), [2])
    )
    model = make_pipeline(steps, LinearDiscriminant()).fit(X, y)
    display = DecisionRegionDisplay.from_estimator(model, X, y, grid_resolution=20)
    points = np.array([(u, v, 0) for v in display.grid[1] for u in display.grid[0]])
    assert (display.classes[display.regions.ravel()] == model.predict(points)).all()
    assert display.ax_.get_ylim()[0] < display.grid[1][0] == X[:, 1].min()
    assert "medians" in display.note
