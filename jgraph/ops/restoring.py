"""Ops that read a model's own files. They have values only while `jgraph.load` runs them: no run touches a file."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Protocol

from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph import Attr, define
from jgraph.program import Array, DType, Value, ValueType, dtypes, prims as p
from jgraph.program.primitives.control import MISSING


class ModelFiles(Protocol):
    def tensor(self, name: str, slice_spec: str) -> Array | None:
        """A tensor of the checkpoint, or part of one; None if the checkpoint lacks it."""

    def asset(self, name: str) -> bytes: ...


loading: ContextVar[ModelFiles | None] = ContextVar("loading", default=None)


def _texts(value: Value) -> list[str] | None:
    return None if value.constant is None else [item.decode(errors="replace") for item in value.constant.reshape(-1)]


def read_asset(filename: Value) -> tuple[str, bytes]:
    """Its name and its contents."""
    files, names = loading.get(), _texts(filename)
    if files is None or names is None or len(names) != 1:
        raise UnimplementedError(
            "It reads a file, which jgraph does only for the assets of a SavedModel that it loads."
        )
    return names[0], files.asset(names[0])


@define(
    "RestoreV2",
    "prefix: string, tensor_names: string, shape_and_slices: string -> tensors: dtypes",
    dtypes=Attr("list(type)"),
    stateful=True,
)
def _restore(prefix: Value, tensor_names: Value, shape_and_slices: Value, *, dtypes: Sequence[DType]) -> list[Value]:
    files, names, specs = loading.get(), _texts(tensor_names), _texts(shape_and_slices)
    if files is None or names is None or specs is None:
        raise UnimplementedError("A run reads no files. `jgraph.load` restores a model's checkpoint by itself.")
    if not len(names) == len(specs) == len(dtypes):
        raise InvalidArgumentError("It has different numbers of names, slices and types.")
    return [_restored(files, *each) for each in zip(names, specs, dtypes, strict=True)]


def _restored(files: ModelFiles, name: str, slice_spec: str, dtype: DType) -> Value:
    dtype = dtypes.plain(dtype)
    array = files.tensor(name, slice_spec) if dtype in dtypes.STORED else None
    if array is None:
        return MISSING.emit([], {}, [ValueType(dtype, None)])[0]
    if dtypes.dtype_of(array) is not dtype:
        raise InvalidArgumentError(
            f"The checkpoint has {name!r} as {dtypes.dtype_of(array)}, but the graph needs {dtype}."
        )
    return p.constant(array)
