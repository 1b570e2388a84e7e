"""What TensorFlow rejects fails here too."""

import numpy as np
import pytest
from oracle import check_fails, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
X = sample((2, 3, 4))
IMAGE = sample((1, 2, 3, 6))

REJECTED = {
    "tile rank": ("multiples", tf.tile, X, [2, 2]),
    "tile negative": ("negative", tf.tile, sample((0,)), [-1]),
    "broadcast": ("broadcast", lambda a, b: raw.BroadcastArgs(s0=a, s1=b), [2], [3]),
    "broadcast axes": ("broadcast", lambda a, b: raw.BroadcastGradientArgs(s0=a, s1=b), [2], [3]),
    "fill": ("negative", tf.fill, [-1], 1.0),
    "range step": ("zero", tf.range, 0, 3, 0),
    "range direction": ("never reaches", tf.range, 3.0, 0.0, 1.0),
    "linspace": ("positive", lambda n: raw.LinSpace(start=0.0, stop=1.0, num=n), 0),
    "one hot depth": ("negative", tf.one_hot, [0], -1),
    "pack": ("shape", lambda x, y: tf.stack([x, y]), X, X[:1]),
    "unpack": ("split", lambda x: tf.unstack(x, 3), X),
    "concat": ("shape", lambda x, y: tf.concat([x, y], 1), X, X[:1]),
    "concat offset": ("differ", lambda a, b: raw.ConcatOffset(concat_dim=0, shape=[a, b]), [1, 2], [1, 3]),
    "split": ("multiple of 2", lambda x: tf.split(x, 2, 1), X),
    "split sizes": ("split", lambda x: tf.split(x, [3, -1]), X),
    "two open sizes": ("one size", lambda x, n: tf.split(x, n, num=2), X, [-1, -1]),
    "slice end": ("does not fit", tf.slice, X, [0, 2, 0], [1, 2, 1]),
    "slice begin": ("does not fit", tf.slice, X, [0, -1, 0], [1, -1, 1]),
    "index": ("out of range", lambda x: x[2], X),
    "pad": ("negative", tf.pad, [1.0], [[-1, 0]]),
    "mirror": ("less than", lambda x: tf.pad(x, [[2, 0]], "REFLECT"), [1.0, 2.0]),
    "permutation": ("not a permutation", tf.math.invert_permutation, [0, 0]),
    "reverse twice": ("twice", tf.reverse, X, [0, -3]),
    "reverse axis": ("out of range", tf.reverse, X, [3]),
    "sequence length": ("from 0 to 3", lambda x, n: tf.reverse_sequence(x, n, 1), X, [1, 4]),
    "sequence count": ("seq_lengths", lambda x, n: tf.reverse_sequence(x, n, 1), X, [1]),
    "roll": ("shifts", tf.roll, X, [1, 1], [0]),
    "depth": ("multiple of 4", lambda x: tf.nn.depth_to_space(x, 2), IMAGE),
    "space": ("multiple of 2", lambda x: tf.nn.space_to_depth(x, 2), IMAGE),
    "blocks": ("multiples of", lambda x, n: tf.space_to_batch(x, [2], n), X, [[0, 0]]),
    "crops": ("exceed", lambda x, n: tf.batch_to_space(x, [2], n), X, [[4, 3]]),
    "gather": ("out of range", tf.gather, X, [-1]),
    "gather_nd": ("not all within", tf.gather_nd, X, [[0, 3]]),
    "gather_nd depth": ("coordinates", tf.gather_nd, X, [[0, 0, 0, 0]]),
    "scatter_nd": ("not all within", tf.scatter_nd, [[1, -1]], [1.0], [2, 2]),
    "scatter updates": ("updates", tf.tensor_scatter_nd_add, X, [[0, 0]], [[1.0]]),
    "partition id": ("from 0 to 1", lambda x, ids: tf.dynamic_partition(x, ids, 2), X, [0, 2]),
    "partition shape": ("the data", lambda x, ids: tf.dynamic_partition(x, ids, 2), X, [0, 1, 0]),
    "stitch index": ("out of range", lambda i, x: tf.dynamic_stitch([i], [x]), [1, -1], X),
    "stitch shape": ("the data", lambda i, x: tf.dynamic_stitch([i], [x]), [0], X),
    "unique": ("shape", tf.unique, X),
    "bounds": ("batch sizes", lambda x, y: raw.LowerBound(sorted_inputs=x, values=y), X[0], X[0, :2]),
    "boundaries": ("sorted", lambda x: raw.Bucketize(input=x, boundaries=[1.0, 0.0]), X),
}


@pytest.mark.parametrize("case", REJECTED)
def test_rejected(case):
    message, *arguments = REJECTED[case]
    check_fails(*arguments, match=message)


MISUSED = {
    "Give `num`": lambda x: ops.unstack(x),
    "cannot be unstacked": lambda x: ops.unstack(x, 3, 1),
    "multiple of 3": lambda x: ops.split(x, 3, 1),
    "at least one part": lambda x: ops.split(x, 0),
    "cannot be zero": lambda x: ops.range(0, 3, 0, graph=x.graph),
    "CONSTANT, REFLECT": lambda x: ops.pad(x, [[0, 0], [1, 1]], "wrap"),
    "both x and y": lambda x: ops.where(True, x),
    "left, right": lambda x: ops.searchsorted(x, x, "middle"),
    "must be bool": lambda x: ops.boolean_mask(x, x),
    "shapes of the mask": lambda x: ops.boolean_mask(x, [True] * 3, 1),
    "too many indices": lambda x: x[0, 0, 0],
    "one ellipsis": lambda x: x[..., ...],
}


@pytest.mark.parametrize("message", MISUSED)
def test_misuse_fails_at_once_and_adds_nothing(message):
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 4])
    with pytest.raises(jg.InvalidArgumentError, match=message):
        MISUSED[message](x)
    assert list(graph.operations()) == [x.op]


@pytest.mark.parametrize("shape", [(1,), (3, 2)])
def test_a_mask_of_the_wrong_shape_fails_when_run(engine, shape):
    graph = jg.Graph()
    mask = graph.placeholder("bool", None)
    with pytest.raises(jg.InvalidArgumentError, match="shape"):
        jg.Session(graph, engine=engine).run(ops.boolean_mask(X, mask), {mask: np.ones(shape, bool)})


def test_vectorized_channels_are_refused():
    with pytest.raises(jg.UnimplementedError, match="NCHW_VECT_C"):
        ops.depth_to_space(jg.Graph().placeholder("int8", None), 2, "NCHW_VECT_C")
