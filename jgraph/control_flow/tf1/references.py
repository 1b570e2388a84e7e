"""Finds the ops that use a TF1 variable after it has been assigned.

In TensorFlow `v/read` shares the variable's memory, so an op that follows an assignment sees the new value in it.
Tensors never change here, so such an op must read the variable again. Any other op keeps the value that was read
first, which lets a training step compute all of its gradients from the old weights.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from jgraph.control_flow.tf1.scopes import ENTER, NEXT
from jgraph.graph import Operation, Output, Trait, upstream

Needs = Mapping[Operation, Sequence[Operation]]


class Alias(NamedTuple):
    """What is known of a tensor that in TensorFlow is a variable, or shares its memory."""

    variable: Output
    is_reference: bool = True
    is_reshaped: bool = False


def stale_reads(needs: Needs, supplied: Container[Output]) -> dict[tuple[Operation, Output], Alias]:
    """The (op, input) pairs whose input was read from a variable that is assigned again before the op runs.

    `needs` has each op's dependencies.
    """
    if not any(map(_is_reference_variable, needs)) or not any(map(_may_write, needs)):
        return {}
    ops = upstream(needs, lambda op: [source for source in needs[op] if source.type not in NEXT])
    aliases = _aliases(ops, supplied)
    # A set of writes is an integer, with one bit for each.
    bits: dict[Operation, int] = {}
    writes: dict[Hashable, int] = defaultdict(int)
    for op in ops:
        for x in _written(op):
            if x in aliases and aliases[x].is_reference:
                writes[_storage(aliases[x])] |= bits.setdefault(op, 1 << len(bits))
    before = _writes_before(ops, needs, bits)
    repeated = sum(bit for op, bit in bits.items() if before[op] & bit)
    stale = {}
    for op in ops:
        for x in op.inputs:
            if (alias := aliases.get(x)) and not alias.is_reference:
                unseen = before.get(_forward_op(op), before[op]) & (~before[x.op] | repeated)
                if unseen & writes[_storage(alias)]:
                    stale[op, x] = alias
    return stale


def _aliases(ops: Sequence[Operation], supplied: Container[Output]) -> dict[Output, Alias]:
    aliases: dict[Output, Alias] = {}
    for op in ops:
        for y in op.outputs_by_index.values():
            if y in supplied:
                continue
            position = y.index if op.type == "IdentityN" else 0
            if _is_reference_variable(op):
                aliases[y] = Alias(y)
            elif position < len(op.inputs) and (alias := aliases.get(op.inputs[position])) and _shares_memory(op):
                is_reshaped = alias.is_reshaped or op.has_trait(Trait.RESHAPE)
                aliases[y] = Alias(alias.variable, alias.is_reference and _gives_reference(op), is_reshaped)
    return aliases


def _is_reference_variable(op: Operation) -> bool:
    return op.has_trait(Trait.VARIABLE) and _gives_reference(op)


def _gives_reference(op: Operation) -> bool:
    return op.definition is not None and any(arg.is_reference for arg in op.definition.outputs)


def _shares_memory(op: Operation) -> bool:
    if op.type in ENTER:
        return bool(op.stored_attrs.get("is_constant"))
    return op.has_trait(Trait.VIEW) or op.type == "IdentityN" or (_gives_reference(op) and _may_write(op))


def _may_write(op: Operation) -> bool:
    return any(True for _ in _written(op))


def _written(op: Operation) -> Iterator[Output]:
    """The inputs that the op may assign, if they are variables."""
    definition = op.definition
    if definition is None or op.has_trait(Trait.READ_ONLY):
        return
    if definition.keeps_references and op.has_effects():
        yield from op.inputs
    elif definition.stateful:
        yield from (x for arg, x in zip(definition.inputs, op.inputs, strict=False) if arg.is_reference)


def _storage(alias: Alias) -> Hashable:
    op = alias.variable.op
    return op.get_attr("container"), op.get_attr("shared_name") or op.name


def _writes_before(ops: Sequence[Operation], needs: Needs, bits: Mapping[Operation, int]) -> dict[Operation, int]:
    """The writes that each op follows, those of a loop's earlier trips included."""
    before = dict.fromkeys(ops, 0)
    changed = True
    while changed:
        changed = False
        for op in ops:
            found = 0
            for source in needs[op]:
                found |= before[source] | bits.get(source, 0)
            changed |= found != before[op]
            before[op] = found
    return before


def _forward_op(op: Operation) -> Operation:
    """A gradient is taken at the value that its forward op saw."""
    name = op.source and op.source.forward_name
    return op.graph.store.by_name.get(name, op) if name else op
