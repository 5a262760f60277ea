"""How classes, text and axes look in every plot."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .._validation import listing

# Okabe and Ito's palette for colour-blind readers, less the yellow that white swallows.
_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#4D4D4D")
# One more marker than colours, so that 56 classes pass before a pair repeats.
_MARKERS = "os^DvP<*"
DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3)))
INK = "#222222"


@dataclass(frozen=True)
class Style:
    """The look of one class."""

    color: str
    marker: str
    linestyle: Any


def styles_of(labels: Sequence[Any], order: Sequence[Any] | None) -> list[Style]:
    """Return a style for each label, chosen by its position in ``order``."""
    positions = {v: i for i, v in enumerate(labels if order is None else order)}
    missing = [label for label in labels if label not in positions]
    if missing:
        raise ValueError(f"`order` lacks {listing(missing)}. List every label shown.")
    return [
        Style(
            _COLORS[i % len(_COLORS)],
            _MARKERS[i % len(_MARKERS)],
            DASHES[i // len(_COLORS) % len(DASHES)],
        )
        for i in map(positions.__getitem__, labels)
    ]


class _NameWrapper(textwrap.TextWrapper):
    """Also breaks column names, such as flipper_length_mm, between their words."""

    wordsep_re = re.compile(r"(\s+|(?<=\w[_/-]))")


def wrapped(label: Any, width: int = 24, lines: int = 3) -> str:
    """Fit a label in a few lines, losing its middle: long names differ at the ends."""
    text = " ".join(str(label).split())
    short, keep = text, min(len(text), width * lines) // 2
    wrapper = _NameWrapper(width)
    while len(short) > width * lines or len(wrapper.wrap(short)) > lines:
        keep -= 1
        short = f"{text[:keep]}…{text[-keep:]}"
    return wrapper.fill(short)


def literal(text: Any = "", size: float = 9) -> dict[str, Any]:
    """Return properties under which ``text`` shows as typed, "$" and any script too."""
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties, findfont, get_font

    usual = get_font(findfont(FontProperties()))
    foreign = {c for c in str(text) if c > "~" and not usual.get_char_index(ord(c))}
    others = sorted({name for c in foreign for name in _font_with(c)})
    return {
        "parse_math": False,
        "usetex": False,
        "fontsize": size,
        "fontfamily": [*rcParams["font.family"], *others],
    }


@cache
def _font_with(character: str) -> list[str]:
    """Return an installed font that has the character, if there is one."""
    from matplotlib.font_manager import fontManager, get_font

    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        plain = font.style == "normal" and font.weight in (400, "normal")
        # "Last Resort" claims every character, and draws each as a box.
        real = "lastresort" not in font.name.replace(" ", "").lower()
        if plain and real and get_font(font.fname).get_char_index(ord(character)):
            return [font.name]
    return []


def key(label: str, **look: Any) -> tuple[Any, str]:
    """Return a legend entry: a mark or a line, and its text."""
    from matplotlib.lines import Line2D

    return Line2D([], [], **{"color": INK, "linestyle": "none", **look}), label


def label_axes(ax: Any, x: Any = "", y: Any = "", title: Any = "") -> None:
    """Give a panel its text, wrapped to its size, and a light frame."""
    width, height = panel_inches(ax)
    across, up = max(18, int(13 * width)), max(18, int(11 * height))
    ax.set_xlabel(wrapped(x, across), **literal(x))
    ax.set_ylabel(wrapped(y, up), **literal(y))
    if title != "":
        ax.set_title(wrapped(title, across), **literal(title))
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=8)


def number_ticks(ax: Any, which: str = "xy") -> None:
    """Write each tick in full, with no corner multiplier, and as many as fit."""
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    for name in which:
        axis = getattr(ax, f"{name}axis")
        limits = axis.get_view_interval()
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*limits)
        if 1e-4 < np.abs(limits).max() < 1e6:
            axis.set_major_formatter(ScalarFormatter())
            ax.ticklabel_format(axis=name, style="plain", useOffset=False)
            digits = max(len(f"{tick:.14g}") for tick in ticks)
        else:
            axis.set_major_formatter(_shortest)
            digits = max(len(_shortest(tick)) for tick in ticks)
        width, height = panel_inches(ax)
        room = width / (0.075 * digits + 0.12) if name == "x" else height / 0.3
        axis.set_major_locator(
            MaxNLocator(int(np.clip(room, 2, 7)), steps=[1, 2, 5, 10], min_n_ticks=2)
        )
        if room < 2.5 and name == "x":
            ax.tick_params(axis="x", labelrotation=90)


def _shortest(tick: float, position: int | None = None) -> str:
    """Write a tick as 1000000001, or as 2.5e8 if that is shorter."""
    exponential = re.sub(r"\.?0*e\+?(-?)0?", r"e\1", f"{tick:.13e}")
    return min(f"{tick:.14g}", exponential, key=len).replace("-", "\N{MINUS SIGN}")


def panel_inches(ax: Any) -> tuple[float, float]:
    """Return a panel's width and height before the layout is settled."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def draw_points(
    ax: Any, points: np.ndarray, codes: np.ndarray, styles: list[Style]
) -> None:
    """Scatter rows by class, the smaller classes on top."""
    counts = np.bincount(codes, minlength=len(styles))
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        ax.scatter(
            *points[codes == code].T,
            s=point_size(ax, len(points)),
            color=styles[code].color,
            marker=styles[code].marker,
            alpha=0.8,
            edgecolors="white",
            linewidths=0.25,
            zorder=3,
        )


def point_size(ax: Any, n_points: int) -> float:
    """Return a marker area that suits the panel and the crowd."""
    return float(np.clip(130 * min(panel_inches(ax)) / max(n_points, 1) ** 0.5, 6, 30))


def draw_means(ax: Any, means: np.ndarray, styles: list[Style]) -> tuple[Any, str]:
    """Mark the class means (NaN for a class with no rows); return the legend entry."""
    for mean, style in zip(means, styles, strict=True):
        ax.plot(
            *mean,
            marker=style.marker,
            ms=8,
            mfc=style.color,
            mec=INK,
            mew=1.4,
            zorder=5,
        )
    return key("class mean", marker="o", ms=8, mfc="#BBBBBB", mew=1.4)
