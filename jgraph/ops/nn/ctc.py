"""Reading labels off the output of a model that was trained with connectionist temporal classification."""

from typing import Any

from jgraph.graph import Operand, Output, adding_ops, apply, apply_all, define, types, zero_gradient
from jgraph.ops.row_partitions import longest, places_of
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, float64
from jgraph.program.primitives.beam_search import ctc_beam_search
from jgraph.program.primitives.checks import require

__all__ = ["ctc_beam_search_decoder"]

LOGITS = types((float32, float64), float32)


def batch_major(logits: Value, lengths: Value) -> tuple[Value, Value]:
    """The logits as [batch, steps, classes], and the lengths, checked to fit them."""
    logits = p.transpose(p.expect_rank(logits, 3, "the logits"), [1, 0, 2])
    lengths, steps = p.long(p.expect_shape(lengths, [p.dim(logits, 0)], "the lengths")), p.dim(logits, 1)
    p.require(steps > 0, "The logits must have at least one step.")
    p.require(lengths <= steps, "The lengths {} exceed the {} steps of the logits.", lengths, steps)
    return logits, lengths


def log_probabilities(logits: Value) -> Value:
    """In float64, since they are summed over many steps."""
    wide = p.cast(logits, float64)
    shifted = wide - p.reduce_max(wide, 2, keep=True)
    return shifted - p.log(p.reduce_sum(p.exp(shifted), 2, keep=True))


def _sparse(labels: Value, is_kept: Value, merge_repeated: bool) -> list[Value]:
    """The kept labels of each row, as a sparse tensor."""
    if merge_repeated:
        is_kept = is_kept & p.not_equal(labels, p.cut(p.pad(labels, [[0, 0], [1, 0]], -1), None, -1, axis=1))
    counts = p.reduce_sum(p.long(is_kept), 1)
    return [
        p.stack(places_of(counts), 1),
        p.gather(p.flat(labels), p.positions(p.flat(is_kept))),
        p.vector(p.dim(labels, 0), longest(counts)),
    ]


@define(
    "CTCGreedyDecoder",
    "inputs: T, sequence_length: int32"
    " -> decoded_indices: int64, decoded_values: int64, decoded_shape: int64, log_probability: T",
    merge_repeated=False,
    blank_index=-1,
    T=LOGITS,
)
def _greedy_decoder(logits: Value, lengths: Value, *, merge_repeated: bool, blank_index: int) -> list[Value]:
    logits, lengths = batch_major(logits, lengths)
    steps, classes = p.dim(logits, 1), p.dim(logits, 2)
    blank = p.front_axis(blank_index, classes)
    p.require((blank >= 0) & (blank < classes), f"blank_index {blank_index} is not one of {{}} classes.", classes)
    labels, is_inside = p.arg_extreme(logits, 2, largest=True), p.iota(steps) < p.expand_dims(lengths, 1)
    return [
        *_sparse(labels, is_inside & p.not_equal(labels, blank), merge_repeated),
        p.reduce_sum(p.select(is_inside, -p.reduce_max(logits, 2), 0), 1, keep=True),
    ]


@define(
    "CTCBeamSearchDecoder",
    "inputs: T, sequence_length: int32 -> decoded_indices: top_paths*int64, decoded_values: top_paths*int64,"
    " decoded_shape: top_paths*int64, log_probability: T",
    beam_width=int,
    merge_repeated=True,
    T=LOGITS,
)
def _beam_search_decoder(
    logits: Value, lengths: Value, *, beam_width: int, top_paths: int, merge_repeated: bool
) -> list[Value]:
    require(1 <= top_paths <= beam_width, f"top_paths must be from 1 to beam_width, {beam_width}, but is {top_paths}.")
    logits, lengths = batch_major(logits, lengths)
    labels, totals = ctc_beam_search(
        log_probabilities(logits), p.maximum(lengths, 0), width=beam_width, paths=top_paths
    )
    paths = [p.gather(labels, k, 1) for k in range(top_paths)]
    parts = zip(*(_sparse(path, path >= 0, merge_repeated) for path in paths), strict=True)
    return [*(part for kind in parts for part in kind), p.cast(totals, logits.dtype)]


zero_gradient("CTCBeamSearchDecoder")


def ctc_beam_search_decoder(
    inputs: Operand, sequence_length: Operand, beam_width: int = 100, top_paths: int = 1, *, name: str | None = None
) -> tuple[list[Output], Output]:
    """The likeliest label sequences for logits of shape [steps, batch, classes], whose last class is the blank.

    It returns an int64 matrix for each path, whose rows are padded with -1, and the paths' log probabilities.
    """
    with adding_ops(inputs, sequence_length):
        attrs: dict[str, Any] = {"beam_width": beam_width, "top_paths": top_paths, "merge_repeated": False}
        *parts, totals = apply_all("CTCBeamSearchDecoder", inputs, sequence_length, name=name, **attrs)
        sparse = (parts[k::top_paths] for k in range(top_paths))
        return [apply("SparseToDense", indices, sizes, values, -1) for indices, values, sizes in sparse], totals
