"""Every pair of features, by class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._validation import Sample, check_sample
from ._data import choose_features, padded_range, rows_to_draw, sentences, with_features
from ._densities import draw_densities
from ._display import Display
from ._style import Style, draw_points, label_axes, number_ticks


@dataclass(eq=False, repr=False)
class ScatterMatrixDisplay(Display):
    """A scatter plot of each pair of features, with class densities on the diagonal.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> from skdisc.datasets import load_insects
    >>> from skdisc.plot import ScatterMatrixDisplay
    >>> X, y = load_insects(return_X_y=True, as_frame=True)
    >>> ScatterMatrixDisplay.from_data(X, y).axes_.shape
    (9,)
    """

    classes: np.ndarray
    sample: Sample
    note: str = ""
    _panel_size = (1.9, 1.8)

    @classmethod
    def from_data(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        *,
        features: Sequence[Any] | None = None,
        max_features: int = 6,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw the scatter matrix.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.
        features : sequence of names or positions, default=None
            The features to show; by default all, up to `max_features`.
        max_features : int, default=6
            Past this many, the features whose class means differ most are shown.
        ax : matplotlib Axes or square array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        ScatterMatrixDisplay
            The display, drawn.
        """
        sample = check_sample(None, X, y)
        columns, note = choose_features(sample, features, max_features)
        note = sentences(note, rows_to_draw(sample)[1])
        display = cls(sample.classes, with_features(sample, columns), note)
        return display.plot(ax, **plot_options)

    def _n_panels(self) -> int:
        return self._n_columns() ** 2

    def _n_columns(self) -> int:
        return len(self.sample.names)

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        sample, p = self.sample, self._n_columns()
        shown = sample.take(rows_to_draw(sample)[0])
        windows = [padded_range(column) for column in sample.X.T]
        for ax, (i, j) in zip(axes, product(range(p), repeat=2), strict=True):
            if i == j:
                groups = [sample.X[rows, j] for rows in sample.members]
                draw_densities(ax, groups, styles, "kernel", histogram=False)
            else:
                draw_points(ax, shown.X[:, [j, i]], shown.codes, styles)
                ax.set_ylim(windows[i])
            ax.set_xlim(windows[j])
            bottom, left = i == p - 1, j == 0
            label_axes(
                ax, sample.names[j] if bottom else "", sample.names[i] if left else ""
            )
            number_ticks(ax)
            # Ticks that show nothing still cost most of the drawing time.
            if not bottom:
                ax.set_xticks([])
            if not left or i == j:
                ax.set_yticks([])
        return []
