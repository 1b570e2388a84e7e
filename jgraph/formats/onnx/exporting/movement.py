"""The primitives that move elements, in ONNX."""

from typing import Any

import numpy as np

from jgraph.formats.onnx.exporting.network import TYPES, Network, Operand, integers, require
from jgraph.program import Instruction, Value, dtypes
from jgraph.program.primitives.indexing import subscript_of

_END = 2**62
# ONNX Runtime takes these stops to mean "to the end", even going backward.
_OPEN_ENDS = (2**31 - 1, 2**63 - 1)


def fixed(value: Value) -> list[Any]:
    remedy = "If they never change, run fold_constants first, and select their Const nodes too"
    require(value.constant is not None, f"axes or bounds that come from outside. {remedy}")
    return value.ints() or []


def _sizes(net: Network, value: Value) -> Operand:
    """As a vector of int64."""
    if value.constant is not None:
        return integers(value.constant).reshape(-1)
    return net.add("Reshape", net.add("Cast", value, to=TYPES[dtypes.int64]), integers([-1]))


def reshape(net: Network, step: Instruction) -> str:
    x, sizes = step.operands
    return net.add("Reshape", x, _sizes(net, sizes), allowzero=int(not all(sizes.ints() or [0])))


def expand_dims(net: Network, step: Instruction) -> str:
    return net.add("Unsqueeze", step.operands[0], integers(fixed(step.operands[1])))


def squeeze(net: Network, step: Instruction) -> str:
    axes = [integers(step.attrs["axes"])] if step.attrs["axes"] else []
    return net.add("Squeeze", step.operands[0], *axes)


def broadcast_to(net: Network, step: Instruction) -> str:
    """Expand would also broadcast the sizes to the tensor, which the Reshape refuses."""
    sizes = _sizes(net, step.operands[1])
    return net.add("Reshape", net.add("Expand", step.operands[0], sizes), sizes, allowzero=1)


def expect_shape(net: Network, step: Instruction) -> str:
    """ONNX has no assertion, so a misfit makes an index that is out of range."""
    x, expected = step.operands
    rank = step.results[0].rank
    require(rank, "a check of an unknown rank")
    sizes, wanted = net.add("Reshape", net.add("Shape", x), integers([rank])), _sizes(net, expected)
    fits = net.add("Or", net.add("Equal", sizes, wanted), net.add("Less", wanted, integers(0)))
    zeros = net.add("Gather", integers([0]), net.add("Cast", net.add("Not", fits), to=TYPES[dtypes.int64]))
    return net.add("Reshape", x, net.add("Add", sizes, zeros), allowzero=1)


def transpose(net: Network, step: Instruction) -> str:
    order = fixed(step.operands[1])
    require(order, "the transpose of a scalar")
    return net.add("Transpose", step.operands[0], perm=[axis % len(order) for axis in order])


def concat(net: Network, step: Instruction) -> str:
    return net.add("Concat", *step.operands[1:], axis=fixed(step.operands[0])[0])


def split(net: Network, step: Instruction) -> list[str]:
    x, axis, sizes = step.operands
    return net.add_many("Split", len(step.results), x, _sizes(net, sizes), axis=fixed(axis)[0])


def pad(net: Network, step: Instruction) -> str:
    x, paddings, fill = step.operands
    amounts = fixed(paddings)
    require(x.dtype is not dtypes.bool_ and amounts, "this padding")
    return net.add("Pad", x, integers(amounts[::2] + amounts[1::2]), fill)


def strided_slice(net: Network, step: Instruction) -> str:
    x, *bounds = step.operands
    require(x.rank is not None, "a slice of an unknown rank")
    items = subscript_of(fixed(bounds[0]), fixed(bounds[1]), fixed(bounds[2]), step.attrs["masks"])
    spare = (x.rank or 0) - sum(item is not None and item is not ... for item in items)
    items = [each for item in items for each in ([slice(None)] * spare if item is ... else [item])]
    cuts, dropped = [], []
    for axis, item in enumerate(item for item in items if item is not None):
        if not isinstance(item, slice):
            dropped.append(axis)
            cuts.append((item, item + 1 or _END, axis, 1))
        elif (item.step or 1) > 0:
            cuts.append((item.start or 0, _END if item.stop is None else item.stop, axis, item.step or 1))
        else:
            # ONNX clamps a start that lies before the first element to that element, where Python gives none.
            require(item.start is None or item.start >= -1, "this backward slice")
            stop = -_END if item.stop is None else _END if item.stop in _OPEN_ENDS else item.stop
            cuts.append((-1 if item.start is None else item.start, stop, axis, item.step))
    result = net.add("Slice", x, *map(integers, zip(*cuts, strict=True))) if cuts else net.add("Identity", x)
    result = net.add("Squeeze", result, integers(dropped)) if dropped else result
    added = [k for k, item in enumerate(item for item in items if not isinstance(item, int)) if item is None]
    return net.add("Unsqueeze", result, integers(added)) if added else result


def gather(net: Network, step: Instruction) -> str:
    """ONNX counts a negative index from the end, so it is first put out of range."""
    x, indices, axis = step.operands
    require(step.attrs["batch_dims"] == 0, "a gather with batch axes")
    zero, past = (np.array(number, indices.dtype.dtype) for number in (0, 2**31 - 1))
    return net.add("Gather", x, net.add("Where", net.add("Less", indices, zero), past, indices), axis=fixed(axis)[0])
