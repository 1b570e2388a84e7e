"""Applies identities that hold for every value. So x + 0.0 stays, since it turns -0.0 into 0.0, and so does x * 0.

- An operand that changes nothing goes: x * 1, x / 1, x - 0.0, x + -0.0, x and True.
- Two negations cancel, a negation joins an addition or a subtraction, and a second ReLU or rounding goes.
- Reshapes in a row become one. A reshape, a slice or a padding that changes nothing goes, and so do two reversals.
- A choice by a condition that is all true or all false becomes the chosen operand.
- A choice by a negated condition exchanges its operands.
"""

import numpy as np

from jgraph.compiler.passes.peephole import Makers, Rule, apply_rule
from jgraph.program import Instruction, Subgraph, Value, dtypes, prims as p, shapes
from jgraph.program.contents import key_of
from jgraph.program.primitive import Trait
from jgraph.program.primitives.indexing import subscript_of


def simplify_algebra(body: Subgraph) -> None:
    apply_rule(body, _simplified)


def _simplified(step: Instruction, makers: Makers) -> Value | None:
    if step.primitive.identity is not None and (same := _without_identity(step)) is not None:
        return same
    if step.primitive.traits & (Trait.INVOLUTION | Trait.IDEMPOTENT):
        return _applied_twice(step, makers)
    rule = _RULES.get(step.primitive)
    return rule(step, makers) if rule else None


def _without_identity(step: Instruction) -> Value | None:
    orders = [step.operands, step.operands[::-1]] if step.primitive.has_trait(Trait.COMMUTATIVE) else [step.operands]
    for x, other in orders:
        array = other.constant
        is_real = x.dtype in dtypes.REALS or x.dtype is dtypes.bool_
        if array is not None and is_real and shapes.absorbs(x.shape, other.shape):
            identity = np.array(step.primitive.identity).astype(array.dtype)
            if (array == identity).all() and (np.signbit(array) == np.signbit(identity)).all():
                return x
    return None


def _applied_twice(step: Instruction, makers: Makers) -> Value | None:
    inner = makers.get(step.operands[0])
    if inner is None or inner.primitive is not step.primitive:
        return None
    if step.primitive.has_trait(Trait.INVOLUTION):
        return inner.operands[0]
    pairs = zip(step.operands[1:], inner.operands[1:], strict=True)
    is_repeat = all(a.constant is not None and key_of(a.constant) == key_of(b.constant) for a, b in pairs)
    return step.operands[0] if is_repeat else None


def _absorb_negation(step: Instruction, makers: Makers) -> Value | None:
    is_sum = step.primitive is p.add
    for x, y in [step.operands, step.operands[::-1]] if is_sum else [step.operands]:
        if y in makers and makers[y].primitive is p.negate:
            return x - makers[y].operands[0] if is_sum else x + makers[y].operands[0]
    return None


def _only_reshapes(step: Instruction) -> bool:
    """An `expect_shape` is a view too, but its purpose is to fail."""
    return step.primitive.has_trait(Trait.VIEW | Trait.CANNOT_FAIL)


def _may_mix_zero_and_open_size(sizes: Value) -> bool:
    """Beside a zero, the size that -1 stands for depends on the operand's shape, and not only on its count."""
    items = sizes.ints()
    return items is None or (-1 in items and (0 in items or None in items))


def _reshape(step: Instruction, makers: Makers) -> Value | None:
    x, sizes = step.operands
    while x in makers and _only_reshapes(makers[x]) and not _may_mix_zero_and_open_size(sizes):
        x = makers[x].operands[0]
    shape = x.shape
    # If just one size is unknown, and it is -1 in the same place, the count of elements decides it.
    is_same = shape is not None and sizes.ints() == [-1 if size is None else size for size in shape]
    if is_same and 0 not in (shape or ()):
        return x
    return None if x is step.operands[0] else p.reshape(x, sizes)


def _strides_of_whole_slice(step: Instruction) -> list[int] | None:
    """The stride along each axis, if the slice takes every element, forward or backward."""
    x, *bounds = step.operands
    if x.shape is None or any(bound.constant is None for bound in bounds):
        return None
    begin, end, strides = (bound.ints() or [] for bound in bounds)
    items = subscript_of(begin, end, strides, step.attrs["masks"])
    at = items.index(...)
    items[at : at + 1] = [slice(None, None, 1)] * (len(x.shape) - len(items) + 1)
    if not all(isinstance(item, slice) and abs(item.step) == 1 for item in items):
        return None
    for item, size in zip(items, x.shape, strict=True):
        is_open = item.stop is None and (item.start is None or (item.start, item.step) == (0, 1))
        if not is_open and (size is None or len(range(size)[item]) != size):
            return None
    return [item.step for item in items]


def _slice(step: Instruction, makers: Makers) -> Value | None:
    x, strides = step.operands[0], _strides_of_whole_slice(step)
    if strides is None or -1 not in strides:
        return None if strides is None else x
    inner = makers.get(x)
    is_undone = inner and inner.primitive is p.strided_slice and _strides_of_whole_slice(inner) == strides
    return inner.operands[0] if inner and is_undone else None


def _pad(step: Instruction, makers: Makers) -> Value | None:
    x, paddings, fill = step.operands
    return x if paddings.constant is not None and not paddings.constant.any() and fill.shape == () else None


def _select(step: Instruction, makers: Makers) -> Value | None:
    condition, x, y = step.operands
    if condition in makers and makers[condition].primitive is p.bit_not:
        return p.select(makers[condition].operands[0], y, x)
    flags = condition.constant
    if flags is None or (flags.any() and not flags.all()):
        return None
    chosen, other = (x, y) if flags.all() else (y, x)
    return chosen if all(shapes.absorbs(chosen.shape, each.shape) for each in (condition, other)) else None


_RULES: dict[object, Rule] = {
    p.add: _absorb_negation,
    p.subtract: _absorb_negation,
    p.reshape: _reshape,
    p.strided_slice: _slice,
    p.pad: _pad,
    p.select: _select,
}
