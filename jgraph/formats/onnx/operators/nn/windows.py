"""Where the windows of a convolution or a pool lie. The tensors here have their channels last."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from jgraph import limits, ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node
from jgraph.formats.onnx.operators.nn.shaping import Size, chosen, is_zero, larger, product, reshaped, smaller, vector
from jgraph.graph import Output, apply

Pads = Sequence[tuple[Size, Size]]  # before and after each spatial axis


def per_axis(node: Node, name: str, count: int, least: int) -> list[int]:
    """An attribute with `count` items, which default to the least that they may be."""
    values: list[int] = node.attr(name) or [least] * count
    if len(values) != count or min(values, default=least) < least:
        raise InvalidArgumentError(f"Its attribute {name!r} needs {count} items of at least {least}, but is {values}.")
    return values


def padded(x: Output, pads: Pads, fill: float = 0) -> Output:
    amounts = [0, 0, *itertools.chain(*pads), 0, 0]
    if all(map(is_zero, amounts)):
        return x
    flat = vector(amounts)
    pairs = reshaped(flat, -1, 2) if isinstance(flat, Output) else np.reshape(flat, (-1, 2))
    return ops.pad(x, pairs, constant_values=fill or None)


class Windows:
    def __init__(self, node: Node, kernel: Sequence[Size]) -> None:
        self.kernel, self.count = list(kernel), len(kernel)
        if not kernel:
            raise InvalidArgumentError("Its input needs at least one spatial axis.")
        self.strides, self.dilations = (per_axis(node, name, self.count, 1) for name in ("strides", "dilations"))
        self.spans = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, self.dilations, strict=True)]
        self.auto_pad = chosen(node, "auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "", default="NOTSET")
        pads = [0] * 2 * self.count if self.auto_pad == "VALID" else per_axis(node, "pads", 2 * self.count, 0)
        self.explicit_pads: Pads = list(zip(pads[: self.count], pads[self.count :], strict=True))
        self.is_same = self.auto_pad.startswith("SAME")
        self._rounds_up = bool(node.attr("ceil_mode"))

    def shared(self, total: Size) -> tuple[Size, Size]:
        """An amount of padding, divided between the two ends of an axis."""
        half = total // 2
        return (half, total - half) if self.auto_pad == "SAME_UPPER" else (total - half, half)

    def pads(self, sizes: Sequence[Size]) -> Pads:
        """The padding that the attributes ask for."""
        if not self.is_same:
            return self.explicit_pads
        axes = zip(sizes, self.strides, self.spans, strict=True)
        return [self.shared(span - 1 if step == 1 else larger(span - 1 - (n - 1) % step, 0)) for n, step, span in axes]

    def reach(self, sizes: Sequence[Size]) -> Pads:
        """The padding that holds every window. With `ceil_mode`, the last one may overhang that of the attributes."""
        result = []
        for size, (before, after), stride, span in zip(sizes, self.pads(sizes), self.strides, self.spans, strict=True):
            if self._rounds_up and stride > 1:
                # No window starts in the padding at the end.
                last = smaller(size + before + after - span + stride - 1, size + before - 1) // stride
                result.append((before, larger(last * stride + span - size - before, 0)))
            else:
                result.append((before, after))
        return result

    def steps(self, sizes: Sequence[Size]) -> list[Size]:
        """The number of windows along each axis."""
        axes = zip(sizes, self.reach(sizes), self.strides, self.spans, strict=True)
        return [(size + before + after - span) // stride + 1 for size, (before, after), stride, span in axes]

    def taps(self, x: Output) -> Iterator[Output]:
        """For each place in the window, what it sees of a padded tensor."""
        kernel = [size for size in self.kernel if isinstance(size, int)]
        limits.require("nodes", int(np.prod(kernel, dtype=object)), "The places in a window")
        for place in itertools.product(*map(range, kernel)):
            axes = zip(place, kernel, self.dilations, self.strides, strict=True)
            yield x[(slice(None), *(slice(k * gap, (k + 1 - n) * gap or None, step) for k, n, gap, step in axes))]

    def convolved(self, op: Callable[..., Output], x: Output, pads: Pads = ()) -> Output:
        """Call `op(x, **attrs)`, which adds a convolution op."""
        return self._slid(op, x, pads, dilations=self._for_every_axis(self.dilations))

    def pooled(self, op_type: str, x: Output, pads: Pads = ()) -> Output:
        op = partial(apply, f"{op_type}3D" if self.count == 3 else op_type)
        return self._slid(op, x, pads, ksize=self._for_every_axis(self.kernel))

    def _slid(self, op: Callable[..., Output], x: Output, pads: Pads, **attrs: Any) -> Output:
        """The ops have two or three spatial axes, so a single axis gains a height of 1."""
        attrs |= {"strides": self._for_every_axis(self.strides), "padding": "VALID"}
        amounts = list(itertools.chain(*pads))
        if not all(map(is_zero, amounts)):
            attrs |= {"padding": "EXPLICIT", "explicit_paddings": [0] * (6 - len(amounts)) + [*amounts, 0, 0]}
        return ops.squeeze(op(ops.expand_dims(x, 1), **attrs), [1]) if self.count == 1 else op(x, **attrs)

    def _for_every_axis(self, values: Sequence[Size]) -> list[Size]:
        return [1, 1, *values, 1] if self.count == 1 else [1, *values, 1]

    def can_pad(self, pads: Pads) -> bool:
        """Whether a convolution op or a max pool op can take this padding as an attribute."""
        return self.count < 3 and all(isinstance(amount, int) for pair in pads for amount in pair)

    @property
    def area(self) -> Size:
        return product(self.kernel)
