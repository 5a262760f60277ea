"""What every display shares: its panels, its legend and `plot`."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from ._style import Style, key, literal, styles_of, wrapped


class Display:
    """Base of the displays. A subclass sets `classes` and implements `_draw`."""

    classes: Any
    note: str = ""
    _panel_size: ClassVar[tuple[float, float]] = (2.6, 2.3)
    _single_size: ClassVar[tuple[float, float]] = (5.2, 4.0)

    def _n_panels(self) -> int:
        return 1

    def _n_columns(self) -> int:
        n = self._n_panels()
        return 5 if n > 16 else math.ceil(n / math.ceil(n / 4))

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        """Fill the panels, and return the legend entries that follow the classes."""
        raise NotImplementedError

    def _class_look(self, style: Style) -> dict[str, Any]:
        return {"color": style.color, "marker": style.marker}

    def plot(
        self,
        ax: Any = None,
        *,
        figure: Any = None,
        legend: bool = True,
        order: Sequence[Any] | None = None,
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw: one Axes for each panel, or a single one to be divided
            among them. By default a new figure is made.
        figure : matplotlib Figure, default=None
            An empty figure to size and fill when `ax` is None. With a bare
            ``matplotlib.figure.Figure()``, pyplot is never used.
        legend : bool, default=True
            Whether to draw the legend.
        order : sequence, default=None
            Labels in the order in which they take colours and markers; by default
            the sorted classes. List them all to keep each one's look in a plot that
            shows only some.

        Returns
        -------
        self
            The display, with `figure_`, `axes_` (the panels), `ax_` (the first panel)
            and `legend_` set.
        """
        styles = styles_of(list(self.classes), order)
        axes = self._new_panels(figure) if ax is None else self._given_panels(ax)
        self.ax_, self.axes_, self.figure_ = axes[0], np.array(axes), axes[0].figure
        extras = self._draw(axes, styles)
        entries = [
            key(wrapped(label, 30, 2), **self._class_look(style))
            for label, style in zip(self.classes, styles, strict=True)
        ]
        self.legend_ = self._legend(entries + extras, ax is None) if legend else None
        if ax is None and self.note:
            self.figure_.supxlabel(self.note, color="#555555", wrap=True, **literal())
        return self

    def _grid(self) -> tuple[int, int]:
        return math.ceil(self._n_panels() / self._n_columns()), self._n_columns()

    def _new_panels(self, figure: Any) -> list[Any]:
        if figure is None:
            import matplotlib.pyplot as plt

            figure = plt.figure()
        n, (rows, columns) = self._n_panels(), self._grid()
        width, height = self._single_size if n == 1 else self._panel_size
        figure.set_size_inches(columns * width + 0.5, rows * height + 0.5)
        figure.set_layout_engine("constrained", h_pad=0.07, w_pad=0.05)
        grid = figure.add_gridspec(rows, columns)
        return [figure.add_subplot(grid[i]) for i in range(n)]

    def _given_panels(self, ax: Any) -> list[Any]:
        axes, n = list(np.ravel(ax)), self._n_panels()
        if len(axes) == n:
            return axes
        if len(axes) > 1 or axes[0].get_subplotspec() is None:
            raise ValueError(
                f"This display has {n} panels, but `ax` holds {len(axes)} Axes. Give "
                "one for each panel, or a single subplot to divide."
            )
        grid = axes[0].get_subplotspec().subgridspec(*self._grid())
        axes[0].set_axis_off()
        return [axes[0].figure.add_subplot(grid[i]) for i in range(n)]

    def _legend(self, entries: list[tuple[Any, str]], outside: bool) -> Any:
        def build(owner: Any, **placing: Any) -> Any:
            # The text goes in afterwards: matplotlib drops labels that open with "_".
            handles = [handle for handle, _ in entries]
            legend = owner.legend(handles, ["x"] * len(entries), fontsize=9, **placing)
            for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
                text.set(text=label, **literal(label))
            return legend

        if not outside:
            return build(self.ax_, loc="best")
        width, height = self.figure_.get_size_inches()
        for columns in range(min(len(entries), 10), 0, -1):
            legend = build(
                self.figure_,
                loc="outside upper center",
                ncols=math.ceil(len(entries) / math.ceil(len(entries) / columns)),
                frameon=False,
                columnspacing=1.2,
                handletextpad=0.4,
            )
            size = legend.get_window_extent().size / self.figure_.dpi
            if size[0] < 0.96 * width or columns == 1:
                break
            legend.remove()
        self.figure_.set_size_inches(width, height + size[1])
        return legend
