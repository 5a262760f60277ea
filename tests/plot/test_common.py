"""What holds for every display of a labelled sample."""

import subprocess
import sys
from functools import partial

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from skdisc import LinearDiscriminant, plot
from tests.helpers import two
from tests.plot.figures import awkward, layout_faults


def fitted(display, X, y, **options):
    return display.from_estimator(LinearDiscriminant().fit(X, y), X, y, **options)


DRAW = {
    "canonical": partial(fitted, plot.CanonicalDisplay),
    "regions": partial(fitted, plot.DecisionRegionDisplay, grid_resolution=30),
    "pairs": partial(
        fitted, plot.PairwiseRegionDisplay, max_features=3, grid_resolution=30
    ),
    "densities": partial(plot.ClassDensityDisplay.from_data, max_features=3),
    "normal": partial(plot.NormalQQDisplay.from_data, max_features=3),
    "scatter": partial(plot.ScatterMatrixDisplay.from_data, max_features=3),
    "chi-square": plot.ChiSquareQQDisplay.from_data,
}
every_display = pytest.mark.parametrize("draw", DRAW.values(), ids=DRAW)


@every_display
def test_text_fits_and_no_global_state_changes(draw):
    settings, opened = dict.copy(mpl.rcParams), plt.get_fignums()
    display = draw(*awkward(20, 50, 60), figure=Figure(), legend=True)
    assert layout_faults(display.figure_) == []
    shown = [" ".join(text.get_text().split()) for text in display.legend_.get_texts()]
    assert shown[:20] == list(display.classes)
    assert plt.get_fignums() == opened
    assert {**dict.copy(mpl.rcParams), "backend": 0} == {**settings, "backend": 0}


def test_the_layout_check_sees_faults():
    figure = Figure()
    figure.add_subplot().set_xlabel("wide " * 50)
    figure.text(0.5, 0.5, "stray")
    faults = layout_faults(figure)
    assert "stray overlaps a panel" in faults
    assert any(fault.startswith("cut off: wide") for fault in faults)


@every_display
def test_a_class_keeps_its_colour_in_any_row_order_or_subset(draw):
    X, y = awkward(3, 2)
    order = sorted(set(y))
    backwards = draw(X[::-1], y[::-1], legend=True)
    subset = draw(X[30:], y[30:], legend=True, order=order)
    colours = [
        [to_hex(handle.get_color()) for handle in display.legend_.legend_handles]
        for display in (backwards, subset)
    ]
    assert colours[0][:3] == ["#0072b2", "#e69f00", "#009e73"]
    assert colours[1][:2] == colours[0][1:3]


@every_display
@pytest.mark.filterwarnings("ignore::skdisc.SkdiscWarning")
def test_a_lone_row_a_constant_column_and_a_large_offset_are_drawn(draw):
    X, y = two(0, 10, 2)
    y[0] = 2
    display = draw(np.c_[X + 1e9, np.full(20, 0.1)], y, figure=Figure())
    assert layout_faults(display.figure_) == []


@every_display
def test_missing_values_are_refused_by_column(draw):
    X, y = awkward(2, 2)
    X.iloc[3, 1] = np.nan
    with pytest.raises(ValueError, match=r"missing values.*long name 1"):
        draw(X, y)


def test_characters_that_the_usual_font_lacks_come_from_another():
    X, y = two(0, 5, 1)
    # Of matplotlib's own fonts, only STIX has this letter. A missing one would warn.
    labels = np.array(["a", "\N{HIRAGANA LETTER NO}"])[y]
    display = plot.ClassDensityDisplay.from_data(X, labels, figure=Figure())
    assert layout_faults(display.figure_) == []


def test_panels_go_on_given_axes_or_divide_one():
    X, y = two(0)
    figure = Figure()
    axes = figure.subplots(1, 4)
    assert list(plot.NormalQQDisplay.from_data(X, y, ax=axes[:3]).axes_) == [*axes[:3]]
    divided = plot.NormalQQDisplay.from_data(X, y, ax=axes[3])
    assert len(figure.axes) == 7
    assert min(ax.bbox.x0 for ax in divided.axes_) == pytest.approx(axes[3].bbox.x0)
    with pytest.raises(ValueError, match="3 panels, but `ax` holds 2"):
        plot.NormalQQDisplay.from_data(X, y, ax=axes[:2])


def test_features_are_chosen_by_separation_name_or_position():
    X, y = awkward(2, 8)
    X["tiny but telling"] = 1e-9 * (np.arange(60) // 30 + np.arange(60) % 2 / 100)
    draw = partial(plot.ClassDensityDisplay.from_data, X, y)
    best = draw(max_features=1)
    assert best.ax_.get_xlabel() == "tiny but telling"
    assert "1 of 9 features" in best.figure_.get_supxlabel()
    assert draw(features=8).ax_.get_xlabel() == "tiny but telling"
    assert draw(features="tiny but telling").ax_.get_xlabel() == "tiny but telling"
    with pytest.raises(ValueError, match="'absent', which X lacks"):
        draw(features=["absent"])


def test_thinning_keeps_a_rare_class_and_says_so():
    X, y = two(0, 25_000, 2)
    y[:7] = 2
    display = plot.ScatterMatrixDisplay.from_data(X, y)
    drawn = [len(points.get_offsets()) for points in display.axes_[1].collections]
    assert drawn == [1000, 999, 7]
    assert "2,006 of 50,000 rows" in display.figure_.get_supxlabel()


def test_importing_loads_no_matplotlib():
    code = "import sys, skdisc.plot, skdisc.report; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"
