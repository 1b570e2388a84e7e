"""Primitives that change a tensor's type."""

import numpy as np

from jgraph.program import budget, dtypes, shapes
from jgraph.program.dtypes import COMPLEX, NUMBERS, Array, DType, bool_, float32, float64
from jgraph.program.primitive import Trait, primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank, widened
from jgraph.program.values import Value, ValueType

_CASTABLE = frozenset((*NUMBERS, bool_))


def _cast_type(x: Value, *, dtype: DType) -> ValueType:
    require(x.dtype is dtype or {x.dtype, dtype} <= _CASTABLE, f"Cannot cast {x.dtype} to {dtype}.")
    return ValueType(dtype, x.shape)


@primitive(
    _cast_type,
    simplify=lambda x, dtype: x if x.dtype is dtype else None,
    moves=slice(1),
    self_checking=True,
    traits=Trait.ELEMENTWISE | Trait.CANNOT_FAIL,
)
def cast(x: Array, *, dtype: DType) -> Array:
    """Floats become integers as on x86: toward zero, and the least int32 or int64 if out of range."""
    budget.admit_bytes(x.size * dtype.dtype.itemsize)
    if x.dtype.kind == "c" and not dtype.is_complex and dtype is not bool_:
        x = x.real
    x = widened(x)
    if x.dtype.kind == "f" and dtype.is_integer:
        carrier = "int64" if dtype in (dtypes.int64, dtypes.uint32, dtypes.uint64) else "int32"
        least = float(np.iinfo(carrier).min)
        if dtype is dtypes.uint64:
            x = np.where(x >= -least, x + 2 * least, x)
        x = np.where((x >= least) & (x < -least), x, least).astype(carrier)
    return (x.astype(np.float32) if dtype in dtypes.HALVES else x).astype(dtype.dtype)


def _bitcast_type(x: Value, *, dtype: DType) -> ValueType:
    require({x.dtype, dtype} <= _CASTABLE, f"Cannot read the bits of {x.dtype} as {dtype}.")
    source, target = x.dtype.dtype.itemsize, dtype.dtype.itemsize
    if x.shape is None or source == target:
        return ValueType(dtype, x.shape)
    if source > target:
        return ValueType(dtype, (*x.shape, source // target))
    require_rank(x, "the input", 1)
    shapes.merge(x.shape[-1:], (target // source,), f"The last size and the number of {x.dtype} in a {dtype}")
    return ValueType(dtype, x.shape[:-1])


@primitive(_bitcast_type)
def bitcast(x: Array, *, dtype: DType) -> Array:
    """The same little-endian bytes. A wider type takes up the last axis, and a narrower one adds it."""
    source, target = x.dtype.itemsize, dtype.dtype.itemsize
    shape = x.shape if source == target else (*x.shape, source // target) if source > target else x.shape[:-1]
    flat = np.ascontiguousarray(x).reshape(-1)
    return (flat.view(np.uint8) != 0 if dtype is bool_ else flat.view(dtype.dtype)).reshape(shape)


def part_dtype(dtype: DType) -> DType:
    """The type of the real and imaginary parts of a complex type; any other type itself."""
    return {dtypes.complex64: float32, dtypes.complex128: float64}.get(dtype, dtype)


def _part_type(x: Value) -> ValueType:
    return ValueType(part_dtype(common_dtype(x, among=COMPLEX)), x.shape)


@primitive(_part_type)
def real(x: Array) -> Array:
    return x.real


@primitive(_part_type)
def imag(x: Array) -> Array:
    return x.imag


def _complex_type(re: Value, im: Value) -> ValueType:
    single = common_dtype(re, im, among=[float32, float64]) is float32
    return ValueType(dtypes.complex64 if single else dtypes.complex128, shapes.broadcast(re.shape, im.shape))


@primitive(_complex_type, same_type=slice(2))
def complex_(re: Array, im: Array) -> Array:
    result = np.empty(np.broadcast_shapes(re.shape, im.shape), np.result_type(re, np.complex64))
    result.real, result.imag = re, im
    return result
