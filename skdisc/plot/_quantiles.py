"""Q-Q plots: is each class normal, feature by feature and as a whole?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, chdtri, ndtri

from .._compute import squared_lengths
from .._validation import Sample, check_sample
from ..stats._geometry import centered, independent
from ._data import choose_features, with_features
from ._display import Display
from ._style import Style, draw_points, label_axes, number_ticks


@dataclass(eq=False, repr=False)
class NormalQQDisplay(Display):
    """Each class's values against normal quantiles, with a panel for each feature.

    Normal data follow their class's line, which passes through the quartiles as in
    R's ``qqline``. Parallel lines mean equal variances.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> from skdisc.datasets import load_insects
    >>> from skdisc.plot import NormalQQDisplay
    >>> X, y = load_insects(return_X_y=True, as_frame=True)
    >>> NormalQQDisplay.from_data(X, y).axes_.shape
    (3,)
    """

    classes: np.ndarray
    sample: Sample
    note: str = ""

    @classmethod
    def from_data(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        *,
        features: Sequence[Any] | None = None,
        max_features: int = 12,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw a normal Q-Q plot of each feature, by class.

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
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        NormalQQDisplay
            The display, drawn.
        """
        sample = check_sample(None, X, y)
        columns, note = choose_features(sample, features, max_features)
        display = cls(sample.classes, with_features(sample, columns), note)
        return display.plot(ax, **plot_options)

    def _n_panels(self) -> int:
        return len(self.sample.names)

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        sample = self.sample
        for ax, column, name in zip(axes, sample.X.T, sample.names, strict=True):
            points = []
            for rows, style in zip(sample.members, styles, strict=True):
                shares, values = _order_statistics(column[rows])
                normal = ndtri(shares)
                points.append(np.column_stack([normal, values]))
                low, high = np.quantile(column[rows], [0.25, 0.75])
                ends = normal[[0, -1]]
                line = (low + high) / 2 + ends * (high - low) / (2 * ndtri(0.75))
                ax.plot(ends, line, color=style.color, linewidth=0.9)
            codes = np.repeat(np.arange(len(points)), [len(part) for part in points])
            draw_points(ax, np.concatenate(points), codes, styles)
            label_axes(ax, "normal quantile", name)
            number_ticks(ax)
        return []


@dataclass(eq=False, repr=False)
class ChiSquareQQDisplay(Display):
    """Squared Mahalanobis distances against chi-square quantiles, for each class.

    Distances use the class's own mean and covariance (divisor n - 1). A multivariate
    normal class follows the line; outliers and heavy tails rise above it. The line
    is their exact (scaled beta) distribution, which is the diagonal only in a large
    class. Columns that add nothing within a class are not counted in its degrees of
    freedom.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    distances : list of ndarray
        Each class's squared distances, in row order; empty if it has too few rows.
    df : list of int
        Each class's degrees of freedom.

    Examples
    --------
    >>> from skdisc.datasets import load_banknotes
    >>> from skdisc.plot import ChiSquareQQDisplay
    >>> ChiSquareQQDisplay.from_data(*load_banknotes(return_X_y=True)).df
    [6, 6]
    """

    classes: np.ndarray
    distances: list[np.ndarray]
    df: list[int]

    @classmethod
    def from_data(
        cls, X: ArrayLike, y: ArrayLike, *, ax: Any = None, **plot_options: Any
    ) -> Self:
        """Draw a chi-square Q-Q plot of each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`. The titles name the classes, so ``legend`` is False.

        Returns
        -------
        ChiSquareQQDisplay
            The display, drawn.
        """
        sample = check_sample(None, X, y)
        found = [_squared_distances(sample.X[rows]) for rows in sample.members]
        display = cls(sample.classes, [d for d, _ in found], [df for _, df in found])
        return display.plot(ax, **{"legend": False, **plot_options})

    def _n_panels(self) -> int:
        return len(self.classes)

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        for ax, label, distances, df, style in zip(
            axes, self.classes, self.distances, self.df, styles, strict=True
        ):
            if not len(distances):
                label_axes(ax, title=label)
                ax.set(xticks=[], yticks=[])
                reason = "too few distinct rows\nfor this many features"
                ax.text(0.5, 0.5, reason, ha="center", va="center", fontsize=8)
                continue
            shares, values = _order_statistics(distances)
            points = np.column_stack([chdtri(df, 1 - shares), values])
            n = len(distances)
            expected = (n - 1) ** 2 / n * betaincinv(df / 2, (n - df - 1) / 2, shares)
            ax.plot(points[:, 0], expected, color="#777777", linewidth=0.9)
            draw_points(ax, points, np.zeros(len(points), dtype=int), [style])
            label_axes(ax, f"χ² quantile, {df} df", "squared distance", label)
            number_ticks(ax)
        return []


def _order_statistics(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return plotting positions (R's ``ppoints``) and the sorted values at them.

    A large sample is thinned in the middle, where its points merge into a line.
    """
    n = len(values)
    ranks = np.arange(n)
    if n > 300:
        tail = np.geomspace(1, n / 2, 100).astype(int) - 1
        ranks = np.unique(np.concatenate([tail, ranks[:: n // 100], n - 1 - tail]))
    a = 3 / 8 if n <= 10 else 1 / 2
    return (ranks + 1 - a) / (n + 1 - 2 * a), np.sort(values)[ranks]


def _squared_distances(X: np.ndarray) -> tuple[np.ndarray, int]:
    """Return (n - 1) times the leverages, and the rank of the centred rows."""
    kept = independent(X)
    # With no row to spare, every row is equally far from the mean.
    if not 0 < len(kept) < len(X) - 1:
        return np.empty(0), len(kept)
    basis = np.linalg.qr(centered(X[:, kept]))[0]
    return (len(X) - 1) * squared_lengths(basis), len(kept)
