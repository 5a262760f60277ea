"""How loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

# Multiply-adds may be fused; nothing is reordered, and infinities keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial loop on first use, and cache it if anywhere is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the loops that call it. Python cannot call it."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def plain(array: np.ndarray) -> np.ndarray:
    """Return writable C-ordered float64, the one kind of array that is compiled for."""
    array = np.ascontiguousarray(array, dtype=np.float64)
    return array if array.flags.writeable else array.copy()
