"""Adds loops and branches to a graph, from the functions with which users build their bodies."""

from collections.abc import Callable, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import ShapeAttr, add_op, apply, as_output, building_graph, inference
from jgraph.graph.arguments import called, listed
from jgraph.graph.body import Body, shared_captures
from jgraph.graph.core import BaseGraph, Function, Operand, Operation, Output
from jgraph.program import DType, ValueType, dtypes, shapes
from jgraph.program.values import join_elements

_LOOP_ARGUMENTS = "a subgraph and the list of loop variables"
BranchBuilder = Callable[[Any], Sequence[Operand]]


def add_branches(
    graph: BaseGraph,
    selector: Output | None,
    functions: Sequence[Function],
    inputs: Sequence[Output],
    name: str,
    controls: Sequence[Operation] = (),
    *,
    boolean: bool,
    like: Operation | None = None,
) -> Operation:
    """Add an If (whose functions are given false branch first) or a Case. Without a selector, add a call."""
    attrs: dict[str, Any] = {"Tout": [output.dtype for output in functions[0].code.outputs]}
    if selector is None:
        op_type, attrs["f"] = "StatefulPartitionedCall", functions[0]
    elif boolean:
        op_type, (attrs["else_branch"], attrs["then_branch"]) = "If", functions
    else:
        op_type, attrs["branches"] = "Case", functions
    operands = [inputs] if selector is None else [selector, inputs]
    return add_op(op_type, operands, attrs, name=name, graph=graph, controls=controls, like=like)


def dummy_result(graph: BaseGraph, dtype: DType) -> Output:
    """A value that is never read, for an output that only another branch computes."""
    if dtype is dtypes.variant:
        # TensorFlow cannot take the zeros of a FakeParam variant, which second derivatives ask for.
        return apply("EmptyTensorList", -1, -1, graph=graph, element_dtype=dtypes.float32)
    return apply("FakeParam", graph=graph, dtype=dtype, shape=ShapeAttr(None))


def add_loop(
    name: str,
    initial: Sequence[Output],
    test: Body,
    condition: Output,
    step: Body,
    results: Sequence[Output],
    *,
    controls: Sequence[Operation] = (),
    effects: tuple[Sequence[Operation], Sequence[Operation]] = ((), ()),
    scoped: bool = True,
) -> Operation:
    """A While from its two bodies, whose captured tensors follow the loop variables."""
    condition, results = test.capture(condition), [step.capture(result) for result in results]
    captured = shared_captures(test, step)
    attrs = {
        "cond": test.finish(f"{name}_cond", [condition], captured, effects[0], scoped=scoped),
        "body": step.finish(f"{name}_body", [*results, *captured], captured, effects[1], scoped=scoped),
    }
    controls = [*controls, *test.outer_controls, *step.outer_controls]
    return add_op("While", [[*initial, *captured]], attrs, name=name, graph=step.parent, controls=controls)


def _as_list(results: Any, what: str) -> list[Any]:
    if results is None:
        raise InvalidArgumentError(f"{what} returned None. Return a list of Outputs.")
    return list(results) if isinstance(results, list | tuple) else [results]


def while_loop(
    graph: BaseGraph,
    inputs: Sequence[Operand],
    cond: Callable[[Any, list[Output]], Output],
    body: Callable[[Any, list[Output]], Sequence[Operand]],
    name: str | None,
    maximum_iterations: Operand | None,
) -> list[Output]:
    graph, name = building_graph(graph), name or "while"
    with graph.store.transaction():
        initial = [_loop_variable(value, graph) for value in _as_list(inputs, "The loop's inputs")]
        count = len(initial)
        if count == 0:
            raise InvalidArgumentError(f"The loop {name!r} has no variables. Give it at least one input.")
        limit = None if maximum_iterations is None else as_output(maximum_iterations, graph)
        if limit is not None:
            initial.append(graph.constant(0, dtype=limit.dtype))

        def build(types: list[ValueType]) -> list[Output]:
            test, step = Body(graph), Body(graph)
            for value, value_type in zip(initial, types, strict=True):
                for part in (test, step):
                    part.add_argument(value.dtype, value_type)
            with test.building():
                returned = called(
                    cond, f"The condition of {name!r}", _LOOP_ARGUMENTS, test.graph, test.arguments[:count]
                )
                condition = _condition(returned, test, name)
                if limit is not None:
                    condition = condition & (test.arguments[-1] < limit)
            with step.building():
                what = f"The body of {name!r}"
                results = _as_list(called(body, what, _LOOP_ARGUMENTS, step.graph, step.arguments[:count]), what)
                results = _matching(results, [value.dtype for value in initial[:count]], step, what)
                if limit is not None:
                    results.append(step.arguments[-1] + 1)
            _require_invariant(types, results)
            return list(add_loop(name, initial, test, condition, step, results).outputs[:count])

        types = [inference.value_of(value).type for value in initial]
        while True:
            try:
                with graph.store.transaction():
                    return build(types)
            except _ShapeChangeError as change:
                types = change.types


class _ShapeChangeError(Exception):
    """A loop variable changes shape between iterations, so the loop must be built again with these looser types."""

    def __init__(self, types: list[ValueType]) -> None:
        self.types = types


def _require_invariant(types: Sequence[ValueType], results: Sequence[Output]) -> None:
    shown = zip(types, results, strict=True)
    widened = [_widened(given, inference.value_of(x).type) for given, x in shown]
    if widened != types:
        raise _ShapeChangeError(widened)


def _widened(given: ValueType, result: ValueType) -> ValueType:
    element = join_elements(given.element, result.element) if given.dtype is dtypes.variant else given.element
    return given._replace(shape=shapes.join(given.shape, result.shape), element=element)


def _loop_variable(value: Operand, graph: BaseGraph) -> Output:
    output = as_output(value, graph)
    is_reference = inference.value_of(output).type.by_reference
    return add_op("Identity", [output], {}, graph=graph).output() if is_reference else output


def _condition(result: Any, body: Body, name: str) -> Output:
    results = _as_list(result, f"The condition of {name!r}")
    condition = as_output(results[0], body.graph) if len(results) == 1 else None
    if condition is None or condition.dtype is not dtypes.bool_ or condition.shape:
        raise InvalidArgumentError(
            f"The condition of {name!r} must be one boolean scalar, but is {result!r:.100}. "
            "Reduce a tensor with `ops.reduce_any`; compare for equality with `ops.equal`."
        )
    return _checked_scalar(condition, body.graph)


def _checked_scalar(predicate: Output, graph: BaseGraph) -> Output:
    """Check at run time that the predicate is a scalar, since While and If would take any other tensor for true.

    Inside a body the static shape is no proof, because it may hold only in the first iteration.
    """
    if predicate.shape == () and graph.store.depth == 0:
        return predicate
    return apply("EnsureShape", predicate, name="predicate", shape=ShapeAttr(()))


def _matching(results: list[Any], expected: Sequence[DType], body: Body, what: str) -> list[Output]:
    if len(results) != len(expected):
        raise InvalidArgumentError(f"{what} returned {len(results)} values, but must return {len(expected)}.")
    outputs = [as_output(result, body.graph, dtype) for result, dtype in zip(results, expected, strict=True)]
    for k, (output, dtype) in enumerate(zip(outputs, expected, strict=True)):
        if output.dtype is not dtype:
            raise InvalidArgumentError(f"{what} returned {output.dtype} as value {k}, which must be {dtype}. Cast it.")
    return outputs


def cond(
    graph: BaseGraph, predicate: Operand, if_true: BranchBuilder, if_false: BranchBuilder, name: str | None
) -> list[Output]:
    graph = building_graph(graph)
    with graph.store.transaction():
        selector = as_output(predicate, graph)
        if selector.dtype is not dtypes.bool_ or not shapes.compatible(selector.shape, ()):
            raise InvalidArgumentError(
                f"The predicate of a cond must be a boolean scalar, but is {selector!r}. "
                "To choose element by element, use `ops.where`."
            )
        return _branching(graph, _checked_scalar(selector, graph), [if_true, if_false], name or "cond", boolean=True)


def switch_case(graph: BaseGraph, index: Operand, branches: Sequence[BranchBuilder], name: str | None) -> list[Output]:
    graph = building_graph(graph)
    branches = listed(branches, Callable, "a function that builds a branch")
    if not branches:
        raise InvalidArgumentError("`switch_case` needs at least one branch.")
    with graph.store.transaction():
        return _branching(graph, as_output(index, graph, dtypes.int32), branches, name or "case", boolean=False)


def _branching(
    graph: BaseGraph, selector: Output, builders: Sequence[BranchBuilder], name: str, *, boolean: bool
) -> list[Output]:
    bodies, returned, what = [Body(graph) for _ in builders], [], f"A branch of {name!r}"
    for body, builder in zip(bodies, builders, strict=True):
        with body.building():
            returned.append(_as_list(called(builder, what, "a subgraph", body.graph), what))
    # A Python number takes the type of the tensor that another branch has in its place.
    columns = [[results[k] for results in returned if k < len(results)] for k in range(len(returned[0]))]
    expected = [
        next((x.dtype for x in column if isinstance(x, Output)), None) or as_output(column[0], bodies[0].graph).dtype
        for column in columns
    ]
    outputs = []
    for body, results in zip(bodies, returned, strict=True):
        with body.building():
            outputs.append([body.capture(x) for x in _matching(results, expected, body, what)])
    captured = shared_captures(*bodies)
    functions = [body.finish(f"{name}_{k}", outputs[k], captured) for k, body in enumerate(bodies)]
    controls = [control for body in bodies for control in body.outer_controls]
    ordered = functions[::-1] if boolean else functions
    return list(add_branches(graph, selector, ordered, captured, name, controls, boolean=boolean).outputs)
