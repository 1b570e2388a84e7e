"""Products of matrices and of vectors."""

import operator
from collections.abc import Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operand, Operation, Output, Trait, adding_ops, apply, as_output, as_outputs, define, gradient
from jgraph.graph.operators import matrix_product
from jgraph.ops.gradient_rules import Lazy, cast_to, conj, shape_of, summed_to
from jgraph.ops.linalg.matrices import batch_product
from jgraph.program import NUMBERS, REALS, DType, Value, dtypes, prims as p, shapes

__all__ = ["cross", "matmul", "tensordot"]

# grad_x and grad_y, like grad_a and grad_b, only tell accelerators which precision they may use.
_BATCH_ATTRS: dict[str, Any] = {"adj_x": False, "adj_y": False, "grad_x": False, "grad_y": False}


@define(
    "MatMul",
    "a: T, b: T -> product: T",
    transpose_a=False,
    transpose_b=False,
    grad_a=False,
    grad_b=False,
    T=NUMBERS,
    traits=Trait.PRODUCT | Trait.CANNOT_FAIL,
)
def _matmul(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    a, b = p.expect_rank(a, 2, "the left matrix"), p.expect_rank(b, 2, "the right matrix")
    return p.matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@define("BatchMatMulV2", "x: T, y: T -> output: T", T=NUMBERS, traits=Trait.PRODUCT | Trait.CANNOT_FAIL, **_BATCH_ATTRS)
def _batch_matmul(x: Value, y: Value, *, adj_x: bool, adj_y: bool) -> Value:
    x, y = p.conjugate(x) if adj_x else x, p.conjugate(y) if adj_y else y
    return p.matmul(x, y, transpose_a=adj_x, transpose_b=adj_y)


@define("BatchMatMul", "x: T, y: T -> output: T", T=NUMBERS, traits=Trait.PRODUCT, **_BATCH_ATTRS)
def _batch_matmul_without_broadcasting(x: Value, y: Value, *, adj_x: bool, adj_y: bool) -> Value:
    y = p.expect_shape(y, [p.cut(p.shape(x), None, -2), None, None], "the right matrices")
    return _batch_matmul(x, y, adj_x=adj_x, adj_y=adj_y)


@define(
    "BatchMatMulV3",
    "x: Ta, y: Tb -> output: Tout",
    Ta=NUMBERS,
    Tb=NUMBERS,
    Tout=NUMBERS,
    traits=Trait.PRODUCT,
    **_BATCH_ATTRS,
)
def _batch_matmul_of_any_types(x: Value, y: Value, *, adj_x: bool, adj_y: bool, Tout: DType) -> Value:
    return _batch_matmul(p.cast(x, Tout), p.cast(y, Tout), adj_x=adj_x, adj_y=adj_y)


@gradient("MatMul")
def _matmul_gradient(op: Operation, grad: Output) -> list[Lazy]:
    a, b = op.inputs
    flip_a, flip_b = op.get_attr("transpose_a"), op.get_attr("transpose_b")

    def times(x: Output, y: Output, flip_x: bool, flip_y: bool) -> Output:
        return apply("MatMul", x, y, transpose_a=flip_x, transpose_b=flip_y)

    return [
        lambda: times(conj(b), grad, flip_b, True) if flip_a else times(grad, conj(b), False, not flip_b),
        lambda: times(grad, conj(a), True, flip_a) if flip_b else times(conj(a), grad, not flip_a, False),
    ]


@gradient("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _batch_matmul_gradient(op: Operation, grad: Output) -> list[Lazy]:
    x, y = (cast_to(operand, grad.dtype) for operand in op.inputs)
    adj_x, adj_y = op.get_attr("adj_x"), op.get_attr("adj_y")

    def fitted(result: Output, operand: Output) -> Output:
        return result if op.type == "BatchMatMul" else cast_to(summed_to(shape_of(operand), result), operand.dtype)

    def for_x() -> Output:
        return batch_product(y, grad, adj_y, True) if adj_x else batch_product(grad, y, False, not adj_y)

    def for_y() -> Output:
        return batch_product(grad, x, True, adj_x) if adj_y else batch_product(x, grad, not adj_x, False)

    return [lambda: fitted(for_x(), op.inputs[0]), lambda: fitted(for_y(), op.inputs[1])]


def matmul(
    a: Operand,
    b: Operand,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    name: str | None = None,
) -> Output:
    """The matrix product over the last two axes. The other axes broadcast."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise InvalidArgumentError("An operand of matmul cannot be both transposed and adjoint. Choose one.")
    with adding_ops(a, b) as graph:
        left, right = as_outputs([a, b], graph)
        left, right = conj(left) if adjoint_a else left, conj(right) if adjoint_b else right
        return matrix_product(left, right, transpose_a or adjoint_a, transpose_b or adjoint_b, name)


def _contracted_axes(axes: Any) -> list[list[int]]:
    try:
        if not hasattr(axes, "__len__"):
            pair = [list(range(-axes, 0)), list(range(axes))] if axes >= 0 else []
        else:
            pair = [list(map(operator.index, side if hasattr(side, "__len__") else [side])) for side in axes]
    except TypeError:
        pair = []
    if len(pair) != 2 or len(pair[0]) != len(pair[1]):
        raise InvalidArgumentError(
            f"The axes of tensordot must be a count, or two equally long lists of integers, but are {axes!r:.80}."
        )
    return pair


def _as_matrix(x: Output, summed: list[int], *, summed_first: bool) -> tuple[Output, Output]:
    """`x` with the summed axes as one and the free axes as the other, and the sizes of the free ones."""
    groups: list[Any]
    if x.shape is None:
        rank = apply("Rank", x)
        axes = as_output(summed, x.graph, dtypes.int32)
        axes = apply("SelectV2", axes < 0, axes + rank, axes)
        groups = [axes, apply("ListDiff", apply("Range", 0, rank, 1), axes)]
    else:
        summed = [shapes.axis(k, len(x.shape)) for k in summed]
        groups = [summed, [k for k in range(len(x.shape)) if k not in summed]]
    step = 1 if summed_first else -1
    sizes = [apply("GatherV2", shape_of(x), as_output(group, x.graph, dtypes.int32), 0) for group in groups]
    totals = [apply("Prod", group, 0) for group in sizes]
    return apply("Reshape", apply("Transpose", x, _joined(*groups[::step])), totals[::step]), sizes[1]


def _joined(first: Any, second: Any) -> Any:
    both_known = isinstance(first, list) and isinstance(second, list)
    return first + second if both_known else apply("ConcatV2", [first, second], 0)


def tensordot(a: Operand, b: Operand, axes: int | Sequence[int | Sequence[int]], *, name: str | None = None) -> Output:
    """The sum of products over the last `axes` axes of `a` and the first of `b`, or over a list of axes of each."""
    of_a, of_b = _contracted_axes(axes)
    with adding_ops(a, b) as graph:
        x, y = as_outputs([a, b], graph)
        if x.shape is not None and y.shape is not None:
            summed = (tuple(s[shapes.axis(k, len(s))] for k in of) for s, of in ((x.shape, of_a), (y.shape, of_b)))
            shapes.merge(next(summed), next(summed), "The sizes of the axes that tensordot sums over")
        left, free_x = _as_matrix(x, of_a, summed_first=False)
        right, free_y = _as_matrix(y, of_b, summed_first=True)
        return apply("Reshape", apply("MatMul", left, right), _joined(free_x, free_y), name=name)


@define("Cross", "a: T, b: T -> product: T", T=REALS)
def _cross(a: Value, b: Value) -> Value:
    a = p.same_shape(a, b, "the operands")
    a = p.expect_shape(a, [p.cut(p.shape(a), None, -1), 3], "a cross product's operands")
    x, y = (p.widened(operand) for operand in (a, b))
    (x1, x2), (y1, y2) = ([p.gather(v, order, -1) for order in ([1, 2, 0], [2, 0, 1])] for v in (x, y))
    return p.cast(x1 * y2 - x2 * y1, a.dtype)


gradient("Cross")(lambda op, grad: [lambda: cross(op.inputs[1], grad), lambda: cross(grad, op.inputs[0])])


def cross(a: Operand, b: Operand, *, name: str | None = None) -> Output:
    """The cross products of vectors of 3 elements along the last axis."""
    return apply("Cross", a, b, name=name)
