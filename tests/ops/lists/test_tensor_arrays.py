"""Tensor arrays and stacks, against TensorFlow."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, imported, run_exported, sample, tf, tf1, tf_session

import jgraph as jg

raw = tf.raw_ops
X, ROW = sample([4, 3]), sample([3], seed=1)


@pytest.fixture(autouse=True)
def _tf1_control_flow():
    """With it, tf.TensorArray makes the V3 ops, and loops make frames and stacks."""
    tf1.disable_control_flow_v2()
    yield
    tf1.enable_control_flow_v2()


def array(size, dtype=tf.float32, **options):
    return tf.TensorArray(dtype, size, **options)


def write_and_read(x, row):
    items = array(3, clear_after_read=False).write(0, row).write(2, x[1] * row).write(1, x[0])
    return items.read(2) * items.read(0), items.read(2), items.size()


def scatter_and_gather(x, row):
    items = array(6, clear_after_read=False).scatter([4, 0, 2, 1], x).write(5, row)
    return items.gather([5, 2, 2]), items.stack()


def growing(x, row):
    items = array(0, dynamic_size=True).unstack(x).write(6, row)
    return items.stack(), items.size()


def split_and_concat(x, row):
    pieces = array(3, infer_shape=False).split(x, [1, 0, 3])
    return pieces.read(2), array(2, infer_shape=False).write(0, x).write(1, row[None]).concat()


def recurrence(x, row):
    return tf.scan(lambda state, each: tf.tanh(state * each + row), x, row)


def nested_loops(x, row):
    return tf.map_fn(lambda each: tf.map_fn(lambda item: item * row * item, each), x)


@pytest.mark.parametrize(
    "build", [write_and_read, scatter_and_gather, growing, split_and_concat, recurrence, nested_loops]
)
def test_values_and_gradients(build):
    check(build, X, ROW, known=("nothing",))


@pytest.mark.parametrize("build", [recurrence, nested_loops])
def test_backward_graphs_made_by_tensorflow(build):
    check(lambda x, row: tf1.gradients(build(x, row), [x, row]), X, ROW, gradient=False, known=("shapes",))


def test_edge_shapes_and_dtypes():
    def build(x, words):
        return [
            array(0, element_shape=[3]).stack(),
            array(0, element_shape=[None, 3], infer_shape=False).concat(),
            array(2, element_shape=[2]).read(1),
            array(0).unstack(x[:0]).size(),
            array(2, tf.string).unstack(words).stack(),
            array(4, tf.int64).unstack(tf.cast(x, tf.int64)).read(1),
        ]

    check(build, X, np.array([b"a", b"bc"], object), gradient=False, known=("shapes",))


def test_gradient_arrays_add_up_and_read_as_zeros():
    def build(x, row):
        forward = array(3, infer_shape=False).write(0, x).write(1, row)
        added = forward.grad("a").write(1, row).write(1, row * row)
        handle, _ = raw.TensorArrayGradWithShape(
            handle=forward.handle, flow_in=forward.flow, shape_to_prepend=[2], source="batched"
        )
        flow = raw.TensorArrayWriteV3(handle=handle, index=1, value=x[:2], flow_in=forward.flow)
        batched = [raw.TensorArrayReadV3(handle=handle, index=k, flow_in=flow, dtype=x.dtype) for k in (0, 1)]
        return added.read(0), added.read(1), added.size(), forward.grad("b", added.flow).read(1), batched

    check(build, X, ROW, gradient=False, known=("nothing",))


def written_after_reading(x):
    items = array(1, element_shape=[4, 3], clear_after_read=False)
    return items.write(0, items.read(0)).flow


def used_after_closing(x):
    items = array(1)
    with tf.control_dependencies([items.close()]):
        return items.write(0, x).flow


def stack_of(limit, *values):
    """A stack's handle, and the last of the pushes."""
    handle = pushed = raw.StackV2(max_size=limit, elem_type=tf.float32)
    for value in values:
        with tf.control_dependencies([pushed]):
            pushed = raw.StackPushV2(handle=handle, elem=value)
    return handle, pushed


@pytest.mark.parametrize(
    ("build", "match"),
    [
        (lambda x: array(4).unstack(x).read(4), "out of range"),
        (lambda x: array(1, dynamic_size=True).write(-1, x).flow, "out of range"),
        (lambda x: array(3).unstack(x).flow, "out of range"),
        (lambda x: array(1).write(0, x).write(0, x).flow, "twice"),
        (lambda x: array(4).unstack(x).gather([1, 1]), "clear_after_read"),
        (lambda x: array(2).write(0, x).write(1, x[0]).flow, "match"),
        (lambda x: array(2, element_shape=[3]).write(0, x).flow, "match"),
        (lambda x: array(2, infer_shape=False).write(0, x).write(1, x[0]).stack(), "shape"),
        (lambda x: array(2).read(0), "not fully known"),
        (lambda x: array(3, infer_shape=False).split(x, [2, 2]).flow, "2 lengths"),
        (written_after_reading, "has been read"),
        (used_after_closing, "closed"),
        (lambda x: stack_of(1, x, x)[1], "at most 1"),
        (lambda x: raw.StackPopV2(handle=stack_of(-1)[0], elem_type=tf.float32), "empty"),
    ],
)
def test_failures(build, match):
    check_fails(build, X, match=match)


def test_stacks():
    def build(x, row):
        new, pushed = stack_of(2, x, row)
        old = raw.Stack(elem_type=tf.float32)
        with tf.control_dependencies([pushed, raw.StackPush(handle=old, elem=x)]):
            popped = [raw.StackPopV2(handle=new, elem_type=x.dtype), raw.StackPop(handle=old, elem_type=x.dtype)]
        with tf.control_dependencies(popped):
            popped.append(raw.StackPopV2(handle=new, elem_type=x.dtype))
        with tf.control_dependencies(popped):
            closed = [raw.StackCloseV2(handle=new), raw.StackClose(handle=old)]
        with tf.control_dependencies(closed):
            return [tf.identity(each) for each in popped]

    check(build, X, ROW, gradient=False, known=("nothing",))


def with_v2_ops(x):
    rows, pieces = (raw.TensorArrayV2(size=size, dtype=x.dtype) for size in (5, 2))
    flow = raw.TensorArrayScatterV2(handle=rows, indices=[3, 2, 1, 0], value=x, flow_in=0.0)
    first = raw.TensorArrayReadV2(handle=rows, index=0, flow_in=flow, dtype=x.dtype)
    flow = raw.TensorArrayWriteV2(handle=rows, index=4, value=first * first, flow_in=flow)
    last = raw.TensorArraySizeV2(handle=rows, flow_in=flow) - 1
    chosen = raw.TensorArrayGatherV2(handle=rows, indices=[last, 1, 2], flow_in=flow, dtype=x.dtype)
    flow = raw.TensorArraySplitV2(handle=pieces, value=chosen, lengths=[1, 2], flow_in=0.0)
    return raw.TensorArrayConcatV2(handle=pieces, flow_in=flow, dtype=x.dtype)[0]


def cumulative_products(x):
    return tf.stack([x[0], x[0] * x[1], x[0] * x[1] * x[2], x[0] * x[1] * x[2] * x[3]])


@pytest.mark.parametrize(
    ("build", "plainly", "orders_in_tensorflow"),
    [
        (lambda x: array(4).unstack(x).gather([2, 0]), lambda x: tf.stack([x[2], x[0]]), 2),
        (lambda x: tf.scan(tf.multiply, x, tf.ones_like(x[0])), cumulative_products, 2),
        (lambda x: tf.map_fn(lambda row: tf.map_fn(tf.tanh, row), x), tf.tanh, 2),
        # TensorFlow's gradient arrays can be neither read twice nor joined unless they were split.
        (lambda x: array(4, clear_after_read=False).unstack(x).gather([1, 1]), lambda x: tf.stack([x[1], x[1]]), 1),
        (with_v2_ops, lambda x: tf.stack([x[3] * x[3], x[2], x[1]]), 1),
    ],
)
def test_two_derivatives_equal_those_without_arrays(build, plainly, orders_in_tensorflow):
    with tf.Graph().as_default() as traced:
        # Importing an old graph is the one way to let TensorFlow build the V2 ops.
        tf1.import_graph_def(tf1.GraphDef(versions={"producer": 25}))
        x = tf1.placeholder(tf.float32, name="x")
        y = tf.sin(build(x))
    with tf.Graph().as_default() as plain:
        given = tf.constant(X)
        (first,) = tf1.gradients(tf.sin(plainly(given)), given)
        expected = tf_session(plain).run([first, *tf1.gradients(first * first, given)])
    graph = imported(traced)
    x = graph.output("x")
    (first,) = graph.add_gradients([graph.output(y.name)], [x])
    fetches = [first, *graph.add_gradients([first * first], [x])]
    runs = [jg.Session(graph, engine=engine).run(fetches, {x: X}) for engine in ENGINES]
    for results in (*runs, run_exported(graph, fetches[:orders_in_tensorflow], {x: X})):
        for got, want in zip(results, expected, strict=False):
            assert_same(got, want)


def test_static_shapes_come_from_the_array():
    with tf.Graph().as_default() as traced:
        items = array(tf1.placeholder(tf.int32, []), element_shape=[None, 4])
        expected = {items.read(0).name: (None, 4), items.gather([1, 2]).name: (2, None, 4)}
    graph = imported(traced)
    assert {name: graph.output(name).shape for name in expected} == expected
