"""The components of a number: its size and sign, or its real and imaginary parts and angle."""

import math
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import (
    Operand,
    Operation,
    Output,
    Trait,
    adding_ops,
    apply,
    as_output,
    define,
    gradient,
    types,
    zero_gradient,
)
from jgraph.ops.math import real_math
from jgraph.ops.math.elementwise import UNARY, binary_gradient, derivative
from jgraph.program import COMPLEX, NUMBERS, REALS, DType, Value, dtypes, prims as p
from jgraph.program.primitives.conversion import part_dtype

__all__ = ["abs", "angle", "complex", "conj", "imag", "real", "sign"]

_PARTS = (dtypes.float32, dtypes.float64)
_FROM_COMPLEX: dict[str, Any] = {"T": types(COMPLEX, dtypes.complex64), "Tout": types(_PARTS, dtypes.float32)}


def _typed(result: Value, declared: DType) -> Value:
    if result.dtype is not declared:
        raise InvalidArgumentError(f"The attribute 'Tout' must be {result.dtype} for this input, but is {declared}.")
    return result


def _size(z: Value) -> Value:
    return real_math.hypot(p.real(z), p.imag(z))


def _component(op_type: str, z: Output, name: str | None) -> Output:
    return apply(op_type, z, name=name, Tout=part_dtype(z.dtype))


def _as_complex(x: Output) -> Output:
    return complex(x, 0)


define("Abs", UNARY, T=REALS, traits=Trait.ELEMENTWISE)(p.absolute)
derivative("Abs", lambda x, y: sign(x))
define("ComplexAbs", "x: T -> y: Tout", **_FROM_COMPLEX)(lambda x, *, Tout: _typed(_size(x), Tout))


@gradient("ComplexAbs")
def _complex_abs_gradient(op: Operation, grad: Output) -> list[Output]:
    return [op.inputs[0] * _as_complex(apply("DivNoNan", grad, op.output()))]


def abs(x: Output, *, name: str | None = None) -> Output:
    """The absolute value, which for a complex number is real."""
    return _component("ComplexAbs", x, name) if _is_complex(x) else apply("Abs", x, name=name)


def _is_complex(x: Operand) -> bool:
    return isinstance(x, Output) and x.dtype.is_complex


@define("Sign", UNARY, T=NUMBERS, traits=Trait.ELEMENTWISE)
def _sign(x: Value) -> Value:
    if x.dtype.is_complex:
        size = _size(x)
        return p.select(p.equal(size, 0), 0, p.complex_(p.real(x) / size, p.imag(x) / size))
    unit = p.cast(x > 0, x.dtype) - p.cast(x < 0, x.dtype)
    return p.select(real_math.is_nan(x), x, unit) if x.dtype.is_floating else unit


zero_gradient("Sign")


def sign(x: Operand, *, name: str | None = None) -> Output:
    """-1, 0 or 1. For a complex number other than 0, `x / abs(x)`."""
    return apply("Sign", x, name=name)


@define(
    "Complex", "real: T, imag: T -> out: Tout", T=types(_PARTS, dtypes.float32), Tout=types(COMPLEX, dtypes.complex64)
)
def _complex(re: Value, im: Value, *, Tout: DType) -> Value:
    return _typed(p.complex_(re, im), Tout)


binary_gradient("Complex", lambda x, y, z, dz: real(dz), lambda x, y, z, dz: imag(dz))


def complex(real: Operand, imag: Operand, *, name: str | None = None) -> Output:
    """Complex numbers, from their real and imaginary parts."""
    is_double = any(isinstance(part, Output) and part.dtype is dtypes.float64 for part in (real, imag))
    return apply("Complex", real, imag, name=name, Tout=dtypes.complex128 if is_double else dtypes.complex64)


define("Real", "input: T -> output: Tout", **_FROM_COMPLEX)(lambda z, *, Tout: _typed(p.real(z), Tout))
gradient("Real")(lambda op, grad: [_as_complex(grad)])


def real(input: Output, *, name: str | None = None) -> Output:
    """The real part."""
    return _component("Real", input, name) if _is_complex(input) else apply("Identity", input, name=name)


define("Imag", "input: T -> output: Tout", **_FROM_COMPLEX)(lambda z, *, Tout: _typed(p.imag(z), Tout))
gradient("Imag")(lambda op, grad: [complex(0, grad)])


def imag(input: Output, *, name: str | None = None) -> Output:
    """The imaginary part."""
    return _component("Imag", input, name) if _is_complex(input) else apply("ZerosLike", input, name=name)


@define("Angle", "input: T -> output: Tout", **_FROM_COMPLEX)
def _angle(z: Value, *, Tout: DType) -> Value:
    return _typed(p.atan2(p.imag(z), p.real(z)), Tout)


gradient("Angle")(lambda op, grad: [complex(0, grad) / conj(op.inputs[0])])


def angle(input: Output, *, name: str | None = None) -> Output:
    """The angle from the positive real axis, from -pi to pi."""
    if _is_complex(input):
        return _component("Angle", input, name)
    with adding_ops(input) as graph:
        return apply("SelectV2", input < 0, as_output(math.pi, graph, input.dtype), 0, name=name)


define("Conj", "input: T -> output: T", T=types(COMPLEX, dtypes.complex64))(p.conjugate)
gradient("Conj")(lambda op, grad: [conj(grad)])


def conj(x: Output, *, name: str | None = None) -> Output:
    """The complex conjugate."""
    return apply("Conj" if _is_complex(x) else "Identity", x, name=name)
