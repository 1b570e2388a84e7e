"""`x[...]` on an Output, with the meaning that it has in NumPy."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.graph.building import adding_ops, apply, apply_all, as_output, graph_of
from jgraph.graph.core import BaseGraph, Output
from jgraph.program import dtypes, shapes

_BEYOND_ANY_SIZE = 2**62
_WHOLE_AXIS = slice(None)


def subscript(x: Output, given: Any) -> Output:
    items = given if isinstance(given, tuple) else (given,)
    indices = list(filter(_is_index, items))
    # A tensor of unknown rank may hold any number of indices if it is alone. Beside others, it must be a scalar.
    if not any(_is_array(index, if_unknown=len(indices) == 1) for index in indices):
        return _sliced(x, items)
    with adding_ops(x, indices) as graph:
        return _indexed(as_output(x, graph), [_as_indices(item, graph) if _is_index(item) else item for item in items])


def _is_index(item: Any) -> bool:
    return not (item is None or item is ... or isinstance(item, slice))


def _is_array(index: Any, *, if_unknown: bool) -> bool:
    if isinstance(index, Output):
        return if_unknown if index.shape is None else index.shape != ()
    return isinstance(index, list | tuple | range) or (isinstance(index, np.ndarray) and index.ndim > 0)


def _sliced(x: Output, items: Sequence[Any]) -> Output:
    """NumPy's basic indexing, in which an index or a bound may also be a scalar Output."""
    begin: list[Any] = []
    end: list[Any] = []
    strides: list[Any] = []
    masks = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
    with x.graph.store.transaction():
        for k, item in enumerate(items):
            start, stop, step = 0, 0, 1
            if item is None or item is ...:
                masks["new_axis_mask" if item is None else "ellipsis_mask"] |= 1 << k
            elif isinstance(item, slice):
                masks["begin_mask"] |= (item.start is None) << k
                masks["end_mask"] |= (item.stop is None) << k
                given = zip((item.start, item.stop, item.step), (start, stop, step), strict=True)
                start, stop, step = (default if bound is None else _index(bound) for bound, default in given)
            else:
                masks["shrink_axis_mask"] |= 1 << k
                start = _index(item)
                stop = start + 1
            begin.append(start)
            end.append(stop)
            strides.append(step)
        every = begin + end + strides
        wide = any(b.dtype is dtypes.int64 if isinstance(b, Output) else not -(2**31) <= b < 2**31 for b in every)
        dtype = dtypes.int64 if wide else dtypes.int32
        bounds = [[_as_bound(b, dtype) for b in part] for part in (begin, end, strides)]
        return apply("StridedSlice", x, *bounds, graph=graph_of(x, bounds), name="strided_slice", Index=dtype, **masks)


def _as_bound(bound: Output | int, dtype: dtypes.DType) -> Output | int:
    if isinstance(bound, Output):
        return bound if bound.dtype is dtype else apply("Cast", bound, DstT=dtype)
    return max(-_BEYOND_ANY_SIZE, min(bound, _BEYOND_ANY_SIZE))


def _index(item: Any) -> Any:
    if isinstance(item, Output):
        if item.dtype.is_integer and not item.shape:
            return item if item.dtype in dtypes.INDICES else _widened(item)
    elif not isinstance(item, bool) and hasattr(item, "__index__") and getattr(item, "ndim", 0) == 0:
        return operator.index(item)
    raise _not_an_index(item)


def _not_an_index(item: Any) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"{item!r:.80} cannot be an index: use integers, slices of integers, None, `...`, "
        "arrays of integers, or masks of one or more axes."
    )


def _widened(indices: Output) -> Output:
    if indices.dtype is dtypes.uint64:  # A larger one would turn negative, and count from the end.
        indices = apply("Minimum", indices, _BEYOND_ANY_SIZE)
    return indices if indices.dtype is dtypes.int64 else apply("Cast", indices, DstT=dtypes.int64)


def _as_indices(item: Any, graph: BaseGraph) -> Output:
    """An int64 tensor or a mask."""
    is_empty = isinstance(item, list | tuple | range) and not item
    tensor = as_output(item, graph, dtypes.int64 if is_empty else None)
    if tensor.dtype.is_integer:
        return _widened(tensor)
    if tensor.dtype is dtypes.bool_ and tensor.shape is None:
        raise InvalidArgumentError(f"The rank of the mask {tensor.name!r} is not known. Use `ops.boolean_mask`.")
    if tensor.dtype is not dtypes.bool_ or not tensor.shape:
        raise _not_an_index(item)
    return tensor


def _indexed(x: Output, items: Sequence[Any]) -> Output:
    """NumPy's advanced indexing. The slices are taken first, and leave whole each axis that a tensor indexes."""
    slices: list[Any] = []
    starts: list[tuple[int, Output]] = []
    for item in items:
        if isinstance(item, Output):
            starts.append((len(slices), item))
            slices += [_WHOLE_AXIS] * (len(item.shape or ()) if item.dtype is dtypes.bool_ else 1)
        else:
            slices.append(item)
    x = _sliced(x, slices)
    ellipsis = next((k for k, item in enumerate(slices) if item is ...), len(slices))
    picks: dict[int, Output] = {}  # the indices for each axis
    for start, item in starts:
        axis = start if start < ellipsis else start - len(slices)
        found = _true_positions(item, x, axis) if item.dtype is dtypes.bool_ else [_from_the_front(item, x, axis)]
        picks.update(enumerate(found, axis))
    if len(picks) == 1:
        ((axis, indices),) = picks.items()
        return apply("GatherV2", x, indices, axis, name="gather")
    places = [k for k, item in enumerate(items) if isinstance(item, Output)]
    return _gathered(x, picks, side_by_side=places[-1] - places[0] < len(places))


def _sizes(x: Output) -> Output:
    return apply("Shape", x, out_type=dtypes.int64)


def _from_the_front(indices: Output, x: Output, axis: int) -> Output:
    """An index that is out of range stays as it was given, for the error to show."""
    size = _sizes(x)[axis]
    return apply("SelectV2", (indices < 0) & (indices >= -size), indices + size, indices)


def _true_positions(mask: Output, x: Output, axis: int) -> list[Output]:
    """For each axis of the mask, the indices of its true elements."""
    rank = len(mask.shape or ())
    covered = slice(axis, axis + rank or None)
    if x.shape is not None:
        shapes.merge(mask.shape, x.shape[covered], "The shapes of the mask and of the axes that it covers")
    # AddN never broadcasts, so it fails at run time on a mask of the wrong shape.
    flags = [apply("Cast", mask, DstT=dtypes.int32), apply("Fill", _sizes(x)[covered], 0)]
    return apply_all("Unpack", apply("Where", apply("AddN", flags, name="mask")), num=rank, axis=1)


def _gathered(x: Output, picks: dict[int, Output], *, side_by_side: bool) -> Output:
    """The indices broadcast together. Their axes replace the indexed ones if they stand side by side, or else lead."""
    zeros = apply("ZerosLike", sum(picks.values()))
    if x.shape is None or zeros.shape is None:
        raise InvalidArgumentError(
            f"To index several axes of {x!r} by tensors, every rank must be known. Use `ops.ensure_shape`."
        )
    axes = [axis % len(x.shape) for axis in picks]
    others = [axis for axis in range(len(x.shape)) if axis not in axes]
    indices = apply("Pack", [each + zeros for each in picks.values()], axis=-1)
    result = apply("GatherNd", apply("Transpose", x, axes + others), indices, name="gather")
    if not side_by_side or axes[0] == 0:
        return result
    new, rank = len(zeros.shape), len(zeros.shape) + len(others)
    return apply("Transpose", result, [*range(new, new + axes[0]), *range(new), *range(new + axes[0], rank)])
