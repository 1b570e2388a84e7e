"""Stores the large weights of optimized entry points in 8 bits. Unlike a pass, this changes their results.

- A matrix product or a convolution by such weights becomes its quantized form.
- A product with its weights on the left is transposed, which puts them on the right.
- A gather or a slice of a table picks levels and scales, and multiplies only those.

A weight that anything else reads stays as it is, since its floats would have to be stored too.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jgraph.compiler.eight_bits import Rounded, rounded
from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.compiler.passes.peephole import Uses, apply_rule
from jgraph.program import Array, Entry, Instruction, Value, affine, constant, dtypes, prims as p, shapes
from jgraph.program.dtypes import float32
from jgraph.program.primitive import Trait
from jgraph.program.primitives import conversion, indexing, products, search, trees, windows
from jgraph.program.primitives.quantized_products import quantized_convolve, quantized_matmul

_LEAST_ELEMENTS = 1024
# These turn a small change of an operand into another answer.
_STEP_PRIMITIVES = (
    *(p.equal, p.less, p.less_equal, p.floor, p.ceil, p.rint, p.remainder, p.bitcast),
    *(search.search_sorted, trees.tree_ensemble),
)
_SQUASHING_PRIMITIVES = (p.exp, p.softmax, p.sigmoid, p.tanh)  # A logarithm after these is that of a probability.
_MOST_ARITHMETIC = 2  # steps between a threshold and its comparison, as in `(x - threshold) * sign > 0`


class _Reading(NamedTuple):
    """How an instruction reads a weight: as which operand, and as what stack of matrices."""

    operand: int
    stack: tuple[int, int, int]  # the sizes of the stack, as it lies
    is_transposed: bool  # whether a channel lies along the last axis
    inputs: int
    is_filter: bool = False


class _Quantized(NamedTuple):
    levels: Value  # in the shape of the weight
    scales: Array  # [matrices, channels]
    input_scales: Array | None


def quantize_weights(entries: Sequence[Entry]) -> None:
    arrays: dict[int, Array] = {}
    readers: dict[int, dict[Instruction, _Reading]] = defaultdict(dict)
    refused: set[int] = set()
    for entry in entries:
        uses = Uses(entry.body)
        refused.update(id(x.constant) for x in uses.results)
        for x, steps in list(uses.readers.items()):
            if x.constant is None or not x.dtype.is_floating or x.constant.size < _LEAST_ELEMENTS:
                continue
            arrays[id(x.constant)] = x.constant
            for step in steps:
                if reading := _reading(step, x, uses):
                    readers[id(x.constant)][step] = reading
                else:
                    refused.add(id(x.constant))
    chosen: dict[Instruction, tuple[_Reading, _Quantized]] = {}
    for key in readers.keys() - refused:
        chosen |= _forms(arrays[key], readers[key])
    for entry in entries:
        apply_rule(entry.body, lambda step, _: _rewritten(step, *chosen[step]) if step in chosen else None)
        remove_dead_code(entry.body)


def _reading(step: Instruction, x: Value, uses: Uses) -> _Reading | None:
    shape, operand = shapes.known(x.shape) or (), step.operands.index(x)
    if len(shape) < 2 or step.operands.count(x) > 1:
        return None
    if step.primitive.has_trait(Trait.PRODUCT) and _is_filter_bank(step, uses):
        return None
    if step.primitive is windows.convolve and operand == 1:
        return _Reading(1, (1, math.prod(shape[:-1]), shape[-1]), False, shape[-2], is_filter=True)
    if step.primitive is products.matmul and (operand == 1 or step.operands[1].constant is None):
        is_transposed = bool(step.attrs["transpose_b"] if operand else not step.attrs["transpose_a"])
    elif operand == 0 and (axis := _picked_axis(step, len(shape))) is not None and not _is_compared(step, uses):
        is_transposed = axis < len(shape) - 1
    else:
        return None
    return _Reading(operand, (math.prod(shape[:-2]), *shape[-2:]), is_transposed, shape[-1 if is_transposed else -2])  # type: ignore[arg-type]


def _picked_axis(step: Instruction, rank: int) -> int | None:
    """The last axis along which a gather or a slice picks, if it leaves a table's channels whole."""
    if step.primitive is indexing.gather and not step.attrs["batch_dims"]:
        axis = step.operands[2].scalar()
        return None if axis is None else int(axis % rank)
    if step.primitive is not p.strided_slice:
        return None
    count, (open_begin, open_end, ellipsis, new_axis, shrink) = shapes.size(step.operands[1].shape), step.attrs["masks"]
    if not count or ellipsis or new_axis:
        return None
    last_stride = (step.operands[3].ints() or [None])[-1]
    keeps_last = count < rank or ((open_begin & open_end & ~shrink) >> rank - 1 & 1 and last_stride == 1)
    return rank - 2 if keeps_last else None


def _is_compared(pick: Instruction, uses: Uses) -> bool:
    """Whether what it picks is soon compared or made an integer, as thresholds and indices are."""
    pending, seen = [(pick, 0)], set()
    while pending:
        step, arithmetic = pending.pop()
        for reader in (reader for x in step.results if x.dtype.is_floating for reader in uses.readers[x]):
            primitive = reader.primitive
            is_cast = primitive is conversion.cast
            if primitive in _STEP_PRIMITIVES or (is_cast and not reader.results[0].dtype.is_floating):
                return True
            moves = primitive.moves is not None or primitive.has_trait(Trait.VIEW) or primitive is p.select
            state = (reader, arithmetic + (not moves))
            if (moves or primitive.has_trait(Trait.ELEMENTWISE)) and state[1] <= _MOST_ARITHMETIC and state not in seen:
                seen.add(state)
                pending.append(state)
    return False


def _is_filter_bank(product: Instruction, uses: Uses) -> bool:
    """Whether the logarithm of its result is taken, as in a spectrogram, whose quiet parts rounding would drown."""

    def passes_on(step: Instruction) -> bool:
        if not step.primitive.has_trait(Trait.PRODUCT):
            return step.primitive not in _SQUASHING_PRIMITIVES
        return any(x.constant is not None and (x.constant >= 0).all() for x in step.operands[:2])  # It sums bands.

    def readers(step: Instruction) -> list[Instruction]:
        return [
            reader for x in step.results if x.dtype in dtypes.INEXACT for reader in uses.readers[x] if passes_on(reader)
        ]

    return affine.reaches(product, readers, lambda step: step.primitive is p.log)


def _forms(array: Array, readers: dict[Instruction, _Reading]) -> dict[Instruction, tuple[_Reading, _Quantized]]:
    """The weight as each of its readers takes it, or nothing if any of them must keep its floats."""
    forms: dict[tuple[object, ...], _Quantized] = {}
    for reading in readers.values():
        if reading[1:] not in forms:
            stack = array.reshape(reading.stack)
            result = rounded(
                stack.swapaxes(1, 2) if reading.is_transposed else stack, reading.inputs, reading.is_filter
            )
            if result is None:
                return {}
            forms[reading[1:]] = _laid_out(result, array, reading)
    return {step: (reading, forms[reading[1:]]) for step, reading in readers.items()}


def _laid_out(result: Rounded, array: Array, reading: _Reading) -> _Quantized:
    levels = result.levels.swapaxes(1, 2) if reading.is_transposed else result.levels
    return _Quantized(constant(np.ascontiguousarray(levels).reshape(array.shape)), *result[1:])


def _rewritten(step: Instruction, reading: _Reading, weights: _Quantized) -> Value:
    if step.primitive is products.matmul:
        result = _product(step, reading, weights)
    elif step.primitive is windows.convolve:
        result = _convolution(step, reading, weights)
    else:
        result = _picked(step, reading, weights)
    return p.cast(result, step.results[0].dtype)


def _bias(step: Instruction, weights: _Quantized) -> Value:
    return step.operands[2] if len(step.operands) > 2 else constant(dtypes.zeros(weights.scales.shape[1:], float32))


def _product(step: Instruction, reading: _Reading, weights: _Quantized) -> Value:
    x = p.cast(step.operands[1 - reading.operand], float32)
    transposes_x = bool(step.attrs["transpose_a"] if reading.operand else not step.attrs["transpose_b"])
    if (factors := weights.input_scales) is not None:
        # Without this, a depth of 1 would broadcast.
        depth = p.dim(x, -2 if transposes_x else -1)
        p.require(p.equal(depth, factors.size), f"The inner sizes of the product are {{}} and {factors.size}.", depth)
        x = x * (factors[:, None] if transposes_x else factors)
    attrs = {**step.attrs, "transpose_a": transposes_x, "transpose_b": reading.is_transposed}
    scales = weights.scales.reshape(*(weights.levels.shape or ())[:-2], -1)  # type: ignore[arg-type]
    result = quantized_matmul(x, weights.levels, _bias(step, weights), scales, **attrs)
    if reading.operand == 1:
        return result
    rank = p.rank(result)
    return p.transpose(result, p.vector(p.iota(rank - 2), rank - 1, rank - 2))


def _convolution(step: Instruction, reading: _Reading, weights: _Quantized) -> Value:
    x = p.cast(step.operands[0], float32)
    if weights.input_scales is not None:
        # Groups of channels share the scales.
        x = x * p.gather(constant(weights.input_scales), p.remainder(p.iota(p.dim(x, -1)), reading.inputs))
    return quantized_convolve(x, weights.levels, _bias(step, weights), weights.scales[0], **step.attrs)


def _picked(step: Instruction, reading: _Reading, table: _Quantized) -> Value:
    shape = list(shapes.known(table.levels.shape) or ())
    shape[-1 if reading.is_transposed else -2] = 1
    levels, scales = (
        step.primitive(x, *step.operands[1:], **step.attrs)
        for x in (table.levels, constant(table.scales.reshape(shape)))
    )
    result: Value = p.cast(levels, float32) * scales
    if table.input_scales is None:
        return result
    later_axes = 0 if reading.is_transposed else p.rank(step.operands[1])
    return result * p.reshape(constant(table.input_scales), p.vector(-1, p.filled(later_axes, 1)))
