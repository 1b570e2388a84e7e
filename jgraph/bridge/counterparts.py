"""Gives the Java object for a Python one, and the reverse."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from jgraph.bridge.in_process import HOST, peers
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, Variable
from jgraph.jvm import channel, machine
from jgraph.program import dtypes, reader
from jgraph.public_graph import Graph
from jgraph.runtime.engines.jvm_engine import JvmEngine, executables
from jgraph.runtime.model import Model
from jgraph.runtime.session import Session, session_on

# Keyed by the Java object. The values are weak, since a cycle across the languages would never be collected.
_counterparts: WeakValueDictionary[Any, Session | Model] = WeakValueDictionary()


def to_java(value: Any) -> Any:
    """The Java object for a Graph, Operation, Output, Session or Model, or a Tensor with a copy of an array."""
    if isinstance(value, Graph):
        value.store.root.store.require_open()
        return peers().graph(HOST.handles.give(value))
    if isinstance(value, Operation):
        return peers().operation(*HOST.handles.give_operation(value))
    if isinstance(value, Output):
        return to_java(value.op).output(value.index)
    if isinstance(value, Session | Model):
        if value.context.java is None:
            _pair(value, _java_session(value) if isinstance(value, Session) else _java_model(value))
        return value.context.java
    if not isinstance(value, np.ndarray | np.generic | bool | int | float | str | bytes | list | tuple):
        raise InvalidArgumentError(f"{value!r:.80} has no Java form. Give a graph's objects, or an array.")
    with machine.translated(), channel.borrowed() as buffer:
        buffer.put([dtypes.as_array(value)])
        return peers().tensor(buffer.java.take()[0])


def _pair(ours: Session | Model, theirs: Any) -> None:
    ours.context.java, _counterparts[theirs] = theirs, ours


def _on_jvm(engine: object, what: str) -> JvmEngine:
    if not isinstance(engine, JvmEngine):
        raise InvalidArgumentError(f"This {what} keeps its state in the NumPy engine. Open it with engine='jvm'.")
    return engine


def _java_session(session: Session) -> Any:
    session.context.require_open()
    return peers().session(
        peers().graph(HOST.handles.give(session.graph)), _on_jvm(session.context.engine, "Session").workspace
    )


def _java_model(model: Model) -> Any:
    model.context.load()
    return peers().model(_on_jvm(model.context.engine, "Model").last_loaded)


def from_java(value: Any) -> Any:
    """The Python object for a Java Graph, Operation, Output, Session or Model, or a copy of a Tensor's array."""

    if isinstance(value, Graph | Operation | Output | Session | Model | np.ndarray):
        return value

    def is_a(name: str) -> bool:
        return isinstance(value, machine.java_class(f"dev.jgraph.{name}"))

    if is_a("Graph"):
        return HOST.handles.graph(int(peers().handle(value)))
    if is_a("Operation"):
        return HOST.handles.operation([int(number) for number in peers().reference(value)])
    if is_a("Operand"):
        output = value.asOutput()
        op = from_java(output.op())
        return Variable(op, 0) if op.type == "VarHandleOp" else op.output(int(output.index()))
    if is_a("Tensor"):
        with machine.translated(), channel.borrowed() as buffer:
            return buffer.take(buffer.java.put(peers().array(value)))[0]
    if is_a("Session") or is_a("Model"):
        ours = _counterparts.get(value)
        if ours is None:
            _pair(ours := _python_session(value) if is_a("Session") else _python_model(value), value)
        return ours
    raise InvalidArgumentError(f"{value!r:.80} is not one of jgraph's Java objects.")


def _python_session(theirs: Any) -> Session:
    return session_on(from_java(peers().graphOf(theirs)), JvmEngine(workspace=peers().workspace(theirs)))


def _python_model(theirs: Any) -> Model:
    with machine.translated():
        loaded = peers().program(theirs)
    model = Model(reader.read(b"".join(map(memoryview, loaded.toPieces().arrays()))), engine="jvm")
    model.context.attach(JvmEngine(workspace=loaded.workspace()), executables(loaded))
    return model
