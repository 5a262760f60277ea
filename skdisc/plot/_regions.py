"""Decision regions of a classifier, over one pair of features or over all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .._compute import blocks
from .._validation import Sample, check_sample, listing
from ._data import (
    choose_features,
    class_means,
    grid_points,
    plane,
    rows_to_draw,
    sentences,
    with_classes,
    with_features,
)
from ._display import Display
from ._style import (
    INK,
    Style,
    draw_means,
    draw_points,
    key,
    label_axes,
    number_ticks,
    point_size,
    wrapped,
)

_REFERENCE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.5}


@dataclass(eq=False, repr=False)
class DecisionRegionDisplay(Display):
    """Where a fitted classifier predicts each class, over two features.

    The sample lies on top, with class means marked and misclassified rows ringed. A
    second classifier's boundary, such as the Bayes rule's, can be drawn dashed.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels.
    grid : list of two ndarrays
        The x and y values at which the classifier was asked.
    regions, reference_regions : ndarray of shape (n_y, n_x)
        Positions in `classes` of the predictions; the latter is None if not asked for.
    misclassified : ndarray of shape (n_samples,)
        True for the rows that the classifier gets wrong.

    Examples
    --------
    >>> from skdisc import LinearDiscriminant, QuadraticDiscriminant
    >>> from skdisc.datasets import load_salmon
    >>> from skdisc.plot import DecisionRegionDisplay
    >>> X, y = load_salmon(return_X_y=True)
    >>> display = DecisionRegionDisplay.from_estimator(
    ...     QuadraticDiscriminant().fit(X, y), X, y,
    ...     reference=LinearDiscriminant().fit(X, y), reference_name="linear rule",
    ... )
    >>> display.regions.shape
    (300, 300)
    """

    classes: np.ndarray
    grid: list[np.ndarray]
    regions: np.ndarray
    misclassified: np.ndarray
    sample: Sample
    window: list[np.ndarray]
    reference_regions: np.ndarray | None = None
    reference_name: str = "Bayes rule"
    mark_errors: bool = True
    note: str = ""

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        features: Sequence[Any] | None = None,
        reference: Any = None,
        reference_name: str = "Bayes rule",
        mark_errors: bool = True,
        limits: ArrayLike | None = None,
        grid_resolution: int = 300,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw the regions of a fitted classifier.

        Parameters
        ----------
        estimator : fitted classifier
            Anything with ``predict`` and ``classes_``, pipelines and searches too.
        X : array-like of shape (n_samples, n_features)
            Rows to show, with every column that the classifier takes.
        y : array-like of shape (n_samples,)
            Their labels.
        features : pair of names or positions, default=None
            The two axes; by default the features whose class means differ most. Any
            others are held at their means, so the plot is a slice.
        reference : fitted classifier, default=None
            A second rule, whose boundary is drawn dashed.
        reference_name : str, default="Bayes rule"
            Its name in the legend.
        mark_errors : bool, default=True
            Whether to ring the misclassified rows.
        limits : ((x_low, x_high), (y_low, y_high)), default=None
            The window; by default a little more than the sample's range.
        grid_resolution : int, default=300
            Grid points along each axis.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        DecisionRegionDisplay
            The display, drawn.
        """
        sample = check_sample(None, X, y)
        if not hasattr(X, "columns") and hasattr(estimator, "feature_names_in_"):
            sample = replace(sample, names=list(estimator.feature_names_in_))
        pair, _ = choose_features(sample, features, 2)
        if len(pair) != 2 or pair[0] == pair[1]:
            raise ValueError(
                "Decision regions need two different features; got "
                f"{listing([sample.names[j] for j in pair])}. For one, use "
                "ClassDensityDisplay; for more, PairwiseRegionDisplay."
            )
        display = cls._compute(
            estimator, sample, pair, limits, grid_resolution, reference
        )
        display.reference_name, display.mark_errors = reference_name, mark_errors
        return display.plot(ax, **plot_options)

    @classmethod
    def _compute(
        cls,
        estimator: Any,
        sample: Sample,
        pair: list[int],
        limits: Any,
        resolution: int,
        reference: Any = None,
    ) -> Self:
        check_is_fitted(estimator)
        if not hasattr(estimator, "classes_"):
            raise ValueError(
                f"{type(estimator).__name__} has no `classes_`. Give a classifier."
            )
        sample = with_classes(sample, estimator.classes_, "the classifier")
        misclassified = _predict(estimator, sample.X, sample) != sample.codes
        grid = plane(sample.X[:, pair], limits, resolution)
        window = [values[[0, -1]] for values in grid]
        center, held = sample.X.mean(axis=0), "means"
        try:
            with np.errstate(invalid="ignore", divide="ignore"):
                regions = _regions(estimator, sample, pair, grid, center)
        except ValueError:
            # A logarithm or an encoder takes only values like the data's.
            seen = np.quantile(sample.X[:, pair], [0, 1], axis=0).T
            ends = np.clip(window, seen[:, :1], seen[:, 1:])
            grid = [np.linspace(low, high, resolution) for low, high in ends]
            center, held = np.quantile(sample.X, 0.5, axis=0, method="lower"), "medians"
            regions = _regions(estimator, sample, pair, grid, center)
        sliced = f"Other features are held at their {held}." * (len(sample.names) > 2)
        return cls(
            sample.classes,
            grid,
            regions,
            misclassified,
            with_features(sample, pair),
            window,
            None
            if reference is None
            else _regions(reference, sample, pair, grid, center),
            note=sentences(sliced, rows_to_draw(sample)[1]),
        )

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        from matplotlib.colors import to_rgba_array

        (ax,), (x, y), sample = axes, self.grid, self.sample
        tints = 0.82 + 0.18 * to_rgba_array([style.color for style in styles])
        ax.imshow(
            tints[self.regions, :3],
            extent=(x[0], x[-1], y[0], y[-1]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        _draw_boundary(ax, self.grid, self.regions, color="#555555", linewidth=0.9)
        rows, _ = rows_to_draw(sample)
        draw_points(ax, sample.X[rows], sample.codes[rows], styles)
        entries = [draw_means(ax, class_means(sample), styles)]
        if self.mark_errors:
            ax.scatter(
                *sample.X[rows[self.misclassified[rows]]].T,
                s=2.4 * point_size(ax, len(rows)),
                facecolors="none",
                edgecolors=INK,
                linewidths=0.6 if len(rows) < 500 else 0.3,
                zorder=2,
                gid="misclassified",
            )
            entries.append(key("misclassified", marker="o", mfc="none", mew=0.6))
        if self.reference_regions is not None:
            _draw_boundary(ax, self.grid, self.reference_regions, **_REFERENCE)
            entries.append(key(wrapped(self.reference_name), **_REFERENCE))
        ax.set(xlim=self.window[0], ylim=self.window[1])
        label_axes(ax, *sample.names)
        number_ticks(ax)
        return entries


@dataclass(eq=False, repr=False)
class PairwiseRegionDisplay(Display):
    """Decision regions for every pair of features, as R's ``klaR::partimat`` draws.

    The classifier is fitted afresh to each pair, so a panel shows what those two
    features can do alone, under its apparent error.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels.
    panels : list of DecisionRegionDisplay
        One for each pair, in the order of the panels.

    Examples
    --------
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.datasets import load_insects
    >>> from skdisc.plot import PairwiseRegionDisplay
    >>> X, y = load_insects(return_X_y=True, as_frame=True)
    >>> display = PairwiseRegionDisplay.from_estimator(LinearDiscriminant(), X, y)
    >>> len(display.panels)
    3
    """

    classes: np.ndarray
    panels: list[DecisionRegionDisplay]
    note: str = ""
    _panel_size = (2.9, 2.7)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        features: Sequence[Any] | None = None,
        max_features: int = 6,
        grid_resolution: int = 200,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Fit a copy of a classifier to each pair of features, and draw its regions.

        Parameters
        ----------
        estimator : classifier
            Fitted or not; it is cloned and left as it was.
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.
        features : sequence of names or positions, default=None
            The features to pair; by default all, up to `max_features`.
        max_features : int, default=6
            Past this many, the features whose class means differ most are shown.
        grid_resolution : int, default=200
            Grid points along each axis.
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        PairwiseRegionDisplay
            The display, drawn.
        """
        sample = check_sample(None, X, y)
        columns, note = choose_features(sample, features, max_features)
        if len(columns) < 2:
            raise ValueError(
                "Decision regions need two features. For one, use ClassDensityDisplay."
            )
        panels = []
        for pair in combinations(columns, 2):
            part = with_features(sample, list(pair))
            table = pd.DataFrame(part.X, columns=[str(name) for name in part.names])
            model = clone(estimator).fit(table, part.classes[part.codes])
            panels.append(
                DecisionRegionDisplay._compute(
                    model, part, [0, 1], None, grid_resolution
                )
            )
        display = cls(panels[0].classes, panels, sentences(note, panels[0].note))
        return display.plot(ax, **plot_options)

    def _n_panels(self) -> int:
        return len(self.panels)

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        for ax, panel in zip(axes, self.panels, strict=True):
            entries = panel._draw([ax], styles)
            ax.set_title(f"apparent error {panel.misclassified.mean():.1%}", fontsize=9)
        return entries


def _predict(estimator: Any, rows: np.ndarray, sample: Sample) -> np.ndarray:
    """Return the predictions as positions in the sample's classes."""
    named = hasattr(estimator, "feature_names_in_")
    names = [str(name) for name in sample.names]
    labels = estimator.predict(pd.DataFrame(rows, columns=names) if named else rows)
    codes, found = pd.factorize(np.ravel(labels))
    positions = pd.Index(sample.classes.tolist()).get_indexer(found.tolist())
    if (positions < 0).any():
        raise ValueError(
            f"A classifier predicts {listing(found[positions < 0])}. Give classifiers "
            f"that share the labels {listing(sample.classes)}."
        )
    return positions[codes]


def _regions(
    estimator: Any,
    sample: Sample,
    pair: list[int],
    grid: list[np.ndarray],
    center: np.ndarray,
) -> np.ndarray:
    points = grid_points(grid)
    codes = np.empty(len(points), dtype=np.intp)
    for part in blocks(len(points), len(center), 2**21):
        rows = np.tile(center, (len(points[part]), 1))
        rows[:, pair] = points[part]
        codes[part] = _predict(estimator, rows, sample)
    return codes.reshape(len(grid[1]), len(grid[0]))


def _draw_boundary(
    ax: Any, grid: list[np.ndarray], regions: np.ndarray, **look: Any
) -> None:
    """Trace each border once, since dashes drawn twice would fill each other's gaps."""
    from scipy.ndimage import gaussian_filter

    earlier = np.zeros(regions.shape)
    for code in np.unique(regions)[:-1]:
        # A blur of about one cell takes the grid's staircase out of the line.
        own = gaussian_filter((regions == code).astype(np.float64), 1.2, mode="nearest")
        lead = np.ma.masked_where(earlier > 0.45, 2 * own + earlier - 1)
        if lead.count() and lead.min() < 0 < lead.max():
            plural = {f"{name}s": [value] for name, value in look.items()}
            ax.contour(*grid, lead, [0], zorder=4, **plural)
        earlier += own
