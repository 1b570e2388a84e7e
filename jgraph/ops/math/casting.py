"""Conversion between types."""

from jgraph.graph import Operand, Operation, Output, Trait, apply, define, gradient
from jgraph.ops.math import real_math
from jgraph.program import INEXACT, DType, DTypeLike, Value, dtypes, prims as p
from jgraph.program.primitives.conversion import part_dtype

__all__ = ["cast"]

MANTISSA_BITS = {dtypes.bfloat16: 7, dtypes.float16: 10, dtypes.float32: 23, dtypes.float64: 52}


def _toward_zero(x: Value, dtype: DType) -> Value:
    """Floats without the last bits of their mantissas, for which `dtype` has no room."""
    if x.dtype.is_complex:
        return p.complex_(_toward_zero(p.real(x), dtype), _toward_zero(p.imag(x), dtype))
    dropped = MANTISSA_BITS[x.dtype] - MANTISSA_BITS[part_dtype(dtype)]
    bits = p.bitcast(x, dtype=dtypes.int64 if x.dtype is dtypes.float64 else dtypes.int32)
    return p.select(real_math.is_nan(x), x, p.bitcast(bits & (-1 << dropped), dtype=x.dtype))


def _can_truncate(source: DType, target: DType) -> bool:
    """TensorFlow honours Truncate for these pairs, and rounds to the nearest for all others."""
    if target is dtypes.bfloat16:
        return source is dtypes.float32
    if target is dtypes.float16:
        return part_dtype(source) in (dtypes.float32, dtypes.float64)
    return part_dtype(target) is dtypes.float32 and part_dtype(source) is dtypes.float64


@define("Cast", "x: SrcT -> y: DstT", Truncate=False, traits=Trait.ELEMENTWISE)
def _cast(x: Value, *, DstT: DType, Truncate: bool) -> Value:
    if x.dtype is DstT:
        return x
    return p.cast(_toward_zero(x, DstT) if Truncate and _can_truncate(x.dtype, DstT) else x, DstT)


@gradient("Cast")
def _cast_gradient(op: Operation, grad: Output) -> list[Output]:
    source = op.inputs[0].dtype
    return [cast(grad, source)] if source in INEXACT and grad.dtype in INEXACT else []


def cast(x: Operand, dtype: DTypeLike, *, name: str | None = None) -> Output:
    """Convert to another type. Floats round toward zero, and complex numbers lose their imaginary part."""
    return apply("Cast", x, name=name, DstT=dtype)
