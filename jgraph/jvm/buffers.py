"""Gives Java a buffer over an array's own memory."""

from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError, ResourceExhaustedError
from jgraph.jvm.machine import java_class
from jgraph.program import Array

_MAX_BYTES = 2**31 - 1
# Java's collector knows nothing of the memory that its buffers pin, so it is asked to run after this much.
_PINNED_BETWEEN_COLLECTIONS = 256 << 20
_pinned_since_collection = 0


class _Memory:
    """An array's bytes, claimed to be writable, that keep their `owner` alive.

    JPype frees a read-only array once its own buffer object is dropped, even if Java holds a view of it.
    """

    def __init__(self, array: Array, owner: Array | None) -> None:
        self._owner = owner
        self.__array_interface__ = {
            "shape": (array.nbytes,),
            "typestr": "|u1",
            "data": (array.ctypes.data, False),
            "version": 3,
        }

    def buffer(self) -> Any:
        import jpype.nio

        return jpype.nio.convertToDirectBuffer(np.asarray(self))


def unowned_buffer(array: Array) -> Any:
    """A buffer over a contiguous array of under 2 GiB, which pins nothing: Java must not use it once the array dies."""
    return _Memory(array, None).buffer()


def as_buffer(array: Array) -> Any:
    """A direct little-endian `java.nio.ByteBuffer` over the array, which Java may write unless it is read-only.

    Nothing is copied, unless the array is not contiguous or not little-endian: Java then gets a read-only
    copy. The array lives until Java has dropped the buffer and every view of it.
    """
    global _pinned_since_collection
    if not isinstance(array, np.ndarray) or array.dtype.hasobject:
        raise InvalidArgumentError("Only a NumPy array of numbers can be a buffer. Use `jgraph.to_java` for a Tensor.")
    if array.nbytes > _MAX_BYTES:
        raise ResourceExhaustedError(
            f"A Java buffer holds under 2 GiB, but the array has {array.nbytes} bytes. Split it."
        )
    order = java_class("java.nio.ByteOrder").LITTLE_ENDIAN
    _pinned_since_collection += array.nbytes
    if _pinned_since_collection > _PINNED_BETWEEN_COLLECTIONS + array.nbytes:
        _pinned_since_collection = array.nbytes
        java_class("java.lang.System").gc()
    little = array.dtype.newbyteorder("<") if array.dtype.byteorder == ">" else array.dtype
    laid_out = np.asarray(array, little, order="C")
    buffer = _Memory(laid_out, laid_out).buffer()
    is_shared = array.flags.writeable and laid_out.ctypes.data == array.ctypes.data
    return (buffer if is_shared else buffer.asReadOnlyBuffer()).order(order)
