"""Python's operators on an Output, and a Variable's methods."""

from collections.abc import Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph.building import adding_ops, apply, apply_op, as_outputs
from jgraph.graph.comparison import compared
from jgraph.graph.core import Operand, Output, Variable
from jgraph.graph.subscripts import subscript
from jgraph.program import dtypes

_BITWISE = {"LogicalAnd": "BitwiseAnd", "LogicalOr": "BitwiseOr", "LogicalNot": "Invert"}


def add_operator(op_type: str, operands: Sequence[Any], name: str | None) -> Output:
    """Add the op for an operator of an Output, or for a method of a Variable."""
    if op_type in ("Equal", "NotEqual"):
        return compared(op_type, *operands)
    if op_type == "StridedSlice":
        return subscript(*operands)
    if op_type == "Transpose":
        return _reversed_axes(*operands)
    if op_type == "ReadVariableOp":
        return apply(op_type, *operands, name=name, dtype=operands[0].dtype)
    if op_type.startswith("Assign"):
        return _assign(op_type, operands[0], operands[1], name)
    dtype = operands[0 if isinstance(operands[0], Output) else 1].dtype
    if op_type == "MatMul":
        return matrix_product(operands[0], operands[1])
    if op_type == "RealDiv" and dtype.is_integer:
        raise InvalidArgumentError(f"`/` needs floats, but has {dtype}. Use `//`, or convert with `ops.cast`.")
    if op_type == "AddV2" and dtype is dtypes.string:
        op_type = "Add"
    elif op_type == "Abs" and dtype.is_complex:
        return apply("ComplexAbs", *operands, Tout=dtypes.float32 if dtype is dtypes.complex64 else dtypes.float64)
    elif dtype.is_integer:
        op_type = _BITWISE.get(op_type, op_type)
    return apply(op_type, *operands)


def _assign(op_type: str, variable: Variable, value: Operand, name: str | None) -> Output:
    with adding_ops(variable, value) as graph:
        assignment = apply_op(op_type, variable, value, dtype=variable.dtype)
        with graph.control_dependencies([assignment]):
            return apply("ReadVariableOp", variable, name=name, graph=graph, dtype=variable.dtype)


def _reversed_axes(x: Output) -> Output:
    with adding_ops(x):
        axes = apply("Range", apply("Rank", x) - 1, -1, -1) if x.shape is None else list(range(len(x.shape)))[::-1]
        return apply("Transpose", x, axes)


def matrix_product(
    a: Operand, b: Operand, transpose_a: bool = False, transpose_b: bool = False, name: str | None = None
) -> Output:
    """MatMul for two matrices, and BatchMatMulV2 for anything else."""
    with adding_ops(a, b) as graph:
        left, right = as_outputs([a, b], graph)
        if all(x.shape is not None and len(x.shape) <= 2 for x in (left, right)):
            return apply("MatMul", left, right, name=name, transpose_a=transpose_a, transpose_b=transpose_b)
        if left.dtype.is_complex:
            left, right = (apply("Conj", x) if flip else x for x, flip in ((left, transpose_a), (right, transpose_b)))
        return apply("BatchMatMulV2", left, right, name=name, adj_x=transpose_a, adj_y=transpose_b)
