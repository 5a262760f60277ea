"""Each feature's distribution within each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._validation import Sample, check_choice, check_sample
from ._data import choose_features, padded_range, with_features
from ._display import Display
from ._style import Style, label_axes, number_ticks

_CELLS = 512


@dataclass(eq=False, repr=False)
class ClassDensityDisplay(Display):
    """Histograms and density curves by class, with a panel for each feature.

    Every class has area 1, whatever its size. Curves are Gaussian kernel estimates
    with Silverman's rule of thumb, as in R's ``density``, or fitted normal densities.
    A class in which the feature is constant is a vertical line.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> from skdisc.datasets import load_insects
    >>> from skdisc.plot import ClassDensityDisplay
    >>> X, y = load_insects(return_X_y=True, as_frame=True)
    >>> ClassDensityDisplay.from_data(X, y, curve="normal").axes_.shape
    (3,)
    """

    classes: np.ndarray
    sample: Sample
    curve: str | None = "kernel"
    histogram: bool = True
    note: str = ""
    _panel_size = (2.6, 2.0)

    @classmethod
    def from_data(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        *,
        features: Sequence[Any] | None = None,
        max_features: int = 12,
        curve: str | None = "kernel",
        histogram: bool | None = None,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw each feature's distribution by class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.
        features : sequence of names or positions, default=None
            The features to show; by default all, up to `max_features`.
        max_features : int, default=12
            Past this many, the features whose class means differ most are shown.
        curve : {"kernel", "normal"} or None, default="kernel"
            The density curve, if any.
        histogram : bool, default=None
            Whether to draw histograms; by default only up to four classes, or if
            there is no curve.
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        ClassDensityDisplay
            The display, drawn.
        """
        if curve is not None:
            check_choice(curve, "curve", ["kernel", "normal"])
        sample = check_sample(None, X, y)
        columns, note = choose_features(sample, features, max_features)
        if histogram is None:
            histogram = curve is None or len(sample.classes) <= 4
        shown = with_features(sample, columns)
        display = cls(sample.classes, shown, curve, histogram, note)
        return display.plot(ax, **plot_options)

    def _n_panels(self) -> int:
        return len(self.sample.names)

    def _class_look(self, style: Style) -> dict[str, Any]:
        return {"color": style.color, "linestyle": style.linestyle, "linewidth": 2}

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        sample = self.sample
        for ax, column, name in zip(axes, sample.X.T, sample.names, strict=True):
            groups = [column[rows] for rows in sample.members]
            draw_densities(ax, groups, styles, self.curve, self.histogram)
            label_axes(ax, name, "density")
            number_ticks(ax)
        return []


def draw_densities(
    ax: Any,
    groups: list[np.ndarray],
    styles: list[Style],
    curve: str | None,
    histogram: bool,
) -> None:
    """Draw one variable's histogram and curve in each group."""
    values = np.concatenate(groups)
    window = padded_range(values, 0.15)
    edges = _bin_edges(values, len(groups))
    if histogram:
        window = min(window[0], edges[0]), max(window[1], edges[-1])
    for group, style in zip(groups, styles, strict=True):
        line = {"color": style.color, "linestyle": style.linestyle, "linewidth": 1.4}
        if not len(group):
            continue
        if np.ptp(group) == 0:
            ax.axvline(group[0], **line)
            continue
        if histogram:
            heights = np.histogram(group, edges, density=True)[0]
            alpha = 0.25 if curve else 0.45
            ax.stairs(heights, edges, fill=True, color=style.color, alpha=alpha, lw=0)
        if curve:
            ax.plot(*_density_curve(group, curve), **line)
    ax.set_xlim(window)
    ax.set_ylim(bottom=0)


def _bin_edges(values: np.ndarray, n_groups: int) -> np.ndarray:
    n_bins = int(np.clip(1.5 * np.sqrt(len(values) / n_groups) + 2 * n_groups, 8, 40))
    distinct = np.unique(values)
    if len(distinct) < 2:
        return np.array(padded_range(values))
    # Rounded data need bins of whole steps, or the bars rise and fall like a comb.
    span = distinct[-1] - distinct[0]
    step = max(np.diff(distinct).min(), span / 1000)
    width = step * max(1, round(span / n_bins / step))
    n_bins = int((span + step / 2) / width) + 1
    return distinct[0] - step / 2 + width * np.arange(n_bins + 1)


def _density_curve(values: np.ndarray, curve: str) -> tuple[np.ndarray, np.ndarray]:
    from scipy.ndimage import gaussian_filter1d

    mean, sd = values.mean(), values.std(ddof=1)
    if curve == "normal":
        z = np.linspace(-4, 4, _CELLS)
        return mean + sd * z, np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))
    quartile_sd = np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34
    bandwidth = 0.9 * (min(sd, quartile_sd) or sd) * len(values) ** -0.2
    # Counts on a fine grid, blurred: a kernel estimate at a cost linear in the rows.
    centered = values - mean
    reach = (centered.min() - 4 * bandwidth, centered.max() + 4 * bandwidth)
    heights, edges = np.histogram(centered, 4 * _CELLS, reach, density=True)
    cell = edges[1] - edges[0]
    smooth = gaussian_filter1d(heights, max(bandwidth / cell, 0.1), mode="constant")
    return mean + edges[:-1] + cell / 2, smooth
