"""Cuts a graph down to what lies between its inputs and its outputs."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from jgraph.errors import InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph import Output, ShapeAttr, Trait
from jgraph.program import NOTHING, DType, Shape, dtypes
from jgraph.rewrite import Editor, register
from jgraph.transforms.node_attrs import drop_output_shapes, known_dtype
from jgraph.transforms.stage import StageEditor, require_outputs

_Choice = TypeVar("_Choice")


@register("strip_unused_nodes")
def strip_unused_nodes(
    editor: Editor,
    *,
    type: str | None = None,
    shape: str | None = None,
    name: Sequence[str] = (),
    type_for_name: Sequence[str] = (),
    shape_for_name: Sequence[str] = (),
) -> None:
    editor = require_outputs(editor)
    listed = set(editor.inputs)
    inputs = [x for x in editor.feeds if x in listed or x.op.has_trait(Trait.MUST_BE_FED)]
    inputs = [x for x in inputs if known_dtype(x) is not dtypes.resource]  # A fed variable stays one.
    named = _named(inputs, name)

    def takes_type(x: Output, dtype: DType) -> bool:
        return known_dtype(x) in (None, dtype) or not any(user.definition for user in editor.users(x))

    def takes_shape(x: Output, sizes: Shape) -> bool:
        known = _shape(editor, x)
        return known is None or sizes is None or len(known) == len(sizes)

    types = _chosen(inputs, type, _paired(named, type_for_name, "type_for_name"), _parsed_type, takes_type)
    shapes = _chosen(inputs, shape, _paired(named, shape_for_name, "shape_for_name"), _parsed_shape, takes_shape)
    # As in TensorFlow's tool, the arguments describe only the placeholders that are made here.
    types = {x: dtype for x, dtype in types.items() if x.op.type != "Placeholder"}
    shapes = {x: sizes for x, sizes in shapes.items() if x.op.type != "Placeholder"}
    for x, dtype in types.items():
        if not takes_type(x, dtype):
            raise InvalidArgumentError(
                f"{x.name!r} cannot be {dtype}: the nodes that read it take {x.dtype}. Leave its type out."
            )
    if any(sizes != _shape(editor, x) for x, sizes in shapes.items()):
        drop_output_shapes(editor)
    moved = {}
    for x in inputs:
        dtype = types.get(x) or known_dtype(x) or dtypes.float32
        moved[x] = _make_placeholder(editor, x, dtype, shapes.get(x, _shape(editor, x)))
    editor.prune()
    for old, new in moved.items():
        if old.index == 0 and old.op not in editor:
            editor.rename(new.op, old.op.name)


def _make_placeholder(editor: StageEditor, x: Output, dtype: DType, shape: Shape) -> Output:
    op, attrs = x.op, {"dtype": dtype, "shape": ShapeAttr(shape)}
    if len(op.outputs) > 1:  # Its other outputs may be needed.
        new = editor.add("Placeholder", [], attrs, name=f"{op.name}_{x.index}", near=op).output_at(0)
        editor.redirect(x, new)
        editor.move_feed(x, new)
        return new
    is_plain = op.has_trait(Trait.MUST_BE_FED) and not op.control_inputs
    if not is_plain or (dtype, shape) != (known_dtype(x), _shape(editor, x)):
        editor.change(op, op_type="Placeholder", inputs=[], controls=[], attrs=attrs)
        op.record = None
    return x


def _shape(editor: Editor, x: Output) -> Shape:
    known = editor.values.known(x).type
    if known == NOTHING or x.op.definition is None:
        return None
    return known.element.shape if known.by_reference and known.element else known.shape


def _named(inputs: Sequence[Output], names: Sequence[str]) -> list[Output]:
    known = {x.name: x for x in inputs} | {x.op.name: x for x in inputs if x.index == 0}
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or " Add it to the inputs."
            raise NotFoundError(f"The name {name!r} is not that of an input.{hint}")
    return [known[name] for name in names]


def _paired(named: Sequence[Output], texts: Sequence[str], key: str) -> dict[Output, str]:
    if texts and len(texts) != len(named):
        raise InvalidArgumentError(f"There are {len(named)} of name, but {len(texts)} of {key}. Give one for each.")
    return dict(zip(named, texts, strict=False))


def _chosen(
    inputs: Sequence[Output],
    general: str | None,
    special: Mapping[Output, str],
    parse: Callable[[str], _Choice],
    fits: Callable[[Output, _Choice], bool],
) -> dict[Output, _Choice]:
    """The type or shape for each input: its own from `special`, or else `general`.

    `general` skips the inputs that it does not fit, such as a boolean beside an image, unless it is all there is.
    """
    chosen = {x: parse(text) for x, text in special.items()}
    if general is not None:
        choice, others = parse(general), [x for x in inputs if x not in special]
        fitting = [x for x in others if fits(x, choice)]
        chosen |= dict.fromkeys(fitting if fitting or special else others, choice)
    return chosen


def _parsed_type(text: str) -> DType:
    return dtypes.as_dtype(text.lower().removeprefix("dt_"))


def _parsed_shape(text: str) -> Shape:
    sizes = [size.strip() for size in text.split(",")] if text.strip() else []
    if not all(size in ("-1", "?") or (size.isascii() and size.isdigit() and int(size) < 2**63) for size in sizes):
        raise InvalidArgumentError(f'{text!r} is not a shape. Write one such as "-1,224,224,3", or "" for a scalar.')
    return tuple(None if size in ("-1", "?") else int(size) for size in sizes)
