"""Loops, branches and calls. `control_flow.builders` adds them to a graph."""

from collections.abc import Callable, Sequence
from typing import Any

from jgraph.control_flow.lowering import lower_function
from jgraph.control_flow.op_types import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS, loop_invariants
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Attr, Function, ShapeAttr, define, inference
from jgraph.program import DType, Value, dtypes, prims as p
from jgraph.program.primitives.control import unused

_TYPES = Attr("list(type)")
_SHARED: dict[str, Any] = {"output_shapes": Attr("list(shape)", ()), "keeps_references": True}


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
    # Loop invariants are not carried through the loop. The body reads them from outside, where they may be constants.
    changing = [k for k in range(len(inputs)) if k not in loop_invariants(body)]

    def completed(values: Sequence[Value]) -> list[Value]:
        replaced = dict(zip(changing, values, strict=True))
        return [replaced.get(k, value) for k, value in enumerate(inputs)]

    def test(*values: Value) -> Value:
        results = lower_function(cond, completed(values))
        if len(results) != 1:
            raise InvalidArgumentError(f"Its condition gives {len(results)} values, not one.")
        return _truth(results[0])

    def step(*values: Value) -> list[Value]:
        results = lower_function(body, completed(values))
        if len(results) != len(inputs):
            raise InvalidArgumentError(f"Its body gives {len(results)} values for {len(inputs)} loop variables.")
        return [inference.dereferenced(results[k]) for k in changing]

    return completed(p.while_loop(test, step, [inference.dereferenced(inputs[k]) for k in changing]))


def _branches(functions: Sequence[Function], inputs: list[Value]) -> list[Callable[[], list[Value]]]:
    def branch(function: Function) -> Callable[[], list[Value]]:
        return lambda: [inference.dereferenced(result) for result in lower_function(function, inputs)]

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
    return lower_function(f, inputs)


@define("FakeParam", "-> output: dtype", shape=ShapeAttr)
def _fake_param(*, dtype: DType) -> Value:
    return unused(dtypes.plain(dtype))
