"""Translates a program's instructions to ONNX."""

from collections.abc import Callable, Collection

import numpy as np

from jgraph.errors import Error
from jgraph.formats.onnx.counterparts import COUNTERPARTS
from jgraph.formats.onnx.exporting import movement, products
from jgraph.formats.onnx.exporting.network import TYPES, Network, integers, require
from jgraph.program import DType, Instruction, Subgraph, dtypes

Translation = Callable[[Network, Instruction], str | list[str]]
_FLOAT, _NUMBERS = (dtypes.float32,), (dtypes.float32, *dtypes.INDICES)
_REDUCTIONS = {"add": "ReduceSum", "multiply": "ReduceProd", "maximum": "ReduceMax", "minimum": "ReduceMin"}


def _as(op_type: str, among: Collection[DType], **attrs: int) -> Translation:
    def translation(net: Network, step: Instruction) -> str:
        require(step.operands[-1].dtype in among, f"{step.primitive.name} of {step.operands[-1].dtype}")
        return net.add(op_type, *step.operands, **attrs)

    return translation


def _cast(net: Network, step: Instruction) -> str:
    source, target = step.operands[0].dtype, step.results[0].dtype
    require(not (source is dtypes.float32 and target in dtypes.INDICES), "a cast whose overflow ONNX leaves open")
    return net.add("Cast", step.operands[0], to=TYPES[target])


def _reduce(net: Network, step: Instruction) -> str:
    x, axes = step.operands[0], movement.fixed(step.operands[1])
    op_type, keep = _REDUCTIONS[step.attrs["combine"]], int(step.attrs["keep"])
    require(x.dtype is dtypes.float32 and x.rank, f"a reduction of {x.type}")
    axes = [axis % (x.rank or 1) for axis in axes]
    if op_type == "ReduceSum":
        return net.add(op_type, x, integers(axes), keepdims=keep)
    result = net.add(op_type, x, axes=axes, keepdims=keep)
    if op_type == "ReduceProd":
        return result
    # ONNX Runtime's extremes pass over a NaN, or not, by where it lies.
    nans = net.add("Cast", net.add("IsNaN", x), to=TYPES[dtypes.float32])
    has_nan = net.add("Cast", net.add("ReduceSum", nans, integers(axes), keepdims=keep), to=TYPES[dtypes.bool_])
    return net.add("Where", has_nan, np.array(np.nan, np.float32), result)


def _sigmoid(net: Network, step: Instruction) -> str:
    """ONNX Runtime's own is 0 below -18 and has few digits above that, which a logarithm would show."""
    power = net.add("Exp", net.add("Neg", *step.operands))
    return net.add("Reciprocal", net.add("Add", power, np.ones((), np.float32)))


def _divide(net: Network, step: Instruction) -> str:
    """ONNX Runtime turns 1 / y * z into z / y, and so loses the axes of the 1."""
    x, y = step.operands
    require(x.dtype is dtypes.float32, f"divide of {x.dtype}")
    if x.rank and x.constant is not None and x.constant.size == 1 and x.constant.item() == 1:
        return net.add("Mul", x, net.add("Reciprocal", y))
    return net.add("Div", x, y)


def _maximum(net: Network, step: Instruction) -> str:
    """ONNX Runtime folds a Relu, with the sum before it, into a convolution. It does not fold a Max."""
    x, y = step.operands
    require(y.dtype in _NUMBERS, f"maximum of {y.dtype}")
    if x.dtype is dtypes.float32 and y.shape == () and y.constant is not None and y.constant == 0:
        return net.add("Relu", x)
    return net.add("Max", x, y)


_TRANSLATIONS: dict[str, Translation] = {
    **{each.primitive: _as(name, each.exported) for name, each in COUNTERPARTS.items() if each.primitive},
    "tanh": _as("Tanh", _FLOAT),
    "erf": _as("Erf", _FLOAT),
    "sigmoid": _sigmoid,
    "divide": _divide,
    "power": _as("Pow", _FLOAT),
    "softmax": _as("Softmax", _FLOAT, axis=-1),
    "maximum": _maximum,
    "minimum": _as("Min", _NUMBERS),
    "shape": _as("Shape", TYPES),
    "cast": _cast,
    "reduce": _reduce,
    "matmul": products.matmul,
    "convolve": products.convolve,
    "convolve_depthwise": products.convolve,
    "pool": products.pool,
    "reshape": movement.reshape,
    "expand_dims": movement.expand_dims,
    "squeeze": movement.squeeze,
    "broadcast_to": movement.broadcast_to,
    "expect_shape": movement.expect_shape,
    "transpose": movement.transpose,
    "concat": movement.concat,
    "split": movement.split,
    "pad": movement.pad,
    "strided_slice": movement.strided_slice,
    "gather": movement.gather,
}


def translate(body: Subgraph, net: Network) -> Network:
    for parameter in body.parameters:
        net.add_input(parameter)
    for step in body.instructions:
        try:
            require(step.primitive.name in _TRANSLATIONS, f"the primitive {step.primitive.name!r}")
            for value in (*step.operands, *step.results):
                require(value.dtype in TYPES, f"a tensor of {value.dtype}")
            results = _TRANSLATIONS[step.primitive.name](net, step)
        except Error as error:
            raise type(error)(f"{step.origin}: {error} The node can be left out of the selection.") from None
        net.define(step.results, [results] if isinstance(results, str) else results)
    for result in body.results:
        net.add_output(result)
    return net
