"""Reading labels off the output of a model that was trained with connectionist temporal classification."""

from jgraph.graph import define, types
from jgraph.ops.row_partitions import longest, places_of
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, float64


@define(
    "CTCGreedyDecoder",
    "inputs: T, sequence_length: int32"
    " -> decoded_indices: int64, decoded_values: int64, decoded_shape: int64, log_probability: T",
    merge_repeated=False,
    blank_index=-1,
    T=types((float32, float64), float32),
)
def _greedy_decoder(logits: Value, lengths: Value, *, merge_repeated: bool, blank_index: int) -> list[Value]:
    logits = p.transpose(p.expect_rank(logits, 3, "the logits"), [1, 0, 2])
    batch, steps, classes = (p.dim(logits, axis) for axis in range(3))
    lengths, blank = p.long(p.expect_shape(lengths, [batch], "the lengths")), p.front_axis(blank_index, classes)
    p.require(steps > 0, "The logits must have at least one step.")
    p.require(lengths <= steps, "The lengths {} exceed the {} steps of the logits.", lengths, steps)
    p.require((blank >= 0) & (blank < classes), f"blank_index {blank_index} is not one of {{}} classes.", classes)
    labels, is_inside = p.arg_extreme(logits, 2, largest=True), p.iota(steps) < p.expand_dims(lengths, 1)
    is_kept = is_inside & p.not_equal(labels, blank)
    if merge_repeated:
        is_kept = is_kept & p.not_equal(labels, p.cut(p.pad(labels, [[0, 0], [1, 0]], -1), None, -1, axis=1))
    counts = p.reduce_sum(p.long(is_kept), 1)
    return [
        p.stack(places_of(counts), 1),
        p.gather(p.flat(labels), p.positions(p.flat(is_kept))),
        p.vector(batch, longest(counts)),
        p.reduce_sum(p.select(is_inside, -p.reduce_max(logits, 2), 0), 1, keep=True),
    ]
