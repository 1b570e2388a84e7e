"""Finds the value that an optional input has when it is not fed."""

from collections.abc import Mapping

from jgraph.compiler.entries import Request, lower_request, optimize_entry
from jgraph.errors import Error
from jgraph.graph import Output
from jgraph.program import Array, Program, shapes
from jgraph.program.primitive import Effect
from jgraph.program.primitives.control import check
from jgraph.runtime.engines.numpy_engine import NumpyEngine


def has_default(tensor: Output) -> bool:
    return tensor.op.type == "PlaceholderWithDefault"


def default_value(tensor: Output) -> Array | None:
    """The default, if it is the same in every run. One that depends on inputs, variables or chance is not."""
    if not has_default(tensor):
        return None
    try:
        entry = optimize_entry(lower_request(Request("default", {}, [(tensor.name, tensor)])))
        if any(step.primitive.effect is not Effect.NONE and step.primitive is not check for step in entry.body.walk()):
            return None
        (value,) = NumpyEngine().load(Program([entry]))[entry.name]([], None)
    except Error:
        return None  # A run that is given the input has no need of it.
    return value if shapes.compatible(value.shape, tensor.shape) else None


def default_values(inputs: Mapping[str, Output]) -> dict[str, Array]:
    return {name: value for name, tensor in inputs.items() if (value := default_value(tensor)) is not None}
