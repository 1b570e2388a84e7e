"""Changing a tensor's last axes, whatever its rank."""

from jgraph.program import Value, prims as p


def head(x: Value, length: Value, axis: int) -> Value:
    """The start of an axis, counted from the end, that has at least that length."""
    if x.shape is None or length.scalar() is None:
        return p.cut(x, 0, length, axis=axis)
    if x.shape[axis] == length.scalar():
        return x
    sizes: list[Value | None] = [None] * len(x.shape)
    sizes[axis] = length
    return p.expect_shape(p.cut(x, 0, length, axis=axis), sizes, "the shortened tensor")


def fitted(x: Value, length: Value | int) -> Value:
    """`x` with its last axis cut short, or extended with zeros."""
    missing = p.maximum(length - p.dim(x, -1), 0)
    if missing.scalar() != 0:
        x = p.concat([x, p.zeros(p.vector(p.cut(p.shape(x), 0, -1), missing), x.dtype)], -1)
    return head(x, p.long(length), -1)


def swapped_with_last(x: Value, axis: int) -> Value:
    """`x` with an axis, counted from the end, in the place of the last one. Doing it twice undoes it."""
    if axis == -1:
        return x
    rank = p.rank(x)
    return p.transpose(x, p.vector(p.iota(rank + axis), p.long([-1, *range(axis + 1, -1), axis]) + rank))
