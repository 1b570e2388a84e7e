"""Static shapes: a tuple with None for an unknown size, or None for an unknown rank."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from jgraph.errors import InvalidArgumentError

Dims: TypeAlias = tuple[int | None, ...]
Shape: TypeAlias = Dims | None
ShapeLike: TypeAlias = Sequence[int | None] | None


def as_shape(value: Iterable[Any] | None) -> Shape:
    """Read a user's shape, in which None or -1 is an unknown size."""
    if value is None:
        return None
    try:
        dims = tuple(None if size is None or size == -1 else operator.index(size) for size in value)
        if all(size is None or 0 <= size < 2**63 for size in dims):
            return dims
    except TypeError:
        pass
    raise InvalidArgumentError(f"{value!r} is not a shape. Give a list of sizes, with None for an unknown one.")


def show(shape: ShapeLike) -> str:
    return "[...]" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def known(shape: Shape) -> tuple[int, ...] | None:
    """The shape if every size is known."""
    return None if shape is None or None in shape else shape  # type: ignore[return-value]


def size(shape: Shape) -> int | None:
    dims = known(shape)
    return None if dims is None else math.prod(dims)


def compatible(a: Shape, b: Shape) -> bool:
    if a is None or b is None or a == b:
        return True
    return len(a) == len(b) and all(x is None or y is None or x == y for x, y in zip(a, b, strict=True))


def merge(a: Shape, b: Shape, what: str = "Shapes") -> Shape:
    """What is known of a shape that is both `a` and `b`."""
    if not compatible(a, b):
        raise InvalidArgumentError(f"{what} must match, but are {show(a)} and {show(b)}.")
    if a is None or b is None:
        return b if a is None else a
    return tuple(y if x is None else x for x, y in zip(a, b, strict=True))


def join(a: Shape, b: Shape) -> Shape:
    """What is known of a shape that is either `a` or `b`."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b, strict=True))


def broadcast(a: Shape, b: Shape) -> Shape:
    if a is None or b is None:
        return None
    if a == b or not b:
        return a
    rank = max(len(a), len(b))
    dims = []
    for x, y in zip((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b, strict=True):
        if x not in (1, None) and y not in (1, None, x):
            raise InvalidArgumentError(f"Shapes {show(a)} and {show(b)} do not broadcast together.")
        dims.append(y if x == 1 or (x is None and y != 1) else x)
    return tuple(dims)


def absorbs(shape: Shape, other: Shape) -> bool:
    """Whether broadcasting against `other` is sure to succeed, and to leave the shape as it is."""
    if shape is None or other is None or len(other) > len(shape):
        return other == ()
    aligned = zip(reversed(other), reversed(shape), strict=False)
    return all(size is not None and size in (1, own) for size, own in aligned)


def axis(position: int, rank: int) -> int:
    """An axis counted from the front."""
    if not -rank <= position < rank:
        raise InvalidArgumentError(f"Axis {position} is out of range for rank {rank}.")
    return position % rank
