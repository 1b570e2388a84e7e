"""What the primitives that read image files share.

Each reads its format's headers itself, and leaves to Pillow only the unpacking of the pixels. So the size is known
before anything is allocated, and no library's way with palettes, color profiles or animation changes a number.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError, ResourceExhaustedError
from jgraph.program import budget, dtypes
from jgraph.program.dtypes import Array, DType
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.values import Value

_MOST_SAMPLES = 2**29 - 1


def require_file(contents: Value) -> None:
    common_dtype(contents, among=[dtypes.string])
    require_rank(contents, "the image data", 0, 0)


def channel_count(channels: int, allowed: Collection[int]) -> int | None:
    """The size of the last axis, which for 0 the file decides."""
    require(channels in allowed, f"An image cannot be decoded to {channels} channels.")
    return channels or None


def damaged(kind: str, fault: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"The {kind} data is damaged: {fault}. Copy or save the image again.")


def admit(height: int, width: int, channels: int, dtype: DType = dtypes.uint8, frames: int = 1) -> None:
    """Refuse the size that a file declares, unless the limits allow it."""
    if height * width * channels > _MOST_SAMPLES:
        raise ResourceExhaustedError(
            f"An image of {height} by {width} pixels and {channels} channels is past the limit of "
            f"{_MOST_SAMPLES:,} values. Make it smaller."
        )
    budget.admit((frames, height, width, channels), dtype.dtype)


def unpacked(kind: str, mode: str, height: int, width: int, data: bytes, decoder: str, *settings: Any) -> Array:
    """The pixels that one of Pillow's decoders makes of the data, as [height, width, channels]."""
    from PIL import Image  # Importing it takes time that most programs need not spend.

    try:
        image = Image.frombytes(mode, (width, height), data, decoder, *settings)
    except (ValueError, OSError):
        raise damaged(kind, "its pixels cannot be unpacked") from None
    return np.asarray(image).reshape(height, width, -1)
