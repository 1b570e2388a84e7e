"""Lowers the part of a graph between some feeds and some fetches to an entry point."""

from collections.abc import Mapping, Sequence

from jgraph.control_flow.call_graph import require_within_limits
from jgraph.control_flow.liveness import Demand, Liveness
from jgraph.control_flow.lowering import lower_plan, require_no_nan, top_level
from jgraph.control_flow.planning import plan, require_feedable
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output, edge, inference
from jgraph.ops.variables import load
from jgraph.program import Array, Entry, Origin, Subgraph, Value, ValueType, dtypes, tracing
from jgraph.program.primitives import cells

_FOLDED_ELEMENTS = 4096  # Folding may always make a constant of this size, even from smaller ones.


def lower_entry(
    name: str,
    feeds: Mapping[str, Output],
    fetches: Sequence[tuple[str, Output]],
    targets: Sequence[Operation] = (),
    *,
    frozen_cells: Mapping[str, Array] | None = None,
    check_numerics: bool = False,
) -> Entry:
    """Cut the graph at the feeds, and infer and lower what follows afresh. Constants fold as they are emitted."""
    fed = [edge(output) for output in feeds.values()]
    if len(set(fed)) != len(fed):
        raise InvalidArgumentError(f"Two of the feeds {', '.join(feeds)} name the same tensor. Feed it once.")
    steps = plan(fed, [edge(output) for _, output in fetches], targets)
    require_within_limits(steps.ops)
    parameters = [Value(_fed_type(output)) for output in feeds.values()]
    liveness = Liveness(steps, Demand.of_entry(len(fetches)))
    trace = tracing.Trace(Origin("", ""), True, frozen_cells or {}, foldable=_FOLDED_ELEMENTS)
    with tracing.tracing(trace), top_level(check_numerics=check_numerics):
        inputs, results = [], []
        for output, planned, parameter in zip(fed, steps.inputs, parameters, strict=True):
            trace.origin, start = output.op.origin(), len(trace.instructions)
            if check_numerics:
                require_no_nan(parameter, "The value that was fed")
            inputs.append(_in_cell(parameter) if inference.value_of(output).dtype is dtypes.resource else parameter)
            liveness.record_effects(planned, trace.instructions[start:])
        for (_, output), value in zip(fetches, lower_plan(steps, inputs, trace, liveness), strict=True):
            trace.origin = output.op.origin()
            results.append(_fetched(output, value))
    body = Subgraph(parameters, trace.instructions, results)
    return Entry(name, list(feeds), [key for key, _ in fetches], body, records_effects=True)


def traced_as_written(
    inputs: Sequence[Output], outputs: Sequence[Output], targets: Sequence[Operation], types: Sequence[ValueType]
) -> Subgraph:
    """Lower every op and every branch, folding little. The result is for analysis, and cannot be run."""
    steps = plan(inputs, outputs, targets)
    require_within_limits(steps.ops)
    with tracing.tracing(tracing.Trace(Origin("", ""), False)), top_level(check_numerics=False):
        return tracing.subgraph(
            lambda *values: lower_plan(steps, values, tracing.active.get() or tracing.nested([])), types
        )


def _fed_type(output: Output) -> ValueType:
    require_feedable(output)
    known = inference.value_of(edge(output)).type
    fed = known.element if known.dtype is dtypes.resource and known.element else known
    if fed.dtype not in dtypes.STORED:
        raise InvalidArgumentError(f"{output.name!r} is of type {fed.dtype}, which cannot be fed. Feed a tensor.")
    return ValueType(fed.dtype, fed.shape)


def _in_cell(value: Value) -> Value:
    """Feeding a variable makes a cell that holds the fed value for this run only."""
    cell: Value = cells.new_cell()
    cells.write_cell(cell, value)
    cell.type = cell.type._replace(element=value.type, by_reference=tracing.origin().op_type != "VarHandleOp")
    return cell


def _fetched(output: Output, value: Value) -> Value:
    if value.dtype is dtypes.resource and value.type.element is not None:
        value = load(value, value.type.element.dtype)
    elif output.op.definition and value.dtype not in (dtypes.plain(output.dtype), dtypes.resource):
        raise InvalidArgumentError(f"{output.op.origin()} declares {output.dtype}, but is given {value.dtype}.")
    if value.dtype not in dtypes.STORED:
        raise InvalidArgumentError(
            f"{output.name!r} is of type {value.dtype}, which cannot be fetched. Fetch a tensor."
        )
    return value
