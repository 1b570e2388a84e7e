"""`==` and `!=` on an Output, which are element-wise and yet let lists and dicts find Outputs."""

import numbers
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph.building import apply
from jgraph.graph.core import BaseGraph, Operand, Operation, Output, Variable, edge
from jgraph.program import dtypes


def compared(op_type: str, x: Output, other: Any) -> Output:
    if isinstance(other, Output):
        return Comparison(op_type, x, other)
    first = other
    while isinstance(first, list | tuple | range) and first:
        first = first[0]
    if isinstance(first, str | bytes):
        is_value = x.op.definition is not None and x.dtype is dtypes.string
    else:
        is_value = isinstance(first, numbers.Number) or hasattr(first, "__array__")
    if is_value:
        return apply(op_type, x, other)
    # A list may hold names and other lists beside Outputs, so searching it must not fail.
    may_be_operand = isinstance(other, str | bytes | list | tuple)
    return Comparison(op_type, x, other) if may_be_operand else NotImplemented


class Comparison(Output):
    """`a == b` or `a != b`, where Python may only be looking for an Output in a list or a dict.

    Its truth value tells whether the two are the same Output. Its op is added once it is used as a tensor.
    """

    __slots__ = ("_context", "_graph", "_is_tested", "_operands", "_position", "_type", "added")

    def __init__(self, op_type: str, x: Output, other: Operand) -> None:
        self.index = 0
        self._type, self._operands, self._graph = op_type, (x, other), x.graph
        self._context = self._graph.store.contexts.current()
        self._position = len((self._context.body or self._graph).store.by_id)
        self.added: Output | None = None
        self._is_tested = False

    @property
    def op(self) -> Operation:  # type: ignore[override]
        if self.added is None or self.added.op.id < 0:  # A change that fails takes its ops away again.
            if self._is_tested:
                raise InvalidArgumentError(
                    f"{self!r} was used by `and`, `or` or `if`, which ask whether the two are the same Output, so it "
                    "cannot be a tensor too. Use `&`, `|` and `~` for logic."
                )
            self._require_unassigned()
            context = self._context
            with self._graph.store.contexts.changed(body=context.body, scope=context.scope, controls=context.controls):
                self.added = apply(self._type, *self._operands)
        return self.added.op

    @property
    def graph(self) -> BaseGraph:
        return self._graph if self.added is None else self.added.graph

    def __bool__(self) -> bool:  # type: ignore[override]
        x, other = self._operands
        self._is_tested = True
        return self._is_same(x, other) == (self._type == "Equal")

    def __hash__(self) -> int:
        return hash(edge(self))

    def __repr__(self) -> str:
        x, other = self._operands
        return f"<{self._type} of {x!r} and {other!r:.80}>"

    @staticmethod
    def _is_same(x: object, y: object) -> bool:
        if isinstance(x, Variable) and isinstance(y, Variable):
            return x.op is y.op
        first, second = (each.added if isinstance(each, Comparison) else each for each in (x, y))
        return x is y or (first is second and first is not None)

    def _require_unassigned(self) -> None:
        """The op reads a variable only when it is added, so refuse if the variable may have changed since the `==`."""
        if not any(isinstance(x, Variable) for x in self._operands):
            return
        nodes = (self._context.body or self._graph).store
        for op in filter(None, nodes.by_id[self._position :]):
            is_change = op.type != "ReadVariableOp" and op not in nodes.initializers
            if is_change and any(x.op.definition and x.dtype is dtypes.resource for x in op.inputs):
                raise InvalidArgumentError(
                    f"{op.name!r} may change a variable between its comparison by `==` or `!=` and the first use of "
                    "the result. Compare with `ops.equal` or `ops.not_equal`, which read it at once."
                )
