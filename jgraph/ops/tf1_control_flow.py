"""TF1's control flow ops. They are raised to While, If and Case before anything runs.

Their lowerings serve only to carry static shapes through an imported graph.
"""

from functools import reduce

from jgraph.graph import Trait, define
from jgraph.program import dtypes
from jgraph.program.values import Value, ValueType, join


def _type_only(x: Value) -> Value:
    """Drop any known constant, since the value may change from one iteration to the next."""
    return Value(x.type)


for _prefix, _mark in (("", ""), ("Ref", "&")):
    _T = f"{_mark}T"
    define(f"{_prefix}Switch", f"data: {_T}, pred: bool -> output_false: {_T}, output_true: {_T}", traits=Trait.VIEW)(
        lambda x, predicate: [x, x]
    )
    define(
        f"{_prefix}Enter", f"data: {_T} -> output: {_T}", frame_name=str, is_constant=False, parallel_iterations=10,
        traits=Trait.VIEW,
    )(lambda x, *, is_constant: x if is_constant else _type_only(x))  # fmt: skip
    define(f"{_prefix}Exit {_prefix}NextIteration", f"data: {_T} -> output: {_T}")(_type_only)


@define("_SwitchN", "data: T, output_index: int32 -> outputs: num_outs*T", traits=Trait.VIEW)
def _switch_n(x: Value, index: Value, *, num_outs: int) -> list[Value]:
    return [x] * num_outs


@define("Merge", "inputs: N*T -> output: T, value_index: int32")
@define("RefMerge", "inputs: &N*T -> output: &T, value_index: int32")
def _merge(inputs: list[Value]) -> list[Value]:
    merged = reduce(join, (value.type for value in inputs), inputs[0].type)
    return [Value(merged), Value(ValueType(dtypes.int32, ()))]


define("LoopCond", "input: bool -> output: bool")(_type_only)
define("ControlTrigger", "->")(lambda: None)
