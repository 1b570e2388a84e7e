"""A private copy of some nodes that can be rewired, and that knows who uses each. Edits here are taken literally."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.control_flow.tf1.scopes import NEXT
from jgraph.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph import BaseGraph, Operation, Output
from jgraph.graph.copying import clone
from jgraph.graph.definition import DEFINITIONS
from jgraph.graph.names import check_name
from jgraph.graph.ordering import reachable, topological

_LAST = float("inf")
_SHOWN_USERS = 3


class Wiring:
    """Nodes keep their identity through every edit. One that loses its last user goes, unless it is kept.

    A node's inputs are a list here and its control inputs a dict, so that rewiring one edge of a node with
    thousands takes constant time.
    """

    def __init__(self, graph_class: type[BaseGraph]) -> None:
        self.feeds: list[Output] = []
        self.fetches: list[Output] = []
        self._graph = graph_class()  # It also holds the nodes that have gone, so that no new one takes their names.
        self._live: dict[str, Operation] = {}
        self._kept: set[Operation] = set()
        self._reads: dict[Operation, dict[tuple[Operation, int], None]] = {}  # the users' input slots
        self._followers: dict[Operation, dict[Operation, None]] = {}
        self._places: dict[Operation, tuple[float, ...]] = {}  # Effects that no edge orders run in this order.
        self._order: list[Operation] | None = None
        self._orphans: list[Operation] = []
        self._serial = itertools.count()
        self._edits: Counter[str] = Counter()

    def nodes(self, *op_types: str) -> list[Operation]:
        """The nodes of these types, or all, each after those that it needs. Edits may remove some meanwhile."""
        self._collect()
        if self._order is None:
            for position, op in enumerate(sorted(self._live.values(), key=self._places.__getitem__)):
                op.id = position
            self._reorder(topological(self._live.values(), _forward_needs, lambda op: op.id))
        assert self._order is not None
        return [op for op in self._order if op.type in op_types] if op_types else list(self._order)

    def node(self, name: str) -> Operation:
        if name not in self._live:
            raise NotFoundError(f"The graph has no node named {name!r}.{suggestion(name, self._live)}")
        return self._live[name]

    def __contains__(self, node: Operation | str) -> bool:
        return node in self._live if isinstance(node, str) else node in self._reads

    def users(self, used: Operation | Output) -> list[Operation]:
        """The nodes that read a tensor; or that read a node's outputs or have it as a control input."""
        if isinstance(used, Output):
            return list({user: None for user, slot in self._reads[used.op] if user.inputs[slot] is used})
        return list({**{user: None for user, _ in self._reads[used]}, **self._followers[used]})

    def is_kept(self, op: Operation) -> bool:
        """Whether the node is known outside, as feeds, fetches and init ops are, and so must stay."""
        return op in self._kept

    def is_used_once(self, op: Operation) -> bool:
        """Whether one input of one node is all that would notice a change to it."""
        return len(self._reads[op]) == 1 and not self._followers[op] and op not in self._kept

    def add(
        self,
        op_type: str,
        inputs: Sequence[Output],
        attrs: Mapping[str, Any],
        *,
        name: str,
        near: Operation,
        controls: Iterable[Operation] = (),
    ) -> Operation:
        """A new node on the device of `near`, and just before it. The name gets a number if it is taken.

        `attrs` must be complete, types and lengths included, with tuples for lists.
        """
        op = Operation(self._graph, name, op_type, dict(attrs), near.device)
        op.source = near.source
        return self._insert(op, inputs, controls, near)

    def change(
        self,
        op: Operation,
        *,
        op_type: str | None = None,
        inputs: Sequence[Output] | None = None,
        controls: Iterable[Operation] | None = None,
        attrs: Mapping[str, Any] | None = None,
        device: str | None = None,
    ) -> None:
        """Set parts of a node, which keeps its name and its users."""
        self._require_present([op])
        if inputs is not None or controls is not None:
            inputs = list(op.inputs if inputs is None else inputs)
            controls = list(op.control_inputs if controls is None else controls)
            self._require_present([*(x.op for x in inputs), *controls])
            self._disconnect(op)
            self._connect(op, inputs, controls)
        if op_type is not None and op_type != op.type:
            op.type, op.definition = op_type, DEFINITIONS.get(op_type)
        if attrs is not None:
            op.stored_attrs = dict(attrs)
        if device is not None:
            op.device = device
        op.dtypes = None
        self._note("changed", op)

    def rename(self, op: Operation, name: str) -> None:
        check_name(name)
        if name in self._live:
            raise InvalidArgumentError(f"The graph already has a node named {name!r}. Choose another name.")
        self._require_present([op])
        del self._live[op.name]
        op.name, self._live[name], self._graph.store.by_name[name] = name, op, op
        self._edits["renamed"] += 1

    def redirect(self, old: Output, new: Output, *, but: Operation | None = None) -> None:
        """Let every node that reads `old` read `new`, except `but`."""
        self._redirect(old.op, {old: new}, but)

    def redirect_controls(self, old: Operation, new: Sequence[Operation]) -> None:
        """Let every node that has `old` as a control input have these in its place."""
        self._require_present([old, *new])
        followers, self._followers[old] = self._followers[old], {}
        for follower in followers:
            controls: Any = follower.control_inputs
            del controls[old]
            for control in new:
                controls[control] = self._followers[control][follower] = None
            self._note("rewired")
        self._orphans += [old] if followers else []

    def remove(self, op: Operation) -> None:
        """Remove a node that nothing uses, and then whatever only it used."""
        self._require_present([op])
        if users := [repr(user.name) for user in self.users(op)[:_SHOWN_USERS]]:
            raise FailedPreconditionError(
                f"{op.origin()} cannot be removed while {', '.join(users)} use it. Redirect its users first."
            )
        if op in self._kept:
            raise FailedPreconditionError(f"{op.origin()} is an input, an output or an init op. Change it instead.")
        self._delete(op)

    def prune(self) -> None:
        """Remove all that the kept nodes do not need."""
        needed = reachable(self._kept, Operation.dependencies)
        for op in [op for op in self._live.values() if op not in needed]:
            self._delete(op)

    def _redirect(self, op: Operation, replacements: Mapping[Output, Output], but: Operation | None = None) -> None:
        """Replace several outputs of one node at once."""
        self._require_present([op, *(x.op for x in replacements.values())])
        for user, slot in list(self._reads[op]):
            inputs: Any = user.inputs
            new = replacements.get(inputs[slot], inputs[slot])
            if new is not inputs[slot] and user is not but:
                del self._reads[op][user, slot]
                inputs[slot], self._reads[new.op][user, slot] = new, None
                self._orphans.append(op)
                self._note("rewired")

    def _load(self, ops: Sequence[Operation], supplied: Mapping[Output, Output]) -> dict[Operation, Operation]:
        """Copy ops, in running order. `supplied` has the tensors to use in place of certain outputs."""
        copies = {op: clone(op, self._graph) for op in ops}
        for copy in copies.values():
            self._register(copy, (next(self._serial), _LAST))
        for op, copy in copies.items():
            inputs = [supplied[x] if x in supplied else copies[x.op].output_at(x.index) for x in op.inputs]
            self._connect(copy, inputs, [copies[control] for control in op.control_inputs if control in copies])
        return copies

    def _copy(
        self, op: Operation, name: str, inputs: Sequence[Output], controls: Iterable[Operation], near: Operation
    ) -> Operation:
        """Add a node like one of another graph."""
        return self._insert(clone(op, self._graph, name), inputs, controls, near)

    def _insert(
        self, op: Operation, inputs: Sequence[Output], controls: Iterable[Operation], near: Operation
    ) -> Operation:
        controls = list(controls)
        self._require_present([near, *(x.op for x in inputs), *controls])
        self._register(op, (*self._places[near][:-1], next(self._serial), _LAST))
        self._connect(op, inputs, controls)
        self._note("added", op)
        return op

    def _register(self, op: Operation, place: tuple[float, ...]) -> None:
        nodes = self._graph.store
        op.name, op.id = nodes.free_name(op.name), len(nodes.by_id)
        nodes.by_id.append(op)
        nodes.by_name[op.name] = self._live[op.name] = op
        self._reads[op], self._followers[op], self._places[op], self._order = {}, {}, place, None

    def _connect(self, op: Operation, inputs: Sequence[Output], controls: Iterable[Operation]) -> None:
        op.inputs, op.control_inputs = list(inputs), dict.fromkeys(controls)  # type: ignore[assignment]
        for slot, x in enumerate(op.inputs):
            self._reads[x.op][op, slot] = None
        for control in op.control_inputs:
            self._followers[control][op] = None

    def _disconnect(self, op: Operation) -> None:
        for slot, x in enumerate(op.inputs):
            self._reads.get(x.op, {}).pop((op, slot), None)
        for control in op.control_inputs:
            self._followers.get(control, {}).pop(op, None)
        self._orphans += op.dependencies()

    def _delete(self, op: Operation) -> None:
        self._disconnect(op)
        del self._live[op.name], self._reads[op], self._followers[op], self._places[op]
        self._note("removed")

    def _collect(self) -> None:
        while self._orphans:
            op = self._orphans.pop()
            if op in self._reads and not (self._reads[op] or self._followers[op] or op in self._kept):
                self._delete(op)

    def _reorder(self, ops: list[Operation]) -> None:
        self._order = ops
        for position, op in enumerate(ops):
            op.id, self._places[op] = position, (position, _LAST)

    def _note(self, edit: str, op: Operation | None = None) -> None:
        """Count an edit. `op` is a node that may now compute something else."""
        self._edits[edit] += 1
        self._order = None

    def _require_present(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op not in self._reads:
                raise InvalidArgumentError(f"{op!r:.80} has been removed, or is not a node of the graph being edited.")


def _forward_needs(op: Operation) -> list[Operation]:
    """All dependencies but the back edges of TF1 loops."""
    return [*(x.op for x in op.inputs if x.op.type not in NEXT), *op.control_inputs]
