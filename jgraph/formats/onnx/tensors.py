"""ONNX's element types, shapes and tensors, as jgraph's."""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from jgraph import files, limits
from jgraph.errors import DataLossError, InvalidArgumentError, UnimplementedError
from jgraph.formats.model_folder import require_plain_file
from jgraph.program import Array, DType, Shape, dtypes

_DTYPES: dict[int, DType] = {
    TensorProto.FLOAT: dtypes.float32, TensorProto.DOUBLE: dtypes.float64, TensorProto.FLOAT16: dtypes.float16,
    TensorProto.BFLOAT16: dtypes.bfloat16, TensorProto.INT8: dtypes.int8, TensorProto.INT16: dtypes.int16,
    TensorProto.INT32: dtypes.int32, TensorProto.INT64: dtypes.int64, TensorProto.UINT8: dtypes.uint8,
    TensorProto.UINT16: dtypes.uint16, TensorProto.UINT32: dtypes.uint32, TensorProto.UINT64: dtypes.uint64,
    TensorProto.BOOL: dtypes.bool_, TensorProto.STRING: dtypes.string, TensorProto.COMPLEX64: dtypes.complex64,
    TensorProto.COMPLEX128: dtypes.complex128,
}  # fmt: skip
_CODES = {dtype: code for code, dtype in _DTYPES.items()}


def dtype_of(code: int) -> DType:
    """The type that ONNX gives this number, as in the attribute `to` of Cast. Refuses one that jgraph lacks."""
    if code not in _DTYPES:
        name = TensorProto.DataType.Name(code) if code in TensorProto.DataType.values() else code
        raise UnimplementedError(f"jgraph has no tensors of the ONNX type {name}.")
    return _DTYPES[code]


def code_of(dtype: DType) -> int:
    """ONNX's number for a type."""
    return _CODES[dtype]


def shape_of(declared: onnx.TypeProto.Tensor) -> Shape:
    """A size that has only a name, such as "batch", is unknown. So is -1, which some exporters write."""
    if not declared.HasField("shape"):
        return None
    limits.require_rank(len(declared.shape.dim))
    return tuple(d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else None for d in declared.shape.dim)


def array_of(tensor: TensorProto, folder: Path | None) -> Array:
    """A tensor's elements, read-only. `folder` is the model's, where its external data lies."""
    dtype, shape = dtype_of(tensor.data_type), tuple(tensor.dims)
    size = _checked_bytes(shape, dtype)
    try:
        if dtype is dtypes.string:
            array = np.array(list(tensor.string_data), object).reshape(shape).copy()
        elif tensor.data_location == TensorProto.EXTERNAL:
            array = np.frombuffer(_external_data(tensor, folder, size), dtype.dtype).reshape(shape)
        else:
            array = numpy_helper.to_array(tensor)
    except (InvalidArgumentError, DataLossError):
        raise
    except (ValueError, TypeError, OverflowError):
        raise DataLossError(
            f"The data of the tensor {tensor.name!r} does not fit its shape, {list(shape)}. Get the model again."
        ) from None
    if dtype is dtypes.bool_:
        array = np.asarray(array.view(np.uint8) != 0)
    array.flags.writeable = False
    return array


def dense_array_of(sparse: onnx.SparseTensorProto, folder: Path | None) -> Array:
    values, indices, shape = array_of(sparse.values, folder), array_of(sparse.indices, folder), tuple(sparse.dims)
    _checked_bytes(shape, dtypes.dtype_of(values))
    try:
        dense = np.full(shape, b"" if values.dtype == object else 0, values.dtype)
        np.put(dense, indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), shape), values)
    except (ValueError, TypeError, IndexError):
        raise DataLossError(
            f"The indices of the sparse tensor {sparse.values.name!r} do not fit its shape. Get the model again."
        ) from None
    dense.flags.writeable = False
    return dense


def _checked_bytes(shape: tuple[int, ...], dtype: DType) -> int:
    limits.require_rank(len(shape))
    if any(size < 0 for size in shape):
        raise DataLossError(f"A tensor has the shape {list(shape)}, with a negative size. Get the model again.")
    size = math.prod(shape) * dtype.dtype.itemsize
    limits.require_tensor_bytes(size)
    return size


def _external_data(tensor: TensorProto, folder: Path | None, size: int) -> bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    if folder is None:
        raise InvalidArgumentError(f"The tensor {tensor.name!r} lies in another file. Load the model by its path.")
    path, offset = folder / entries.get("location", ""), int(entries.get("offset", 0))
    require_plain_file(folder, path)
    if offset < 0 or int(entries.get("length", size)) not in (0, size):
        raise ValueError
    data = files.read_range(path, offset, size)
    if len(data) < size:
        raise DataLossError(f"{path} ends before the tensor {tensor.name!r} does. Get the file again.")
    return data
