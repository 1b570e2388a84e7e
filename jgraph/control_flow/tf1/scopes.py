"""Names TF1's control flow ops, and finds the TF1 loops and branches that each node lies in."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from jgraph import limits
from jgraph.errors import Error, UnimplementedError, errors_within
from jgraph.graph import Operation, Output, reachable, upstream

ENTER, EXIT, NEXT, MERGE = (frozenset((name, f"Ref{name}")) for name in ("Enter", "Exit", "NextIteration", "Merge"))
SWITCH = frozenset(("Switch", "RefSwitch", "_SwitchN"))
FRAME_OPS = ENTER | EXIT | NEXT | MERGE | SWITCH | {"LoopCond", "ControlTrigger"}


class Frame(NamedTuple):
    name: str


class Branch(NamedTuple):
    selector: Output
    side: int
    sides: int


Scope = tuple[Frame | Branch, ...]


def refusal(op: Operation, cause: str) -> Error:
    return UnimplementedError(
        f"{op.origin()}: {cause}, so it is not part of a loop or a cond as TensorFlow builds them. "
        "Export the model again, or feed the tensors that follow it."
    )


def is_loop_merge(op: Operation) -> bool:
    return op.type in MERGE and any(x.op.type in NEXT for x in op.inputs)


def is_loop_switch(op: Operation) -> bool:
    return op.type in SWITCH and len(op.inputs) == 2 and op.inputs[1].op.type == "LoopCond"


def loop_depth(output: Output) -> int:
    """How many TF1 loops a tensor lies in. Every path to a source leaves them all, so one path is enough."""
    op, depth, seen = output.op, 0, set()
    while op not in seen:
        seen.add(op)
        depth += (op.type in ENTER) - (op.type in EXIT)
        op = next((source for source in op.dependencies() if source.type not in NEXT), op)
    return depth


class Scopes:
    """The scope of each op that the roots need: the loops and branches around it, outermost first.

    `ops` is in topological order, ignoring the back edges of loops. The graph is cut at the tensors in `supplied`.
    An op for which `is_raised` holds already has a structured substitute, and counts as an ordinary op.
    """

    def __init__(
        self,
        roots: Iterable[Operation],
        supplied: Container[Output],
        is_raised: Callable[[Operation], bool] = lambda op: False,
    ) -> None:
        self.supplied, self.is_raised = supplied, is_raised
        self.ops = upstream(reachable(roots, self.needs), self._forward_needs)
        self.of: dict[Operation, Scope] = {}
        self.forwarded: dict[Operation, int] = {}  # for a Merge that has no choice to make, the input it takes
        self._frame_parents: dict[tuple[Frame, ...], Scope] = {}
        # A loop lies in the deepest branch that any of its Enters does, which a later Enter may reveal.
        parents = None
        while parents != self._frame_parents:
            parents = dict(self._frame_parents)
            for op in self.ops:
                self.of[op] = () if is_raised(op) else self._scope(op)
                limits.require_nesting(len(self.of[op]))

    def needs(self, op: Operation) -> list[Operation]:
        if self.is_raised(op):
            return [op.graph.store.substitutes[op].op]
        return op.dependencies(self.supplied)

    def _forward_needs(self, op: Operation) -> list[Operation]:
        return [source for source in self.needs(op) if not (op.type in MERGE and source.type in NEXT)]

    def of_output(self, output: Output) -> Scope:
        if output in self.supplied:
            return ()
        op = output.op
        if op.type in SWITCH and not is_loop_switch(op):
            branch = Branch(self._selector(op.inputs[1]), output.index, len(op.outputs))
            # TensorFlow's gradients switch again on predicates that are already decided.
            return self.of[op] if branch in self.of[op] else (*self.of[op], branch)
        return self.of[op]

    def _selector(self, output: Output) -> Output:
        """The original of a predicate, traced back through the ops that only pass it on."""
        while output not in self.supplied:
            op = output.op
            entered = op.type in ENTER and op.get_attr("is_constant")
            if not (op.type == "Identity" or entered or (op.type in SWITCH and not is_loop_switch(op))):
                break
            output = op.inputs[0]
        return output

    def _scope(self, op: Operation) -> Scope:
        if op.type in FRAME_OPS and op.definition is not None:
            with errors_within(str(op.origin())):
                op.definition.grouped(op.inputs, op.stored_attrs)
        data = [self.of_output(x) for x in op.inputs if not (op.type in MERGE and x.op.type in NEXT)]
        controls = [self.of[control] for control in op.control_inputs]
        if op.type in MERGE:
            return self._merge_scope(op, data)
        if op.type == "ControlTrigger":
            return _deepest(op, [_outside_branches(scope) for scope in controls])
        scope = _deepest(op, data + controls)
        if op.type in ENTER:
            frame = Frame(op.get_attr("frame_name"))
            key = (*(level for level in scope if isinstance(level, Frame)), frame)
            parent = self._frame_parents[key] = _deepest(op, [scope, self._frame_parents.get(key, scope)])
            return (*parent, frame)
        if op.type in EXIT:
            if not (scope and isinstance(scope[-1], Frame) and is_loop_switch(op.inputs[0].op)):
                raise refusal(op, "it does not follow the Switch of a loop")
            return scope[:-1]
        return scope

    def _merge_scope(self, op: Operation, data: Sequence[Scope]) -> Scope:
        outermost = min(range(len(data)), key=lambda k: len(data[k]), default=None)
        if outermost is not None:
            scope, others = data[outermost], (*data[:outermost], *data[outermost + 1 :])
            if all(scope in (other, other[:-1]) and _is_impossible(other, scope) for other in others):
                self.forwarded[op] = outermost
                return scope
        lasts = [scope[-1] for scope in data if scope and isinstance(scope[-1], Branch)]
        first = lasts[0] if lasts else None
        if (
            is_loop_merge(op)
            or not isinstance(first, Branch)
            or len({scope[:-1] for scope in data}) != 1
            or len(data) != first.sides
            or set(lasts) != {first._replace(side=side) for side in range(first.sides)}
        ):
            raise refusal(op, "its inputs do not come one from each branch of one predicate")
        return data[0][:-1]


def _is_impossible(scope: Scope, around: Scope) -> bool:
    """Whether a scope, which is `around` or one level deeper, lies in two branches of one predicate."""
    selectors = [level.selector for level in scope if isinstance(level, Branch)]
    if scope == around:
        return len(set(selectors)) < len(selectors)
    return isinstance(scope[-1], Branch) and scope[-1].selector in selectors[:-1]


def _outside_branches(scope: Scope) -> Scope:
    while scope and isinstance(scope[-1], Branch):
        scope = scope[:-1]
    return scope


def _deepest(op: Operation, scopes: Sequence[Scope]) -> Scope:
    deepest = max(scopes, key=len, default=())
    if any(scope != deepest[: len(scope)] for scope in scopes):
        raise refusal(op, "its inputs come from different loops or branches")
    return deepest
