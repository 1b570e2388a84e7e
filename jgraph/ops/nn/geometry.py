"""How the attributes of convolutions and pools map to those of the window primitives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jgraph.errors import UnimplementedError
from jgraph.graph import Attr, choice
from jgraph.program import Value, prims as p
from jgraph.program.primitives import windows
from jgraph.program.primitives.checks import require
from jgraph.program.primitives.windows import Ints

INTS = Attr("list(int)")
PADDING = choice("SAME", "VALID")
EXPLICIT_PADDING: dict[str, Any] = {
    "padding": choice("SAME", "VALID", "EXPLICIT"),
    "explicit_paddings": Attr("list(int)", ()),
}
FORMAT_2D = choice("NHWC", "NCHW", default="NHWC")
FORMAT_3D = choice("NDHWC", "NCDHW", default="NDHWC")


@dataclass(frozen=True)
class Layout:
    """An order of axes, such as "NCHW". The primitives have the channels last."""

    data_format: str

    def __post_init__(self) -> None:
        if self.data_format == "NCHW_VECT_C":
            raise UnimplementedError("The data_format NCHW_VECT_C is for GPUs only. Use NHWC or NCHW.")

    @property
    def rank(self) -> int:
        return len(self.data_format)

    @property
    def channel_axis(self) -> int:
        return self.data_format.index("C")

    @property
    def order(self) -> list[int]:
        """The batch axis, the spatial axes and the channel axis."""
        return [*(k for k in range(self.rank) if k != self.channel_axis), self.channel_axis]

    @property
    def inverse_order(self) -> list[int]:
        return [self.order.index(k) for k in range(self.rank)]

    def channels_last(self, x: Value, what: str = "the input") -> Value:
        return p.transpose(p.expect_rank(x, self.rank, what), self.order)

    def restored(self, x: Value) -> Value:
        """The inverse of `channels_last`."""
        return p.transpose(x, self.inverse_order)

    def sizes(self, sizes: Value, what: str) -> Value:
        """A vector with an item for each axis, with that of the channels last."""
        return p.gather(p.long(p.expect_shape(sizes, [self.rank], what)), self.order)

    def spatial(self, values: Sequence[int], name: str, neutral: int = 1) -> Ints:
        """The spatial items of an attribute that has one for each axis."""
        require(len(values) == self.rank, f"The attribute {name!r} needs {self.rank} items, but is {list(values)}.")
        batch, *spatial, channels = (values[k] for k in self.order)
        if (batch, channels) != (neutral, neutral):
            raise UnimplementedError(
                f"The attribute {name!r} must be {neutral} for the batch and the channels of {self.data_format}, "
                f"but is {list(values)}."
            )
        return tuple(spatial)


class Geometry:
    """Where an op's windows lie. Its methods take and give tensors with the channels last."""

    def __init__(self, attrs: Mapping[str, Any]) -> None:
        self.layout = layout = Layout(attrs.get("data_format", "NHWC"))
        self.attrs = {
            "strides": layout.spatial(attrs["strides"], "strides"),
            "dilations": layout.spatial(attrs.get("dilations", (1,) * layout.rank), "dilations"),
            "padding": self._amounts(attrs["padding"], attrs.get("explicit_paddings", ())),
        }

    def _amounts(self, padding: str, explicit: Ints) -> Ints:
        rank = self.layout.rank
        if padding != "EXPLICIT":
            require(not explicit, f"The attribute 'explicit_paddings' must be empty when 'padding' is {padding}.")
            return () if padding == "SAME" else (0, 0) * (rank - 2)
        require(len(explicit) == 2 * rank, f"The attribute 'explicit_paddings' needs {2 * rank} items: {explicit}.")
        before, after = (self.layout.spatial(explicit[side::2], "explicit_paddings", 0) for side in (0, 1))
        return tuple(amount for pair in zip(before, after, strict=True) for amount in pair)

    def patches(self, x: Value, window: Any, fill: Any = 0) -> Value:
        return windows.patches(x, fill, window, **self.attrs)

    def overlap_add(self, parts: Value, sizes: Value, window: Any) -> Value:
        return windows.overlap_add(parts, sizes, window, **self.attrs)
