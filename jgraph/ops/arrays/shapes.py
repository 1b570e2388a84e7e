"""Ops that read or change a tensor's shape."""

from jgraph.graph.attrs import INDEX
from jgraph.graph.building import apply
from jgraph.graph.definition import define, gradient, zero_gradient
from jgraph.graph.operation import Operand, Operation, Output
from jgraph.ops.gradient_parts import reshaped_like
from jgraph.program import dtypes
from jgraph.program import prims as p
from jgraph.program.dtypes import DType, DTypeLike
from jgraph.program.primitives.lists import list_zeros
from jgraph.program.values import Value

__all__ = ["reshape", "shape"]


@define("Shape", "input: T -> output: out_type", out_type=INDEX)
def _shape(x: Value, *, out_type: DType) -> Value:
    return p.cast(p.shape(x), out_type)


def shape(input: Operand, *, out_type: DTypeLike = "int32", name: str | None = None) -> Output:
    return apply("Shape", input, name=name, out_type=out_type)


define("Reshape", "tensor: T, shape: Tshape -> output: T", Tshape=INDEX)(p.reshape)


@gradient("Reshape")
def _reshape_gradient(op: Operation, grad: Output) -> list[Output]:
    return [reshaped_like(grad, op.inputs[0])]


def reshape(tensor: Operand, shape: Operand, *, name: str | None = None) -> Output:
    """One size may be -1, and the sizes may mix numbers and scalar Outputs."""
    return apply("Reshape", tensor, shape, name=name)


@define("BroadcastGradientArgs", "s0: T, s1: T -> r0: T, r1: T", T=INDEX)
def _broadcast_gradient_args(first: Value, second: Value) -> list[Value]:
    shapes = [p.long(p.expect_rank(sizes, 1, "a shape")) for sizes in (first, second)]
    rank = p.maximum(p.size(shapes[0]), p.size(shapes[1]))
    a, b = (p.vector(p.full(p.vector(rank - p.size(sizes)), 1, dtypes.int64), sizes) for sizes in shapes)
    p.require(p.equal(a, b) | p.equal(a, 1) | p.equal(b, 1), "Shapes {} and {} do not broadcast together.", *shapes)
    differ = p.reduce_max(p.not_equal(a, b)) | p.not_equal(p.size(shapes[0]), p.size(shapes[1]))
    return [p.cast(p.reshape(p.nonzero(p.equal(sizes, 1) & differ), [-1]), first.dtype) for sizes in (a, b)]


@define("ZerosLike", "x: T -> y: T")
def _zeros_like(x: Value) -> Value:
    return list_zeros(x) if x.dtype is dtypes.variant else p.zeros_like(x)


define("OnesLike", "x: T -> y: T")(lambda x: p.full(p.shape(x), 1, x.dtype))
zero_gradient("ZerosLike OnesLike")

define("BroadcastTo", "input: T, shape: Tidx -> output: T", Tidx=INDEX)(p.broadcast_to)
