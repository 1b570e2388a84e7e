"""TensorProto and TensorShapeProto, to and from arrays and shapes."""

import math

import numpy as np

from jgraph import limits
from jgraph.errors import InvalidArgumentError
from jgraph.formats.tensorflow.varints import split_string_lengths
from jgraph.program import Array, DType, Shape, budget, dtypes, encoding, shapes
from jgraph.protos.tensor_pb2 import TensorProto, TensorShapeProto

# The field that lists a type's elements, and the NumPy type of that field's numbers.
_FIELDS = {
    dtypes.float32: ("float_val", "f4"),
    dtypes.float64: ("double_val", "f8"),
    dtypes.complex64: ("scomplex_val", "f4"),
    dtypes.complex128: ("dcomplex_val", "f8"),
    dtypes.float16: ("half_val", "i4"),
    dtypes.bfloat16: ("half_val", "i4"),
    dtypes.int64: ("int64_val", "i8"),
    dtypes.uint32: ("uint32_val", "u4"),
    dtypes.uint64: ("uint64_val", "u8"),
    dtypes.bool_: ("bool_val", "?"),
    dtypes.string: ("string_val", "O"),
}


def read_shape(message: TensorShapeProto) -> Shape:
    limits.require_rank(len(message.dim))
    return None if message.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in message.dim)


def write_shape(shape: Shape, message: TensorShapeProto) -> None:
    message.SetInParent()
    message.unknown_rank = shape is None
    for size in shape or ():
        message.dim.add(size=-1 if size is None else size)


def tensor_shape(message: TensorShapeProto, dtype: DType) -> tuple[int, ...]:
    """The shape of a stored tensor, if it is one that can be held."""
    shape = shapes.known(read_shape(message))
    if shape is None:
        raise InvalidArgumentError(
            f"A stored tensor has the shape {shapes.show(read_shape(message))}, which is not known."
        )
    budget.admit(shape, dtype.dtype)
    return shape


def read_tensor(message: TensorProto) -> Array | TensorProto:
    """A read-only array; or the message itself, for a type that no array holds."""
    dtype = dtypes.plain(dtypes.from_code(message.dtype))
    if dtype not in dtypes.STORED:
        return message
    shape = tensor_shape(message.tensor_shape, dtype)
    if content := message.tensor_content:
        if dtype is dtypes.string:
            content = b"".join(split_string_lengths(content, math.prod(shape)))
        return encoding.decode(memoryview(content), dtype, shape)
    count = math.prod(shape)
    listed = _listed(message, dtype)[:count]  # TensorFlow ignores spare values.
    if dtype is dtypes.string and len(listed):
        budget.admit_bytes(len(listed[-1]) * (count - len(listed)))
    if len(listed) == count:
        array = listed.reshape(shape)
    elif len(listed) <= 1:
        array = np.broadcast_to(listed.reshape(()) if len(listed) else dtypes.zeros((), dtype), shape)
    else:
        array = np.concatenate([listed, np.repeat(listed[-1:], count - len(listed))]).reshape(shape)
    array.flags.writeable = False
    return array


def _listed(message: TensorProto, dtype: DType) -> Array:
    field, stored = _FIELDS.get(dtype, ("int_val", "i4"))
    numbers = np.array(list(getattr(message, field)), stored)
    if dtype in dtypes.HALVES:
        return numbers.astype(np.uint16).view(dtype.dtype)
    if dtype.is_complex:
        return numbers[: len(numbers) // 2 * 2].view(dtype.dtype)
    return numbers.astype(dtype.dtype, copy=False)


def write_tensor(array: Array, message: TensorProto) -> None:
    message.dtype = dtypes.dtype_of(array).code  # type: ignore[assignment]
    write_shape(array.shape, message.tensor_shape)
    if array.dtype.kind == "O":
        message.string_val.extend(array.reshape(-1).tolist())
    else:
        message.tensor_content = bytes(encoding.encode(array))
