"""How loops are compiled, and an exponential that vectorises inside them."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

# Sums may be reordered and multiply-adds fused, but infinities keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial loop on first use, and cache it if anywhere is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def exact(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a scalar helper whose additions must happen in the order written."""
    options = _OPTIONS | {"fastmath": {"contract"}, "forceinline": True}
    return numba.njit(**options)(function)


def plain(array: np.ndarray) -> np.ndarray:
    """Return writable C-ordered float64, the one kind of array that is compiled for."""
    return np.require(array, np.float64, "CWAE")


# 2**f on [-1/2, 1/2], interpolated at Chebyshev points: relative error under 1e-15.
_C = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 10, domain=[-0.5, 0.5])
    .convert(kind=np.polynomial.Polynomial, domain=[-1, 1])
    .coef.tolist()
)
# Adding this rounds a double to an integer, left in the low bits with its bias.
_ROUNDER = 1.5 * 2.0**52 + 1023


@exact
def exp2(t: float) -> float:
    """Return 2**t, with t held to [-1000, 1000], using no call that blocks SIMD."""
    t = t if t > -1000.0 else -1000.0
    t = t if t < 1000.0 else 1000.0
    rounded = t + _ROUNDER
    f = t - (rounded - _ROUNDER)
    # Even and odd terms apart: two short chains keep the multipliers busy.
    g = f * f
    even = 1.0 + g * (_C[2] + g * (_C[4] + g * (_C[6] + g * (_C[8] + g * _C[10]))))
    odd = _C[1] + g * (_C[3] + g * (_C[5] + g * (_C[7] + g * _C[9])))
    power = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
    return (even + f * odd) * power
