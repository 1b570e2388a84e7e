"""Softmax, and the cross entropies that are computed from logits."""

from jgraph.graph import Operand, Operation, Output, adding_ops, apply, as_output, define, gradient, graph_of, types
from jgraph.ops.gradient_rules import Lazy, or_zeros, shape_of, unbroadcast
from jgraph.ops.nn.last_axis import along_last_axis
from jgraph.program import FLOATS, Value, dtypes, prims as p, shapes

__all__ = [
    "log_softmax",
    "sigmoid_cross_entropy_with_logits",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "sparse_softmax_cross_entropy_with_logits",
]

define("Softmax", "logits: T -> softmax: T", T=FLOATS)(lambda logits: p.softmax(logits))


def _row_sums(x: Output) -> Output:
    return apply("Sum", x, -1, keep_dims=True)


def _through_softmax(grad: Output, probabilities: Output) -> Output:
    return (grad - _row_sums(grad * probabilities)) * probabilities


gradient("Softmax")(lambda op, grad: [_through_softmax(grad, op.output())])


def _along(op_type: str, logits: Operand, axis: int | None, name: str | None) -> Output:
    with adding_ops(logits) as graph:
        x = as_output(logits, graph)
        return along_last_axis(x, -1 if axis is None else axis, lambda x, name: apply(op_type, x, name=name), name)


def softmax(logits: Operand, axis: int | None = None, *, name: str | None = None) -> Output:
    """The exponentials of `logits`, scaled so that they sum to 1 along the last axis, unless another is given."""
    return _along("Softmax", logits, axis, name)


@define("LogSoftmax", "logits: T -> logsoftmax: T", T=FLOATS)
def _log_softmax(logits: Value) -> Value:
    p.expect_least_rank(logits, 1, "the logits")
    x = p.widened(logits)
    shifted = x - p.reduce_max(x, -1, keep=True)
    return p.cast(shifted - p.log(p.reduce_sum(p.exp(shifted), -1, keep=True)), logits.dtype)


gradient("LogSoftmax")(lambda op, grad: [grad - _row_sums(grad) * apply("Exp", op.output())])


def log_softmax(logits: Operand, axis: int | None = None, *, name: str | None = None) -> Output:
    """The logarithm of `softmax`, along the last axis unless another is given."""
    return _along("LogSoftmax", logits, axis, name)


@define("SoftmaxCrossEntropyWithLogits", "features: T, labels: T -> loss: T, backprop: T", T=FLOATS)
def _cross_entropy(features: Value, labels: Value) -> list[Value]:
    logits, targets = p.widened(features), p.widened(labels)
    if shapes.known(logits.shape) is None or logits.shape != targets.shape:
        logits = logits + p.zeros_like(targets)
    logits = p.expect_rank(logits, 2, "the logits and labels, broadcast together,")
    loss = p.reduce_sum(targets * -_log_softmax(logits), 1)
    return [p.cast(result, features.dtype) for result in (loss, p.softmax(logits) - targets)]


def _logits_gradient(op: Operation, logits: Output, of_loss: Output | None, of_backprop: Output | None) -> Output:
    result = apply("ExpandDims", or_zeros(of_loss, op.output(0)), -1) * op.output(1)
    return result if of_backprop is None else result + _through_softmax(of_backprop, apply("Softmax", logits))


@gradient("SoftmaxCrossEntropyWithLogits")
def _cross_entropy_gradient(op: Operation, of_loss: Output | None, of_backprop: Output | None) -> list[Lazy]:
    features, labels = op.inputs
    logits = apply("BroadcastTo", features, shape_of(op.output(1)))
    # As in TensorFlow, only the loss passes a gradient to the labels.
    return unbroadcast(
        features,
        labels,
        lambda: _logits_gradient(op, logits, of_loss, of_backprop),
        lambda: apply("ExpandDims", or_zeros(of_loss, op.output(0)), -1) * -apply("LogSoftmax", logits),
    )


def _as_matrix(x: Output) -> Output:
    return x if x.shape is not None and len(x.shape) == 2 else apply("Reshape", x, [-1, shape_of(x)[-1]])


def _labels_and_logits(labels: Operand, logits: Operand) -> tuple[Output, Output]:
    graph = graph_of(labels, logits)
    logits = as_output(logits, graph, labels.dtype if isinstance(labels, Output) else None)
    labels = as_output(labels, graph, logits.dtype)
    shapes.merge(labels.shape, logits.shape, "The shapes of the labels and the logits")
    return labels, logits


def softmax_cross_entropy_with_logits(
    labels: Operand, logits: Operand, axis: int = -1, *, name: str | None = None
) -> Output:
    """The loss of each distribution in `labels`, whose classes lie along `axis`."""
    with adding_ops(labels, logits):
        labels, logits = _labels_and_logits(labels, logits)
        if axis != -1:
            return apply("Neg", apply("Sum", labels * log_softmax(logits, axis), axis), name=name or "cross_entropy")
        loss = apply("SoftmaxCrossEntropyWithLogits", _as_matrix(logits), _as_matrix(labels))
        return apply("Reshape", loss, shape_of(logits)[:-1], name=name or "cross_entropy")


@define(
    "SparseSoftmaxCrossEntropyWithLogits",
    "features: T, labels: Tlabels -> loss: T, backprop: T",
    T=FLOATS,
    Tlabels=types(dtypes.INDICES, dtypes.int64),
)
def _sparse_cross_entropy(features: Value, labels: Value) -> list[Value]:
    logits = p.widened(p.expect_rank(features, 2, "the logits"))
    labels = p.long(p.expect_shape(labels, [p.dim(logits, 0)], "the labels, one for each row of logits,"))
    classes = p.dim(logits, 1)
    p.require(classes > 0, "The logits must have at least one class.")
    p.require((labels >= 0) & (labels < classes), "Labels must be from 0 to {}, but are {}.", classes - 1, labels)
    loss = -p.gather(_log_softmax(logits), labels, 1, batch_dims=1)
    targets = p.cast(p.equal(p.expand_dims(labels, 1), p.iota(classes)), logits.dtype)
    return [p.cast(result, features.dtype) for result in (loss, p.softmax(logits) - targets)]


gradient("SparseSoftmaxCrossEntropyWithLogits")(lambda op, *grads: [_logits_gradient(op, op.inputs[0], *grads)])


def sparse_softmax_cross_entropy_with_logits(labels: Operand, logits: Operand, *, name: str | None = None) -> Output:
    """The loss of each label, which is the number of a class along the last axis of `logits`."""
    with adding_ops(labels, logits) as graph:
        labels, logits = as_output(labels, graph), as_output(logits, graph)
        rows = None if logits.shape is None else logits.shape[:-1]
        shapes.merge(labels.shape, rows, "The shapes of the labels and of the logits without their last axis")
        loss = apply("SparseSoftmaxCrossEntropyWithLogits", _as_matrix(logits), apply("Reshape", labels, [-1]))
        return apply("Reshape", loss, shape_of(logits)[:-1], name=name or "cross_entropy")


def sigmoid_cross_entropy_with_logits(labels: Operand, logits: Operand, *, name: str | None = None) -> Output:
    """The loss of each logit, whose label is the probability that it should be true."""
    with adding_ops(labels, logits):
        labels, logits = _labels_and_logits(labels, logits)
        # Selections, unlike Relu and Abs, give the right gradient at zero.
        positive = logits >= 0
        linear = apply("SelectV2", positive, logits, 0) - logits * labels
        rest = apply("Log1p", apply("Exp", apply("SelectV2", positive, -logits, logits)))
        return apply("AddV2", linear, rest, name=name or "cross_entropy")
