"""Rebuilds TF1 frames and conds as While, If and Case ops with functions, and reads stale variables again."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field

from jgraph.control_flow.builders import add_branches, add_loop, dummy_result
from jgraph.control_flow.tf1.references import stale_reads
from jgraph.control_flow.tf1.regions import Cond, Item, Loop, Regions
from jgraph.control_flow.tf1.scopes import ENTER, MERGE, NEXT, SWITCH, Branch, Scopes, is_loop_switch, refusal
from jgraph.graph import ARGUMENT, BaseGraph, Operation, Output, add_op, apply
from jgraph.graph.body import Body, shared_captures
from jgraph.graph.copying import clone, forwarding
from jgraph.program import dtypes


@dataclass
class Level:
    """One graph or body of the result, with maps from the old tensors and nodes to the new ones that it can use."""

    graph: BaseGraph
    tensors: MutableMapping[Output, Output]
    nodes: MutableMapping[Item, Sequence[Operation]]
    effects: list[Operation] = field(default_factory=list)

    def inner(self) -> tuple["Level", Body]:
        body = Body(self.graph, ordered=False)
        return Level(body.graph, ChainMap({}, self.tensors), ChainMap({}, self.nodes)), body

    def following(self, controls: Iterable[Item]) -> list[Operation]:
        """The new ops that a node must follow, if it followed these old ones."""
        return [op for control in controls for op in self.nodes.get(control, ())]

    def keep(self, op: Operation) -> None:
        if op.has_effects():
            self.effects.append(op)


class Raiser:
    """Copies the ops of `scopes` into a graph, in structured form."""

    def __init__(self, scopes: Scopes, graph: BaseGraph, supplied: Mapping[Output, Output]) -> None:
        self._scopes, self._regions = scopes, Regions(scopes)
        self.top = Level(graph, dict(supplied), {})
        self._used = {x for op in scopes.ops for x in op.inputs}
        self._stale = stale_reads({op: scopes.needs(op) for op in scopes.ops}, scopes.supplied)

    def run(self, wanted: Collection[Output] = ()) -> None:
        self._used.update(wanted)
        items = self._regions.top
        with self.top.graph.store.contexts.changed(body=None, scope="", controls=(), unchecked=True):
            self._fill(self.top, self._regions.ordered(items, set(items)), 0, wanted)

    def _fill(self, level: Level, items: Sequence[Item], depth: int, wanted: Collection[Output]) -> None:
        merged: dict[Operation, list[Output]] = {}
        for step in self._regions.schedule(items, depth, wanted):
            if isinstance(step, Cond):
                merged |= self._cond(level, step, depth)
            elif isinstance(step, Loop):
                self._loop(level, step)
            elif self._regions.is_exit(step):
                loop = self._regions.loop_of(step)
                (raised,) = level.nodes[loop]
                self._close(level, step, [raised.output_at(loop.merges.index(step.inputs[0].op.inputs[0].op))], [])
            elif step in merged:
                self._close(level, step, merged[step], level.following(step.control_inputs))
            elif step.type == "ControlTrigger":
                self._close(level, step, [], level.following(step.control_inputs))
            elif step.type in SWITCH:
                self._bypass(level, step)
            elif step.type in (MERGE | NEXT) and not self._scopes.is_raised(step):
                taken = self._scopes.forwarded.get(step, 0)
                value = level.tensors[step.inputs[taken]] if step.type in MERGE else self._input(level, step, 0)
                values = [value, *[level.graph.constant(taken)] * (step.type in MERGE)]
                self._close(level, step, values, level.following(step.control_inputs))
            elif step.type == "LoopCond":
                raise refusal(step, "it lies outside any loop")
            else:
                self._copy(level, step)

    def _input(self, level: Level, op: Operation, position: int) -> Output:
        """The tensor for one of an op's inputs. A variable that has been assigned meanwhile is read again."""
        value, alias = level.tensors[op.inputs[position]], self._stale.get((op, op.inputs[position]))
        if alias is None:
            return value
        sources = [level.tensors[x].op for x in op.inputs]
        controls = [*(source for source in sources if source.type != ARGUMENT), *level.following(op.control_inputs)]
        # Unlike an Identity, a DeepCopy is never moved or merged.
        variable, name = level.tensors[alias.variable], f"{op.name}/read"
        read = add_op("DeepCopy", [variable], {}, name=name, graph=level.graph, controls=controls).output_at(0)
        return apply("Reshape", read, apply("Shape", value, graph=level.graph)) if alias.is_reshaped else read

    def _add(self, level: Level, op: Operation, new: Operation, controls: Sequence[Operation]) -> None:
        new.inputs = tuple(map(level.graph.store.capture, new.inputs))
        new.control_inputs = level.graph.store.controls_for(new, controls)
        level.graph.store.add(new, rename=True)
        level.keep(new)
        self._record(level, op, new)

    def _record(self, level: Level, op: Operation, new: Operation) -> None:
        level.nodes[op] = [new]
        for index, output in list(op.outputs_by_index.items()):
            if output not in self._scopes.supplied:
                level.tensors[output] = new.output_at(index)

    def _copy(self, level: Level, op: Operation) -> None:
        new = clone(op, level.graph)
        new.inputs = tuple(self._input(level, op, k) for k in range(len(op.inputs)))
        self._add(level, op, new, level.following(op.control_inputs))

    def _close(self, level: Level, op: Operation, values: Sequence[Output], controls: Sequence[Operation]) -> None:
        """Let an Exit, a Merge or a ControlTrigger pass on what the structured op gives."""
        self._add(level, op, forwarding(op, level.graph, values), controls)

    def _bypass(self, level: Level, op: Operation) -> None:
        """Replace a Switch with its input, since the If or While that is being built now makes the choice."""
        value = self._input(level, op, 0)
        if controls := level.following(op.control_inputs):
            with level.graph.control_dependencies(controls):
                value = apply("RefIdentity" if op.type == "RefSwitch" else "Identity", value, graph=level.graph)
        level.tensors.update({x: value for x in op.outputs if x not in self._scopes.supplied})
        level.nodes[op] = [*controls, *level.following([op.inputs[0].op])]

    def _cond(self, level: Level, cond: Cond, depth: int) -> dict[Operation, list[Output]]:
        """Add an If or a Case, and return what it gives for each Merge."""
        exported, selector = list(dict.fromkeys(cond.exported)), level.tensors[cond.branch.selector]
        counted = [merge for merge in cond.merges if merge.output_at(1) in self._used]
        parts = []
        for side in range(cond.branch.sides):
            inner, body = level.inner()
            here = [x for x in exported if self._side(self._scopes.of[x.op][depth]) == side]
            taken = {
                merge: next(k for k, x in enumerate(merge.inputs) if self._side(self._scopes.of_output(x)[-1]) == side)
                for merge in cond.merges
            }
            members = [item for item in cond.members if self._side(self._regions.scope(item)[depth]) == side]
            self._fill(inner, members, depth + 1, here)
            results = [inner.tensors[merge.inputs[k]] for merge, k in taken.items()]
            results += [body.graph.constant(taken[merge]) for merge in counted]
            results += [inner.tensors[x] if x in here else dummy_result(body.graph, x.dtype) for x in exported]
            parts.append((body, [body.capture(result) for result in results], inner.effects))
        name = f"{(cond.merges or [cond.branch.selector.op])[0].name}/raised"
        captured = shared_captures(*(body for body, *_ in parts))
        functions = [body.finish(name, results, captured, effects, scoped=False) for body, results, effects in parts]
        controls = [control for body, *_ in parts for control in body.outer_controls]
        controls += level.following(control for merge in cond.merges for control in merge.control_inputs)
        boolean = selector.dtype is dtypes.bool_
        raised = add_branches(level.graph, selector, functions, captured, name, controls, boolean=boolean)
        level.keep(raised)
        outputs = iter(raised.outputs)
        merged = {merge: [next(outputs)] for merge in cond.merges}
        for merge in counted:
            merged[merge].append(next(outputs))
        level.tensors.update(zip(exported, outputs, strict=True))
        level.nodes.update({item: [raised] for item in cond.members})
        return merged

    @staticmethod
    def _side(level: object) -> int:
        assert isinstance(level, Branch)
        return level.side

    def _loop(self, level: Level, loop: Loop) -> None:
        starts, nexts = self._variables(loop)
        (condition,) = loop.conditions
        among = set(loop.items)
        tested = self._regions.ordered(self._regions.sources(condition, among), among)
        only_tested = set(tested)
        stepped = self._regions.ordered([item for item in loop.items if item not in only_tested], among)
        for item in only_tested.intersection(stepped):
            if isinstance(item, Operation) and item.has_effects():
                raise refusal(item, "it has an effect, and both the condition and the body use it")
        entered = {enter: self._input(level, enter, 0) for enter in loop.enters}
        parts = []
        for items in (tested, stepped):
            inner, body = level.inner()
            for enter in loop.enters:
                inner.tensors[enter.output_at(0)] = entered[enter]
            for merge in loop.merges:
                inner.tensors[merge.output_at(0)] = body.add_argument(merge.output_at(0).dtype)
            for switch in loop.switches:
                inner.tensors[switch.output_at(1)] = inner.tensors[switch.inputs[0]]
            inner.tensors[condition.output_at(0)] = body.graph.constant(True)
            self._fill(inner, items, len(loop.scope) + 1, ())
            parts.append((inner, body))
        (testing, test), (stepping, step) = parts
        raised = add_loop(
            f"{condition.name.rpartition('/')[0] or 'while'}/raised",
            [entered[start] for start in starts],
            test,
            testing.tensors[condition.inputs[0]],
            step,
            [stepping.tensors[following.output_at(0)] for following in nexts],
            controls=level.following(self._regions.needs(loop).controls),
            effects=(testing.effects, stepping.effects),
            scoped=False,
        )
        level.keep(raised)
        level.nodes[loop] = [raised]

    def _variables(self, loop: Loop) -> tuple[list[Operation], list[Operation]]:
        """The Enter and the NextIteration of each variable, after checking that the frame is an ordinary loop."""
        if len(loop.conditions) != 1:
            raise refusal(loop.enters[0], f"its frame has {len(loop.conditions)} LoopCond nodes")
        scope, starts, nexts = self._scopes.of[loop.enters[0]], [], []
        for merge in loop.merges:
            start, following = sorted((x.op for x in merge.inputs[:2]), key=lambda op: op.type in NEXT)
            if len(merge.inputs) != 2 or start.type not in ENTER or merge.output_at(1) in self._used:
                raise refusal(merge, "it is not a plain merge of an Enter and a NextIteration")
            if self._scopes.of[following] != scope:
                raise refusal(following, "it does not run on every trip of its loop")
            starts.append(start)
            nexts.append(following)
        for switch in loop.switches:
            if switch.inputs[0].op not in loop.merges:
                raise refusal(switch, "it does not follow the Merge of a loop variable")
        for enter in set(loop.enters).difference(starts):
            if not enter.get_attr("is_constant"):
                raise refusal(enter, "it is neither constant nor the start of a loop variable")
        for item in loop.items:
            if any(is_loop_switch(x.op) and x.index == 0 for x in self._regions.needs(item).tensors):
                raise refusal(item.enters[0] if isinstance(item, Loop) else item, "it runs between a loop and its Exit")
        return starts, nexts
