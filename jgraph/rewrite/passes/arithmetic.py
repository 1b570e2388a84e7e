"""Applies algebraic identities that hold for every value, including NaN and -0.0.

So x * 0 and x - x stay, and so does x + 0.0, which turns -0.0 into 0.0.
"""

from collections.abc import Callable

import numpy as np

from jgraph.graph import Operation, Output
from jgraph.program import Array, dtypes, shapes
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.patterns import Match, Pattern, Rule
from jgraph.rewrite.registry import register


def _is_zero(array: Array, *, negative: bool) -> bool:
    return not array.any() and (array.dtype.kind in "iu" or bool((np.signbit(array) == negative).all()))


def _is_one(array: Array) -> bool:
    return bool((array == 1).all())


# For each op: whether a constant leaves the other operand as it is, and on which sides.
_NEUTRAL: dict[str, tuple[Callable[[Array], bool], tuple[int, ...]]] = {
    "Add": (lambda array: _is_zero(array, negative=True), (1, 0)),
    "AddV2": (lambda array: _is_zero(array, negative=True), (1, 0)),
    "Sub": (lambda array: _is_zero(array, negative=False), (1,)),
    "Mul": (_is_one, (1, 0)),
    "RealDiv": (_is_one, (1,)),
    "LogicalAnd": (_is_one, (1, 0)),
    "LogicalOr": (lambda array: not array.any(), (1, 0)),
}


def _drop_neutral(editor: Editor, match: Match) -> None:
    op = match.op
    is_neutral, sides = _NEUTRAL[op.type]
    for side in sides if match.output.dtype in (*dtypes.REALS, dtypes.bool_) else ():
        array, other = editor.value(op.inputs[side]), op.inputs[1 - side]
        if array is not None and shapes.absorbs(editor.shape(other), array.shape) and is_neutral(array):
            editor.forward(op, other)
            return


def _take_inner_input(editor: Editor, match: Match) -> None:
    editor.forward(match.op, match.inputs[0].op.inputs[0])


def _take_input(editor: Editor, match: Match) -> None:
    editor.forward(match.op, match.op.inputs[0])


def _take_input_if(holds: Callable[[Editor, Operation], bool]) -> Callable[[Editor, Match], None]:
    def rule(editor: Editor, match: Match) -> None:
        if holds(editor, match.op):
            _take_input(editor, match)

    return rule


def _keeps_shape(editor: Editor, op: Operation) -> bool:
    shape = shapes.known(editor.shape(op.inputs[0]))
    return shape is not None and shape == editor.shape(op.outputs[0])


def _reshapes_nothing(editor: Editor, op: Operation) -> bool:
    """If both shapes have one unknown size at the same axis, those are equal, as the element counts are."""
    shape = editor.shape(op.inputs[0])
    if shape is None or shape != editor.shape(op.outputs[0]):
        return False
    sizes = editor.value(op.inputs[1])
    return None not in shape or (shape.count(None) == 1 and 0 not in shape and sizes is not None)


def _second_input_is(number: int) -> Callable[[Editor, Operation], bool]:
    def holds(editor: Editor, op: Operation) -> bool:
        array, shape = editor.value(op.inputs[1]), editor.shape(op.inputs[0])
        return array is not None and shape is not None and bool((array == number).all())

    return holds


def _slices_nothing(editor: Editor, op: Operation) -> bool:
    strides = editor.value(op.inputs[3])
    return strides is not None and bool((strides == 1).all()) and _keeps_shape(editor, op)


def _reverse_twice(editor: Editor, match: Match) -> None:
    outer, inner = (editor.value(op.inputs[1]) for op in (match.op, match.inputs[0].op))
    if outer is not None and inner is not None and np.array_equal(outer, inner):
        _take_inner_input(editor, match)


def _reshape_once(editor: Editor, match: Match) -> None:
    op = match.op
    attrs = {name: op.get_attr(name) for name in ("T", "Tshape")}
    editor.replace(op, "Reshape", [match.inputs[0].op.inputs[0], op.inputs[1]], attrs)


def _absorb_negation(editor: Editor, match: Match) -> None:
    op, dtype = match.op, match.output.dtype
    side = 1 if match.inputs[1].inputs else 0
    inputs = [op.inputs[1 - side], match.inputs[side].op.inputs[0]]
    editor.replace(op, "AddV2" if op.type == "Sub" else "Sub", inputs, {"T": dtype})


def _select_statically(editor: Editor, match: Match) -> None:
    condition, *choices = match.op.inputs
    array = editor.value(condition)
    if array is not None and (array.all() or not array.any()):
        chosen: Output = choices[0 if array.all() else 1]
        shape = shapes.known(editor.shape(chosen))
        if shape is not None and shape == editor.shape(match.output):
            editor.forward(match.op, chosen)


_RULES: list[Rule] = [
    (Pattern("|".join(_NEUTRAL), "*", "*"), _drop_neutral),
    *((Pattern(name, Pattern(name, "*")), _take_inner_input) for name in ("Neg", "LogicalNot", "Conj", "Invert")),
    *((Pattern(name, name), _take_input) for name in ("Relu", "Relu6", "Abs", "Floor", "Ceil", "Round", "Rint")),
    (Pattern("ReverseV2", "ReverseV2", "*"), _reverse_twice),
    (Pattern("Add|AddV2|Sub", "*", Pattern("Neg", "*")), _absorb_negation),
    (Pattern("Add|AddV2", Pattern("Neg", "*"), "*"), _absorb_negation),
    (Pattern("Cast", "*"), _take_input_if(lambda editor, op: op.get_attr("SrcT") is op.get_attr("DstT"))),
    (Pattern("AddN", "*"), _take_input),
    (Pattern("ConcatV2", "*", "*"), _take_input),
    (Pattern("Reshape", "*", "*"), _take_input_if(_reshapes_nothing)),
    (Pattern("Reshape", "Reshape|Squeeze|ExpandDims", "*"), _reshape_once),
    (Pattern("Squeeze|BroadcastTo|Slice"), _take_input_if(_keeps_shape)),
    (Pattern("StridedSlice"), _take_input_if(_slices_nothing)),
    (Pattern("Tile"), _take_input_if(_second_input_is(1))),
    (Pattern("Pad|PadV2"), _take_input_if(_second_input_is(0))),
    (Pattern("Select|SelectV2"), _select_statically),
]


@register("arithmetic_optimization")
def simplify_arithmetic(editor: Editor) -> None:
    editor.rewrite(*_RULES)
