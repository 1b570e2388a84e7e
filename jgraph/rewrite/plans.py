"""Opens a plan, of one run or of a function, for editing."""

from collections.abc import Sequence

from jgraph.control_flow.planning import Plan, function_plan
from jgraph.graph import inference
from jgraph.graph.copying import Copy
from jgraph.graph.core import ARGUMENT, BaseGraph, Code, Function, Operation, Output
from jgraph.program import DType, Value
from jgraph.rewrite.editor import Editor

RESULTS = "_Results"


class PlanEditor(Editor):
    """No name matters here. The inputs are argument nodes, and one last node reads the results."""

    def __init__(
        self, graph_class: type[BaseGraph], steps: Plan, inputs: Sequence[Value], *, keeps_gradients: bool = False
    ) -> None:
        """`inputs` has what is known of each input. A plan that will only be run need not keep custom gradients."""
        super().__init__(graph_class)
        self._keeps_gradients = keeps_gradients
        ending = Operation(self._graph, "results", RESULTS, {})
        ending.inputs, ending.control_inputs = tuple(steps.outputs), tuple(steps.targets)
        ops = [*(op for op in steps.ops if op.type != ARGUMENT), ending]
        # A node's state is named after it, so no argument may take a node's name.
        self._graph.store.by_name.update((op.name, op) for op in ops)
        for x, value in zip(steps.inputs, inputs, strict=True):
            argument = Operation(self._graph, "arg", ARGUMENT, {"T": x.dtype if x.op.definition else value.dtype})
            self._register(argument, (-1, 0))
            self._fed[argument.output_at(0)] = value
        self._graph.store.by_name = dict(self._live)
        self.feeds = list(self._fed)
        self.ending = self._load(ops, dict(zip(steps.inputs, self.feeds, strict=True)))[ending]
        self._kept = {self.ending, *(x.op for x in self.feeds)}

    def add_argument(self, dtype: DType) -> Output:
        argument = self.add(ARGUMENT, [], {"T": dtype}, name="arg", near=self.ending).output_at(0)
        self.feeds.append(argument)
        self._fed[argument] = inference.unknown(dtype)
        self._kept.add(argument.op)
        return argument

    def keep_arguments(self, positions: Sequence[int]) -> None:
        """Drop the other arguments, which nothing may read."""
        self._kept = {self.ending, *(self.feeds[k].op for k in positions)}
        self.feeds = [self.feeds[k] for k in positions]
        self.prune()

    def plan(self) -> Plan:
        ops = [op for op in self.nodes() if op is not self.ending]
        return Plan(ops, self.feeds, list(self.ending.inputs), list(self.ending.control_inputs))

    def function(self, like: Function) -> Function:
        self.prune()
        steps, graph = self.plan(), type(self._graph)()
        copy = Copy(graph, steps.ops, {})
        inputs, outputs = ([copy.output(x) for x in side] for side in (steps.inputs, steps.outputs))
        code = Code(graph, inputs, outputs, [copy.ops[op] for op in steps.targets])
        return Function(like.name, code, scoped=like.scoped)


def opened(function: Function, inputs: Sequence[Value] | None = None, *, keeps_gradients: bool = True) -> PlanEditor:
    steps = function_plan(function)
    known = [inference.unknown(x.dtype) for x in steps.inputs] if inputs is None else inputs
    return PlanEditor(type(function.code.graph), steps, known, keeps_gradients=keeps_gradients)
