"""Scalar parameters, seeds and the size of a request."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from ._wording import listing

_REAL = (float, Real)  # the abstract class alone is slow to test


def check_number(
    value: Any,
    name: str,
    low: float = 0.0,
    high: float = math.inf,
    *,
    above: bool = False,
    otherwise: str = "",
) -> float:
    """Return a finite number in [low, high], or in (low, high] if ``above``.

    ``otherwise`` names what else the parameter takes, for the message.
    """
    is_number = isinstance(value, _REAL) and not isinstance(value, bool)
    finite = is_number and math.isfinite(value)
    if finite and (low < value if above else low <= value) and value <= high:
        return float(value)
    bounds = f"above {low:g}" if above else f"of at least {low:g}"
    if high < math.inf:
        bounds += f" and at most {high:g}"
    other = f", or {otherwise}" if otherwise else ""
    raise ValueError(f"`{name}` must be a number {bounds}{other}; got {value!r}.")


def check_integer(value: Any, name: str, low: int = 1, *, otherwise: str = "") -> int:
    """Return a whole number of at least ``low``."""
    if (
        isinstance(value, Integral)
        and not isinstance(value, bool)
        and int(value) >= low
    ):
        return int(value)
    other = f", or {otherwise}" if otherwise else ""
    raise ValueError(
        f"`{name}` must be a whole number of at least {low}{other}; got {value!r}."
    )


def check_choice(value: Any, name: str, choices: Sequence[str]) -> str:
    """Return one of the named options."""
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(
        f"`{name}` must be one of {listing(choices, limit=20)}; got {value!r}."
    )


def as_generator(random_state: Any) -> np.random.Generator:
    """Turn None, a seed, a RandomState or a Generator into a Generator.

    None draws fresh entropy: NumPy's global generator is never touched.
    """
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1, size=4)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            "`random_state` must be None, a non-negative integer, a RandomState or "
            f"a Generator; got {random_state!r}."
        ) from None


def require_memory(n_floats: float, work: str, remedy: str) -> None:
    """Refuse ``work`` before it starts if its 8-byte numbers cannot be held."""
    if n_floats < 2**24:
        return
    import psutil

    try:
        if 8 * n_floats <= psutil.virtual_memory().total:
            np.empty(int(n_floats))  # never touched; fails under a process limit
            return
    except MemoryError:
        pass
    raise MemoryError(
        f"{work} needs about {8 * n_floats / 1e9:,.1f} GB of memory, which is more "
        f"than this process can have. {remedy}"
    )
