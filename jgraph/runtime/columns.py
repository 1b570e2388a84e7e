"""Takes a model's inputs from the columns of a table, such as a pandas or Polars DataFrame or an Arrow Table."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from jgraph.errors import InvalidArgumentError, errors_within, suggestion
from jgraph.program import Array, Entry, Value, dtypes

# After an input's name, the key of the metadata that lists, as JSON, the columns of which that input is a matrix.
COLUMNS_SUFFIX = ".columns"


class Table(Protocol):
    @property
    def columns(self) -> Any: ...

    def __getitem__(self, label: Any, /) -> Any: ...


def is_table(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "__getitem__") and not isinstance(value, Mapping)


def table_inputs(table: Any, entry: Entry, metadata: Mapping[str, str]) -> dict[str, Array]:
    """The columns that the entry point's inputs name. Any other column is ignored."""
    labels = list(getattr(table, "column_names", None) or table.columns)
    inputs = {}
    for name, parameter in zip(entry.inputs, entry.body.parameters, strict=True):
        if parts := _listed_columns(metadata, name):
            inputs[name] = np.stack([_column(table, _label(labels, part), parameter) for part in parts], axis=-1)
        elif name not in entry.defaults or _matches(labels, name):
            values = _column(table, _label(labels, name), parameter)
            # A column of numbers also fits an input of shape [rows, 1].
            lacks_axis = parameter.rank == values.ndim + 1 and parameter.shape and parameter.shape[-1] == 1
            inputs[name] = values[..., None] if lacks_axis else values
    return inputs


def _listed_columns(metadata: Mapping[str, str], name: str) -> list[str]:
    try:
        listed = json.loads(metadata.get(name + COLUMNS_SUFFIX, "[]"))
    except (ValueError, RecursionError):
        listed = None
    if not (isinstance(listed, list) and all(isinstance(item, str) for item in listed)):
        raise InvalidArgumentError(f"The metadata {name + COLUMNS_SUFFIX!r} must be a JSON list of names of columns.")
    return listed


def _matches(labels: Sequence[Any], name: str) -> list[Any]:
    """Exporters put underscores in place of spaces and punctuation, so an input's name may have lost those."""

    def plain(text: str) -> str:
        return re.sub(r"\W", "_", text).lstrip("_")

    short = name.removesuffix(":0")
    exact = [label for label in labels if str(label) in (name, short)]
    return exact or [label for label in labels if plain(str(label)) == plain(short)]


def _label(labels: Sequence[Any], name: str) -> Any:
    found, texts = _matches(labels, name), list(map(str, labels))
    if len(found) > 1:
        raise InvalidArgumentError(f"The columns {found} could all be the input {name!r}. Rename all but one.")
    if not found:
        raise InvalidArgumentError(
            f"The model needs a column {name!r}, but the table has: {', '.join(texts):.500}.{suggestion(name, texts)} "
            "To feed several columns as one matrix, give a dict from the input's name to those columns."
        )
    return found[0]


def _column(table: Any, label: Any, parameter: Value) -> Array:
    with errors_within(f"The column {label!r}"):
        values = np.asarray(table[label])
        if not values.dtype.hasobject:
            return dtypes.as_array(values, parameter.dtype)
        if not len(values):
            return dtypes.zeros((0, *(size or 0 for size in (parameter.shape or ())[1:])), parameter.dtype)
        # Each cell holds a string, a Python number, or a row's list or array.
        cells = [cell.tolist() if isinstance(cell, np.ndarray) and cell.dtype.hasobject else cell for cell in values]
        return dtypes.as_array(cells, parameter.dtype)
