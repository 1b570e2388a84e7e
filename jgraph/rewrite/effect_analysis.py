"""Finds which nodes have an effect, such as changing state, printing or failing, and which ones run after one."""

from collections.abc import Iterable

from jgraph.control_flow.op_types import callees
from jgraph.graph import Operation, Output, Trait
from jgraph.rewrite.value_analysis import ValueAnalysis, memoized

_SEARCHED_VIEWS = 16


class EffectAnalysis:
    """A node that is not understood counts as an effect. So do TF1's frame ops, which keeps edits in their frames."""

    def __init__(self, values: ValueAnalysis) -> None:
        self.pure_cache: dict[Operation, bool] = {}
        self.follows_cache: dict[Operation, bool] = {}
        self._values = values

    def is_pure(self, op: Operation) -> bool:
        """Whether the node is valid, and its outputs follow from its inputs' values and are all that it does."""
        if op not in self.pure_cache:
            self.pure_cache[op] = self._values.is_understood(op) and not (
                op.has_effects()
                or op.type == "EnsureShape"
                or any(map(is_reference_output if op.has_trait(Trait.VIEW) else aliases_reference, op.inputs))
                or any(function.has_effects for function in callees(op))
            )
        return self.pure_cache[op]

    def follows_effects(self, op: Operation) -> bool:
        """Whether the node, or any that must run before it, is not pure."""
        return memoized(op, self.follows_cache, self._pure_dependencies, self._follows)

    def note_new_readers(self, tensors: Iterable[Output]) -> None:
        """A node that is made to read a TF1 variable is no longer pure."""
        if any(map(is_reference_output, tensors)):
            self.pure_cache.clear()

    def _pure_dependencies(self, op: Operation) -> list[Operation]:
        return op.dependencies(self._values.fed) if self.is_pure(op) else []

    def _follows(self, op: Operation) -> bool:
        return not self.is_pure(op) or any(self.follows_cache.get(x, True) for x in self._pure_dependencies(op))


def may_be_reference(x: Output) -> bool:
    """Whether the tensor may be a TF1 variable, which each user reads at its own time."""
    return x.op.definition is None or is_reference_output(x)


def is_reference_output(x: Output) -> bool:
    return x.op.definition is not None and any(arg.is_reference for arg in x.op.definition.outputs)


def aliases_reference(x: Output) -> bool:
    """In TensorFlow, `v/read` changes whenever `v` is assigned, and `v * 1` is how a user takes a copy."""
    for _ in range(_SEARCHED_VIEWS):
        if not x.op.has_trait(Trait.VIEW) or not x.op.inputs or is_reference_output(x):
            break
        x = x.op.inputs[0]
    return is_reference_output(x)
