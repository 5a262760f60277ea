"""Contours of known class distributions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._validation import Sample, check_number, check_sample, encode_labels
from ._data import grid_points, plane, rows_to_draw, with_classes, with_features
from ._display import Display
from ._style import Style, draw_points, label_axes, number_ticks


@dataclass(eq=False, repr=False)
class DistributionDisplay(Display):
    """Contours of known bivariate class distributions, with a sample on top.

    Each contour bounds the smallest region that holds a stated probability, so that
    contours mean the same in every class. Probability outside the window is taken to
    lie outside the contours.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    grid : list of two ndarrays
        The x and y values at which the densities were computed.
    densities : ndarray of shape (n_classes, n_y, n_x)
        The densities.
    levels : ndarray of shape (n_classes, n_contours)
        The density on each contour; NaN if the window holds too little to say.

    Examples
    --------
    >>> from scipy.stats import multivariate_normal
    >>> from skdisc.plot import DistributionDisplay
    >>> laws = {"a": multivariate_normal([0, 0]), "b": multivariate_normal([2, 1])}
    >>> display = DistributionDisplay.from_distributions(laws, limits=[(-4, 6)] * 2)
    >>> display.levels.shape
    (2, 3)
    """

    classes: np.ndarray
    grid: list[np.ndarray]
    densities: np.ndarray
    levels: np.ndarray
    sample: Sample | None = None
    note: str = ""

    @classmethod
    def from_distributions(
        cls,
        distributions: Mapping[Any, Any],
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        coverage: tuple[float, ...] = (0.25, 0.5, 0.9),
        limits: ArrayLike | None = None,
        grid_resolution: int = 200,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw the contours of each class's distribution.

        Parameters
        ----------
        distributions : mapping
            From label to an object whose ``logpdf`` takes rows of two features.
        X : array-like of shape (n_samples, 2), default=None
            Rows to draw on top.
        y : array-like of shape (n_samples,), default=None
            Their labels.
        coverage : sequence of float, default=(0.25, 0.5, 0.9)
            The probability within each contour.
        limits : ((x_low, x_high), (y_low, y_high)), default=None
            The window; by default a little more than the range of X.
        grid_resolution : int, default=200
            Grid points along each axis.
        ax : matplotlib Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        DistributionDisplay
            The display, drawn.
        """
        classes, _ = encode_labels(list(distributions))
        shares = [check_number(c, "coverage", 0, 1, above=True) for c in coverage]
        sample, points, thinned = None, np.empty((0, 2)), ""
        if X is not None:
            sample = with_classes(check_sample(None, X, y), classes, "`distributions`")
            if len(sample.names) != 2:
                raise ValueError(
                    f"Contours need two features, but X has {len(sample.names)}. Give "
                    "two columns and their marginal distributions."
                )
            sample = with_features(sample, [0, 1])
            points, thinned = sample.X, rows_to_draw(sample)[1]
        elif limits is None:
            raise ValueError("Give a sample (X and y) or `limits`, to set the window.")
        grid = plane(points, limits, grid_resolution)
        # Levels come from a wider window: a small sample's cuts the tails off.
        wide = plane(
            points,
            [(1.75 * g[0] - 0.75 * g[-1], 1.75 * g[-1] - 0.75 * g[0]) for g in grid],
            300,
        )
        laws = [distributions[label] for label in classes.tolist()]
        densities = np.array([_density(law, grid) for law in laws])
        levels = np.array([_levels(_density(law, wide), wide, shares) for law in laws])
        held = ", ".join(f"{100 * share:g}%" for share in shares)
        note = f"Contours hold {held} of each class. {thinned}".strip()
        display = cls(classes, grid, densities, levels, sample, note)
        return display.plot(ax, **plot_options)

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        (ax,), (x, y), sample = axes, self.grid, self.sample
        for density, levels, style in zip(
            self.densities, self.levels, styles, strict=True
        ):
            crossed = levels[(density.min() < levels) & (levels < density.max())]
            if len(crossed):
                look = {"colors": style.color, "linewidths": 1.1, "zorder": 4}
                ax.contour(x, y, density, np.unique(crossed), **look)
        if sample is not None:
            rows, _ = rows_to_draw(sample)
            draw_points(ax, sample.X[rows], sample.codes[rows], styles)
        ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
        label_axes(ax, *(sample.names if sample else ["feature 0", "feature 1"]))
        number_ticks(ax)
        return []


def _density(law: Any, grid: list[np.ndarray]) -> np.ndarray:
    points = grid_points(grid)
    values = np.asarray(law.logpdf(points))
    if values.size != len(points):
        raise ValueError(
            "Contours need bivariate distributions, whose `logpdf` returns one value "
            f"for each row of two features; got {type(law).__name__}."
        )
    return np.exp(values).reshape(len(grid[1]), len(grid[0]))


def _levels(
    density: np.ndarray, grid: list[np.ndarray], shares: list[float]
) -> np.ndarray:
    """Return the densities above which each share of the probability lies."""
    heights = np.sort(density, axis=None)[::-1]
    mass = heights.cumsum() * np.prod([values[1] - values[0] for values in grid])
    return np.interp(shares, mass, heights, right=np.nan)
