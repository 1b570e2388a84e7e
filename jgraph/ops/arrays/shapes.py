"""Ops that read or change a tensor's shape."""

from collections.abc import Sequence

from jgraph.graph import INDEX, Attr, Operand, Operation, Output, Trait, apply, apply_all, define, gradient
from jgraph.ops import variant_vectors
from jgraph.ops.gradient_rules import reshaped_like
from jgraph.program import DType, DTypeLike, Value, dtypes, prims as p

__all__ = ["bitcast", "expand_dims", "rank", "reshape", "shape", "shape_n", "size", "squeeze"]


@define("Shape", "input: T -> output: out_type", out_type=INDEX, traits=Trait.CANNOT_FAIL)
def _shape(x: Value, *, out_type: DType) -> Value:
    return p.cast(variant_vectors.shape(x), out_type)


def shape(input: Operand, out_type: DTypeLike = "int32", *, name: str | None = None) -> Output:
    """The size of each axis."""
    return apply("Shape", input, name=name, out_type=out_type)


@define("ShapeN", "input: N*T -> output: N*out_type", out_type=INDEX)
def _shape_n(inputs: list[Value], *, out_type: DType) -> list[Value]:
    return [_shape(x, out_type=out_type) for x in inputs]


def shape_n(input: Sequence[Operand], out_type: DTypeLike = "int32", *, name: str | None = None) -> list[Output]:
    """The shape of each of several tensors."""
    return apply_all("ShapeN", list(input), name=name, out_type=out_type)


define("Rank", "input: T -> output: int32", traits=Trait.CANNOT_FAIL)(lambda x: p.cast(p.rank(x), dtypes.int32))


def rank(input: Operand, *, name: str | None = None) -> Output:
    """The number of axes."""
    return apply("Rank", input, name=name)


@define("Size", "input: T -> output: out_type", out_type=INDEX, traits=Trait.CANNOT_FAIL)
def _size(x: Value, *, out_type: DType) -> Value:
    return p.cast(p.reduce_prod(variant_vectors.shape(x)), out_type)


def size(input: Operand, out_type: DTypeLike = "int32", *, name: str | None = None) -> Output:
    """The number of elements."""
    return apply("Size", input, name=name, out_type=out_type)


define(
    "Reshape",
    "tensor: T, shape: Tshape -> output: T",
    Tshape=INDEX,
    traits=Trait.VIEW | Trait.RESHAPE | Trait.CANNOT_FAIL,
)(p.reshape)


def reshape(tensor: Operand, shape: Operand, *, name: str | None = None) -> Output:
    """The same elements in another shape. One size may be -1, and the sizes may mix numbers and scalar Outputs."""
    return apply("Reshape", tensor, shape, name=name)


define("ExpandDims", "input: T, dim: Tdim -> output: T", Tdim=INDEX, traits=Trait.VIEW | Trait.RESHAPE)(p.expand_dims)


def expand_dims(input: Operand, axis: Operand, *, name: str | None = None) -> Output:
    """Insert an axis of size 1."""
    return apply("ExpandDims", input, axis, name=name)


@define("Squeeze", "input: T -> output: T", squeeze_dims=Attr("list(int)", ()), traits=Trait.VIEW | Trait.RESHAPE)
def _squeeze(x: Value, *, squeeze_dims: tuple[int, ...]) -> Value:
    return p.squeeze(x, *squeeze_dims)


def squeeze(input: Operand, axis: int | Sequence[int] | None = None, *, name: str | None = None) -> Output:
    """Drop the given axes of size 1, or all of them."""
    return apply("Squeeze", input, name=name, squeeze_dims=[axis] if isinstance(axis, int) else axis)


@gradient("Reshape ExpandDims Squeeze")
def _reshape_gradient(op: Operation, grad: Output) -> list[Output]:
    return [reshaped_like(grad, op.inputs[0])]


@define("Bitcast", "input: T -> output: type")
def _bitcast(x: Value, *, type: DType) -> Value:
    return p.bitcast(x, dtype=dtypes.plain(type))


def bitcast(input: Operand, type: DTypeLike, *, name: str | None = None) -> Output:
    """The same bytes as another type. A wider type takes up the last axis, and a narrower one adds it."""
    return apply("Bitcast", input, name=name, type=type)
