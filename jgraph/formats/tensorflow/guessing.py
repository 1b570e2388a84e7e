"""Guesses the outputs of a graph that has no signature."""

import re
from collections import defaultdict
from collections.abc import Sequence

from jgraph.control_flow.op_types import callees
from jgraph.control_flow.tf1.scopes import FRAME_OPS, Scopes, loop_depth
from jgraph.errors import Error
from jgraph.graph import BaseGraph, Operation, Output, Trait, reachable
from jgraph.program import dtypes

_NEVER_OUTPUTS = frozenset(("Const", "NoOp", "ReadVariableOp", "VarIsInitializedOp", *FRAME_OPS - {"Exit", "Merge"}))
_BOOKKEEPING = ("Save", "Restore", "Summary", "Assign", "Apply")
_SAVERS = frozenset(("Save", "SaveSlices", "SaveV2", "Restore", "RestoreSlice", "RestoreV2"))
_OUTPUT_NAME = re.compile(r"outputs?|logits|predictions?")


def likely_outputs(graph: BaseGraph) -> list[Output]:
    """The last results that follow from an input, leaving out training and saving."""
    ops = graph.operations()
    users: dict[Operation, list[Operation]] = defaultdict(list)
    for op in ops:
        for source in op.dependencies():
            users[source].append(op)
    filenames = _filenames(ops)
    bookkeeping = reachable([*filter(_is_bookkeeping, ops), *filenames], users.__getitem__)
    inputs = [op for op in ops if op.has_trait(Trait.PLACEHOLDER) and op not in filenames]
    downstream = reachable(inputs, users.__getitem__) if inputs else set(ops)
    results = [op for op in ops if op in downstream and op.type not in _NEVER_OUTPUTS and op.outputs]
    results = [op for op in results if op not in bookkeeping and not op.has_trait(Trait.MUST_BE_FED)]
    results = _fetchable(results)
    if any("Apply" in op.type for op in ops):
        # Such a graph ends in its loss and the gradients of that, so what it predicts is known only by name.
        backward = reachable(filter(_is_gradient, ops), users.__getitem__)
        results = [op for op in results if op not in backward]
        return [op.output() for op in results if _OUTPUT_NAME.fullmatch(op.name) or all(map(_is_gradient, users[op]))]
    ends = [op for op in results if not users[op]]
    # A TF1 loop has an Exit for each variable, most of which nobody wants.
    return [op.output() for op in [op for op in ends if op.type != "Exit" and not _is_gradient(op)] or ends]


def _filenames(ops: Sequence[Operation]) -> set[Operation]:
    """The placeholders that tell a saver where its checkpoint is. In TensorFlow 2, the saver's ops are in calls."""
    savers = [op for op in ops if op.inputs and any(each.type in _SAVERS for each in reachable([op], _ops_inside))]
    named = reachable((op.inputs[0].op for op in savers), lambda op: [x.op for x in op.inputs])
    return {op for op in named if op.has_trait(Trait.PLACEHOLDER)}


def _ops_inside(op: Operation) -> list[Operation]:
    try:
        return [each for function in callees(op) for each in function.code.graph.operations()]
    except Error:
        return []  # A run that needs it says what is wrong with it.


def _fetchable(ops: list[Operation]) -> list[Operation]:
    """Those that give a tensor, and are outside TF1's loops and branches."""
    try:
        scopes = Scopes(ops, ()).of
        outside = [op for op in ops if not scopes[op]]
    except Error:
        outside = [op for op in ops if loop_depth(op.output()) <= 0]
    return [op for op in outside if not op.definition or op.output().dtype not in (dtypes.variant, dtypes.resource)]


def _is_bookkeeping(op: Operation) -> bool:
    return any(word in op.type for word in _BOOKKEEPING)


def _is_gradient(op: Operation) -> bool:
    return "gradients/" in op.name
