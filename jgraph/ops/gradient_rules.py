"""The building blocks of gradient rules. They add ops by type name, so that families need not import each other."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from jgraph.graph import Body, Operand, Operation, Output, apply, apply_all, inference
from jgraph.graph.building import add_op
from jgraph.graph.gradient_marks import GRADIENT_COUNTS, GRADIENT_FUNCTION, OVERRIDE, OWN_OVERRIDE
from jgraph.program import DType

Lazy = Callable[[], Output]


def shape_of(x: Output) -> Output:
    return apply("Shape", x)


def reshaped_like(value: Operand, x: Output) -> Output:
    return apply("Reshape", value, shape_of(x))


def sum_all(x: Output) -> Output:
    return apply("Sum", apply("Reshape", x, [-1]), 0)


def or_zeros(grad: Output | None, output: Output) -> Output:
    return apply("ZerosLike", output) if grad is None else grad


def conj(x: Output) -> Output:
    """The gradient of a holomorphic function takes the conjugate of its derivative."""
    return apply("Conj", x) if x.dtype.is_complex else x


def cast_to(x: Output, dtype: DType) -> Output:
    return x if x.dtype is dtype else apply("Cast", x, DstT=dtype)


def attrs_of(op: Operation, *names: str) -> dict[str, Any]:
    """Some of an op's attributes, to hand on to the ops of its gradient."""
    return {name: op.get_attr(name) for name in names}


def summed_to(sizes: Output, grad: Output) -> Output:
    """The gradient of a tensor of these sizes, from that of its broadcast form."""
    axes = apply_all("BroadcastGradientArgs", sizes, shape_of(grad))[0]
    return apply("Reshape", apply("Sum", grad, axes), sizes)


def _is_always_scalar(x: Output) -> bool:
    """Only these ops' shapes are certain. Any other static shape may depend on a constant that a run feeds."""
    return x.op.type in ("Const", "Placeholder") and x.shape == ()


def unbroadcast(x: Output, y: Output, for_x: Lazy, for_y: Lazy) -> list[Lazy]:
    """The gradients of two broadcast operands, from functions that build them in the result's shape."""

    @cache
    def shapes_and_axes() -> list[tuple[Output, Output]]:
        shapes = [shape_of(x), shape_of(y)]
        return list(zip(shapes, apply_all("BroadcastGradientArgs", *shapes), strict=True))

    def summed(k: int, build: Lazy, other: Output) -> Output:
        if x is y or _is_always_scalar(other):
            return build()
        shape, axes = shapes_and_axes()[k]
        return apply("Reshape", apply("Sum", build(), axes), shape)

    return [lambda: summed(0, for_x, y), lambda: summed(1, for_y, x)]


def with_gradient(
    ys: list[Output], xs: list[Output], backward: Callable[[list[Output]], list[Output]], hidden: Sequence[Output] = ()
) -> list[Output]:
    """The same tensors, whose gradient goes through `backward` to `xs`. One that would reach `hidden` is an error."""
    graph = ys[0].graph
    body = Body(graph)
    dys = [body.add_argument(y.dtype, inference.value_of(y).type) for y in ys]
    with body.building():
        dxs = [body.capture(dx) for dx in backward(dys)]
    captured = list(body.captures)
    attrs = {
        GRADIENT_FUNCTION: body.finish("custom_gradient", dxs, captured),
        GRADIENT_COUNTS: (len(ys), len(xs), len(hidden)),
        OVERRIDE: OWN_OVERRIDE,
    }
    op = add_op("IdentityN", [[*ys, *xs, *hidden, *captured]], attrs, name="custom_gradient", graph=graph)
    return list(op.outputs[: len(ys)])
