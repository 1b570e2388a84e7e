"""Functions: the bodies of loops, branches and calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from jgraph.graph.gradient_marks import has_custom_gradient
from jgraph.graph.seam import upper
from jgraph.program.values import Value

if TYPE_CHECKING:
    from jgraph.graph.graph import Graph
    from jgraph.graph.operation import Operation, Output

ARGUMENT = "_Arg"
_Result = TypeVar("_Result")


class Code(NamedTuple):
    graph: "Graph"
    inputs: Sequence["Output"]  # of ARGUMENT nodes
    outputs: Sequence["Output"]
    effects: Sequence["Operation"] = ()  # they run though no output needs them


class Function:
    """A graph with inputs and outputs. It never changes, so ops and graphs share it.

    An imported function is read on first use, and `record` is the FunctionDef that it came from.
    `gradient` names the imported function that the file pairs with it.
    """

    def __init__(
        self, name: str, code: Code | Callable[[], Code], *, record: Any = None, gradient: str = "", scoped: bool = True
    ) -> None:
        self.name = name
        self.record = record
        self.gradient = gradient
        self.scoped = scoped  # False if its nodes' names are already unique outside it
        self._code = code
        self._derived: dict[str, Any] = {}

    def derived(self, key: str, compute: Callable[[], _Result]) -> _Result:
        """What a higher layer has worked out about the function, computed once."""
        if key not in self._derived:
            self._derived[key] = compute()
        result: _Result = self._derived[key]
        return result

    @cached_property
    def code(self) -> Code:
        return self._code() if callable(self._code) else self._code

    @cached_property
    def has_effects(self) -> bool:
        """It does not recurse, since imported functions may call each other to any depth, and in a circle."""
        pending, seen = [self], {self}
        while pending:
            for op in pending.pop().code.graph.operations():
                if op._definition is None or op._definition.stateful:
                    return True
                for callee in op._functions() if op._definition.keeps_references else ():
                    known = vars(callee).get("has_effects")
                    if known:
                        return True
                    if known is None and callee not in seen:
                        seen.add(callee)
                        pending.append(callee)
        return False

    @cached_property
    def invariants(self) -> frozenset[int]:
        """For a loop's body, the positions whose output is the input itself."""
        unchanged = set()
        for k, (argument, result) in enumerate(zip(self.code.inputs, self.code.outputs, strict=False)):
            seen = set()
            while _only_hands_on(result.op) and result.op not in seen:
                seen.add(result.op)
                result = result.op.inputs[0]
            if result == argument:
                unchanged.add(k)
        return frozenset(unchanged)

    def __call__(self, *values: Value) -> list[Value]:
        """Lower the function in place."""
        results: list[Value] = upper.lower_function(self, values)
        return results

    def __repr__(self) -> str:
        return f"<Function {self.name!r}>"


def _only_hands_on(op: "Operation") -> bool:
    return op.type == "Identity" and bool(op.inputs) and not has_custom_gradient(op)


def functions_in(attribute: Any) -> Iterator[Function]:
    items = attribute if isinstance(attribute, tuple) else (attribute,)
    return (item for item in items if isinstance(item, Function))
