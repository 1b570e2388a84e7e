"""Applying an op that works on the last axis to another."""

from collections.abc import Callable

from jgraph.graph import Output, apply


def along_last_axis(x: Output, axis: int, build: Callable[[Output, str | None], Output], name: str | None) -> Output:
    """Apply an op that works on the last axis to another one. `build` takes its operand and a name."""
    if axis == -1:
        return build(x, name)
    axes = apply("Range", 0, apply("Rank", x), 1)
    chosen, last = axes[axis], axes[-1]
    swap = apply("SelectV2", apply("Equal", axes, last), chosen, axes)
    swap = apply("SelectV2", apply("Equal", axes, chosen), last, swap)
    return apply("Transpose", build(apply("Transpose", x, swap), None), swap, name=name)
