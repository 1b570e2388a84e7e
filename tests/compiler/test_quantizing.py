"""`quantize=True`: which weights go into 8 bits, and how close the results stay."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.graph import apply
from jgraph.jvm.machine import java_class


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype("float32")


def both(build, x, shape="known"):
    g = jg.Graph()
    given = g.placeholder(x.dtype, x.shape if shape == "known" else None, name="x")
    y = build(given)
    return [jg.compile(g, feeds={"x": given}, fetches={"y": y}, quantize=quantize) for quantize in (False, True)]


def stored_types(model):
    arrays = [x.constant for step in model.program.walk() for x in step.operands if x.constant is not None]
    return {array.dtype.name for array in arrays if array.size >= 1024}


def results(model, x, tmp_path, entry=None):
    model.save(tmp_path / "model.jgm")
    for engine in ("numpy", "jvm"):
        with jg.Model.load(tmp_path / "model.jgm", engine=engine) as loaded:
            yield loaded.run({"x": x}, entry_point=entry)["y"]


def assert_close(got, want):
    """Rounding normal weights to 255 levels leaves an error of about 0.7%."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    assert np.linalg.norm(got.astype(float) - want) < 0.015 * np.linalg.norm(want.astype(float))


def in_loop(x):
    weights = x.graph.variable(normal(40, 40) / 9)
    return x.graph.while_loop([0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, v[1] @ weights])[1]


def layer_by_layer(x):
    stack = x.graph.constant(normal(2, 40, 40) * np.float32([100, 0.001])[:, None, None])
    return x.graph.while_loop([0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, v[1] @ stack[v[0]]])[1]


def tied(ids):
    table = ids.graph.constant(normal(50, 40))
    return ops.matmul(ops.gather(table, ids), table, transpose_b=True)


def both_ways(x):
    weights = x.graph.constant(normal(40, 70))
    return ops.matmul(x @ weights, weights, transpose_b=True)


X, IDS, IMAGE = normal(7, 40), np.int32([3, 0, 39, 3]), normal(2, 15, 14, 32)
UNITS = np.float32(10.0 ** np.linspace(-6, 6, 40))
STRIDED = {"strides": [1, 2, 2, 1], "padding": "SAME"}
CASES = {
    "dense": (lambda x: ops.relu(x @ normal(40, 70) + normal(70)), X),
    "channels of many sizes": (lambda x: ops.tanh(x @ (normal(40, 40) * UNITS) / (UNITS * x[0, 0] * 99)), X),
    "inputs of many sizes": (lambda x: x @ (normal(40, 70) / UNITS[:, None]), X * UNITS),
    "inputs of many sizes, from the left": (lambda x: (normal(70, 40) / UNITS) @ x, (X * UNITS).T),
    "one row": (lambda x: ops.matmul(x, normal(70, 40), transpose_b=True), X[:1]),
    "both transposed": (lambda x: ops.matmul(x, normal(70, 40), transpose_a=True, transpose_b=True), X.T),
    "on the left": (lambda x: ops.relu(normal(70, 40) @ x), normal(3, 40, 5)),
    "on the left, transposed": (lambda x: ops.matmul(normal(40, 70), x, transpose_a=True, transpose_b=True), X),
    "a stack": (lambda x: x @ (normal(3, 40, 33) * UNITS[:3, None, None]), X),
    "deep and wide": (lambda x: x @ normal(1101, 531), normal(25, 1101)),
    "einsum": (lambda x: ops.einsum("bd,hdk->bhk", x, normal(4, 40, 9)), X),
    "float16": (lambda x: x @ normal(40, 70).astype("float16"), X.astype("float16")),
    "float64": (lambda x: x @ normal(40, 70).astype("float64"), X.astype("float64")),
    "both ways": (both_ways, X),
    "a variable in a loop": (in_loop, X),
    "layer by layer": (layer_by_layer, X),
    "convolution": (lambda x: ops.relu(ops.conv2d(x, normal(3, 3, 32, 32), 1, "SAME") + normal(32)), IMAGE),
    "groups": (
        lambda x: ops.conv2d(x, normal(3, 3, 16, 18) / UNITS[:16, None], 2, "VALID"),
        IMAGE * np.tile(UNITS[:16], 2),
    ),
    "transposed convolution": (
        lambda x: apply("Conv2DBackpropInput", [2, 30, 28, 9], normal(2, 2, 9, 32), x, **STRIDED),
        IMAGE,
    ),
    "table": (lambda ids: ops.gather(normal(40, 40) * UNITS[:, None], ids) / ops.gather(UNITS[:, None], ids), IDS),
    "table with columns of many sizes": (lambda ids: ops.gather(normal(50, 40) * UNITS, ids) / UNITS, IDS),
    "table by columns": (lambda ids: ops.gather(normal(40, 50) * UNITS[:, None], ids, axis=1) / UNITS[:, None], IDS),
    "first rows": (lambda ids: ids.graph.constant(normal(50, 40))[: ids[0], :], IDS),
    "tied table": (tied, IDS),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_weights_go_into_8_bits(case, tmp_path):
    build, x = CASES[case]
    exact, rounded = both(build, x, "known" if case in ("einsum", "a variable in a loop") else "unknown")
    assert stored_types(rounded) == {"int8"}
    on_numpy, on_jvm = results(rounded, x, tmp_path)
    assert_close(on_jvm, exact.run({"x": x})["y"])
    tolerance = 1e-3 if x.dtype == "float16" else 1e-5
    np.testing.assert_allclose(on_jvm, on_numpy, rtol=tolerance, atol=tolerance * np.abs(on_numpy).max())


def test_no_weight_of_a_filter_moves_by_more_than_half_of_its_channels_step():
    """As in ResNet-50's first blocks, one input has heavy weights, and others have faint ones."""
    weights = normal(40, 70) * np.float32([3] + [1] * 29 + [0.01] * 10)[:, None]
    x = np.eye(40, dtype="float32")[:, None, None]
    rounded = both(lambda x: ops.conv2d(x, weights[None, None], 1, "VALID"), x)[1]
    assert stored_types(rounded) == {"int8"}
    moved = np.abs(rounded.run({"x": x})["y"][:, 0, 0] - weights)
    assert (moved <= 0.501 * np.abs(weights).max(0) / 127).all()


def changed(where, value):
    weights = normal(40, 40)
    weights[where] = value
    return weights


RUINED = {
    "infinity": changed((3, 4), -np.inf),
    "NaN": changed((3, 4), np.nan),
    "causal mask": np.triu(np.full((40, 40), -1e9, "float32"), 1),
    "mask with biases": np.where(np.tri(40) > 0, normal(40, 40), np.float32(-1e9)),
    "sentinel": changed((3, 4), 1e9),
    "sentinel in each column": changed((np.arange(40) % 3, np.arange(40)), 99999.5),
    "integers": np.rint(normal(40, 40) * 300),
    "a column of ids": changed((slice(None), 7), np.arange(40)),
    "a column of latitudes": changed((slice(None), 7), 47.6 + normal(40) / 100),
}


@pytest.mark.parametrize("kind", RUINED)
def test_weights_that_8_bits_would_ruin_stay_floats(kind):
    for build, x in ((lambda x: x @ RUINED[kind], X), (lambda ids: ops.gather(RUINED[kind], ids), IDS)):
        assert stored_types(both(build, x)[1]) == {"float32"}


@pytest.mark.parametrize(
    ("build", "x"),
    [
        (lambda ids: ops.gather(normal(40, 40), ids) < X[:4], IDS),
        (lambda ids: ops.reshape(X[:4] - ops.gather(normal(40, 40), ids), [-1]) > 0.0, IDS),
        (lambda ids: ops.cast(ops.gather(normal(40, 40), ids) * 9.0, "int32"), IDS),
        (lambda x: ops.log(ops.square(x @ normal(40, 40)) @ np.abs(normal(40, 30))), X),
        (lambda x: (lambda w: x @ w + ops.reduce_sum(w * x[0]))(x.graph.constant(normal(40, 40))), X),
    ],
)
def test_so_do_thresholds_filter_banks_and_weights_with_other_readers(build, x):
    assert stored_types(both(build, x)[1]) == {"float32"}


def test_a_classifier_is_not_taken_for_those():
    for head in (ops.log_softmax, lambda y: ops.log(ops.softmax(y)), lambda y: y > 0.0):
        assert stored_types(both(lambda x, head=head: head(x @ normal(40, 40)), X)[1]) == {"int8"}


def test_entry_points_share_their_weights_and_a_trained_variable_stays(tmp_path):
    g = jg.Graph()
    x = g.placeholder("float32", [None, 40], name="x")
    frozen, trained = g.variable(normal(40, 400)), g.variable(normal(40, 40))
    outputs = {"a": x @ frozen, "b": ops.tanh(x) @ frozen, "c": x @ trained.assign(trained * 2.0)}
    signatures = {name: jg.Signature({"x": x}, {"y": y}) for name, y in outputs.items()}
    model = jg.compile(g, signatures=signatures, quantize=True)
    for y in results(model, X, tmp_path, "b"):
        assert_close(y, np.tanh(X) @ normal(40, 400))
    assert (tmp_path / "model.jgm").stat().st_size < 2 * 40 * 400
    for y in results(model, X, tmp_path, "c"):
        np.testing.assert_allclose(y, X @ normal(40, 40) * 2, atol=1e-4)


def test_java_proves_the_rows_independent_and_saves_the_same_file_after_a_run(tmp_path):
    g = jg.Graph()
    x = g.placeholder("float32", [None, 15, 14, 32], name="x")
    y = ops.matmul(ops.conv2d(x, normal(3, 3, 16, 42), 2, "VALID"), normal(37, 42), transpose_b=True)
    jg.compile(g, feeds={"x": x}, fetches={"y": y}, quantize=True).save(tmp_path / "model.jgm")
    with java_class("dev.jgraph.Model").load(tmp_path / "model.jgm") as model:
        assert str(model.runner().fetch("y").rowDependence()) == "NONE"
    with jg.Model.load(tmp_path / "model.jgm", engine="jvm") as model:
        model.run({"x": IMAGE})
        model.save(tmp_path / "again.jgm")
    assert (tmp_path / "again.jgm").read_bytes() == (tmp_path / "model.jgm").read_bytes()


def test_an_input_of_the_wrong_depth_is_still_refused(engine, tmp_path):
    both(CASES["inputs of many sizes"][0], X, "unknown")[1].save(tmp_path / "model.jgm")
    with pytest.raises(jg.InvalidArgumentError, match="inner sizes"):
        jg.Model.load(tmp_path / "model.jgm", engine=engine).run({"x": X[:, :1]})


@pytest.mark.slow
def test_the_vector_loops_give_the_same_bits(tmp_path):
    build, x = CASES["deep and wide"]
    both(build, x, "unknown")[1].save(tmp_path / "model.jgm")
    with jg.Model.load(tmp_path / "model.jgm", engine="numpy") as reference:
        expected = reference.run({"x": x})["y"]
    with jg.Model.load(tmp_path / "model.jgm", engine="jvm") as model:
        first = model.run({"x": x})["y"]
        java_class("dev.jgraph.engine.simd.JitGate").awaitAll()
        np.testing.assert_allclose(first, expected, atol=1e-3)
        for rows in (1, 5, 25):
            np.testing.assert_array_equal(model.run({"x": x[:rows]})["y"], first[:rows])
