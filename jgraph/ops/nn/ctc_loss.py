"""The loss of connectionist temporal classification (Graves and others, 2006), for a whole batch at once.

The *states* of a sequence are its labels, with a blank before, between and after them. An alignment passes through
them in order. All probabilities are logarithms.
"""

import math
from typing import Any, NamedTuple

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Operation, Output, adding_ops, apply, apply_all, as_output, define, gradient
from jgraph.ops.basic import assert_
from jgraph.ops.gradient_rules import cast_to, shape_of
from jgraph.ops.nn.ctc import LOGITS, batch_major, log_probabilities
from jgraph.ops.row_partitions import counts_of, lengths_of, longest, places_of
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.dtypes import float64
from jgraph.program.primitives.lists import list_gather, list_get, list_new, list_push, list_set

__all__ = ["ctc_loss"]

_NEVER = -math.inf
_SIGNATURE = (
    "inputs: {0}, labels_indices: int64, labels_values: int32, sequence_length: int32 -> loss: {0}, gradient: {0}"
)
_ATTRS: dict[str, Any] = {
    "preprocess_collapse_repeated": False,
    "ctc_merge_repeated": True,
    "ignore_longer_outputs_than_inputs": False,
}


class _States(NamedTuple):
    """Matrices of shape [batch, states]."""

    classes: Value
    may_stay: Value
    may_skip: Value  # whether the state can be entered from two states back
    is_final: Value


def _states(rows: Value, labels: Value, batch: Value, blank: Value, merge_repeated: bool) -> _States:
    counts = counts_of(rows, batch)
    width = 2 * longest(counts) + 1
    places = rows * width + 2 * places_of(counts)[1] + 1
    classes = p.scatter(p.broadcast_to(blank, p.vector(batch * width)), places, labels, combine="replace")
    classes = p.reshape(classes, p.vector(batch, width))
    is_label, last = p.not_equal(classes, blank), p.expand_dims(2 * counts, 1)
    is_final = p.equal(p.iota(width), last) | p.equal(p.iota(width), last - 1)
    if merge_repeated:
        return _States(classes, p.constant(True), is_label & p.not_equal(classes, _shifted(classes, 2, -1)), is_final)
    return _States(classes, ~is_label, is_label, is_final)


def _shifted(x: Value, distance: int, filler: float = _NEVER) -> Value:
    """The columns moved to the right, or to the left for a negative distance."""
    if distance > 0:
        return p.cut(p.pad(x, [[0, 0], [distance, 0]], p.constant(filler, x.dtype)), None, -distance, axis=1)
    return p.cut(p.pad(x, [[0, 0], [0, -distance]], p.constant(filler, x.dtype)), -distance, None, axis=1)


def _log_sum(terms: Value, axis: int) -> Value:
    peak = p.reduce_max(terms, axis)
    peak = p.select(peak > _NEVER, peak, 0)
    return peak + p.log(p.reduce_sum(p.exp(terms - p.expand_dims(peak, axis)), axis))


def _loss_and_gradient(logits: Value, lengths: Value, states: _States) -> list[Value]:
    scores = log_probabilities(logits)
    batch, steps, classes = (p.dim(scores, axis) for axis in range(3))
    emitted = p.gather(scores, states.classes, 2, batch_dims=1)
    sizes, ends = p.shape(states.classes), p.expand_dims(lengths, 1)

    def forward(t: Value, alpha: Value, history: Value) -> list[Value]:
        skipping = p.select(states.may_skip, _shifted(alpha, 2), _NEVER)
        entering = _log_sum(p.stack([p.select(states.may_stay, alpha, _NEVER), _shifted(alpha, 1), skipping]), 0)
        alpha = p.select(t < ends, entering + p.gather(emitted, t, 1), alpha)
        return [alpha, list_push(history, alpha)]

    def only(flags: Value) -> Value:
        return p.broadcast_to(p.select(flags, p.constant(0, float64), _NEVER), sizes)

    start = only(p.equal(p.iota(p.dim(states.classes, 1)), 0))
    alpha, history = p.repeat(steps, forward, [start, list_new(-1, 0)])
    total = _log_sum(alpha + only(states.is_final), 1)
    scale = p.expand_dims(p.select(total > _NEVER, total, 0), 1)
    bins = p.expand_dims(p.iota(batch) * classes, 1) + states.classes

    def backward(done: Value, beta: Value, history_of_shares: Value) -> list[Value]:
        t = steps - 1 - done
        occupancy = p.exp(list_get(history, t, [-1, -1], dtype=float64) + beta - scale)
        shares = p.scatter(p.zeros(p.vector(batch * classes), float64), bins, occupancy, combine="add")
        after = beta + p.gather(emitted, t, 1)
        skipping = _shifted(p.select(states.may_skip, after, _NEVER), -2)
        leaving = _log_sum(p.stack([p.select(states.may_stay, after, _NEVER), _shifted(after, -1), skipping]), 0)
        return [p.select(t < ends, leaving, beta), list_set(history_of_shares, t, shares, grow=False)]

    _, shares = p.repeat(steps, backward, [only(states.is_final), list_new(-1, steps)])
    shares = p.reshape(list_gather(shares, p.iota(steps), [-1], dtype=float64), p.vector(steps, batch, classes))
    is_inside = p.expand_dims(p.expand_dims(p.iota(steps), 1) < lengths, 2)
    slopes = p.select(is_inside, p.exp(p.transpose(scores, [1, 0, 2])) - shares, 0)
    return [p.cast(p.select(lengths > 0, -total, 0), logits.dtype), p.cast(slopes, logits.dtype)]


def _loss(
    logits: Value, indices: Value, labels: Value, lengths: Value, blank: int, attrs: dict[str, Any]
) -> list[Value]:
    logits, lengths = batch_major(logits, lengths)
    batch, classes = p.dim(logits, 0), p.dim(logits, 2)
    p.require(classes > 0, "There must be at least one class, the blank.")
    p.require(lengths >= 0, "The lengths {} cannot be negative.", lengths)
    indices = p.expect_shape(indices, [None, 2], "the labels' indices")
    rows, columns = p.column(indices, 0), p.column(indices, 1)
    labels = p.long(p.expect_shape(labels, [p.size(rows)], "the labels"))
    p.require((rows >= 0) & (rows < batch) & (columns >= 0), "A label's index is out of range for {} sequences.", batch)
    row_steps = lengths_of(p.vector(-1, rows))
    continues = p.equal(row_steps, 0)
    is_ordered = (row_steps > 0) | (continues & (lengths_of(p.vector(0, columns)) > 0))
    p.require(is_ordered, "The labels' indices are repeated or out of order. SparseReorder sorts them.")

    counts = counts_of(rows, batch)
    if attrs["ignore_longer_outputs_than_inputs"]:
        lengths = p.select(counts > lengths, 0, lengths)
    else:
        message = "There are {} labels for only {} steps. Set ignore_longer_outputs_than_inputs to skip such sequences."
        p.require(counts <= lengths, message, counts, lengths)

    if blank == 0:
        p.require((labels > 0) & (labels < classes), "Labels must be from 1 to {}, but are {}.", classes - 1, labels)
    # From the blank on, labels are padding, which may only end a sequence.
    is_kept = labels < classes + blank
    follows_padding = continues & (lengths_of(p.vector(0, is_kept)) > 0)
    message = "Labels must be from 0 to {}, since the last class is the blank, but are {}."
    p.require((labels >= 0) & ~follows_padding, message, classes - 2, labels)
    if attrs["preprocess_collapse_repeated"]:
        is_kept = is_kept & ~(continues & p.equal(lengths_of(p.vector(0, labels)), 0))
    rows, labels = (p.gather(x, p.positions(is_kept)) for x in (rows, labels))
    states = _states(rows, labels, batch, p.front_axis(blank, classes), attrs["ctc_merge_repeated"])
    return _loss_and_gradient(logits, lengths, states)


@define("CTCLoss", _SIGNATURE.format("T"), T=LOGITS, **_ATTRS)
def _blank_last(logits: Value, indices: Value, labels: Value, lengths: Value, **attrs: Any) -> list[Value]:
    return _loss(logits, indices, labels, lengths, -1, attrs)


@define("CTCLossV2", _SIGNATURE.format("float32"), **_ATTRS)
def _blank_first(logits: Value, indices: Value, labels: Value, lengths: Value, **attrs: Any) -> list[Value]:
    return _loss(logits, indices, labels, lengths, 0, attrs)


@gradient("CTCLoss CTCLossV2")
def _loss_gradient(op: Operation, grad: Output | None, for_gradient: Output | None) -> list[Output]:
    if grad is None or for_gradient is not None:
        raise UnimplementedError("The CTC loss has no second derivative.")
    return [apply("ExpandDims", grad, -1) * op.output(1)]


def ctc_loss(
    labels: Operand,
    logits: Operand,
    label_length: Operand,
    logit_length: Operand,
    logits_time_major: bool = True,
    blank_index: int = 0,
    *,
    name: str | None = None,
) -> Output:
    """For each sequence, minus the log probability of its labels, which are the start of a row of `labels`.

    The logits are [steps, batch, classes], or [batch, steps, classes] if they are not time-major. No label may be
    the blank. The loss is infinite if the steps are too few to put a blank between repeated labels.
    """
    with adding_ops(labels, logits, label_length, logit_length) as graph:
        labels, label_length, logit_length = (
            cast_to(as_output(x, graph), dtypes.int32) for x in (labels, label_length, logit_length)
        )
        logits = as_output(logits, graph)
        wide = cast_to(logits, dtypes.float32) if logits.dtype in dtypes.HALVES else logits
        wide = wide if logits_time_major else apply("Transpose", wide, [1, 0, 2])
        classes, width = shape_of(wide)[2], shape_of(labels)[1]
        blank = as_output(blank_index, graph, dtypes.int32) + (classes if blank_index < 0 else 0)
        # The op takes the last class for the blank.
        others = apply("Range", 0, classes - 1, 1)
        order = apply("ConcatV2", [others + cast_to(others >= blank, dtypes.int32), [blank]], 0)
        indices = apply("Where", apply("Range", 0, width, 1) < apply("ExpandDims", label_length, 1))
        values = apply("GatherNd", labels, indices)
        fits = apply("All", (values >= 0) & (values < classes) & apply("NotEqual", values, blank), 0)
        fits = fits & apply("All", (label_length >= 0) & (label_length <= width), 0)
        message = "Each label must be a class other than the blank, and each label_length must fit its row. They are"
        with graph.control_dependencies([assert_(fits, [message, values, label_length])]):
            values = values - cast_to(values > blank, dtypes.int32)
        loss, _ = apply_all("CTCLoss", apply("GatherV2", wide, order, 2), indices, values, logit_length, name=name)
        return cast_to(loss, logits.dtype)
