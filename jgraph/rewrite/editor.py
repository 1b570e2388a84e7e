"""The Editor, which rewrites are written against. Its own edits preserve the effects that a node ran after."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jgraph.control_flow.tf1.scopes import SWITCH
from jgraph.graph import BaseGraph, Operation, Output
from jgraph.graph.copying import forwarding_type
from jgraph.program import Array, DType, dtypes
from jgraph.rewrite.effect_analysis import EffectAnalysis, may_be_reference
from jgraph.rewrite.mutable_graph import MutableGraph
from jgraph.rewrite.patterns import Rule
from jgraph.rewrite.value_analysis import ValueAnalysis

_SEARCHED_NODES = 16  # Past this many, an edge to a pure node stands for the effects behind it.
_MOST_CONTROLS = 8  # More are gathered under one NoOp, or a chain of replacements would copy ever more edges.


class Editor:
    """A graph being rewritten. Its nodes are copies, so the original never changes.

    `feeds` and `fetches` are the tensors that users of the result will name. The parts `graph`, `values` and
    `effects` are for jgraph's own rewrites.
    """

    def __init__(self, graph_class: type[BaseGraph]) -> None:
        self.feeds: list[Output] = []
        self.fetches: list[Output] = []
        self.values = values = ValueAnalysis()
        self.effects = effects = EffectAnalysis(values)
        self._caches: list[dict[Operation, Any]] = [values.cache, effects.pure_cache, effects.follows_cache]
        self.graph = graph = MutableGraph(graph_class, self._invalidate, effects.note_new_readers)
        # These methods of the parts are public, so the Editor offers them as its own.
        self.nodes, self.node, self.users = graph.nodes, graph.node, graph.users
        self.is_kept, self.is_used_once = graph.is_kept, graph.is_used_once
        self.add, self.change, self.rename, self.remove = graph.add, graph.change, graph.rename, graph.remove
        self.redirect, self.redirect_controls = graph.redirect, graph.redirect_controls
        self.value, self.shape, self.is_pure = values.value, values.shape, effects.is_pure

    def __contains__(self, node: Operation | str) -> bool:
        return node in self.graph.by_name if isinstance(node, str) else node in self.graph

    def rewrite(self, *rules: Rule) -> None:
        """Call each rule's function on every node that fits its pattern, inputs first, until one edits it.

        Only pure nodes that are not fed fit anything but "*".
        """
        by_type: dict[str, list[Rule]] = {}
        for op in self.nodes():
            if op.type not in by_type:
                by_type[op.type] = [rule for rule in rules if rule[0].allows_type(op.type)]
            for pattern, function in by_type[op.type]:
                edits = self.graph.edit_count
                if op in self.graph and (match := pattern.match(op.output_at(0), self.is_replaceable)):
                    function(self, match)
                if edits != self.graph.edit_count:
                    self.graph.remove_unused()
                    break

    def constant(self, value: Array, *, name: str, near: Operation, dtype: DType | None = None) -> Output:
        """A new Const for `near`, or a node after it, to use. In a TF1 loop it belongs to the same frame."""
        attrs = {"dtype": dtype or dtypes.dtype_of(value), "value": value}
        controls = self.controls_for_constant(near)
        return self.add("Const", [], attrs, name=name, near=near, controls=controls).output_at(0)

    def replace(self, op: Operation, op_type: str, inputs: Sequence[Output], attrs: Mapping[str, Any]) -> None:
        """Compute a node's outputs another way. Effects that it followed still run, and before it."""
        controls = list(dict.fromkeys([*op.control_inputs, *self.controls_for_dropped_inputs(op, inputs)]))
        if len(controls) > max(_MOST_CONTROLS, len(op.control_inputs)) and op_type != "NoOp":
            controls = [self.add("NoOp", [], {}, name=f"{op.name}/after", near=op, controls=controls)]
        self.change(op, op_type=op_type, inputs=inputs, controls=controls, attrs=attrs)
        op.record = None

    def forward(self, op: Operation, *values: Output) -> None:
        """Use these tensors for a node's outputs. It remains as an Identity only if it must."""
        op_type, attrs = forwarding_type(op.output_dtypes()[: len(values)])
        self.replace(op, op_type, values, attrs)
        if op_type == "Identity":
            self.bypass(op)

    def prune(self) -> None:
        """Remove all that the kept nodes do not need."""
        self.graph.prune()

    # The rest are for jgraph's own rewrites.

    def is_fed(self, op: Operation) -> bool:
        return op in self.graph.kept and any(x in self.values.fed for x in op.outputs_by_index.values())

    def is_replaceable(self, op: Operation) -> bool:
        """Whether any other node that computes the same values could take its place."""
        return op in self.graph and not self.is_fed(op) and self.is_pure(op) and not self.values.guards_gradient(op)

    def bypass(self, op: Operation) -> None:
        """Take an Identity out, unless that would change when anything runs or is read."""
        (x,), followers = op.inputs, self.graph.followers(op)
        if self.is_kept(op) or self.values.guards_gradient(op) or may_be_reference(x):
            return
        if followers and x.op.type in SWITCH:
            return  # It marks one branch of a TF1 cond.
        if op.control_inputs:
            user = self.users(op)[0] if self.is_used_once(op) else None
            if user is None or not self.is_pure(user) or len(user.inputs) + len(op.control_inputs) > _MOST_CONTROLS:
                return
            self.change(user, controls=[*user.control_inputs, *op.control_inputs])
        elif followers:
            self.redirect_controls(op, self.controls_for([x], op))
        self.redirect(op.output_at(0), x)

    def controls_for(self, tensors: Iterable[Output], near: Operation) -> list[Operation]:
        """Control inputs that make a node wait for the same effects as reading the tensors would."""
        controls = []
        for x in dict.fromkeys(tensors):
            if x in self.values.fed or not self.effects.follows_effects(x.op):
                continue
            if x.op.type in SWITCH:  # A control edge cannot tell its outputs apart.
                controls.append(self.add("Identity", [x], {"T": x.dtype}, name=f"{x.op.name}/taken", near=near))
            else:
                controls += x.op.control_inputs if x.op.type == "Const" else [x.op]
        return controls

    def controls_for_constant(self, near: Operation) -> list[Operation]:
        """Control inputs that put a new constant in the same TF1 loop or branch as `near`."""
        if not self.graph.has_frames:
            return []
        return self.controls_for(near.inputs[:1], near) if near.inputs else list(near.control_inputs)

    def controls_for_dropped_inputs(self, op: Operation, new_inputs: Sequence[Output]) -> list[Operation]:
        """Control inputs for the effects that the node follows through its present inputs, but not the new ones."""
        retained = set(new_inputs)
        pending, searched = [x for x in op.inputs if x not in retained], set[Operation]()
        controls: list[Operation] = []
        while pending:
            x = pending.pop()
            if x in retained or x in self.values.fed or x.op in searched or not self.effects.follows_effects(x.op):
                continue
            if self.is_pure(x.op) and len(searched) < _SEARCHED_NODES and len(x.op.inputs) <= _SEARCHED_NODES:
                searched.add(x.op)
                controls += x.op.control_inputs
                pending += x.op.inputs
            else:
                retained.add(x)
                controls += self.controls_for([x], op)
        return controls

    def invalidate_analyses(self) -> None:
        """Call this after an edit that changes what is known of other nodes than the edited one."""
        for cache in self._caches:
            cache.clear()

    def _invalidate(self, op: Operation) -> None:
        for cache in self._caches:
            cache.pop(op, None)
