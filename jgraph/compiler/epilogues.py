"""Folds what follows a float32 product or convolution into it: a scale, a bias, a clamp.

So a batch norm and a ReLU cost no pass of their own.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from jgraph.program import dtypes
from jgraph.program.dtypes import Array
from jgraph.program.ir import Instruction, Subgraph
from jgraph.program.values import Value, constant

_PRODUCTS = ("matmul", "convolve", "convolve_depthwise")


def fold_epilogues(body: Subgraph) -> None:
    subgraphs = [body, *(nested for instruction in body.walk() for nested in instruction.subgraphs)]
    uses = Counter(operand for instruction in body.walk() for operand in instruction.operands)
    uses.update(result for subgraph in subgraphs for result in subgraph.results)
    for subgraph in subgraphs:
        _fold(subgraph, uses)


def _fold(subgraph: Subgraph, uses: Counter[Value]) -> None:
    products: dict[Value, Instruction] = {}
    kept: dict[Instruction, None] = {}
    for instruction in subgraph.instructions:
        operands = instruction.operands
        for k, operand in enumerate(operands if len(operands) == 2 else ()):
            product = products.get(operand)
            if product and (folded := _folded(product, instruction.primitive.name, operands[1 - k], first=k == 0)):
                del kept[product]
                instruction = replace(folded, results=instruction.results)
                break
        kept[instruction] = None
        if instruction.primitive.name in _PRODUCTS:
            (result,) = instruction.results
            if result.dtype is dtypes.float32 and uses[result] == 1:
                products[result] = instruction
    subgraph.instructions = list(kept)


def _folded(product: Instruction, operation: str, other: Value, *, first: bool) -> Instruction | None:
    """The product, followed by `operation` with `other`, as one instruction."""
    x, weights, *bias = product.operands
    attrs, shape = product.attrs, product.results[0].shape
    if operation in ("maximum", "minimum"):
        if other.constant is None or other.shape != () or np.isnan(other.constant):
            return None
        limit, low, high = float(other.constant), attrs.get("low", -np.inf), attrs.get("high", np.inf)
        bound = max if operation == "maximum" else min
        return replace(product, attrs={**attrs, "low": bound(low, limit), "high": bound(high, limit)})
    if "low" in attrs or not shape or shape[-1] is None:
        return None
    if operation == "add" and not bias and other.shape == shape[-1:]:
        return replace(product, operands=(x, weights, other))
    amounts = _per_channel(other, len(shape), shape[-1])
    present = bias[0].constant if bias else np.zeros(shape[-1], np.float32)
    if amounts is None or present is None:
        return None
    with np.errstate(all="ignore"):
        if operation == "add" or (operation == "subtract" and first):
            arrays = [present + amounts if operation == "add" else present - amounts]
        elif operation == "multiply" and weights.constant is not None:
            arrays = [_scaled(product, weights.constant, amounts), present * amounts]
        else:
            return None
    if not all(np.isfinite(array).all() for array in arrays):
        return None
    return replace(product, operands=(*product.operands[: 3 - len(arrays)], *map(constant, arrays)))


def _per_channel(value: Value, rank: int, channels: int) -> Array | None:
    array = value.constant
    if array is None or array.ndim > rank or array.size not in (1, channels) or array.size != (array.shape or (1,))[-1]:
        return None
    return np.broadcast_to(array.reshape(-1), (channels,))


def _scaled(product: Instruction, weights: Array, amounts: Array) -> Array:
    if product.primitive.name == "convolve_depthwise":
        amounts = amounts.reshape(weights.shape[-2:])
    elif product.attrs.get("transpose_b"):
        amounts = amounts[:, None]
    return np.asarray(weights * amounts)
