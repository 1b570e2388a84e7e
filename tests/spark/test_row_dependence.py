"""The proof that rows do not affect each other, which needs no Spark."""

import numpy as np
import pytest
from optional import library

import jgraph as jg
from jgraph import ops
from jgraph.graph import apply, apply_all
from jgraph.jvm.machine import java_class


def compiled(build, shape=(None, 4, 6)):
    graph = jg.Graph()
    x = graph.placeholder("float32", shape, name="x")
    return jg.compile(graph, feeds={"x": x}, fetches={"y": build(x)})


@pytest.fixture
def dependence(tmp_path):
    def of(model, example=None):
        model.save(tmp_path / "model.jgm")
        with java_class("dev.jgraph.Model").load(tmp_path / "model.jgm") as loaded:
            runner = loaded.runner().fetch("y")
            if example is not None:
                runner.feed("x", java_class("dev.jgraph.Tensor").create(example))
            return str(runner.rowDependence())

    return of


def weights(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("f4")


def rows(x):
    return ops.shape(x)[0]


def ids(x):
    return ops.cast(ops.abs(x) * 10.0, "int32") % 4


def attention(x):
    tokens = ops.reshape(ops.reshape(x, [-1, 6]) @ weights(6, 8), [rows(x), ops.shape(x)[1], 2, 4])
    heads = ops.transpose(tokens, [0, 2, 1, 3])
    return ops.softmax(heads @ ops.transpose(heads, [0, 1, 3, 2])) @ heads


def recurrent(x, step=lambda state: state, trips=lambda x: ops.shape(x)[1]):
    steps = ops.transpose(x, [1, 0, 2])
    _, state = x.graph.while_loop(
        [0, ops.zeros([rows(x), 3])],
        lambda _, loop: loop[0] < trips(x),
        lambda _, loop: [loop[0] + 1, ops.tanh(steps[loop[0]] @ weights(6, 3) + step(loop[1]))],
    )
    return state


def mixing_on_the_third_trip(x):
    return x.graph.while_loop(
        [0, x, x, x], lambda _, v: v[0] < 3, lambda _, v: [v[0] + 1, v[2], v[3], v[3] - ops.reduce_mean(v[3], 0)]
    )[1]


def in_blocks(x, step):
    """As a dilated convolution does: the even and the odd steps of each row become rows of their own, and return."""
    spread = apply("SpaceToBatchND", x, [2], [[0, 0]])
    return apply("BatchToSpaceND", step(spread), [2], [[0, 0]])


def through_tensor_array(x, axis):
    """As TF1's recurrent layers do."""
    pieces = ops.transpose(x, [axis, 1 - axis, 2])
    indices = ops.range(ops.shape(pieces)[0])
    handle, flow = apply_all("TensorArrayV3", ops.size(indices), dtype=x.dtype, identical_element_shapes=True)
    flow = apply("TensorArrayScatterV3", handle, indices, pieces, flow)
    return x + ops.expand_dims(apply("TensorArrayReadV3", handle, 0, flow, dtype=x.dtype), axis)


def branch(x, condition):
    return x.graph.cond(condition, lambda _: [x + 1.0], lambda _: [x * 2.0])[0]


def positions(x):
    return ops.range(ops.shape(x, "int64")[0])


def by_coordinates(x, row=lambda position: position):
    """As PyTorch indexes a mask by ranges."""
    columns = ops.range(ops.shape(x, "int64")[1])[::-1]
    everywhere = ops.fill(ops.shape(x)[:2], True)
    pair = [ops.expand_dims(row(positions(x)), 1), ops.expand_dims(columns, 0)]
    return apply("GatherNd", x[:, :, 0], ops.stack([ops.where(everywhere, each, each) for each in pair], -1))


def by_offsets(x, step=lambda length: length, start=lambda x: np.int64([0, 2])):
    offsets = ops.expand_dims(positions(x), 1) * step(ops.shape(x, "int64")[1])
    return ops.gather(ops.reshape(x, [-1, 6]), offsets + start(x))


def time_major(x, step=ops.softmax, back=lambda steps: ops.shape(steps)):
    """As ONNX's recurrent layers multiply all their steps at once."""
    steps = ops.transpose(x, [1, 0, 2])
    return ops.transpose(ops.reshape(step(ops.reshape(steps, [-1, 6])), back(steps)), [1, 0, 2])


def keeping_zeros(x, size):
    """As ONNX's Reshape, where a size of 0 stands for another."""
    lines = ops.reshape(x, [-1, ops.where(ops.equal(size, 0), 3, size)])
    return ops.reshape(ops.softmax(lines), ops.shape(x))


APART = {
    "decompositions": lambda x: ops.qr(x)[1] @ ops.svd(x)[2] * ops.eigvalsh(x[:, :, :4])[:, None],
    "own row by coordinates": by_coordinates,
    "own row by offsets": by_offsets,
    "time major": time_major,
    "size that may be zero": lambda x: keeping_zeros(x, ops.shape(x)[1]),
    "quotient of sizes": lambda x: ops.reshape(x, [rows(x), ops.size(x) // rows(x)]),
    "dense": lambda x: ops.softmax(ops.relu(x @ weights(6, 5) + weights(5))),
    "convolution": lambda x: ops.conv2d(x[..., None], weights(3, 3, 1, 2), [1, 1, 1, 1], "SAME"),
    "transposed convolution": lambda x: apply(
        "Conv2DBackpropInput",
        [rows(x), ops.shape(x)[1], 6, 2],
        weights(3, 3, 2, 1),
        x[..., None],
        strides=[1] * 4,
        padding="SAME",
    ),
    "embedding": lambda x: ops.reduce_mean(ops.gather(weights(4, 3), ids(x)), 1),
    "one hot": lambda x: ops.one_hot(ids(x), 4),
    "flatten": lambda x: ops.reshape(x, [rows(x), -1]),
    "layer norm": lambda x: x - ops.reduce_mean(x, -1, keepdims=True),
    "class token": lambda x: ops.concat([ops.tile(weights(1, 1, 6), [rows(x), 1, 1]), x], 1),
    "slices": lambda x: ops.pad(x[:, ::-1, 1:3], [[0, 0], [1, 1], [0, 0]])[:, -1],
    "slice by size": lambda x: ops.slice(x, [0, 1, 0], [-1, 2, -1]),
    "unstacked shape": lambda x: ops.reshape(x, [ops.unstack(ops.shape(x))[0], -1]),
    "sort": lambda x: ops.cumsum(ops.sort(x), 1),
    "label": lambda x: ops.as_string(ops.argmax(x, 2)),
    "records of CSV": lambda x: ops.decode_csv(ops.string_join([ops.as_string(x), ",a"]), [0.5, ""])[0],
    "dilation": lambda x: in_blocks(x, lambda y: ops.cumsum(y, 1)),
    "tensor array": lambda x: through_tensor_array(x, 1),
    "attention": attention,
    "recurrent": recurrent,
    "branch on a length": lambda x: branch(x, ops.shape(x)[1] > 2),
    "variable": lambda x: x * x.graph.variable(2.0),
}
MIXING = {
    "decomposition of the batch": lambda x: ops.qr(x[:, 0])[0],
    "first row by coordinates": lambda x: by_coordinates(x, lambda position: position * 0),
    "every other row by coordinates": lambda x: by_coordinates(x, lambda position: position // 2),
    "last rows by coordinates": lambda x: by_coordinates(x, lambda position: position[::-1]),
    "offsets of another step": lambda x: by_offsets(x, step=lambda length: length - 1),
    "offsets from the data": lambda x: by_offsets(x, start=lambda x: ops.cast(x[:, 0], "int64")),
    "offsets from the batch size": lambda x: by_offsets(x, start=lambda x: ops.shape(x, "int64")[:1]),
    "position as data": lambda x: x + ops.cast(positions(x), "float32")[:, None, None],
    "steps taken for rows": lambda x: ops.transpose(time_major(x, back=lambda _: ops.shape(x)), [1, 0, 2]),
    "sum over steps and rows": lambda x: time_major(x, ops.cumsum),
    "size that is not the operand's": lambda x: keeping_zeros(x[:, 0], ops.shape(x)[1]),
    "imputation": lambda x: ops.where(ops.equal(x, 7.0), ops.reduce_mean(x), x),
    "mean": lambda x: x - ops.reduce_mean(x, 0),
    "first row": lambda x: x + x[0],
    "reverse": lambda x: x[::-1],
    "first rows": lambda x: x[:100],
    "cumsum": ops.cumsum,
    "transposed softmax": lambda x: ops.transpose(ops.softmax(ops.transpose(x, [2, 1, 0])), [2, 1, 0]),
    "batch size": lambda x: x / ops.cast(rows(x), "float32"),
    "integer batch size": lambda x: ids(x) + rows(x),
    "position": lambda x: ops.range(rows(x)),
    "shuffling reshape": lambda x: ops.reshape(ops.transpose(x, [1, 0, 2]), ops.shape(x)),
    "pairs of rows": lambda x: ops.reshape(ops.softmax(ops.reshape(x, [-1, 48])), ops.shape(x)),
    "product of rows": lambda x: x[:, 0] @ ops.matmul(x[:, 0], x[:, 0], transpose_a=True),
    "gather of rows": lambda x: ops.gather(x, ids(x)[:, 0, 0]),
    "blocks taken for rows": lambda x: ops.reshape(apply("SpaceToBatchND", x, [2], [[0, 0]]), ops.shape(x)),
    "rows taken for blocks": lambda x: in_blocks(x, lambda y: y + ops.reshape(x, ops.shape(y))),
    "tensor array of rows": lambda x: through_tensor_array(x, 0),
    "doubled": lambda x: ops.reshape(ops.concat([x, x], 0), [rows(x), -1]),
    "tiled": lambda x: ops.reshape(ops.tile(x, [2, 1, 1]), [rows(x), -1]),
    "shifted": lambda x: ops.pad(x, [[1, 0], [0, 0], [0, 0]])[:-1],
    "column by batch size": lambda x: x[:, rows(x) % 4],
    "branch on the data": lambda x: branch(x, ops.reduce_any(x > 9.0)),
    "branch on the batch size": lambda x: branch(x, rows(x) > 100),
    "loop that mixes": lambda x: recurrent(x, step=ops.cumsum),
    "loop that mixes late": mixing_on_the_third_trip,
    "trips by batch size": lambda x: recurrent(x, trips=rows),
}
STATEFUL = {
    "counter": lambda x: x + x.graph.variable(0.0).assign_add(1.0),
    "noise": lambda x: x + ops.random_uniform(ops.shape(x)),
    "seeded noise": lambda x: x + ops.random_uniform(ops.shape(x), seed=1),
}


@pytest.mark.parametrize("shape", [(None, 4, 6), (None, None, 6)])
@pytest.mark.parametrize("kind", APART)
def test_ordinary_layers_are_proved(dependence, kind, shape):
    model, x = compiled(APART[kind], shape), weights(3, 4, 6)
    assert dependence(model) == "NONE"
    together, alone = model.run({"x": x})["y"], np.concatenate([model.run({"x": row[None]})["y"] for row in x])
    assert np.array_equal(together, alone) or np.allclose(together, alone, atol=1e-5)


def scored_by_trees(x, leaf_values=None):
    tables = [np.int32([0]), np.int32([1]), np.float32([0.5]), np.int32([[-1, -2]]), [True], np.int32([0, 0])]
    leaves = weights(2, 1) if leaf_values is None else leaf_values
    return apply("JGraphTreeEnsemble", x, *tables, np.float32([]), np.int32([0, 1]), leaves, columns=2)


def multiplied_in_bytes(x, zero=None):
    zero = np.uint8(3) if zero is None else ops.cast(zero, "uint8")
    return apply("JGraphIntegerMatMul", ops.cast(x, "uint8"), np.ones((6, 3), "int8"), zero, np.int8(0))


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (scored_by_trees, "NONE"),
        (lambda x: scored_by_trees(x, x[:2, :1]), "BATCH"),
        (multiplied_in_bytes, "NONE"),
        (lambda x: multiplied_in_bytes(x, x[:, :1]), "NONE"),
        (lambda x: multiplied_in_bytes(x, ops.reduce_min(x)), "BATCH"),
    ],
)
def test_trees_and_integer_products(dependence, build, expected):
    assert dependence(compiled(build, (None, 6))) == expected


@pytest.mark.parametrize("kind", MIXING)
def test_mixing_is_never_proved(dependence, kind):
    assert dependence(compiled(MIXING[kind])) == "BATCH"
    assert dependence(compiled(MIXING[kind], (None, None, 6))) == "BATCH"


@pytest.mark.parametrize("kind", STATEFUL)
def test_state_and_chance_are_found(dependence, kind):
    assert dependence(compiled(STATEFUL[kind])) == "STATE"


def test_a_fed_input_tells_an_unknown_rank(dependence):
    model = compiled(ops.softmax, shape=None)
    floats = java_class("[F")
    assert dependence(model) == "BATCH"
    assert dependence(model, floats(1)) == "BATCH"
    assert dependence(model, java_class("[[F")([floats(1)])) == "NONE"


@pytest.mark.parametrize(("axis", "expected"), [(1, "NONE"), (0, "BATCH")])
def test_a_fused_node_is_judged_by_its_subgraph(dependence, axis, expected):
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 6], name="x")
    ops.identity(ops.cumsum(ops.tanh(x @ weights(6, 3)), axis), name="y")
    fused = jg.remote.offload(graph, "jvm", feeds=["x"], fetches=["y"])
    assert "RemoteFusedGraphExecute" in {op.type for op in fused.operations()}
    assert dependence(jg.compile(fused, feeds={"x": "x"}, fetches={"y": "y"})) == expected


def test_an_onnx_mean_over_an_axis_of_unknown_size(dependence, tmp_path):
    onnx = library("onnx")
    for axis, expected in ((-1, "NONE"), (0, "BATCH")):
        text = f"g(float[n, m, k] x) => (float[] y) {{ m = ReduceMean<axes=[{axis}]>(x) y = Sub(x, m) }}"
        onnx.save(onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 13]>' + text), tmp_path / "mean.onnx")
        assert dependence(jg.compile(jg.load(tmp_path / "mean.onnx"))) == expected
