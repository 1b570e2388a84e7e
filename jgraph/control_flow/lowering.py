"""Applies each op's lowering in turn, for an entry point or a function."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from jgraph.compiler.effects import record_effects
from jgraph.control_flow.call_graph import checked_depth, checked_extent
from jgraph.control_flow.planning import Plan, function_plan, plan
from jgraph.control_flow.tf1.scopes import FRAME_OPS, loop_depth
from jgraph.errors import Error, InvalidArgumentError, UnimplementedError
from jgraph.graph import inference
from jgraph.graph.function import ARGUMENT, Function
from jgraph.graph.operation import Operation, Output, edge
from jgraph.ops.variables import load
from jgraph.program import dtypes, tracing
from jgraph.program import prims as p
from jgraph.program.dtypes import Array
from jgraph.program.ir import Entry, Instruction, Origin, Subgraph
from jgraph.program.primitives import cells
from jgraph.program.primitives.control import MISSING
from jgraph.program.values import NOTHING, Value, ValueType

_DEEPEST_IMPROVED = 32  # The time that the optimizer takes grows with the cube of the depth.
_Emitted = dict[Operation | Output, list[Instruction]]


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


def lower_entry(
    name: str,
    feeds: Mapping[str, Output],
    fetches: Sequence[tuple[str, Output]],
    targets: Sequence[Operation] = (),
    *,
    settled: Mapping[str, Array] | None = None,
    check_numerics: bool = False,
    improve: Callable[[Plan, Sequence[Value]], Plan] | None = None,
) -> Entry:
    """Cut the graph at the feeds, and infer and lower what follows afresh.

    `improve` is given the plan and what is known of its inputs, and returns the one to lower.
    """
    fed = [edge(output) for output in feeds.values()]
    if len(set(fed)) != len(fed):
        raise InvalidArgumentError(f"Two of the feeds {', '.join(feeds)} name the same tensor. Feed it once.")
    steps = plan(fed, [edge(output) for _, output in fetches], targets)
    if checked_depth(steps.ops) > _DEEPEST_IMPROVED:
        improve = None
    parameters = [Value(_fed_type(output)) for output in feeds.values()]
    with (
        tracing.tracing(tracing.Trace(Origin("", ""), True, settled or {})) as trace,
        _at(_Place("", check_numerics)),
    ):
        inputs = []
        emitted: _Emitted = {}
        for output, parameter in zip(fed, parameters, strict=True):
            trace.origin, start = output.op._origin(), len(trace.instructions)
            if check_numerics:
                _require_no_nan(parameter, "The value that was fed")
            inputs.append(_in_cell(parameter) if inference.value_of(output).dtype is dtypes.resource else parameter)
            emitted[output] = trace.instructions[start:]
        results, steps = [], improve(steps, inputs) if improve else steps
        emitted = dict(zip(steps.inputs, emitted.values(), strict=True))
        for (_, output), value in zip(fetches, _walk(steps, inputs, trace, emitted), strict=True):
            trace.origin = output.op._origin()
            results.append(_fetched(output, value))
    record_effects(steps, emitted)
    body = Subgraph(parameters, trace.instructions, results)
    return Entry(name, list(feeds), [key for key, _ in fetches], body, records_effects=True)


def traced_as_written(
    inputs: Sequence[Output], outputs: Sequence[Output], targets: Sequence[Operation], types: Sequence[ValueType]
) -> Subgraph:
    """The instructions of every branch, with little folded. They are for looking at, and cannot be run."""
    steps = plan(inputs, outputs, targets)
    checked_depth(steps.ops)
    with tracing.tracing(tracing.Trace(Origin("", ""), False)), _at(_Place()):
        return tracing.subgraph(lambda *values: _walk(steps, values, tracing.active.get() or tracing.nested([])), types)


def _fed_type(output: Output) -> ValueType:
    if loop_depth(output) > 0:
        raise InvalidArgumentError(f"{output.name!r} is inside a while loop, so it cannot be fed. Feed a loop input.")
    known = inference.value_of(edge(output)).type
    fed = known.element if known.dtype is dtypes.resource and known.element else known
    if fed.dtype not in dtypes.STORED:
        raise InvalidArgumentError(f"{output.name!r} is of type {fed.dtype}, which cannot be fed. Feed a tensor.")
    return ValueType(fed.dtype, fed.shape)


def _in_cell(value: Value) -> Value:
    """A fed variable: one that has the fed value for this run only."""
    cell: Value = cells.new_cell()
    cells.write_cell(cell, value)
    cell.type = cell.type._replace(element=value.type, by_reference=tracing.origin().op_type != "VarHandleOp")
    return cell


def _fetched(output: Output, value: Value) -> Value:
    if value.dtype is dtypes.resource and value.type.element is not None:
        value = load(value, value.type.element.dtype)
    elif output.op.type in FRAME_OPS and value.dtype is not dtypes.plain(output.dtype):
        raise InvalidArgumentError(f"{output.op._origin()} declares {output.dtype}, but is given {value.dtype}.")
    if value.dtype not in dtypes.STORED:
        raise InvalidArgumentError(
            f"{output.name!r} is of type {value.dtype}, which cannot be fetched. Fetch a tensor."
        )
    return value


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
            return _walk(steps, values, trace)
    finally:
        trace.origin = caller


def _walk(steps: Plan, inputs: Sequence[Value], trace: tracing.Trace, emitted: _Emitted | None = None) -> list[Value]:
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
        trace.origin, start = op._origin(place.prefix), len(trace.instructions)
        operands = [value_of(x) for x in op.inputs]
        try:
            results = _lowered(op, operands)
        except UnimplementedError as error:
            attrs = {"reason": str(error), "awaited": op in awaited, "has_outputs": bool(op._outputs)}
            lacking[op] = MISSING.emit([x for x in operands if x.type is not NOTHING], attrs, [NOTHING])[0]
            continue
        except Error as error:
            raise error if str(error).startswith("Node ") else error.within(str(trace.origin)) from None
        for index, result in enumerate(results):
            values.setdefault(op._output(index), result)
            if place.check_numerics and result not in operands:
                _require_no_nan(result, f"Its output {index}")
        if emitted is not None:
            emitted[op] = trace.instructions[start:]
    return [value_of(x) for x in steps.outputs]


def _lowered(op: Operation, operands: Sequence[Value]) -> list[Value]:
    if op._definition is None or op._definition.lower is None:
        raise UnimplementedError("")
    return inference.lowered(op, operands)


def _dtype(output: Output) -> dtypes.DType:
    try:
        return output.dtype
    except UnimplementedError:
        return dtypes.float32  # Only ops that are lacking too use it.


def _require_no_nan(value: Value, what: str) -> None:
    if value.dtype in dtypes.INEXACT and value.type is not NOTHING:
        p.require(p.equal(value, value), f"{what} holds the first NaN of the run.")
