"""Applies each op's lowering in turn, for a plan or a function."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from jgraph.control_flow.call_graph import checked_extent
from jgraph.control_flow.liveness import Demand, Liveness
from jgraph.control_flow.planning import Plan, function_plan
from jgraph.errors import Error, InvalidArgumentError, UnimplementedError
from jgraph.graph import ARGUMENT, Function, Operation, Output, inference
from jgraph.program import NOTHING, Value, dtypes, prims as p, tracing
from jgraph.program.primitives.control import MISSING
from jgraph.program.signatures import VALUE_TYPES


class _Place(NamedTuple):
    """What the ops around the one being lowered have decided."""

    prefix: str = ""  # of the names of nodes, after which variables and random streams are named
    check_numerics: bool = False
    demands: Mapping[Function, Demand] = {}  # what is needed of the functions that the op runs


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
    liveness = Liveness(steps, place.demands[function]) if function in place.demands else None
    try:
        with tracing.tracing(trace), _at(_Place(prefix, place.check_numerics)):
            return lower_plan(steps, values, trace, liveness)
    finally:
        trace.origin = caller


def lower_plan(
    steps: Plan, inputs: Sequence[Value], trace: tracing.Trace, liveness: Liveness | None = None
) -> list[Value]:
    """The values of the plan's outputs. With `liveness`, the ops that nothing needs are left out."""
    place = _place.get()
    values = dict(zip(steps.inputs, inputs, strict=True))
    lacking: dict[Operation, Value] = {}
    ops = steps.ops if liveness is None else [op for op in steps.ops if liveness.is_live(op)]
    awaited = {*steps.targets, *(control for op in ops for control in op.control_inputs)}

    def value_of(output: Output) -> Value:
        if output not in values:
            if liveness and not liveness.is_live(output.op):
                return _left_out(output)
            if output.op not in lacking:
                output.op.output(output.index)  # Raises, because the op has no such output.
            values[output] = MISSING.emit([lacking[output.op]], {}, [inference.unknown(_dtype(output)).type])[0]
        return values[output]

    for op in ops:
        if op.type == ARGUMENT:
            continue
        trace.origin, start = op.origin(place.prefix), len(trace.instructions)
        operands = [value_of(x) for x in op.inputs]
        try:
            if liveness and op in liveness.demands:
                with _at(place._replace(demands=liveness.demands[op])):
                    results = _lowered(op, operands)
            else:
                results = _lowered(op, operands)
        except UnimplementedError as error:
            attrs = {"reason": str(error), "awaited": op in awaited, "node": place.prefix + op.name}
            lacking[op] = MISSING.emit([x for x in operands if x.type is not NOTHING], attrs, [NOTHING])[0]
            continue
        except Error as error:
            raise error if str(error).startswith("Node ") else error.within(str(trace.origin)) from None
        for index, result in enumerate(results):
            values.setdefault(op.output_at(index), result)
            if place.check_numerics and result not in operands and not (liveness and liveness.leaves_out(op, index)):
                require_no_nan(result, f"Its output {index}")
        if liveness and trace.depth == 0:
            liveness.record_effects(op, trace.instructions[start:])
    return [value_of(x) for x in steps.outputs]


def _lowered(op: Operation, operands: Sequence[Value]) -> list[Value]:
    if op.definition is None or op.definition.lower is None:
        raise UnimplementedError("")
    try:
        return inference.lowered(op, operands)
    except InvalidArgumentError:
        types = [*(x.dtype for x in operands), *op.output_dtypes()]
        foreign = next((dtype for dtype in types if dtypes.plain(dtype) not in (*VALUE_TYPES, NOTHING.dtype)), None)
        if foreign is None or op.definition.runs_functions:
            raise
        raise UnimplementedError(f"jgraph cannot compute with {foreign}.") from None


def _left_out(output: Output) -> Value:
    """Stands for an argument or a result of a function that nothing reads. It goes with the dead code."""
    return MISSING.emit([], {}, [inference.unknown(_dtype(output)).type])[0]


def _dtype(output: Output) -> dtypes.DType:
    try:
        return output.dtype
    except UnimplementedError:
        return dtypes.float32  # Only ops that are lacking too use it.


def require_no_nan(value: Value, what: str) -> None:
    if value.dtype in dtypes.INEXACT and value.type is not NOTHING:
        p.require(p.equal(value, value), f"{what} holds the first NaN of the run.")
