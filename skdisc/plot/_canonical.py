"""Rows on the discriminant axes, and what the axes are made of."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._validation import Sample, check_integer, check_number, check_sample
from ._data import class_means, rows_to_draw, sentences, with_features
from ._densities import draw_densities
from ._display import Display
from ._style import (
    INK,
    Style,
    draw_means,
    draw_points,
    label_axes,
    literal,
    number_ticks,
    wrapped,
)


@dataclass(eq=False, repr=False)
class CanonicalDisplay(Display):
    """Discriminant scores by class, with ellipses, beside the features' loadings.

    Each ellipse holds a stated share of a normal distribution with the class's mean
    and covariance. With one axis, as for two classes, the scores are histograms.
    Loadings are structure coefficients: correlations, within classes, between a
    feature and an axis.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    loadings : DataFrame or None
        A row for each feature shown and a column for each axis.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skdisc import LinearDiscriminant
    >>> from skdisc.plot import CanonicalDisplay
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> display = CanonicalDisplay.from_estimator(LinearDiscriminant().fit(X, y), X, y)
    >>> display.loadings["LD1"].abs().idxmax()
    'petal length (cm)'
    """

    classes: np.ndarray
    scores: Sample
    loadings: pd.DataFrame | None
    coverage: float = 0.95
    note: str = ""
    _panel_size = (4.8, 4.0)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        components: tuple[int, ...] | None = None,
        coverage: float = 0.95,
        loadings: bool = True,
        max_features: int = 10,
        ax: Any = None,
        **plot_options: Any,
    ) -> Self:
        """Draw the scores of a fitted linear discriminant.

        Parameters
        ----------
        estimator : fitted estimator
            Anything whose ``transform`` gives scores, such as `LinearDiscriminant`.
        X : array-like of shape (n_samples, n_features)
            Numeric features.
        y : array-like of shape (n_samples,)
            Class labels.
        components : tuple of one or two int, default=None
            The axes to show, counted from 0; by default the first two.
        coverage : float, default=0.95
            The probability within each ellipse.
        loadings : bool, default=True
            Whether to add the panel of loadings.
        max_features : int, default=10
            Past this many, the features with the largest loadings are shown.
        ax : matplotlib Axes or array of Axes, default=None
            Where to draw; by default a new figure.
        **plot_options
            Passed to `plot`.

        Returns
        -------
        CanonicalDisplay
            The display, drawn.
        """
        check_number(coverage, "coverage", 0, 0.999999, above=True)
        check_integer(max_features, "max_features")
        if not hasattr(estimator, "transform"):
            raise ValueError(
                f"{type(estimator).__name__} has no discriminant axes (`transform`). "
                "Give a fitted LinearDiscriminant."
            )
        sample = check_sample(None, X, y)
        values = np.asarray(estimator.transform(X), dtype=np.float64)
        available = range(values.shape[1])
        chosen = list(available[:2] if components is None else components)
        if len(chosen) not in (1, 2) or not set(chosen) <= set(available):
            raise ValueError(
                f"`components` must be one or two of the {len(available)} axes, "
                f"counted from 0; got {components!r}."
            )
        names = [f"LD{j + 1}" for j in chosen]
        shares = getattr(estimator, "explained_variance_ratio_", None)
        titles = [
            name if shares is None or len(shares) < 2 else f"{name} ({shares[j]:.1%})"
            for name, j in zip(names, chosen, strict=True)
        ]
        scores = replace(sample, X=values[:, chosen], names=titles)
        notes, table = [], None
        if len(chosen) == 2:
            held = f"Ellipses hold {100 * coverage:g}% of a normal class."
            notes += [held, rows_to_draw(sample)[1]]
        if loadings:
            p = len(sample.names)
            structure = _unit_residuals(sample).T @ _unit_residuals(scores)
            order = np.argsort(-np.abs(structure).max(axis=1), kind="stable")
            shown = order[:max_features].tolist()
            index = with_features(sample, shown).names
            table = pd.DataFrame(structure[shown], index=index, columns=names)
            if p > max_features:
                notes.append(f"The {max_features} of {p} features that load most.")
        display = cls(sample.classes, scores, table, coverage, sentences(*notes))
        return display.plot(ax, **plot_options)

    def _n_panels(self) -> int:
        return 1 if self.loadings is None else 2

    def _draw(self, axes: list[Any], styles: list[Style]) -> list[tuple[Any, str]]:
        ax, scores, entries = axes[0], self.scores, []
        if len(scores.names) == 1:
            groups = [scores.X[rows, 0] for rows in scores.members]
            draw_densities(ax, groups, styles, "normal", histogram=True)
            label_axes(ax, scores.names[0], "density")
        else:
            rows, _ = rows_to_draw(scores)
            draw_points(ax, scores.X[rows], scores.codes[rows], styles)
            for members, style in zip(scores.members, styles, strict=True):
                if len(members) > 2:
                    outline = _ellipse(scores.X[members], self.coverage)
                    ax.plot(*outline.T, color=style.color, ls=style.linestyle, lw=1.1)
            entries.append(draw_means(ax, class_means(scores), styles))
            label_axes(ax, *scores.names)
        number_ticks(ax)
        if self.loadings is not None:
            _draw_loadings(axes[1], self.loadings)
        return entries


def _unit_residuals(sample: Sample) -> np.ndarray:
    """Return deviations from the class means as unit columns, or zeros if none."""
    # Measured from a member, a column that is constant in a class is exactly zero.
    first = np.array([rows[0] for rows in sample.members])
    shifted = replace(sample, X=sample.X - sample.X[first][sample.codes])
    residuals = shifted.X - class_means(shifted)[sample.codes]
    lengths = np.linalg.norm(residuals, axis=0)
    return residuals / np.where(lengths > 0, lengths, 1)


def _ellipse(points: np.ndarray, coverage: float) -> np.ndarray:
    variances, directions = np.linalg.eigh(np.cov(points.T))
    radii = np.sqrt(-2 * np.log1p(-coverage) * np.maximum(variances, 0))
    angles = np.linspace(0, 2 * np.pi, 121)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return points.mean(axis=0) + (circle * radii) @ directions.T


def _draw_loadings(ax: Any, loadings: pd.DataFrame) -> None:
    """Draw bars rather than arrows, whose labels collide when features correlate."""
    n, n_axes = loadings.shape
    thickness = 0.7 / n_axes
    for j, shade in enumerate(["#3A3A3A", "#B0B0B0"][:n_axes]):
        places = np.arange(n) + thickness * (j - (n_axes - 1) / 2)
        name = loadings.columns[j]
        ax.barh(places, loadings.iloc[:, j], thickness, color=shade, label=name)
    ax.axvline(0, color=INK, linewidth=0.6)
    spare = max(0, 5 - n) / 2
    ax.set(xlim=(-1.02, 1.02), ylim=(n - 0.5 + spare, -0.5 - spare))
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    label_axes(ax, "loading (correlation within classes)")
    labels = [wrapped(name, 24, 2 if n <= 10 else 1) for name in loadings.index]
    ax.set_yticks(range(n), labels, **literal("".join(labels), 8))
    ax.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize=8
    )
