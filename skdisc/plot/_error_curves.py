"""Error rates from a simulation's summary, as curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._validation import listing
from ._display import Display
from ._style import DASHES, Style, key, label_axes, literal, number_ticks, wrapped


@dataclass(eq=False, repr=False)
class ErrorCurveDisplay(Display):
    """Error against sample size, or against any other column of a summary table.

    Each model has a colour and each kind of estimate a line style. Bars reach 1.96
    standard errors either way.

    Attributes
    ----------
    classes : list
        The models, in the order in which the table first names them.
    tables : dict
        The rows drawn in each panel, by its title.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdisc.plot import ErrorCurveDisplay
    >>> summary = pd.DataFrame({
    ...     "scenario": "shifted", "n_train": [20, 200], "model": "LDA",
    ...     "estimate": "true", "error": [0.18, 0.16], "standard_error": 0.002,
    ... })
    >>> ErrorCurveDisplay.from_summary(summary).ax_.get_title()
    'shifted'
    """

    classes: list[Any]
    tables: dict[str, pd.DataFrame]
    x: str = "n_train"
    _panel_size = (3.0, 2.5)

    @classmethod
    def from_summary(
        cls,
        summary: pd.DataFrame,
        *,
        x: str = "n_train",
        by: str | Sequence[str] | None = None,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw a curve for each model and estimate.

        Parameters
        ----------
        summary : DataFrame
            A simulation's ``summary()``, or some of its rows: columns ``model``,
            ``estimate``, ``error``, ``standard_error`` and those named below.
        x : str, default="n_train"
            The column on the horizontal axis, which may be one that you added.
        by : str or sequence of str, default=None
            Columns whose values each get a panel: by default "scenario" when `x` is
            "n_train", and "n_train" otherwise.
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`; its ``order`` lists models.

        Returns
        -------
        ErrorCurveDisplay
            The display, drawn.
        """
        if not isinstance(summary, pd.DataFrame) or summary.empty:
            raise ValueError(
                "`summary` must be a DataFrame with rows, such as the table that "
                "simulate(...).summary() returns."
            )
        if by is None:
            by = "scenario" if x == "n_train" else "n_train"
        panels = [by] if isinstance(by, str) else list(by)
        keys = [*panels, "model", "estimate", x]
        missing = [c for c in [*keys, "error", "standard_error"] if c not in summary]
        if missing:
            raise ValueError(
                f"`summary` lacks {listing(missing, 'column')}. It has "
                f"{listing(summary.columns, limit=12)}."
            )
        if summary.duplicated(keys).any():
            raise ValueError(
                f"`summary` has several rows for the same {listing(keys)}. Select "
                "fewer rows, or name in `by` the columns that tell them apart."
            )
        groups = (
            summary.groupby(panels, sort=False, observed=True, dropna=False)
            if panels
            else [((), summary)]
        )
        tables = {
            ", ".join(map(_title, panels, values)): table for values, table in groups
        }
        display = cls(summary["model"].unique().tolist(), tables, x)
        return display.plot(ax, **plot_options)

    def _n_panels(self) -> int:
        return len(self.tables)

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        estimates = pd.concat(self.tables.values())["estimate"].unique()
        dashes = {name: DASHES[i % len(DASHES)] for i, name in enumerate(estimates)}
        looks = dict(zip(self.classes, styles, strict=True))
        for ax, (title, table) in zip(axes, self.tables.items(), strict=True):
            places = self._place(ax, table[self.x])
            curves = table.assign(_place=places).sort_values("_place")
            for (model, estimate), curve in curves.groupby(
                ["model", "estimate"], sort=False, observed=True
            ):
                ax.errorbar(
                    curve["_place"].to_numpy(float),
                    curve["error"].to_numpy(float),
                    1.96 * curve["standard_error"].fillna(0).to_numpy(float),
                    linestyle=dashes[estimate],
                    linewidth=1.3,
                    markersize=4,
                    **self._class_look(looks[model]),
                )
            x_label = "training rows per class" if self.x == "n_train" else self.x
            label_axes(ax, x_label, "error", title)
            number_ticks(ax, "y")
            ax.yaxis.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")
            ax.grid(axis="y", color="#E6E6E6")
        if len(estimates) == 1:
            return []
        return [key(wrapped(name), linestyle=line) for name, line in dashes.items()]

    def _place(self, ax: Any, column: pd.Series) -> np.ndarray:
        """Set up the x axis, and return each row's place on it."""
        if not pd.api.types.is_numeric_dtype(column):
            codes, names = pd.factorize(column)
            labels = [wrapped(name, 16, 1) for name in names]
            look = literal("".join(labels), 8)
            ax.set_xticks(range(len(names)), labels, rotation=90, **look)
            return codes
        values = np.unique(column.to_numpy(float))
        spread = values
        if self.x == "n_train" and 0 < 10 * values[0] <= values[-1]:
            ax.set_xscale("log")
            ax.minorticks_off()
            spread = np.log(values)
        if (np.diff(spread) > np.ptp(spread) / 8).all():
            ax.set_xticks(values, [f"{value:g}" for value in values])
        return column.to_numpy(float)


def _title(column: str, value: Any) -> str:
    if column == "n_train":
        return f"{value} rows per class"
    return value if isinstance(value, str) else f"{column} = {value}"
