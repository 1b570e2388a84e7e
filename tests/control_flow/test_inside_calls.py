"""The names that errors print can be fed and fetched, and the advice to feed one works."""

import re

import numpy as np
import pytest
from oracle import assert_same, imported, run_exported, sample, tf, tf1
from saved_models import save

import jgraph as jg
from jgraph import ops

X, W = sample((2, 3), low=0.5), sample((3, 3), low=0.1)
HIDDEN = "StatefulPartitionedCall/" * 3 + "hidden"


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    w, count = tf.Variable(W), tf.Variable(0)
    layer = tf.function(lambda x: tf.math.log(x @ w, name="hidden"), autograph=False)

    def serve(x, other):
        count.assign_add(1)
        return {"y": tf.square(layer(x)), "z": tf.gather(other, 1), "count": count.read_value()}

    specs = tf.TensorSpec([None, 3], name="x"), tf.TensorSpec([None], name="other")
    return save(tmp_path_factory.mktemp("layered"), {"serving_default": (serve, *specs)}, w=w, count=count)


def test_the_node_that_check_numerics_names_can_be_fetched_and_fed(layered, engine):
    g = jg.load(layered)
    before, (inputs, outputs), session = g.to_graph_def(), g.signatures["serving_default"], jg.Session(g, engine=engine)
    with pytest.raises(jg.InvalidArgumentError, match=f"Node '{HIDDEN}' .*first NaN"):
        session.run(outputs["y"], {inputs["x"]: -X}, check_numerics=True)
    assert_same(session.run(HIDDEN, {inputs["x"]: X}), np.log(X @ W))
    assert_same(session.run(outputs["y"], {f"{HIDDEN}:0": X}), X * X)
    # The effects of the call happen once in each run of it, however its tensors are reached.
    assert session.run([HIDDEN, outputs["y"], outputs["count"]], {inputs["x"]: X})[2] == 2
    assert g.output(HIDDEN).shape == (None, 3)
    assert g.to_graph_def() == before


@pytest.mark.parametrize("differentiated", [False, True])
def test_an_inner_tensor_can_be_built_on(layered, differentiated):
    g = jg.load(layered)
    inputs, outputs = g.signatures["serving_default"]
    x, y = inputs["x"], outputs["y"]
    early = g.add_gradients(y, x) if differentiated else []
    hidden = g.output(HIDDEN)
    fetches = [hidden + 1.0, *g.add_gradients(y, [hidden, x]), *early]
    value = np.log(X @ W)
    expected = [value + 1, 2 * value, *[(2 * value / (X @ W)) @ W.T] * 2]
    *results, count = jg.Session(g, engine="numpy").run([*fetches, outputs["count"]], {x: X, inputs["other"]: [0, 1]})
    assert count == 1
    for got in (results, run_exported(g, fetches, {x: X, inputs["other"]: [0, 1]})):
        for each, want in zip(got, expected, strict=False):
            assert_same(each, want)


def test_every_tool_cuts_at_an_inner_tensor(layered):
    g = jg.load(layered)
    y, x = g.signatures["serving_default"].outputs["y"], g.signatures["serving_default"].inputs["x"]
    for feed, fetch, expected in ((HIDDEN, y.name, X * X), (x.name, HIDDEN, np.log(X @ W))):
        ends = {"feeds": [feed], "fetches": [fetch]}
        for graph in (g, jg.freeze(g, **ends), jg.optimize(g, **ends), jg.transform(g, "fold_constants", **ends)):
            with jg.Session(graph, engine="numpy") as session:
                assert_same(session.run(fetch, {feed: X}), expected)
        assert_same(jg.compile(g, **ends).run({feed: X})[fetch], expected)
    runner = jg.to_java(jg.Session(g, engine="jvm")).runner()
    assert_same(jg.from_java(runner.feed(HIDDEN, jg.to_java(X)).fetch(y.name).run()[0]), X * X)


def test_names_that_lead_nowhere(layered):
    g = jg.load(layered)
    with pytest.raises(jg.NotFoundError, match=f"Did you mean '{HIDDEN}'"):
        g.output(HIDDEN[:-1])
    assert g.operation(HIDDEN + "x") is None
    g.while_loop([1.0], lambda _, v: v[0] < 9, lambda _, v: [ops.exp(v[0], name="inner")], "loop")
    with pytest.raises(jg.NotFoundError, match=r"inside 'loop' .* Use the results of that node"):
        g.output("loop/inner:0")


def number_in(path):
    return tf.strings.to_number(tf.io.read_file(path))


def second_output(x):
    _, rows, columns = tf.nn.fractional_max_pool(tf.ones([1, 4, 4, 1]) * tf.strings.to_number(x[0]), 2.0, seed=1)
    return tf.cast(columns * 10 - rows, "float32")


# What the model computes from the strings x, the values to feed as advised, and the result, which is then doubled.
LACKING = {
    "stateful": (lambda x: number_in(x[0]), [b"3"], 3),
    "chain": (lambda x: tf.strings.to_number(tf.io.decode_compressed(tf.io.read_file(x[0]))), [b"3"], 3),
    "two": (lambda x: number_in(x[0]) - number_in(x[1]), [b"3", b"1"], 2),
    "map": (lambda x: tf.map_fn(number_in, x, fn_output_signature="float32"), [[3, 4]], [3, 4]),
    "loop": (lambda x: tf.while_loop(lambda v: v < 9, lambda v: [v + number_in(x[0])], [0.0])[0], [3], 3),
    "branch": (lambda x: tf.cond(tf.size(x) > 0, lambda: number_in(x[0]), lambda: 0.0), [3], 3),
    "outputs": (second_output, [[1, 2], [3, 4]], [29, 38]),
}


def follow_advice(graph, fetch, values):
    session = jg.Session(graph, engine="numpy")
    with pytest.raises(jg.UnimplementedError) as refusal:
        session.run(fetch)
    (advice,) = set(re.findall("feed (.*) instead", str(refusal.value)))
    return session.run(fetch, dict(zip(re.findall("'(.*?)'", advice), values, strict=True)))


@pytest.mark.slow
def test_advice_works_in_a_saved_model(tmp_path):
    w = tf.Variable(2.0)

    def signature(compute):
        inner = tf.function(compute, autograph=False)
        return lambda x: {"y": inner(x) * w}, tf.TensorSpec([None], "string", "x")

    g = jg.load(save(tmp_path, {name: signature(compute) for name, (compute, _, _) in LACKING.items()}, w=w))
    for name, (_, values, expected) in LACKING.items():
        assert_same(follow_advice(g, g.signatures[name].outputs["y"], values), 2 * np.float32(expected), what=name)


@pytest.mark.parametrize("frames", [True, False])
def test_advice_works_in_a_graph_def(frames):
    (tf1.disable_control_flow_v2 if frames else tf1.enable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            x = tf1.placeholder("string", [None])
            results = {name: 2.0 * compute(x) for name, (compute, _, _) in LACKING.items()}
    finally:
        tf1.enable_control_flow_v2()
    g = imported(graph)
    for name, (_, values, expected) in LACKING.items():
        assert_same(follow_advice(g, results[name].name, values), 2 * np.float32(expected), what=name)
