"""Structured control flow: loops, branches and calls, and the builders that make them."""

from collections.abc import Callable, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import inference
from jgraph.graph.arguments import called, listed
from jgraph.graph.attrs import Attr, ShapeAttr
from jgraph.graph.body import Body, shared_captures
from jgraph.graph.building import add_op, as_output, building_graph
from jgraph.graph.definition import define
from jgraph.graph.function import Function
from jgraph.graph.graph import Graph
from jgraph.graph.operation import Operand, Operation, Output
from jgraph.ops.basic import ensure_shape
from jgraph.program import dtypes, shapes
from jgraph.program import prims as p
from jgraph.program.dtypes import DType
from jgraph.program.primitives.control import unused
from jgraph.program.values import Value, ValueType

WHILE_OPS = ("While", "StatelessWhile")
IF_OPS = ("If", "StatelessIf")
CASE_OPS = ("Case", "StatelessCase")
CALL_OPS = ("PartitionedCall", "StatefulPartitionedCall")

_TYPES = Attr("list(type)")
_SHARED: dict[str, Any] = {"output_shapes": Attr("list(shape)", ()), "keeps_references": True}
_LOOP_ARGUMENTS = "a subgraph and the list of loop variables"
BranchBuilder = Callable[[Graph], Sequence[Operand]]


def _truth(x: Value) -> Value:
    """A scalar is true unless it is zero or an empty string, and any other tensor unless it is empty."""
    x = inference.dereferenced(x)
    if x.rank is None:
        return p.cond(p.equal(p.rank(x), 0), lambda: [_truth(p.scalar(x))], lambda: [p.size(x) > 0])[0]
    if x.rank > 0:
        return p.size(x) > 0
    return x if x.dtype is dtypes.bool_ else p.not_equal(x, dtypes.zeros((), x.dtype))


@define(
    " ".join(WHILE_OPS), "input: T -> output: T", T=_TYPES, cond=Function, body=Function, parallel_iterations=10,
    **_SHARED,
)  # fmt: skip
def _while(inputs: list[Value], *, cond: Function, body: Function) -> list[Value]:
    # What the body only hands on is used from outside, where it may be a constant.
    changing = [k for k in range(len(inputs)) if k not in body.invariants]

    def completed(values: Sequence[Value]) -> list[Value]:
        replaced = dict(zip(changing, values, strict=True))
        return [replaced.get(k, value) for k, value in enumerate(inputs)]

    def test(*values: Value) -> Value:
        results = cond(*completed(values))
        if len(results) != 1:
            raise InvalidArgumentError(f"Its condition gives {len(results)} values, not one.")
        return _truth(results[0])

    def step(*values: Value) -> list[Value]:
        results = body(*completed(values))
        if len(results) != len(inputs):
            raise InvalidArgumentError(f"Its body gives {len(results)} values for {len(inputs)} loop variables.")
        return [inference.dereferenced(results[k]) for k in changing]

    return completed(p.while_loop(test, step, [inference.dereferenced(inputs[k]) for k in changing]))


def _branches(functions: Sequence[Function], inputs: list[Value]) -> list[Callable[[], list[Value]]]:
    def branch(function: Function) -> Callable[[], list[Value]]:
        return lambda: [inference.dereferenced(result) for result in function(*inputs)]

    return [branch(function) for function in functions]


@define(
    " ".join(IF_OPS), "cond: Tcond, input: Tin -> output: Tout", Tin=_TYPES, Tout=_TYPES, then_branch=Function,
    else_branch=Function, **_SHARED,
)  # fmt: skip
def _if(predicate: Value, inputs: list[Value], *, then_branch: Function, else_branch: Function) -> list[Value]:
    return p.case(_truth(predicate), _branches([else_branch, then_branch], inputs))


@define(
    " ".join(CASE_OPS), "branch_index: int32, input: Tin -> output: Tout", Tin=_TYPES, Tout=_TYPES,
    branches=Attr("list(func)"), **_SHARED,
)  # fmt: skip
def _case(index: Value, inputs: list[Value], *, branches: Sequence[Function]) -> list[Value]:
    if not branches:
        raise InvalidArgumentError("It has no branches.")
    return p.case(p.expect_rank(inference.dereferenced(index), 0, "the branch index"), _branches(branches, inputs))


@define(
    " ".join(CALL_OPS), "args: Tin -> output: Tout", Tin=_TYPES, Tout=_TYPES, f=Function, config="", config_proto="",
    executor_type="", keeps_references=True,
)  # fmt: skip
def _call(inputs: list[Value], *, f: Function) -> list[Value]:
    return f(*inputs)


@define("FakeParam", "-> output: dtype", shape=ShapeAttr)
def _fake_param(*, dtype: DType) -> Value:
    return unused(dtypes.plain(dtype))


def branch_functions(op: Operation) -> list[Function]:
    """The functions of an If (false first), a Case or a call."""
    if op.type in IF_OPS:
        return [op.get_attr("else_branch"), op.get_attr("then_branch")]
    return list(op.get_attr("branches")) if op.type in CASE_OPS else [op.get_attr("f")]


def add_branches(
    graph: Graph,
    selector: Output | None,
    functions: Sequence[Function],
    inputs: Sequence[Output],
    name: str,
    controls: Sequence[Operation] = (),
    *,
    boolean: bool,
    like: Operation | None = None,
) -> Operation:
    """An If with the false branch first, or a Case; or without a selector, a call."""
    attrs: dict[str, Any] = {"Tout": [output.dtype for output in functions[0].code.outputs]}
    if selector is None:
        op_type, attrs["f"] = "StatefulPartitionedCall", functions[0]
    elif boolean:
        op_type, (attrs["else_branch"], attrs["then_branch"]) = "If", functions
    else:
        op_type, attrs["branches"] = "Case", functions
    operands = [inputs] if selector is None else [selector, inputs]
    return add_op(op_type, operands, attrs, name=name, graph=graph, controls=controls, like=like)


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
    condition, results = test._capture(condition), [step._capture(result) for result in results]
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
    graph: Graph,
    inputs: Sequence[Operand],
    cond: Callable[[Graph, list[Output]], Output],
    body: Callable[[Graph, list[Output]], Sequence[Operand]],
    name: str | None,
    maximum_iterations: Operand | None,
) -> list[Output]:
    graph, name = building_graph(graph), name or "while"
    with graph._nodes.contexts.transaction():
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
                returned = called(cond, f"The condition of {name!r}", _LOOP_ARGUMENTS, test, test.arguments[:count])
                condition = _condition(returned, test, name)
                if limit is not None:
                    condition = condition & (test.arguments[-1] < limit)
            with step.building():
                what = f"The body of {name!r}"
                results = _as_list(called(body, what, _LOOP_ARGUMENTS, step, step.arguments[:count]), what)
                results = _matching(results, [value.dtype for value in initial[:count]], step, what)
                if limit is not None:
                    results.append(step.arguments[-1] + 1)
            _require_invariant(types, results)
            return list(add_loop(name, initial, test, condition, step, results).outputs[:count])

        types = [inference.value_of(value).type for value in initial]
        while True:
            try:
                with graph._nodes.contexts.transaction():
                    return build(types)
            except _ShapeChangeError as change:
                types = change.types


class _ShapeChangeError(Exception):
    """The builders were shown shapes that hold only on the first trip, and may have relied on them."""

    def __init__(self, types: list[ValueType]) -> None:
        self.types = types


def _require_invariant(types: Sequence[ValueType], results: Sequence[Output]) -> None:
    shown = zip(types, results, strict=True)
    widened = [given._replace(shape=shapes.join(given.shape, inference.value_of(x).shape)) for given, x in shown]
    if widened != types:
        raise _ShapeChangeError(widened)


def _loop_variable(value: Operand, graph: Graph) -> Output:
    output = as_output(value, graph)
    is_reference = inference.value_of(output).type.by_reference
    return add_op("Identity", [output], {}, graph=graph).output() if is_reference else output


def _condition(result: Any, body: Body, name: str) -> Output:
    results = _as_list(result, f"The condition of {name!r}")
    condition = as_output(results[0], body) if len(results) == 1 else None
    if condition is None or condition.dtype is not dtypes.bool_ or condition.shape:
        raise InvalidArgumentError(
            f"The condition of {name!r} must be one boolean scalar, but is {result!r:.100}. "
            "Reduce a tensor with `ops.reduce_any`; compare for equality with `ops.equal`."
        )
    return _checked_scalar(condition, body)


def _checked_scalar(predicate: Output, graph: Graph) -> Output:
    """While and If take any tensor that is not empty for true. In a body, a shape may be only the first trip's."""
    return predicate if predicate.shape == () and graph._depth == 0 else ensure_shape(predicate, (), name="predicate")


def _matching(results: list[Any], expected: Sequence[DType], body: Body, what: str) -> list[Output]:
    if len(results) != len(expected):
        raise InvalidArgumentError(f"{what} returned {len(results)} values, but must return {len(expected)}.")
    outputs = [as_output(result, body, dtype) for result, dtype in zip(results, expected, strict=True)]
    for k, (output, dtype) in enumerate(zip(outputs, expected, strict=True)):
        if output.dtype is not dtype:
            raise InvalidArgumentError(f"{what} returned {output.dtype} as value {k}, which must be {dtype}. Cast it.")
    return outputs


def cond(
    graph: Graph, predicate: Operand, if_true: BranchBuilder, if_false: BranchBuilder, name: str | None
) -> list[Output]:
    graph = building_graph(graph)
    with graph._nodes.contexts.transaction():
        selector = as_output(predicate, graph)
        if selector.dtype is not dtypes.bool_ or not shapes.compatible(selector.shape, ()):
            raise InvalidArgumentError(
                f"The predicate of a cond must be a boolean scalar, but is {selector!r}. "
                "To choose element by element, use `ops.where`."
            )
        return _branching(graph, _checked_scalar(selector, graph), [if_true, if_false], name or "cond", boolean=True)


def switch_case(graph: Graph, index: Operand, branches: Sequence[BranchBuilder], name: str | None) -> list[Output]:
    graph = building_graph(graph)
    branches = listed(branches, Callable, "a function that builds a branch")
    if not branches:
        raise InvalidArgumentError("`switch_case` needs at least one branch.")
    with graph._nodes.contexts.transaction():
        return _branching(graph, as_output(index, graph, dtypes.int32), branches, name or "case", boolean=False)


def _branching(
    graph: Graph, selector: Output, builders: Sequence[BranchBuilder], name: str, *, boolean: bool
) -> list[Output]:
    bodies, returned, what = [Body(graph) for _ in builders], [], f"A branch of {name!r}"
    for body, builder in zip(bodies, builders, strict=True):
        with body.building():
            returned.append(_as_list(called(builder, what, "a subgraph", body), what))
    # A Python number takes the type of the tensor that another branch has in its place.
    columns = [[results[k] for results in returned if k < len(results)] for k in range(len(returned[0]))]
    expected = [
        next((x.dtype for x in column if isinstance(x, Output)), None) or as_output(column[0], bodies[0]).dtype
        for column in columns
    ]
    outputs = []
    for body, results in zip(bodies, returned, strict=True):
        with body.building():
            outputs.append([body._capture(x) for x in _matching(results, expected, body, what)])
    captured = shared_captures(*bodies)
    functions = [body.finish(f"{name}_{k}", outputs[k], captured) for k, body in enumerate(bodies)]
    controls = [control for body in bodies for control in body.outer_controls]
    ordered = functions[::-1] if boolean else functions
    return list(add_branches(graph, selector, ordered, captured, name, controls, boolean=boolean).outputs)
