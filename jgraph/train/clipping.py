"""Limits the size of gradients."""

from collections.abc import Sequence

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Output, adding_ops, apply, as_output
from jgraph.ops.gradient_rules import cast_to, sum_all
from jgraph.program import dtypes
from jgraph.train.settings import require_positive


def clip_by_global_norm(gradients: Sequence[Output], clip_norm: float | Output) -> tuple[list[Output], Output]:
    """The gradients, scaled down alike so that their joint Euclidean norm is at most `clip_norm`, and the norm before.

    As in TensorFlow, every result is NaN if any gradient is not finite.
    """
    are_floats = isinstance(gradients, list | tuple) and all(
        isinstance(x, Output) and x.dtype.is_floating for x in gradients
    )
    if not (are_floats and gradients):
        raise InvalidArgumentError(f"gradients must be a list of float Outputs, but is {gradients!r:.80}.")
    if not isinstance(clip_norm, Output):
        require_positive(clip_norm=clip_norm)
    elif not clip_norm.dtype.is_floating or clip_norm.shape not in (None, ()):
        raise InvalidArgumentError(f"clip_norm must be one float, but is {clip_norm!r}.")
    with adding_ops(gradients, clip_norm) as graph, graph.name_scope("clip_by_global_norm"):
        # The squares of the very gradients that need clipping could overflow a narrower type.
        wide = [cast_to(as_output(x, graph), dtypes.float64) for x in gradients]
        norm = apply("Sqrt", apply("AddN", [sum_all(x * x) for x in wide]))
        limit = cast_to(as_output(clip_norm, graph, dtypes.float64), dtypes.float64)
        scale = limit / apply("Maximum", norm, limit) + norm * 0.0  # The last term is NaN if the norm is infinite.
        clipped = [cast_to(x * scale, given.dtype) for x, given in zip(wide, gradients, strict=True)]
        is_wide = any(x.dtype is dtypes.float64 for x in gradients)
        return clipped, norm if is_wide else cast_to(norm, dtypes.float32)
