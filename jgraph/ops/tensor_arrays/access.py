"""The ops on tensor arrays.

Items pass through the array, unseen by the graph, which orders the ops with a `flow` scalar. Gradients
follow that flow backward, and pass through a second array that belongs to one backward pass.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from jgraph.errors import UnimplementedError
from jgraph.graph import Operation, Output, ShapeAttr, apply, apply_all, define, gradient, zero_gradient
from jgraph.ops.gradient_rules import Lazy, reshaped_like
from jgraph.ops.lists.elements import for_each_piece, for_each_row
from jgraph.ops.row_partitions import row_shape
from jgraph.ops.tensor_arrays.storage import TensorArray
from jgraph.program import DType, Shape, Value, dtypes, prims as p

_Lowering = TypeVar("_Lowering", bound=Callable[..., Any])
_V2_REMOVED_IN = 26
_OUR_SOURCE = "jgraph:"
_CREATION: dict[str, Any] = {
    "dtype": DType,
    "element_shape": ShapeAttr(None),
    "dynamic_size": False,
    "clear_after_read": True,
    "tensor_array_name": "",
    "stateful": True,
}


def _define_both(
    verb: str, rest: str, *, removed_in: int | None = _V2_REMOVED_IN, **attrs: Any
) -> Callable[[_Lowering], _Lowering]:
    """Declare V2 and V3 of an op, which differ in the type of the handle that `rest` follows."""
    old = define(f"TensorArray{verb}V2", f"handle: string{rest}", stateful=True, removed_in=removed_in, **attrs)
    new = define(f"TensorArray{verb}V3", f"handle: resource{rest}", stateful=True, **attrs)
    return lambda lower: old(new(lower))


def _on_gradient_array(op: Operation, verb: str, *operands: Output, **attrs: Any) -> Output:
    """Add an op of `op`'s version on the gradient of its array. The last operand is the flow."""
    version, handle = op.type[-2:], op.inputs[0]
    source = f"{_OUR_SOURCE}{op.graph.store.contexts.current().gradient_pass}"
    # TensorFlow has no gradient array of a gradient array, but one more of the forward array does as well.
    maker = handle.op
    if maker.type == f"TensorArrayGrad{version}" and maker.get_attr("source").startswith(_OUR_SOURCE):
        handle, source = maker.inputs[0], f"{maker.get_attr('source')}/{source}"
    handle = apply(f"TensorArrayGrad{version}", handle, operands[-1], source=source)
    return apply(f"TensorArray{verb}{version}", handle, *operands, **attrs)


def _flow_after(op: Operation, grad: Output) -> Output:
    """The flow of a read, held back until its gradient is there: TensorFlow's array cannot grow from then on."""
    return apply_all("IdentityN", [op.inputs[-1], grad])[0]


def _new_flow() -> Value:
    return p.constant(0, dtypes.float32)


def _index(index: Value) -> Value:
    return p.long(p.expect_rank(index, 0, "the index"))


@define("TensorArrayV3", "size: int32 -> handle: resource, flow: float32", identical_element_shapes=False, **_CREATION)
def _create(
    size: Value,
    *,
    dtype: DType,
    element_shape: Shape,
    dynamic_size: bool,
    clear_after_read: bool,
    identical_element_shapes: bool,
) -> list[Value]:
    array = TensorArray.create(
        size, dtype, element_shape, grows=dynamic_size, clears=clear_after_read, uniform=identical_element_shapes
    )
    return [array.handle, _new_flow()]


@define("TensorArrayV2", "size: int32 -> handle: string", removed_in=_V2_REMOVED_IN, **_CREATION)
def _create_v2(size: Value, *, dtype: DType, element_shape: Shape, dynamic_size: bool, clear_after_read: bool) -> Value:
    array = TensorArray.create(size, dtype, element_shape, grows=dynamic_size, clears=clear_after_read, uniform=False)
    return array.handle


@_define_both("Size", ", flow_in: float32 -> size: int32")
def _size(handle: Value, flow: Value) -> Value:
    return p.cast(TensorArray.opened(handle).size(), dtypes.int32)


@_define_both("Close", " ->")
def _close(handle: Value) -> None:
    TensorArray.opened(handle).close()


@_define_both("Read", ", index: int32, flow_in: float32 -> value: dtype")
def _read(handle: Value, index: Value, flow: Value, *, dtype: DType) -> Value:
    return TensorArray.opened(handle, dtype).read(_index(index), dtype)


@gradient("TensorArrayReadV2 TensorArrayReadV3")
def _read_gradient(op: Operation, grad: Output) -> list[Output | None]:
    return [None, None, _on_gradient_array(op, "Write", op.inputs[1], grad, _flow_after(op, grad))]


@_define_both("Write", ", index: int32, value: T, flow_in: float32 -> flow_out: float32")
def _write(handle: Value, index: Value, item: Value, flow: Value) -> Value:
    array = TensorArray.opened(handle, item.dtype)
    array.expect_items(p.shape(item))
    array.write(_index(index), item)
    return flow


@gradient("TensorArrayWriteV2 TensorArrayWriteV3")
def _write_gradient(op: Operation, flow: Output) -> list[Lazy | Output | None]:
    _, index, item, _ = op.inputs
    return [None, None, lambda: _on_gradient_array(op, "Read", index, flow, dtype=item.dtype), flow]


@_define_both("Gather", ", indices: int32, flow_in: float32 -> value: dtype", element_shape=ShapeAttr(None))
def _gather(handle: Value, indices: Value, flow: Value, *, dtype: DType, element_shape: Shape) -> Value:
    indices = p.long(p.expect_rank(indices, 1, "the indices"))
    return TensorArray.opened(handle, dtype).gather(indices, dtype, element_shape)


@gradient("TensorArrayGatherV2 TensorArrayGatherV3")
def _gather_gradient(op: Operation, grad: Output) -> list[Output | None]:
    return [None, None, _on_gradient_array(op, "Scatter", op.inputs[1], grad, _flow_after(op, grad))]


@_define_both("Scatter", ", indices: int32, value: T, flow_in: float32 -> flow_out: float32")
def _scatter(handle: Value, indices: Value, x: Value, flow: Value) -> Value:
    array = TensorArray.opened(handle, x.dtype)
    array.expect_items(row_shape(x))
    for_each_row(x, indices, array.write, [])
    return flow


@gradient("TensorArrayScatterV2 TensorArrayScatterV3")
def _scatter_gradient(op: Operation, flow: Output) -> list[Lazy | Output | None]:
    _, indices, x, _ = op.inputs
    return [None, None, lambda: _on_gradient_array(op, "Gather", indices, flow, dtype=x.dtype), flow]


@_define_both(
    "Concat", ", flow_in: float32 -> value: dtype, lengths: int64", element_shape_except0=ShapeAttr(None),
    removed_in=None,
)  # fmt: skip
def _concat(handle: Value, flow: Value, *, dtype: DType, element_shape_except0: Shape) -> list[Value]:
    return list(TensorArray.opened(handle, dtype).concat(dtype, element_shape_except0))


@gradient("TensorArrayConcatV2 TensorArrayConcatV3")
def _concat_gradient(op: Operation, grad: Output, for_lengths: None) -> list[Output | None]:
    return [None, _on_gradient_array(op, "Split", grad, op.output(1), _flow_after(op, grad))]


@_define_both("Split", ", value: T, lengths: int64, flow_in: float32 -> flow_out: float32")
def _split(handle: Value, x: Value, lengths: Value, flow: Value) -> Value:
    array = TensorArray.opened(handle, x.dtype)
    array.expect_pieces(p.size(lengths))

    def write(index: Value, piece: Value) -> list[Value]:
        array.expect_items(p.shape(piece))
        return array.write(index, piece)

    for_each_piece(x, lengths, write, [])
    return flow


@gradient("TensorArraySplitV2 TensorArraySplitV3")
def _split_gradient(op: Operation, flow: Output) -> list[Lazy | Output | None]:
    x = op.inputs[1]
    return [None, lambda: reshaped_like(_on_gradient_array(op, "Concat", flow, dtype=x.dtype), x), None, flow]


@define(
    "TensorArrayGradV2", "handle: string, flow_in: float32 -> grad_handle: string", source=str, stateful=True,
    removed_in=_V2_REMOVED_IN,
)  # fmt: skip
def _gradient_array_v2(handle: Value, flow: Value, *, source: str) -> Value:
    return TensorArray.opened(handle).gradient(source).handle


@define(
    "TensorArrayGradV3", "handle: resource, flow_in: float32 -> grad_handle: resource, flow_out: float32", source=str,
    stateful=True,
)  # fmt: skip
def _gradient_array(handle: Value, flow: Value, *, source: str) -> list[Value]:
    return [_gradient_array_v2(handle, flow, source=source), _new_flow()]


@define(
    "TensorArrayGradWithShape",
    "handle: resource, flow_in: float32, shape_to_prepend: int32 -> grad_handle: resource, flow_out: float32",
    source=str,
    stateful=True,
)
def _batched_gradient_array(handle: Value, flow: Value, leading: Value, *, source: str) -> list[Value]:
    array = TensorArray.opened(handle)
    if array.dtype is None:
        raise UnimplementedError("Its handle comes off a stack or out of a list, so the type of the items is unknown.")
    leading = p.expect_rank(leading, 1, "the shape to prepend")
    return [array.batched_gradient(source, leading, array.dtype).handle, _new_flow()]


zero_gradient("TensorArrayV3 TensorArrayGradV2 TensorArrayGradV3 TensorArrayGradWithShape")
