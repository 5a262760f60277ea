"""The report's figures, drawn without pyplot."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np

from .._gaussian import LinearDiscriminant
from ..plot import (
    CanonicalDisplay,
    ChiSquareQQDisplay,
    ClassDensityDisplay,
    PairwiseRegionDisplay,
    ScatterMatrixDisplay,
)
from ._comparison import make_rule, remarking
from ._document import DPI, Picture
from ._formats import MAX_CLASSES
from ._preparation import Prepared


def draw(data: Prepared, rule: str) -> Iterator[tuple[str, str, Any]]:
    """Yield the name, caption and matplotlib Figure of each figure."""
    from matplotlib.figure import Figure

    largest = np.argsort(-data.sizes, kind="stable")[:MAX_CLASSES]
    rows = np.isin(data.codes, largest)
    X, y, p = data.X[rows], data.y[rows], data.X.shape[1]
    among = "" if rows.all() else f" (the {MAX_CLASSES} largest classes)"

    figure = ClassDensityDisplay.from_data(X, y, figure=Figure()).figure_
    yield "densities", f"Each feature by class{among}", figure
    if p > 1:
        display = ScatterMatrixDisplay.from_data(X, y, max_features=4, figure=Figure())
        yield "scatter_matrix", f"Pairs of features{among}", display.figure_
    figure = ChiSquareQQDisplay.from_data(X, y, figure=Figure()).figure_
    caption = f"Distances from the class mean{among}: a normal class follows the line"
    yield "quantiles", caption, figure

    linear = LinearDiscriminant().fit(data.X, data.y)
    figure = CanonicalDisplay.from_estimator(linear, X, y, figure=Figure()).figure_
    yield "canonical", f"Scores on the canonical axes{among}", figure
    if p > 1 and rows.all():
        part = data.draw(1000, np.random.default_rng(0))
        figure = PairwiseRegionDisplay.from_estimator(
            make_rule(rule, part),
            part.X,
            part.y,
            max_features=3,
            grid_resolution=150,
            figure=Figure(),
        ).figure_
        caption = f"Regions of the {rule} rule"
        if p > 2:
            caption += ", refitted to each pair of features"
        if part is not data:
            caption += f" ({len(part.codes):,} rows drawn at random)"
        yield "regions", caption, figure


def figures(data: Prepared, rule: str) -> dict[str, Any]:
    """Return the matplotlib Figures by name."""
    with remarking():
        return {name: figure for name, _, figure in draw(data, rule)}


def pictures(data: Prepared, rule: str) -> dict[str, Picture]:
    """Return the rendered figures by name."""
    rendered = {}
    with remarking():
        for name, caption, figure in draw(data, rule):
            png = BytesIO()
            figure.savefig(png, format="png", dpi=DPI, facecolor="white")
            rendered[name] = Picture(caption, png.getvalue())
    return rendered
