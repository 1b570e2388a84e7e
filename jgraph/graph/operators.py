"""Python's operators and subscripts on an Output, and a Variable's methods."""

import operator
from collections.abc import Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph.building import adding_ops, apply, apply_op, as_outputs, graph_of
from jgraph.graph.comparison import compared
from jgraph.graph.core import Operand, Output, Variable
from jgraph.program import dtypes

_BITWISE = {"LogicalAnd": "BitwiseAnd", "LogicalOr": "BitwiseOr", "LogicalNot": "Invert"}
_BEYOND_ANY_SIZE = 2**62


def add_operator(op_type: str, operands: Sequence[Any], name: str | None) -> Output:
    """Add the op for an operator of an Output, or for a method of a Variable."""
    if op_type in ("Equal", "NotEqual"):
        return compared(op_type, *operands)
    if op_type == "StridedSlice":
        return _subscript(*operands)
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


def _subscript(x: Output, items: Any) -> Output:
    """NumPy's basic indexing, in which an index or a bound may also be a scalar Output."""
    begin: list[Any] = []
    end: list[Any] = []
    strides: list[Any] = []
    masks = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
    with x.graph.store.transaction():
        for k, item in enumerate(items if isinstance(items, tuple) else (items,)):
            start, stop, step = 0, 0, 1
            if item is None or item is ...:
                masks["new_axis_mask" if item is None else "ellipsis_mask"] |= 1 << k
            elif isinstance(item, slice):
                masks["begin_mask"] |= (item.start is None) << k
                masks["end_mask"] |= (item.stop is None) << k
                given = zip((item.start, item.stop, item.step), (start, stop, step), strict=True)
                start, stop, step = (default if bound is None else _index(bound) for bound, default in given)
            else:
                masks["shrink_axis_mask"] |= 1 << k
                start = _index(item)
                stop = start + 1
            begin.append(start)
            end.append(stop)
            strides.append(step)
        every = begin + end + strides
        wide = any(b.dtype is dtypes.int64 if isinstance(b, Output) else not -(2**31) <= b < 2**31 for b in every)
        dtype = dtypes.int64 if wide else dtypes.int32
        bounds = [[_as_bound(b, dtype) for b in part] for part in (begin, end, strides)]
        return apply("StridedSlice", x, *bounds, graph=graph_of(x, bounds), name="strided_slice", Index=dtype, **masks)


def _as_bound(bound: Output | int, dtype: dtypes.DType) -> Output | int:
    if isinstance(bound, Output):
        return bound if bound.dtype is dtype else apply("Cast", bound, DstT=dtype)
    return max(-_BEYOND_ANY_SIZE, min(bound, _BEYOND_ANY_SIZE))


def _index(item: Any) -> Any:
    if isinstance(item, Output):
        if item.dtype in dtypes.INDICES and not item.shape:
            return item
    elif not isinstance(item, bool) and hasattr(item, "__index__") and getattr(item, "ndim", 0) == 0:
        return operator.index(item)
    raise InvalidArgumentError(
        f"{item!r:.80} cannot be an index: use integers, slices, None and `...`. "
        "For an array of indices use `ops.gather`, and for a mask `ops.boolean_mask`."
    )
