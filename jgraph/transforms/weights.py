"""Transforms that give up some precision of the weights for a smaller file."""

from collections.abc import Iterator

import numpy as np

from jgraph.errors import Error, InvalidArgumentError
from jgraph.formats.tensorflow.attr_values import ImportedAttrs
from jgraph.graph import Operation
from jgraph.program import Array, dtypes
from jgraph.rewrite import Editor, register
from jgraph.rewrite.functions import in_functions_too

_STEPS = 255
_FEWEST_ROUNDED = 16
_FLOAT = np.finfo(np.float32)


@register("quantize_weights")
@in_functions_too
def quantize_weights(editor: Editor, *, minimum_size: int = 1024) -> None:
    for op, array in _weights(editor, minimum_size):
        _quantize(editor, op, array)


@register("round_weights")
@in_functions_too
def round_weights(editor: Editor, *, num_steps: int = 256) -> None:
    if not 1 <= num_steps <= 2**32:
        raise InvalidArgumentError(f"num_steps must be from 1 to 2**32, but is {num_steps}.")

    for op, array in _weights(editor, _FEWEST_ROUNDED):
        low, high = float(array.min()), float(array.max())
        if low < high:
            width = (high - low) / num_steps
            steps = np.minimum(np.floor((array.astype(np.float64) - low) / width), num_steps - 1)
            editor.change(op, attrs={**op.stored_attrs, "value": (low + (steps + 0.5) * width).astype(np.float32)})


def _weights(editor: Editor, fewest: int) -> Iterator[tuple[Operation, Array]]:
    """The finite float32 constants that are not fed."""
    for op in editor.nodes("Const"):
        try:
            array = op.get_attr("value") if op.get_attr("dtype") is dtypes.float32 else None
        except Error:
            continue
        if array is not None and array.size >= max(fewest, 1) and not editor.is_fed(op) and np.isfinite(array).all():
            yield op, array


def _quantize(editor: Editor, op: Operation, array: Array) -> None:
    if isinstance(op.stored_attrs, ImportedAttrs) and op.stored_attrs.node.attr["value"].ByteSize() < array.size:
        return  # Its file repeats the last value, which takes less than a byte for each.
    low, high = min(float(array.min()), 0.0), max(float(array.max()), 0.0)
    step = (high - low or 1.0) / _STEPS
    if not float(_FLOAT.tiny) < step < float(_FLOAT.max) / (_STEPS + 1):
        return  # Dequantize works in float32.
    # Dequantize shifts the range until zero is a level. Doing that here leaves no tie that runtimes round differently.
    zero = round(-low / step)
    levels = np.clip(np.rint(array.astype(np.float64) / step) + zero, 0, _STEPS)
    inputs = [
        editor.constant(np.asarray(levels, np.uint8), name=f"{op.name}_quantized_const", near=op, dtype=dtypes.quint8),
        editor.constant(np.array(-zero * step, np.float32), name=f"{op.name}_quantized_min", near=op),
        editor.constant(np.array((_STEPS - zero) * step, np.float32), name=f"{op.name}_quantized_max", near=op),
    ]
    editor.replace(op, "Dequantize", inputs, {"T": dtypes.quint8, "mode": "MIN_FIRST"})
