"""Makes placeholders of the declared inputs of a graph that is being fused."""

from collections.abc import Sequence

from jgraph.errors import InvalidArgumentError, errors_within
from jgraph.graph import Output, ShapeAttr, Trait
from jgraph.program import Value, ValueType, dtypes, shapes
from jgraph.rewrite.editor import Editor


def declare_inputs(editor: Editor, inputs: Sequence[Output], types: str, sizes: str) -> None:
    """`types` has commas between the inputs. `sizes` has colons between them, and commas between sizes."""
    given_types, given_sizes = _each(types, ",", inputs, "input_types"), _each(sizes, ":", inputs, "input_shapes")
    for x, type_name, text in zip(inputs, given_types, given_sizes, strict=True):
        if x.index or len(x.op.outputs) > 1 or x.op.has_trait(Trait.VARIABLE):
            continue  # Its name cannot be a placeholder's. The graph is cut there when it is fed.
        with errors_within(f"The input {x.name!r}"):
            dtype = x.dtype if type_name is None else dtypes.as_dtype(type_name.strip())
            if x.op.definition and dtype is not x.dtype:
                raise InvalidArgumentError(f"It is {x.dtype}, but input_types says {dtype}.")
            shape = shapes.merge(editor.shape(x), _shape(text), "Its shape and that of input_shapes")
        if x.op.type != "Placeholder" or shape != editor.shape(x):
            attrs = {"dtype": dtype, "shape": ShapeAttr(shape)}
            editor.change(x.op, op_type="Placeholder", inputs=[], controls=[], attrs=attrs)
            editor.values.fed[x] = Value(ValueType(dtypes.plain(dtype), shape))
    editor.invalidate_analyses()


def _each(text: str, separator: str, inputs: Sequence[Output], argument: str) -> Sequence[str | None]:
    parts = text.split(separator) if text else [None] * len(inputs)
    if len(parts) != len(inputs):
        raise InvalidArgumentError(f"{argument} describes {len(parts)} inputs, but there are {len(inputs)}.")
    return parts


def _shape(text: str | None) -> shapes.Shape:
    try:
        return None if text is None else shapes.as_shape(int(size) for size in text.split(",") if size.strip())
    except ValueError:
        raise InvalidArgumentError(f"{text!r} is not a shape. Write sizes with commas, and -1 for any size.") from None
