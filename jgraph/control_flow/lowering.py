"""Applies each op's lowering in turn, for a plan or a function."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from jgraph.control_flow.call_graph import checked_extent
from jgraph.control_flow.planning import Plan, function_plan
from jgraph.errors import Error, InvalidArgumentError, UnimplementedError
from jgraph.graph import ARGUMENT, Function, Operation, Output, inference
from jgraph.program import Instruction, dtypes, prims as p, tracing
from jgraph.program.primitives.control import MISSING
from jgraph.program.values import NOTHING, Value

Emitted = dict[Operation | Output, list[Instruction]]


class _Place(NamedTuple):
    prefix: str = ""
    check_numerics: bool = False


_place: ContextVar[_Place] = ContextVar("place", default=_Place())  # noqa: B039 (it is immutable)


@contextmanager
def _at(place: _Place) -> Iterator[None]:
    token = _place.set(place)
    try:
        yield
    finally:
        _place.reset(token)


def top_level(*, check_numerics: bool) -> AbstractContextManager[None]:
    """Ops lowered inside the block lie in no function."""
    return _at(_Place("", check_numerics))


def lower_function(function: Function, values: Sequence[Value]) -> list[Value]:
    place = _place.get()
    checked_extent(function)
    steps = function_plan(function)
    if len(values) != len(steps.inputs):
        raise InvalidArgumentError(f"{function.name!r} takes {len(steps.inputs)} inputs, but is given {len(values)}.")
    trace, caller = tracing.active.get() or tracing.nested([]), tracing.origin()
    prefix = f"{caller.node}/" if function.scoped and caller.node else place.prefix
    try:
        with tracing.tracing(trace), _at(place._replace(prefix=prefix)):
            return lower_plan(steps, values, trace)
    finally:
        trace.origin = caller


def lower_plan(
    steps: Plan, inputs: Sequence[Value], trace: tracing.Trace, emitted: Emitted | None = None
) -> list[Value]:
    place = _place.get()
    values = dict(zip(steps.inputs, inputs, strict=True))
    lacking: dict[Operation, Value] = {}
    awaited = {*steps.targets, *(control for op in steps.ops for control in op.control_inputs)}

    def value_of(output: Output) -> Value:
        if output not in values:
            if output.op not in lacking:
                output.op.output(output.index)  # Raises, because the op has no such output.
            values[output] = MISSING.emit([lacking[output.op]], {}, [inference.unknown(_dtype(output)).type])[0]
        return values[output]

    for op in steps.ops:
        if op.type == ARGUMENT:
            continue
        trace.origin, start = op.origin(place.prefix), len(trace.instructions)
        operands = [value_of(x) for x in op.inputs]
        try:
            results = _lowered(op, operands)
        except UnimplementedError as error:
            attrs = {"reason": str(error), "awaited": op in awaited, "has_outputs": bool(op.outputs_by_index)}
            lacking[op] = MISSING.emit([x for x in operands if x.type is not NOTHING], attrs, [NOTHING])[0]
            continue
        except Error as error:
            raise error if str(error).startswith("Node ") else error.within(str(trace.origin)) from None
        for index, result in enumerate(results):
            values.setdefault(op.output_at(index), result)
            if place.check_numerics and result not in operands:
                require_no_nan(result, f"Its output {index}")
        if emitted is not None:
            emitted[op] = trace.instructions[start:]
    return [value_of(x) for x in steps.outputs]


def _lowered(op: Operation, operands: Sequence[Value]) -> list[Value]:
    if op.definition is None or op.definition.lower is None:
        raise UnimplementedError("")
    return inference.lowered(op, operands)


def _dtype(output: Output) -> dtypes.DType:
    try:
        return output.dtype
    except UnimplementedError:
        return dtypes.float32  # Only ops that are lacking too use it.


def require_no_nan(value: Value, what: str) -> None:
    if value.dtype in dtypes.INEXACT and value.type is not NOTHING:
        p.require(p.equal(value, value), f"{what} holds the first NaN of the run.")
