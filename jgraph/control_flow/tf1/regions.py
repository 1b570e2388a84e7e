"""Groups the nodes of TF1 control flow into the loops and conds that they will become."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jgraph.control_flow.tf1.scopes import (
    ENTER,
    EXIT,
    MERGE,
    Branch,
    Frame,
    Scope,
    Scopes,
    is_loop_merge,
    is_loop_switch,
)
from jgraph.graph import Operation, Output
from jgraph.graph.ordering import topological


@dataclass(eq=False)
class Loop:
    """The nodes of one TF1 frame. The scope around it treats them as a single item."""

    name: str
    scope: Scope  # where it lies
    enters: list[Operation] = field(default_factory=list)
    merges: list[Operation] = field(default_factory=list)
    switches: list[Operation] = field(default_factory=list)
    conditions: list[Operation] = field(default_factory=list)
    items: list["Item"] = field(default_factory=list)  # its other nodes, and its inner loops

    def __repr__(self) -> str:
        return f"the loop {self.name!r}"


Item = Operation | Loop


@dataclass(eq=False)
class Cond:
    """The guarded items that one If or Case computes, and the Merges that take its results."""

    branch: Branch
    members: list[Item] = field(default_factory=list)
    merges: list[Operation] = field(default_factory=list)
    exported: list[Output] = field(default_factory=list)  # guarded tensors that are used beyond it


class Needs(NamedTuple):
    tensors: list[Output]
    controls: list[Operation]


class Regions:
    """Sorts the ops of `scopes` into loops, and schedules the items of each level. `top` is the outermost level."""

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.top: list[Item] = []
        self._loops: dict[Scope, Loop] = {}
        for op in scopes.ops:
            scope = scopes.of[op]
            if op.type in ENTER:
                if scope not in self._loops:
                    assert isinstance(scope[-1], Frame)
                    self._loops[scope] = Loop(scope[-1].name, scope[:-1])
                    self._items_at(scope[:-1]).append(self._loops[scope])
                self._loops[scope].enters.append(op)
            elif scope in self._loops and (is_loop_merge(op) or is_loop_switch(op) or op.type == "LoopCond"):
                loop = self._loops[scope]
                group = loop.merges if op.type in MERGE else loop.switches if is_loop_switch(op) else loop.conditions
                group.append(op)
            else:
                self._items_at(scope).append(op)

    def _items_at(self, scope: Scope) -> list[Item]:
        while scope and scope not in self._loops:
            scope = scope[:-1]
        return self._loops[scope].items if scope else self.top

    def scope(self, item: Item) -> Scope:
        return item.scope if isinstance(item, Loop) else self.scopes.of[item]

    def loop_of(self, exit_op: Operation) -> Loop:
        return self._loops[self.scopes.of[exit_op.inputs[0].op]]

    def is_exit(self, item: Item) -> bool:
        return isinstance(item, Operation) and item.type in EXIT and not self.scopes.is_raised(item)

    def closed_branch(self, item: Item) -> Branch | None:
        """For the Merge of a cond, the branch of its first input."""
        if isinstance(item, Loop) or item.type not in MERGE:
            return None
        if item in self.scopes.forwarded or self.scopes.is_raised(item):
            return None
        branch = self.scopes.of_output(item.inputs[0])[-1]
        assert isinstance(branch, Branch)
        return branch

    def needs(self, item: Item) -> Needs:
        """What must exist before an item, including the predicates of the branches that it lies in."""
        levels = (*self.scope(item), self.closed_branch(item))
        selectors = [level.selector for level in levels if isinstance(level, Branch)]
        if isinstance(item, Loop):
            inputs = [enter.inputs[0] for enter in item.enters]
            return Needs(inputs + selectors, [control for enter in item.enters for control in enter.control_inputs])
        if self.is_exit(item) or self.scopes.is_raised(item):
            return Needs(selectors, [])
        return Needs([*item.inputs, *selectors], list(item.control_inputs))

    def sources(self, item: Item, among: Collection[Item]) -> list[Item]:
        tensors, controls = self.needs(item)
        found: list[Item] = [*(x.op for x in tensors if x not in self.scopes.supplied), *controls]
        if isinstance(item, Operation) and self.is_exit(item):
            found.append(self.loop_of(item))
        return [source for source in found if source in among]

    def ordered(self, roots: Iterable[Item], among: Collection[Item]) -> list[Item]:
        """The roots, and those of `among` that they need."""
        return topological(
            roots, lambda item: self.sources(item, among), lambda x: (x.enters[0] if isinstance(x, Loop) else x).id
        )

    def schedule(self, items: Sequence[Item], depth: int, wanted: Collection[Output]) -> list[Item | Cond]:
        """Put items whose scopes share `depth` levels in running order, gathering those of deeper branches into Conds.

        One predicate may need several Conds, as when a gradient's cond follows the forward one. An item's
        stage counts the conds that must end before it; a guarded item joins the first Cond that needs it.
        """
        among = set(items)
        guarded = {item for item in items if len(self.scope(item)) > depth}
        sources = {item: self.sources(item, among) for item in items}
        stage: dict[Item, int] = {}
        for item in items:
            closes = item not in guarded and (self.closed_branch(item) or not guarded.isdisjoint(sources[item]))
            stage[item] = max((stage[source] for source in sources[item]), default=0) + bool(closes)
        last = max(stage.values(), default=0) + 1
        deadline = {item: last if item in guarded else stage[item] for item in items}
        for item in reversed(items):
            for source in guarded.intersection(sources[item]):
                deadline[source] = min(deadline[source], deadline[item])

        conds: dict[tuple[int, Output], Cond] = {}
        owner: dict[Item, Cond] = {}
        by_stage: dict[int, list[Item]] = defaultdict(list)
        for item in items:
            branch = self.scope(item)[depth] if item in guarded else self.closed_branch(item)
            if isinstance(branch, Branch):
                owner[item] = cond = conds.setdefault((deadline[item], branch.selector), Cond(branch))
                if item in guarded:
                    cond.members.append(item)
                elif isinstance(item, Operation):
                    cond.merges.append(item)
            if item not in guarded:
                by_stage[stage[item]].append(item)
        uses = [(x, owner.get(item)) for item in items for x in self.needs(item).tensors]
        for tensor, user in (*uses, *((x, None) for x in wanted)):
            if tensor.op in guarded and tensor not in self.scopes.supplied and owner[tensor.op] is not user:
                owner[tensor.op].exported.append(tensor)
        steps: list[tuple[int, bool, Item | Cond]] = [(at, False, cond) for (at, _), cond in conds.items()]
        steps += [(at, True, item) for at, group in by_stage.items() for item in group]
        return [step for *_, step in sorted(steps, key=lambda entry: entry[:2])]
