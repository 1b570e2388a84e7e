"""`ops.map_fn` and `ops.scan`."""

from collections import namedtuple
from itertools import accumulate

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check_function, run_exported, sample, tf, tf1, tf_session

import jgraph as jg
from jgraph import ops

X, Y, ROW = sample([4, 3]), sample([4], seed=2), sample([3], seed=1)
Pair = namedtuple("Pair", ["total", "count"])


def maps(module, x, y, row):
    signature = {"fn_output_signature": (x.dtype, tf.int32)} if module is tf else {}
    return [
        module.map_fn(lambda each: each * row, x),
        module.map_fn(lambda both: (both[0] * both[1], module.shape(both[0])), [x, y], **signature),
    ]


def scans(module, x, y, row):
    def tally(state, each):
        return Pair(state.total + each[0] * each[1], state.count + 1)

    return [
        module.scan(lambda state, each: state * each + row, x, row),
        module.scan(lambda state, each: state * each + row, x, row, reverse=True),
        module.scan(tally, (x, y), Pair(row, 0)),
    ]


def scans_from_the_first_row(module, x, y, row):
    return [
        module.scan(lambda state, each: state * each - 1.0, x),
        module.scan(lambda state, each: (state[0] - each[0], state[1] * each[1]), (x, y), reverse=True),
    ]


def nested(module, x, y, row):
    return [module.map_fn(lambda each: module.scan(lambda state, item: module.tanh(state * item), each * row), x)]


@pytest.mark.parametrize(
    ("build", "rows"), [(maps, 4), (maps, 0), (scans, 4), (scans, 0), (scans_from_the_first_row, 4), (nested, 4)]
)
def test_values(build, rows):
    check_function(lambda *xs: build(ops, *xs), lambda *xs: build(tf, *xs), X[:rows], Y[:rows], ROW)


class Unrolled:
    """TensorFlow with no loops, whose second derivatives it is slow to build."""

    shape, tanh = staticmethod(tf.shape), staticmethod(tf.tanh)

    @staticmethod
    def rows(elems):
        return [
            tf.nest.pack_sequence_as(elems, row) for row in zip(*map(tf.unstack, tf.nest.flatten(elems)), strict=True)
        ]

    @staticmethod
    def stack(results):
        return tf.nest.map_structure(lambda *rows: tf.stack(rows), *results)

    def map_fn(self, fn, elems):
        return self.stack(map(fn, self.rows(elems)))

    def scan(self, fn, elems, initializer=None, reverse=False):
        step = -1 if reverse else 1
        states = list(accumulate(self.rows(elems)[::step], fn, initial=initializer))
        return self.stack(states[initializer is not None :][::step])


def derivatives(module, differentiate, build, inputs):
    results = tf.nest.flatten(build(module, *inputs))
    first = differentiate([y * y for y in results if y.dtype.is_floating], inputs)
    return [*first, *differentiate([each * each for each in first], inputs)]


@pytest.mark.parametrize("build", [maps, scans, scans_from_the_first_row, nested])
def test_two_derivatives(build):
    with tf.Graph().as_default() as traced:
        inputs = [tf.constant(each, tf.float64) for each in (X, Y, ROW)]
        wanted = derivatives(
            Unrolled(), lambda *args: tf1.gradients(*args, unconnected_gradients="zero"), build, inputs
        )
        expected = tf_session(traced).run(wanted)
    graph = jg.Graph()
    feeds = {graph.placeholder("float64"): each.astype("float64") for each in (X, Y, ROW)}
    fetches = derivatives(ops, lambda *args: graph.add_gradients(*args, unconnected="zeros"), build, list(feeds))
    runs = [jg.Session(graph, engine=engine).run(fetches, feeds) for engine in ENGINES]
    for results in (*runs, run_exported(graph, fetches, feeds)):
        for got, want in zip(results, expected, strict=True):
            assert_same(got, want)


def test_a_scan_of_no_rows_needs_no_static_shape(engine):
    graph = jg.Graph()
    x = graph.placeholder("float32")
    y = ops.scan(ops.multiply, x, reverse=True)
    results = jg.Session(graph, engine=engine).run([y, *graph.add_gradients([y], [x])], {x: np.zeros((0, 3), "f")})
    assert [result.shape for result in results] == [(0, 3)] * 2


@pytest.mark.parametrize("shape", [(5, 4), (None, 4), (5, None)])
def test_static_shapes_are_kept_and_fn_is_called_once(shape):
    x, calls = jg.Graph().placeholder("float32", shape), []

    def negated(*tensors):
        calls.append([each.shape for each in tensors])
        return -tensors[0]

    assert [ops.map_fn(negated, x).shape, ops.scan(negated, x).shape] == [shape] * 2
    assert calls == [[shape[1:]], [shape[1:]] * 2]


@pytest.mark.parametrize(
    ("build", "match"),
    [
        (lambda x: ops.map_fn(lambda row: None, x), "fn returned None"),
        (lambda x: ops.map_fn(lambda rows: rows, [x, np.zeros(3)]), "equally many rows"),
        (lambda x: ops.map_fn(lambda rows: rows, [x, 1.0]), "at least one axis"),
        (lambda x: ops.scan(lambda state, row: [state, row], x), "the state has 1"),
        (lambda x: ops.scan(lambda state, row: row, x, 0), "state of int32"),
    ],
)
def test_a_mistake_is_named_and_adds_nothing(build, match):
    graph = jg.Graph()
    x = graph.placeholder("float32", [4])
    with pytest.raises(jg.InvalidArgumentError, match=match):
        build(x)
    assert list(graph.operations()) == [x.op]
