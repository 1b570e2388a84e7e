"""Copies of nodes that can be rewired, with an index of each node's users."""

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from jgraph.control_flow.tf1.scopes import FRAME_OPS, NEXT
from jgraph.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph import DEFINITIONS, BaseGraph, Operation, Output, check_name, reachable
from jgraph.graph.copying import clone
from jgraph.graph.ordering import topological

_LAST = float("inf")
_SHOWN_USERS = 3


class MutableGraph:
    """Edits are taken literally. A node keeps its identity through them, and is removed when it loses its last user.

    A node's inputs are a list here and its control inputs a dict, so that rewiring one edge of a node with
    thousands takes constant time. `on_change` is told of each node that may now compute something else, and
    `on_redirect` of the tensors that are about to gain readers.
    """

    def __init__(
        self,
        graph_class: type[BaseGraph],
        on_change: Callable[[Operation], None],
        on_redirect: Callable[[Iterable[Output]], None],
    ) -> None:
        self.graph_class = graph_class
        self.by_name: dict[str, Operation] = {}
        self.kept: set[Operation] = set()  # These stay even if they have no users.
        self.has_frames = False  # whether any node belongs to TF1's control flow
        self.edit_count = 0
        self._on_change, self._on_redirect = on_change, on_redirect
        self._owner = graph_class()  # It also holds the removed nodes, so that no new one takes their names.
        self._reads: dict[Operation, dict[tuple[Operation, int], None]] = {}
        self._followers: dict[Operation, dict[Operation, None]] = {}
        self._sort_keys: dict[Operation, tuple[float, ...]] = {}  # Effects that no edge orders run in this order.
        self._order: list[Operation] | None = None
        self._maybe_unused: list[Operation] = []
        self._serial = itertools.count()

    def nodes(self, *op_types: str) -> list[Operation]:
        """The nodes of these types, or all, each after those that it needs. Edits may remove some meanwhile."""
        self.remove_unused()
        if self._order is None:
            for position, op in enumerate(sorted(self.by_name.values(), key=self._sort_keys.__getitem__)):
                op.id = position
            order = topological(self.by_name.values(), forward_dependencies, lambda op: op.id)
            self.set_order(order)
            self._order = order
        return [op for op in self._order if op.type in op_types] if op_types else list(self._order)

    def node(self, name: str) -> Operation:
        if name not in self.by_name:
            raise NotFoundError(f"The graph has no node named {name!r}.{suggestion(name, self.by_name)}")
        return self.by_name[name]

    def __contains__(self, op: Operation) -> bool:
        return op in self._reads

    def users(self, used: Operation | Output) -> list[Operation]:
        """The nodes that read a tensor; or that read a node's outputs or have it as a control input."""
        if isinstance(used, Output):
            return list({user: None for user, slot in self._reads[used.op] if user.inputs[slot] is used})
        return list({**{user: None for user, _ in self._reads[used]}, **self._followers[used]})

    def reads(self, op: Operation) -> Collection[tuple[Operation, int]]:
        """Each node that reads an output of `op`, with the position of that input."""
        return self._reads[op]

    def followers(self, op: Operation) -> Collection[Operation]:
        """The nodes that have `op` as a control input."""
        return self._followers[op]

    def used_outputs(self, op: Operation) -> list[Output]:
        return list({user.inputs[slot]: None for user, slot in self._reads[op]})

    def is_kept(self, op: Operation) -> bool:
        """Whether the node is known outside, as feeds, fetches and init ops are, and so must stay."""
        return op in self.kept

    def is_used_once(self, op: Operation) -> bool:
        """Whether one input of one node is all that would notice a change to it."""
        return len(self._reads[op]) == 1 and not self._followers[op] and op not in self.kept

    def load(self, ops: Sequence[Operation], supplied: Mapping[Output, Output]) -> dict[Operation, Operation]:
        """Copy ops, given in running order. `supplied` has the tensors to use in place of certain outputs."""
        self.has_frames = self.has_frames or any(op.type in FRAME_OPS for op in ops)
        copies = {op: clone(op, self._owner) for op in ops}
        for copy in copies.values():
            self._register(copy, (next(self._serial), _LAST))
        for op, copy in copies.items():
            inputs = [supplied[x] if x in supplied else copies[x.op].output_at(x.index) for x in op.inputs]
            self._connect(copy, inputs, [copies[control] for control in op.control_inputs if control in copies])
        return copies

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
        op = Operation(self._owner, name, op_type, dict(attrs), near.device)
        op.source = near.source
        return self._insert(op, inputs, controls, near)

    def add_copy(
        self, op: Operation, name: str, inputs: Sequence[Output], controls: Iterable[Operation], near: Operation
    ) -> Operation:
        """A new node with the type and attributes of `op`, which may belong to another graph."""
        return self._insert(clone(op, self._owner, name), inputs, controls, near)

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
        self._edited()
        self._on_change(op)

    def rename(self, op: Operation, name: str) -> None:
        check_name(name)
        if name in self.by_name:
            raise InvalidArgumentError(f"The graph already has a node named {name!r}. Choose another name.")
        self._require_present([op])
        del self.by_name[op.name]
        op.name, self.by_name[name], self._owner.store.by_name[name] = name, op, op
        self.edit_count += 1

    def redirect(self, old: Output, new: Output, *, but: Operation | None = None) -> None:
        """Let every node that reads `old` read `new`, except `but`."""
        self.redirect_outputs(old.op, {old: new}, but)

    def redirect_outputs(self, op: Operation, new_for: Mapping[Output, Output], but: Operation | None = None) -> None:
        """As `redirect`, for several outputs of one node at once."""
        self._require_present([op, *(x.op for x in new_for.values())])
        self._on_redirect(new_for.values())
        for user, slot in list(self._reads[op]):
            inputs: Any = user.inputs
            new = new_for.get(inputs[slot], inputs[slot])
            if new is not inputs[slot] and user is not but:
                del self._reads[op][user, slot]
                inputs[slot], self._reads[new.op][user, slot] = new, None
                self._maybe_unused.append(op)
                self._edited()

    def redirect_controls(self, old: Operation, new: Sequence[Operation]) -> None:
        """Let every node that has `old` as a control input have these in its place."""
        self._require_present([old, *new])
        followers, self._followers[old] = self._followers[old], {}
        for follower in followers:
            controls: Any = follower.control_inputs
            del controls[old]
            for control in new:
                controls[control] = self._followers[control][follower] = None
        if followers:
            self._maybe_unused.append(old)
            self._edited()

    def remove(self, op: Operation) -> None:
        """Remove a node that nothing uses, and then whatever only it used."""
        self._require_present([op])
        if users := [repr(user.name) for user in self.users(op)[:_SHOWN_USERS]]:
            raise FailedPreconditionError(
                f"{op.origin()} cannot be removed while {', '.join(users)} use it. Redirect its users first."
            )
        if op in self.kept:
            raise FailedPreconditionError(f"{op.origin()} is an input, an output or an init op. Change it instead.")
        self._delete(op)

    def remove_unused(self) -> None:
        """Remove the nodes that have lost their last user. It is put off until now so that a rewrite can reuse them."""
        while self._maybe_unused:
            op = self._maybe_unused.pop()
            if op in self._reads and not (self._reads[op] or self._followers[op] or op in self.kept):
                self._delete(op)

    def prune(self) -> None:
        """Remove all that the kept nodes do not need."""
        needed = reachable(self.kept, Operation.dependencies)
        for op in [op for op in self.by_name.values() if op not in needed]:
            self._delete(op)

    def set_order(self, ops: Sequence[Operation]) -> None:
        """Let the nodes run in this order, as far as their edges allow."""
        self._order = None
        for position, op in enumerate(ops):
            op.id, self._sort_keys[op] = position, (position, _LAST)

    def _insert(
        self, op: Operation, inputs: Sequence[Output], controls: Iterable[Operation], near: Operation
    ) -> Operation:
        controls = list(controls)
        self._require_present([near, *(x.op for x in inputs), *controls])
        self._register(op, (*self._sort_keys[near][:-1], next(self._serial), _LAST))
        self._connect(op, inputs, controls)
        self._edited()
        return op

    def _register(self, op: Operation, sort_key: tuple[float, ...]) -> None:
        store = self._owner.store
        op.name, op.id = store.free_name(op.name), len(store.by_id)
        store.by_id.append(op)
        store.by_name[op.name] = self.by_name[op.name] = op
        self._reads[op], self._followers[op], self._sort_keys[op], self._order = {}, {}, sort_key, None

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
        self._maybe_unused += op.dependencies()

    def _delete(self, op: Operation) -> None:
        self._disconnect(op)
        del self.by_name[op.name], self._reads[op], self._followers[op], self._sort_keys[op]
        self._edited()

    def _edited(self) -> None:
        self.edit_count += 1
        self._order = None

    def _require_present(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op not in self._reads:
                raise InvalidArgumentError(f"{op!r:.80} has been removed, or is not a node of the graph being edited.")


def forward_dependencies(op: Operation) -> list[Operation]:
    """All dependencies but the back edges of TF1 loops."""
    return [*(x.op for x in op.inputs if x.op.type not in NEXT), *op.control_inputs]
