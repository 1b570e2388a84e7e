"""The losses of classification, over scores shaped [batch, classes, further axes...]."""

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.shaping import cast, channels_last, chosen, widened, with_rank
from jgraph.graph import Output


def _negative_log_likelihood(node: Node, log_probabilities: Output) -> Output:
    rank, ignored, class_weights = node.rank(log_probabilities), node.attr("ignore_index"), node.optional(2)
    labels = ops.cast(with_rank(node.input(1), rank - 1), "int64")
    counts = ops.ones_like(labels, "bool") if ignored is None else ops.not_equal(labels, ignored)
    labels = ops.where(counts, labels, 0)
    picked = ops.gather(channels_last(log_probabilities, rank), labels, axis=rank - 1, batch_dims=rank - 1)
    weights = ops.cast(counts, picked.dtype)
    if class_weights is not None:
        weights = weights * ops.gather(widened(class_weights), labels)
    losses = ops.where(counts, -picked * weights, 0)
    reduction = chosen(node, "reduction", "none", "sum", "mean")
    if reduction != "none":
        losses = ops.reduce_sum(losses)
    return cast(losses / ops.reduce_sum(weights) if reduction == "mean" else losses, node.input(0).dtype)


@translates("NegativeLogLikelihoodLoss")
def _likelihood_loss(node: Node) -> Output:
    return _negative_log_likelihood(node, widened(node.input(0)))


@translates("SoftmaxCrossEntropyLoss")
def _cross_entropy_loss(node: Node) -> list[Output]:
    scores = node.input(0)
    log_probabilities = ops.log_softmax(widened(scores), -1 if node.rank(scores) == 2 else 1)
    return [_negative_log_likelihood(node, log_probabilities), cast(log_probabilities, scores.dtype)]
