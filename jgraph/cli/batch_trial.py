"""Tries whether a model's first axes are a batch, which its shapes alone cannot tell."""

import math

import numpy as np

from jgraph.errors import Error
from jgraph.program.dtypes import Array, dtype_of
from jgraph.runtime.model import Model, TensorSpec

# Unsorted, with both signs and a repeat, so that sorting, masking and deduplicating along the first axis all show.
_ROWS = (1, -1, -1)
_SECONDS = 20
# Of the largest result. It is loose, since an 8-bit model may round a row differently in a batch.
_TOLERANCE = 0.05


def mixes_rows(model: Model, entry: str) -> bool:
    """Whether made-up rows get other results alone than together. False also if the model cannot be tried."""
    specs = {name: x for name, x in model.entry_points[entry].inputs.items() if name not in model.defaults(entry)}
    batched = [name for name, x in specs.items() if x.shape and x.shape[0] is None]
    calls_users_code = any(step.primitive.name == "call_function" for step in model.program.walk())
    if not batched or calls_users_code or any(x.shape is None for x in specs.values()):
        return False
    try:
        inputs = {name: _made_up(x) for name, x in specs.items()}
        together = model.run(inputs, entry_point=entry, timeout=_SECONDS)
    except (Error, MemoryError):
        return False
    try:
        alone = [
            model.run(inputs | {name: inputs[name][[row]] for name in batched}, entry_point=entry, timeout=_SECONDS)
            for row in range(len(_ROWS))
        ]
    except Error:
        return True
    return not all(
        _is_row_of(whole, row, results[name]) for name, whole in together.items() for row, results in enumerate(alone)
    )


def _made_up(spec: TensorSpec) -> Array:
    shape = [len(_ROWS) if size is None else size for size in spec.shape or ()]
    signs = np.resize(np.repeat(_ROWS, math.prod(shape[1:])), shape)
    if spec.dtype.is_floating:
        return np.asarray(signs * np.random.default_rng(0).uniform(0.5, 1, shape[1:]), spec.dtype.dtype)
    if spec.dtype.name == "string":
        return np.where(signs > 0, b"1", b"0").astype(object)
    return np.asarray(signs > 0, spec.dtype.dtype)


def _is_row_of(whole: Array, row: int, alone: Array) -> bool:
    """An output with the same single row for any batch, such as a list of classes, belongs to each row."""
    expected = whole[[row]] if whole.shape[:1] == (len(_ROWS),) else whole
    if alone.shape[:1] != (1,) or alone.shape != expected.shape:
        return False
    if not dtype_of(whole).is_floating:
        return np.array_equal(alone, expected)
    scale = np.abs(np.nan_to_num(whole.astype(float), posinf=0, neginf=0)).max(initial=0)
    return np.allclose(alone.astype(float), expected.astype(float), rtol=0, atol=_TOLERANCE * scale, equal_nan=True)
