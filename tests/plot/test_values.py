"""The numbers that the displays draw, against other ways to compute them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from skdisc import LinearDiscriminant, QuadraticDiscriminant, plot
from tests.helpers import load, two
from tests.plot.figures import layout_faults


def squared_distances(points, sample):
    precision = np.linalg.inv(np.cov(sample.T))
    center = sample.mean(axis=0, keepdims=True)
    return cdist(points, center, "mahalanobis", VI=precision)[:, 0] ** 2


def test_canonical_ellipses_and_loadings():
    X, y = load("iris")
    model = LinearDiscriminant().fit(X, y)
    display = plot.CanonicalDisplay.from_estimator(model, X, y, coverage=0.8)
    scores = model.transform(X)
    outline = display.ax_.lines[1].get_xydata()
    np.testing.assert_allclose(
        squared_distances(outline, scores[50:100]), stats.chi2.ppf(0.8, 2)
    )
    table = pd.DataFrame(np.c_[X, scores])
    within = (table - table.groupby(y).transform("mean")).corr()
    np.testing.assert_allclose(display.loadings.sort_index(), within.iloc[:4, 4:])
    assert display.ax_.get_xlabel() == "LD1 (99.1%)"
    with pytest.raises(ValueError, match="one or two of the 2 axes"):
        plot.CanonicalDisplay.from_estimator(model, X, y, components=(0, 2))
    with pytest.raises(ValueError, match="no discriminant axes"):
        plot.CanonicalDisplay.from_estimator(QuadraticDiscriminant().fit(X, y), X, y)


def test_density_curves_and_histograms():
    X, y = two(0, 200, 1)
    values = X[:200, 0]
    display = plot.ClassDensityDisplay.from_data(X, y)
    x, heights = display.ax_.lines[0].get_data()
    sd = values.std(ddof=1)
    bandwidth = 0.9 * min(sd, stats.iqr(values) / 1.34) * 200**-0.2
    exact = stats.gaussian_kde(values, bandwidth / sd)(x)
    np.testing.assert_allclose(heights, exact, atol=1e-3)
    bars = display.ax_.patches[0].get_data()
    assert bars.edges[0] <= X.min() and X.max() <= bars.edges[-1]
    assert bars.values @ np.diff(bars.edges) == pytest.approx(1)
    normal = plot.ClassDensityDisplay.from_data(X, y, curve="normal")
    x, heights = normal.ax_.lines[0].get_data()
    np.testing.assert_allclose(heights, stats.norm.pdf(x, values.mean(), sd))


def test_evenly_spread_rounded_values_give_level_bars():
    values = np.tile(np.arange(47) / 10, 2)[:, None]
    display = plot.ClassDensityDisplay.from_data(values, np.repeat([0, 1], 47))
    heights = display.ax_.patches[0].get_data().values
    full = heights[heights > 0][:-1]
    np.testing.assert_allclose(full, full[0])


def test_normal_quantiles_keep_the_extremes_of_a_large_class():
    X, y = two(0, 5000, 1)
    drawn = plot.NormalQQDisplay.from_data(X, y).ax_.collections[0].get_offsets()
    ranks = np.rint(stats.norm.cdf(drawn[:, 0]) * 5000 - 0.5).astype(int)
    assert len(ranks) < 300 and {0, 1, 4998, 4999} <= set(ranks)
    np.testing.assert_array_equal(drawn[:, 1], np.sort(X[:5000, 0])[ranks])


def test_chi_square_distances_ignore_units_and_redundant_columns():
    X, y = two(0)
    y[:3] = 2
    disguised = np.c_[X * [1e-8, 1, 1e8], X.sum(axis=1), np.ones(60)]
    display = plot.ChiSquareQQDisplay.from_data(disguised, y)
    expected = squared_distances(X[30:], X[30:])
    np.testing.assert_allclose(display.distances[1], expected)
    quantiles = stats.chi2.ppf((np.arange(30) + 0.5) / 30, 3)
    drawn = display.axes_[1].collections[0].get_offsets()
    np.testing.assert_allclose(drawn, np.c_[quantiles, np.sort(expected)])
    assert "too few" in display.axes_[2].texts[0].get_text()


def test_an_outlier_takes_no_degree_of_freedom_from_the_chi_square_plot():
    X, y = two(0, n=100)
    X[7] = 9_999_999
    assert plot.ChiSquareQQDisplay.from_data(X, y).df == [3, 3]


def test_a_small_normal_class_follows_the_chi_square_plots_line():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(300, 30, 20))
    typical = np.mean([np.sort(squared_distances(X, X)) for X in samples], axis=0)
    display = plot.ChiSquareQQDisplay.from_data(samples[0], np.zeros(30, int))
    np.testing.assert_allclose(display.ax_.lines[0].get_ydata(), typical, rtol=0.04)


def test_scatter_matrix_puts_columns_across_and_rows_up():
    X, y = two(0)
    panel = plot.ScatterMatrixDisplay.from_data(X, y).axes_[6]
    np.testing.assert_array_equal(panel.collections[0].get_offsets(), X[:30, [0, 2]])
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("feature 0", "feature 2")


def test_contours_hold_their_probability():
    laws = {
        "b": stats.multivariate_normal([3, 0], 4),
        "a": stats.multivariate_t([0, 0], df=5),
    }
    X, y = two(0, 10, 2)
    display = plot.DistributionDisplay.from_distributions(
        laws, 2 * X, np.array(["a", "b"])[y], coverage=(0.5, 0.9)
    )
    expected = [2 * stats.f.ppf([0.9, 0.5], 2, 5), 4 * stats.chi2.ppf([0.9, 0.5], 2)]
    for k, center in enumerate([(0, 0), (3, 0)]):
        rings = display.ax_.collections[k].allsegs
        for ring, radius in zip(rings, np.sqrt(expected[k]), strict=True):
            found = np.linalg.norm(np.concatenate(ring) - center, axis=1)
            np.testing.assert_allclose(found, radius, rtol=0.01)
    assert layout_faults(display.figure_) == []
    with pytest.raises(ValueError, match="bivariate"):
        plot.DistributionDisplay.from_distributions(
            {0: stats.norm(), 1: stats.norm()}, X, y
        )
    with pytest.raises(ValueError, match="or `limits`"):
        plot.DistributionDisplay.from_distributions(laws)


@pytest.fixture
def summary():
    index = pd.MultiIndex.from_product(
        [["far $1$", "near"], [200, 20], ["svm", "lda"], ["true", "apparent"]],
        names=["scenario", "n_train", "model", "estimate"],
    )
    table = pd.DataFrame({"error": np.arange(16) / 100, "standard_error": 0.01}, index)
    return table.reset_index().assign(distance=np.repeat([3.0, 1.0], 8))


def test_error_curves_against_size_or_an_added_column(summary):
    display = plot.ErrorCurveDisplay.from_summary(summary)
    assert [ax.get_title() for ax in display.axes_] == ["far $1$", "near"]
    assert layout_faults(display.figure_) == []
    curves = {tuple(c.lines[0].get_ydata()): c for c in display.ax_.containers}
    assert set(curves) == {(0.04, 0.0), (0.05, 0.01), (0.06, 0.02), (0.07, 0.03)}
    line, _, (bars,) = curves[0.07, 0.03]
    assert (line.get_color(), line.get_linestyle()) == ("#E69F00", "--")
    np.testing.assert_allclose(bars.get_segments()[0], [[20, 0.0504], [20, 0.0896]])
    one = summary.query("n_train == 20 and model == 'lda' and estimate == 'true'")
    ax = plot.ErrorCurveDisplay.from_summary(one, x="distance").ax_
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[1, 0.14], [3, 0.06]])
    ax = plot.ErrorCurveDisplay.from_summary(one, x="scenario").ax_
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["far $1$", "near"]


def test_error_curves_refuse_rows_that_would_be_joined_wrongly(summary):
    with pytest.raises(ValueError, match="name in `by`"):
        plot.ErrorCurveDisplay.from_summary(summary, by=[])
    with pytest.raises(ValueError, match="lacks column 'gap'"):
        plot.ErrorCurveDisplay.from_summary(summary, x="gap")
