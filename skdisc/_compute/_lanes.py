"""A numba type for 16 doubles that are worked on at once, with exp2 and log2.

numba does not vectorise math.exp. A polynomial does vectorise, but left to itself the
compiler runs too few of its long chains side by side, and is half as fast. LLVM
maps this type onto whatever vector registers the processor has.

Lanes support + - * / among themselves and with floats. `load` and `store` index a
C-ordered array as if it were flat, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

from ._jit import compiled, inlined

WIDTH = 16
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


_LANES = _LanesType()


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _DOUBLES:
        return value
    first = builder.insert_element(_DOUBLES(ir.Undefined), value, ir.IntType(32)(0))
    zeros = ir.VectorType(ir.IntType(32), WIDTH)([0] * WIDTH)
    return builder.shuffle_vector(first, first, zeros)


def _unary(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    def typer(context: Any, a: Any) -> Any:
        return result(a if a == _LANES else types.float64), (
            lambda _, builder, __, values: emit(builder, _spread(builder, values[0]))
        )

    return intrinsic(typer)


def _binary(emit: Callable[..., Any]) -> Any:
    def typer(context: Any, a: Any, b: Any) -> Any:
        return _LANES(*(t if t == _LANES else types.float64 for t in (a, b))), (
            lambda _, builder, __, values: emit(
                builder, *(_spread(builder, value) for value in values)
            )
        )

    return intrinsic(typer)


def _call(name: str, builder: Any, *values: Any, result: Any = _DOUBLES) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, values, fastmath=("nnan", "nsz", "reassoc"))


def _on_bits(instruction: str, operand: int) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        bits = getattr(builder, instruction)(
            builder.bitcast(a, _INTEGERS), _INTEGERS([operand] * WIDTH)
        )
        return builder.bitcast(bits, _DOUBLES)

    return _unary(emit)


def _define(instruction: str, *operators: Any) -> None:
    apply = _binary(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))
    )
    for operation in operators:
        overload(operation, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None
        )


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)

lanes = _unary(lambda builder, a: a)
total = _unary(
    lambda builder, a: _call(
        "vector.reduce.fadd", builder, ir.DoubleType()(0), a, result=ir.DoubleType()
    ),
    types.float64,
)
largest = _unary(
    lambda builder, a: _call("vector.reduce.fmax", builder, a, result=ir.DoubleType()),
    types.float64,
)
# None of these may be given NaN.
maximum = _binary(lambda builder, a, b: _call("maxnum", builder, a, b))
minimum = _binary(lambda builder, a, b: _call("minnum", builder, a, b))
at_most = _binary(  # 1.0 where a <= b, else 0.0
    lambda builder, a, b: builder.select(
        builder.fcmp_ordered("<=", a, b),
        _DOUBLES([1.0] * WIDTH),
        _DOUBLES([0.0] * WIDTH),
    )
)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _DOUBLES.as_pointer())


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """Return array.flat[index : index + WIDTH]."""
    return _LANES(array, types.intp), (
        lambda *call: call[1].load(_address(*call), align=8)
    )


@intrinsic
def store(context: Any, array: Any, index: Any, value: Any) -> Any:
    """Set array.flat[index : index + WIDTH]."""

    def emit(*call: Any) -> None:
        call[1].store(call[3][2], _address(*call), align=8)

    return types.void(array, types.intp, _LANES), emit


@inlined
def padded(n: int) -> int:
    """Return n rounded up to whole lanes."""
    return (n + WIDTH - 1) // WIDTH * WIDTH


@compiled
def pack(X: np.ndarray, center: np.ndarray, factor: float) -> np.ndarray:
    """Return (x - center) * factor in panels of WIDTH rows, the last row repeated."""
    n, p = X.shape
    panels = np.empty((padded(n) // WIDTH, p, WIDTH))
    for panel in range(len(panels)):
        for d in range(p):
            for lane in range(WIDTH):
                row = min(panel * WIDTH + lane, n - 1)
                panels[panel, d, lane] = (X[row, d] - center[d]) * factor
    return panels


EXP2_BIAS = math.log2(1.0205905413765595e-07)  # of the polynomial's leading term
LEAST = -1000.0  # exponents are raised to this
_ROUNDER = 1.5 * 2.0**52 + 1023  # leaves the nearest integer, biased, in the low bits
_to_exponent = _on_bits("shl", 52)


@inlined
def reduce_range(t: Any) -> tuple[Any, Any]:
    """Return y = t - k + 5 and 2**k, for the integer k nearest t, within ±1022."""
    rounded = t + _ROUNDER
    return t - (rounded - (_ROUNDER + 5)), _to_exponent(rounded)


@inlined
def exp2_series(y: Any) -> Any:
    """Return 2**(y - 5 - EXP2_BIAS) for y within 1/2 of 5.

    This polynomial of degree 9 matches at Chebyshev points. It is written in Knuth's
    adapted form (The Art of Computer Programming, section 4.6.4), which takes five
    multiplications to Horner's eight. The shift of 5 makes that form's constants real.
    """
    square = y * y
    value = (y - 32.00786975058316) * (square + 457.5212760704431) + 11829.651873159373
    value = value * (square + 54.8906091703893) + 89758.46487951628
    value = value * (square + 3.398745630694498) + 555066.1913357843
    return value * (square + 13.953642627103124) - 4868023.537255158


@inlined
def exp2(t: Any) -> Any:
    """Return 2**t to a relative 5e-14, for t up to 1000. It stays above 1e-295."""
    y, power = reduce_range(maximum(t + EXP2_BIAS, LEAST))
    return exp2_series(y) * power


# log2((1 + s) / (1 - s)) / s, as a polynomial in s².
_L = tuple(
    np.polynomial.Chebyshev.interpolate(
        lambda z: 2 * np.arctanh(z**0.5) / z**0.5 / math.log(2), 6, [0, 0.0295]
    )
    .convert(kind=np.polynomial.Polynomial)
    .coef.tolist()
)
_ONE, _ROOT_HALF = np.array([1.0, 0.5**0.5]).view(np.int64).tolist()
_recentre = _on_bits("add", _ONE - _ROOT_HALF)
_exponent = _on_bits("lshr", 52)
_as_integer = _on_bits("or_", int(np.array(2.0**52).view(np.int64)))
_mantissa = _on_bits("and_", 2**52 - 1)
_near_one = _on_bits("add", _ROOT_HALF)


@inlined
def log2(x: Any) -> Any:
    """Return log2(x) for x >= 0; zero and subnormal numbers give about -1023."""
    bits = _recentre(x)
    m = _near_one(_mantissa(bits))
    s = (m - 1.0) / (m + 1.0)
    whole = _as_integer(_exponent(bits)) - (2.0**52 + 1023)
    z = s * s
    w = z * z
    series = (_L[0] + _L[1] * z) + w * (_L[2] + _L[3] * z)
    return whole + s * (series + w * w * (_L[4] + _L[5] * z + _L[6] * w))
