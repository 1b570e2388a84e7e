"""Checks that the tests of neural network ops share."""

import oracle
from oracle import check, sample, tf, tf1

import jgraph as jg

QUICK = ("nothing",)
BOTH_ENDS = ("nothing", "shapes")


def check_second_derivative(build, *inputs, tolerance=None):
    """Our gradient of TensorFlow's gradient of `build` is TensorFlow's."""
    count = len(inputs)
    with tf.Graph().as_default():
        result = build(*map(tf.constant, inputs))
    weights = sample(tuple(result.shape), result.dtype, seed=3)

    def first(*tensors):
        return tf1.gradients(build(*tensors[:count]), list(tensors[:count]), tensors[count])

    check(first, *inputs, weights, known=QUICK, tolerance=tolerance)


def check_equivalent(build, reference, *inputs, tolerance=None):
    """For ops and gradients that TensorFlow cannot run on a CPU: they match those of a `reference` that it can."""

    def with_gradients(outputs, xs, differentiate):
        weights = [sample(np_shape, y.dtype.name, seed=5) for np_shape, y in zip(shapes, outputs, strict=True)]
        return [*outputs, *differentiate(outputs, xs, weights)]

    with tf.Graph().as_default() as theirs:
        xs = [tf.constant(x) for x in inputs]
        outputs = tf.nest.flatten(reference(*xs))
        shapes = [tuple(y.shape) for y in outputs]
        fetches = with_gradients(outputs, xs, lambda *args: tf1.gradients(*args, unconnected_gradients="zero"))
        with oracle.tf_session(theirs) as session:
            expected = session.run(fetches)
    for is_known in (False, True):
        graph = jg.Graph()
        feeds = {graph.placeholder(x.dtype, x.shape if is_known else None): x for x in inputs}
        outputs = tf.nest.flatten(build(*feeds))
        fetches = with_gradients(
            outputs, list(feeds), lambda *args, g=graph: g.add_gradients(*args, unconnected="zeros")
        )
        for engine in oracle.ENGINES:
            with jg.Session(graph, engine=engine) as session:
                for k, (got, want) in enumerate(zip(session.run(fetches, feeds), expected, strict=True)):
                    oracle.assert_same(got, want, tolerance, f"result {k}, {engine} engine")


def to_channels_first(x):
    rank = len(x.shape)
    return tf.transpose(x, [0, rank - 1, *range(1, rank - 1)])


def to_channels_last(x):
    return tf.transpose(x, [0, *range(2, len(x.shape)), 1])
