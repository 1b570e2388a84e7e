"""Opens a function for editing, and makes a new Function of the result."""

import itertools
from collections.abc import Sequence

from jgraph.control_flow.planning import function_plan
from jgraph.graph import ARGUMENT, Code, Function, Operation, Output, inference
from jgraph.graph.copying import Copy
from jgraph.program import DType, Value
from jgraph.rewrite.editor import Editor

RESULTS = "_Results"


class FunctionEditor(Editor):
    """The `feeds` are the arguments. The node `results` reads the function's results, and follows its effects."""

    def __init__(self, function: Function, arguments: Sequence[Value] | None = None) -> None:
        """`arguments` has what is known of each argument, if that is more than its dtype."""
        source, plan = function.code.graph, function_plan(function)
        super().__init__(type(source))
        self._function = function
        results = Operation(source, "results", RESULTS, {})
        results.inputs, results.control_inputs = tuple(plan.outputs), tuple(plan.targets)
        ops = [*(op for op in plan.ops if op.type != ARGUMENT), results]
        # A node's state is named after it, so no argument may take a node's name.
        taken = {op.name for op in ops}
        names = (name for k in itertools.count() if (name := f"arg_{k}" if k else "arg") not in taken)
        inputs = [Operation(source, next(names), ARGUMENT, {"T": x.dtype}) for x in plan.inputs]
        self.feeds = [op.output_at(0) for op in self.graph.load(inputs, {}).values()]
        known = arguments or [inference.unknown(x.dtype) for x in self.feeds]
        self.values.fed.update(zip(self.feeds, known, strict=True))
        self.results = self.graph.load(ops, dict(zip(plan.inputs, self.feeds, strict=True)))[results]
        self.graph.kept = {self.results, *(x.op for x in self.feeds)}

    def add_argument(self, dtype: DType) -> Output:
        argument = self.add(ARGUMENT, [], {"T": dtype}, name="arg", near=self.results).output_at(0)
        self.feeds.append(argument)
        self.values.fed[argument] = inference.unknown(dtype)
        self.graph.kept.add(argument.op)
        return argument

    def keep_arguments(self, positions: Sequence[int]) -> None:
        """Drop the other arguments, which nothing may read."""
        self.feeds = [self.feeds[k] for k in positions]
        self.graph.kept = {self.results, *(x.op for x in self.feeds)}
        self.prune()

    def keep_results(self, positions: Sequence[int]) -> None:
        self.change(self.results, inputs=[self.results.inputs[k] for k in positions])
        self.prune()

    def to_function(self) -> Function:
        self.prune()
        graph = self.graph.graph_class()
        copy = Copy(graph, [op for op in self.nodes() if op is not self.results], {})
        effects = copy.copied(self.results.control_inputs)
        code = Code(graph, copy.outputs(self.feeds), copy.outputs(self.results.inputs), effects)
        return Function(self._function.name, code, scoped=self._function.scoped)
