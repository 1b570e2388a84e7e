"""Guesses the outputs of a graph that has no signature."""

import re

from jgraph.control_flow.tf1.scopes import FRAME_OPS
from jgraph.graph import BaseGraph, Operation, Output, Trait, reachable

_NEVER_OUTPUTS = frozenset(("Const", "NoOp", "ReadVariableOp", "VarIsInitializedOp", *FRAME_OPS - {"Exit", "Merge"}))
_BOOKKEEPING = ("Save", "Restore", "Summary", "Assign", "Apply")
_OUTPUT_NAME = re.compile(r"outputs?|logits|predictions?")


def likely_outputs(graph: BaseGraph) -> list[Output]:
    """The last results that follow from an input, leaving out training and saving."""
    ops = graph.operations()
    users: dict[Operation, list[Operation]] = {op: [] for op in ops}
    for op in ops:
        for source in op.dependencies():
            users[source].append(op)
    bookkeeping = reachable(filter(_is_bookkeeping, ops), users.__getitem__)
    inputs = [op for op in ops if op.has_trait(Trait.PLACEHOLDER)]
    downstream = reachable(inputs, users.__getitem__) if inputs else users
    results = [op for op in ops if op in downstream and op.type not in _NEVER_OUTPUTS and op.outputs]
    results = [op for op in results if op not in bookkeeping and not op.has_trait(Trait.MUST_BE_FED)]
    if any("Apply" in op.type for op in ops):
        # Such a graph ends in its loss and the gradients of that, so what it predicts is known only by name.
        backward = reachable(filter(_is_gradient, ops), users.__getitem__)
        results = [op for op in results if op not in backward]
        return [op.output() for op in results if _OUTPUT_NAME.fullmatch(op.name) or all(map(_is_gradient, users[op]))]
    ends = [op for op in results if not users[op]]
    # A TF1 loop has an Exit for each variable, most of which nobody wants.
    return [op.output() for op in [op for op in ends if op.type != "Exit" and not _is_gradient(op)] or ends]


def _is_bookkeeping(op: Operation) -> bool:
    return any(word in op.type for word in _BOOKKEEPING)


def _is_gradient(op: Operation) -> bool:
    return "gradients/" in op.name
