"""Lets jgraph's objects and NumPy's arrays be passed straight to Java methods."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jgraph.bridge.counterparts import from_java, to_java
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, as_output
from jgraph.jvm import machine
from jgraph.jvm.buffers import as_buffer
from jgraph.program import Array
from jgraph.public_graph import Graph
from jgraph.runtime.model import Model
from jgraph.runtime.session import Session

_LOOP_BUILDER = "dev.jgraph.Graph.WhileSubgraphBuilder"
_BRANCH_BUILDER = "dev.jgraph.Graph.BranchBuilder"
# JPype does not pass a conversion on to supertypes, so each is listed.
_JAVA_TYPES = {
    Graph: ("Graph", "ExecutionEnvironment"),
    Operation: ("Operation", "GraphOperation"),
    Output: ("Output", "Operand"),
    Session: ("Session",),
    Model: ("Model",),
}
_BUFFERS = {"Float": np.float32, "Double": np.float64, "Int": np.int32, "Long": np.int64, "Short": np.int16}


def install() -> None:
    import jpype

    def convert(java_type: str, python_type: Any, function: Callable[[Any], Any]) -> None:
        jpype.JConversion(java_type, instanceof=python_type)(lambda _, value: function(value))

    for python_type, names in _JAVA_TYPES.items():
        for java_type in (*(f"dev.jgraph.{name}" for name in names), "java.lang.Object"):
            convert(java_type, python_type, to_java)
    for python_type in (np.ndarray, np.generic):
        convert("dev.jgraph.Tensor", python_type, to_java)
    convert("java.nio.ByteBuffer", np.ndarray, as_buffer)
    for name in _BUFFERS:
        convert(f"java.nio.{name}Buffer", np.ndarray, functools.partial(_typed_buffer, name))
    convert(_LOOP_BUILDER, Callable, _as_java_builder)
    convert(_BRANCH_BUILDER, Callable, _as_java_branch)
    jpype.JImplementationFor(_LOOP_BUILDER)(type("LoopBuilder", (), {"__call__": _call_loop_builder}))
    jpype.JImplementationFor(_BRANCH_BUILDER)(type("BranchBuilder", (), {"__call__": _call_branch}))


def _typed_buffer(name: str, array: Array) -> Any:
    if array.dtype != _BUFFERS[name]:
        raise InvalidArgumentError(f"An array of {array.dtype} cannot be a {name}Buffer. Convert it with `astype`.")
    return getattr(as_buffer(array), f"as{name}Buffer")()


def _as_java_builder(builder: Callable[[Graph, list[Output]], Any]) -> Any:
    def build(subgraph: Any, inputs: Any, outputs: Any) -> None:
        graph = from_java(subgraph)
        results = _java_outputs(builder(graph, [from_java(x) for x in inputs]), graph)
        if len(results) != len(outputs):
            raise InvalidArgumentError(
                f"A loop builder returned {len(results)} values, but must return {len(outputs)}."
            )
        for k, result in enumerate(results):
            outputs[k] = result

    return machine.proxy(_LOOP_BUILDER, buildSubgraph=build if _takes_two(builder) else builder)


def _as_java_branch(builder: Callable[[Graph], Any]) -> Any:
    def build(subgraph: Any) -> Any:
        graph = from_java(subgraph)
        return machine.java_class("dev.jgraph.Output")[:](_java_outputs(builder(graph), graph))

    return machine.proxy(_BRANCH_BUILDER, buildBranch=build)


def _java_outputs(returned: Any, graph: Graph) -> list[Any]:
    return [to_java(as_output(x, graph)) for x in (returned if isinstance(returned, list | tuple) else [returned])]


def _takes_two(builder: Callable[..., Any]) -> bool:
    """Whether a builder has Python's form. In Java's form, it takes a third argument for its outputs."""
    try:
        inspect.signature(builder).bind(None, None)
    except TypeError:
        return False
    return True


def _call_loop_builder(builder: Any, subgraph: Graph, inputs: Sequence[Output]) -> list[Output]:
    """Call a Java builder from Python. It may build a condition or a body, so it gets room for a body's outputs."""
    outputs = machine.java_class("dev.jgraph.Output")[len(inputs)]
    builder.buildSubgraph(to_java(subgraph), [to_java(x) for x in inputs], outputs)
    return [from_java(x) for x in outputs if x is not None]


def _call_branch(builder: Any, subgraph: Graph) -> list[Output]:
    return [from_java(x) for x in builder.buildBranch(to_java(subgraph))]


machine.on_start.append(install)
