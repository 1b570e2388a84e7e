"""The two halves of a function's gradient: a forward copy that can be given more outputs, and a backward body."""

from collections.abc import Callable, Sequence

from jgraph.control_flow.planning import function_plan
from jgraph.graph import ARGUMENT, BaseGraph, Body, Function, Operation, Output, apply, has_custom_gradient, inference
from jgraph.graph.copying import Copy


class ForwardCopy:
    """A function's ops in a new body, whose arguments are typed like the tensors in `like`."""

    def __init__(self, function: Function, parent: BaseGraph, like: Sequence[Output]) -> None:
        steps = function_plan(function)
        self._function = function
        self.body = body = Body(parent, ordered=False)
        self.inputs = [
            body.add_argument(x.dtype, inference.value_of(outer).type)
            for x, outer in zip(steps.inputs, like, strict=True)
        ]
        ops = [op for op in steps.ops if op.type != ARGUMENT]
        copy = Copy(body.graph, ops, dict(zip(steps.inputs, self.inputs, strict=True)))
        self.outputs, self._effects = copy.outputs(steps.outputs), copy.copied(steps.targets)

    def finish(self, more: Sequence[Output]) -> Function:
        """The function, with any arguments that were added to the body, and more outputs."""
        function = self._function
        return self.body.finish(function.name, [*self.outputs, *more], (), self._effects, scoped=function.scoped)


class BackwardBody(Body):
    """A body whose ops may use the tensors of a forward copy.

    `outside` maps forward arguments to outer tensors with the same value, which this body can capture directly.
    For any other forward tensor, `keep` arranges for the forward pass to save it, and returns the saved value.
    """

    def __init__(
        self, parent: BaseGraph, forward: ForwardCopy, outside: dict[Output, Output], keep: Callable[[Output], Output]
    ) -> None:
        super().__init__(parent, ordered=False)
        self._forward, self._outside, self._keep = forward, outside, keep
        self._reached: dict[Output, Output] = {}

    def capture(self, output: Output) -> Output:
        if output.op.graph is not self._forward.body.graph:
            return super().capture(output)
        while _is_alias(output.op):
            output = output.op.inputs[0]
        if output in self._outside:
            return super().capture(self._outside[output])
        if output not in self._reached:
            with self.building():
                op = output.op
                if op.type == "Const":
                    value = op.get_attr("value")
                    self._reached[output] = apply("Const", graph=self.graph, value=value, dtype=output.dtype)
                else:
                    self._reached[output] = self._keep(output)
        return self._reached[output]


def _is_alias(op: Operation) -> bool:
    """Whether the op's input can be used in its place, for the next derivative too."""
    if op.type != "Identity" or has_custom_gradient(op):
        return False
    return not inference.value_of(op.inputs[0]).type.by_reference
