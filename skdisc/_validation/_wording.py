"""How messages name things, and how warnings reach the caller."""

import inspect
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np


class SkdiscWarning(UserWarning):
    """A result is usable, but was not obtained in the textbook way.

    Examples
    --------
    >>> import warnings
    >>> from skdisc import SkdiscWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", SkdiscWarning)  # insist on the plain rule
    """


def listing(items: Iterable[Any], noun: str = "", limit: int = 6) -> str:
    """Quote labels or column names: ``classes 'a', 'b' and 'c'``."""
    values = list(items)
    words = [repr(v.item() if isinstance(v, np.generic) else v) for v in values[:limit]]
    if len(values) > limit:
        words.append(f"{len(values) - limit} more")
    if len(words) > 1:
        words[-2:] = [f"{words[-2]} and {words[-1]}"]
        if noun:
            noun += "es" if noun.endswith("s") else "s"
    return f"{noun} {', '.join(words)}".strip()


def warn(message: str, category: type[Warning] = SkdiscWarning) -> None:
    """Warn at the first line outside skdisc."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("skdisc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
