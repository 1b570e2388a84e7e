"""Ops that make a table. A named table lasts between runs, and an anonymous one is new each time that its op runs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from jgraph.errors import UnimplementedError
from jgraph.graph import ShapeAttr, Trait, define
from jgraph.ops.tables.storage import KEY_TYPES, Buckets, Layout, define_v1_and_v2
from jgraph.ops.variables import shared_cell
from jgraph.program import DType, Value, dtypes, shapes, tracing
from jgraph.program.primitives.cells import new_cell
from jgraph.program.primitives.checks import require

_TYPES: dict[str, Any] = {"key_dtype": DType, "value_dtype": DType}
_NAMED: dict[str, Any] = {"container": "", "shared_name": "", "use_node_name_sharing": False, "traits": Trait.TABLE}
_VECTORS: dict[str, Any] = {**_TYPES, "value_shape": ShapeAttr(())}
_DENSE: dict[str, Any] = {**_VECTORS, "initial_num_buckets": 131072, "max_load_factor": 0.8}
_RESERVED = "empty_key: key_dtype, deleted_key: key_dtype"


def _buckets(reserved: tuple[Value, ...], count: int, load_factor: float) -> Buckets:
    keys = [key.constant for key in reserved if key.constant is not None]
    if len(keys) < len(reserved):
        raise UnimplementedError("A dense table's empty_key and deleted_key must be constants.")
    is_alike = len({key.shape for key in keys}) == 1 and keys[0].ndim <= 1
    require(is_alike, "empty_key and deleted_key must be scalars, or vectors of one length.")
    require(len(keys) == 1 or not np.array_equal(keys[0], keys[1]), "empty_key and deleted_key cannot be equal.")
    require(count >= 4 and count.bit_count() == 1, f"initial_num_buckets must be a power of 2 from 4, but is {count}.")
    require(0 < load_factor < 1, f"max_load_factor must be between 0 and 1, but is {load_factor:g}.")
    return Buckets(np.stack(keys), count, load_factor)


def _lowering(*, is_mutable: bool) -> Callable[..., Value]:
    def lower(*reserved: Value, **attrs: Any) -> Value:
        key_dtype, value_dtype = attrs["key_dtype"], attrs["value_dtype"]
        if key_dtype not in KEY_TYPES or value_dtype not in dtypes.STORED:
            raise UnimplementedError(f"A table cannot have the key_dtype {key_dtype} and value_dtype {value_dtype}.")
        value_shape = shapes.known(attrs.get("value_shape", ()))
        if value_shape is None or len(value_shape) > 1:
            raise UnimplementedError("A table's values must be scalars, or vectors of a known length.")
        handle = shared_cell(attrs["container"], attrs["shared_name"]) if "shared_name" in attrs else new_cell()
        if any(key.constant is None for key in reserved) and not tracing.compiling():
            return handle
        buckets = _buckets(reserved, attrs["initial_num_buckets"], attrs["max_load_factor"]) if reserved else None
        return Layout(is_mutable, key_dtype, value_dtype, value_shape, buckets).describing(handle)

    return lower


_fixed, _mutable = _lowering(is_mutable=False), _lowering(is_mutable=True)
_define = functools.partial(define, stateful=True)

for _op_type, _attrs, _lower in (
    ("HashTable", _TYPES, _fixed),
    ("MutableHashTable", _TYPES, _mutable),
    ("MutableHashTableOfTensors", _VECTORS, _mutable),
):
    define_v1_and_v2(_op_type, "-> HANDLE", **_NAMED, **_attrs)(_lower)
    _define(f"Anonymous{_op_type}", "-> table_handle: resource", **_attrs)(_lower)

_define("MutableDenseHashTable", "empty_key: key_dtype -> table_handle: &string", **_NAMED, **_DENSE)(_mutable)
_define("MutableDenseHashTableV2", f"{_RESERVED} -> table_handle: resource", **_NAMED, **_DENSE)(_mutable)
_define("AnonymousMutableDenseHashTable", f"{_RESERVED} -> table_handle: resource", **_DENSE)(_mutable)
