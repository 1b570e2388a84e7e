"""Fusing and unfusing: TensorFlow's scenarios on its graph of sums, and what it got wrong."""

import random

import numpy as np
import pytest
from as_written import op_counts, run_as_written
from oracle import imported, tf, tf1
from random_graphs import RandomGraph, assert_identical

import jgraph as jg
from jgraph import ops
from jgraph.protos.remote_pb2 import RemoteFusedGraphExecuteInfo

FUSED = "RemoteFusedGraphExecute"
SUMS = {"F": "AB", "G": "DE", "H": "FC", "I": "CG", "J": "HI", "K": "JG"}
TYPED = ', input_types=float, input_shapes="1,1,1,1"'


class Knowing(jg.remote.Executor):
    def __init__(self, *op_types):
        self.op_types = op_types

    def supports(self, op):
        return op.type in self.op_types

    def prepare(self, subgraph):
        self.subgraph, self.session = subgraph, jg.Session(subgraph.graph(), engine="numpy")

    def run(self, inputs):
        return self.session.run(list(self.subgraph.outputs), dict(zip(self.subgraph.inputs, inputs, strict=True)))


jg.remote.register("any")(Knowing)
jg.remote.register("products")(lambda: Knowing("Mul"))
jg.remote.register("products_and_constants")(lambda: Knowing("Const", "Mul"))


def sums(products=""):
    graph = jg.Graph()
    for name in "ABCDE":
        graph.constant(np.ones((1, 1, 1, 1), np.float32), name=name)
    for name, inputs in SUMS.items():
        builder = graph.op_builder("Mul" if name in products else "Add", name)
        builder.add_input(graph.output(inputs[0])).add_input(graph.output(inputs[1])).build()
    return graph


def step(arguments, executor="any", name="fuse_remote_graph"):
    return f"{name}(remote_fused_graph_executor_name={executor}, remote_fused_graph_node_name=fused, {arguments})"


def fused_nodes(graph):
    return [op for op in graph.operations() if op.type == FUSED]


HIJ, ALL = 'fused_nodes="H,I,J"', 'fused_nodes="A,B,C,D,E,F,G,H,I,J,K"'
FCG_J, ABCDE_K = 'border_inputs="F:0,C:0,G", border_outputs="J:0"', 'border_inputs="A,B,C,D,E", border_outputs=K'
# The arguments, the nodes that are products, the executor, whether the arguments are only placed, and the nodes left.
SCENARIOS = [
    *((nodes + typed, "", "any", False, left) for nodes, left in ((HIJ, 9), (ALL, 3)) for typed in (TYPED, "")),
    *((border + typed, "", "any", False, left) for border, left in ((FCG_J, 9), (ABCDE_K, 7)) for typed in (TYPED, "")),
    ("fused_op_types=Mul", "HIJ", "any", False, 9),
    ('fused_op_types="Const,Mul"', "FGHIJ", "any", False, 3),
    ("fuse_by_executor=true", "HIJ", "products", False, 9),
    ("fuse_by_executor=true", "FGHIJ", "products_and_constants", False, 3),
    (HIJ, "", "any", True, 9),
    (ALL, "", "any", True, 3),
    (FCG_J, "", "any", True, 9),
    (ABCDE_K + TYPED, "", "any", True, 7),
    ("fused_op_types=Mul" + TYPED, "HIJ", "any", True, 9),
    ('fused_op_types="Const,Mul"' + TYPED, "FGHIJ", "any", True, 3),
]


@pytest.mark.parametrize(("arguments", "products", "executor", "later", "left"), SCENARIOS)
def test_scenarios(arguments, products, executor, later, left, engine):
    graph = sums(products)
    name = "place_remote_graph_arguments" if later else "fuse_remote_graph"
    result = jg.transform(graph, step(arguments, executor, name), feeds=["A"], fetches=["K"])
    if later:
        assert not fused_nodes(result)
        stored, result = result.to_graph_def(), jg.Graph()
        result.import_graph_def(stored)
        result = jg.remote.fuse_placed(result, {"A": np.zeros((1, 1, 1, 1), np.float32)})
    (fused,) = (op for op in result.operations() if op.name.startswith("fused"))
    stored = fused.get_attr("serialized_remote_fused_graph_execute_info").encode(errors="surrogateescape")
    assert (len(result.operations()), RemoteFusedGraphExecuteInfo.FromString(stored).executor_name) == (left, executor)
    assert (fused.name, result.operation("A").type) == ("fused" if "border" in arguments else "fused/0", "Placeholder")
    restored = jg.transform(result, "unfuse_remote_graph", feeds=["A"], fetches=["K"])
    assert {op.name: [x.op.name for x in op.inputs] for op in restored.operations() if op.inputs} == {
        name: list(inputs) for name, inputs in SUMS.items()
    }
    assert len(restored.operations()) == 11
    for a in (1.0, 5.0):
        feeds = {"A": np.full((1, 1, 1, 1), a, np.float32)}
        want = run_as_written(graph, "K", feeds)
        assert jg.Session(result, engine=engine).run("K", feeds) == want == run_as_written(restored, "K", feeds)


def test_clusters_that_would_form_a_cycle_stay_apart():
    result = jg.transform(sums(), step('fused_nodes="G,J,K"'), feeds=["A"], fetches=["K"])
    assert [op.name for op in fused_nodes(result)] == ["fused/0", "fused/1"]
    assert run_as_written(result, "K", {"A": [[[[1.0]]]]}) == 8.0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('border_inputs="D,E,I,H", border_outputs=K', "would form a cycle"),
        ("border_inputs=K, border_outputs=J", "do not follow from its input 'K:0'"),
        ("border_inputs=A", "needs both"),
        ("fused_nodes=Z", "no node named 'Z'"),
        ("input_types=float", "needs nodes to fuse"),
        (f"{HIJ}, input_types=int32", "'A:0': It is float32"),
        (f'{HIJ}, input_shapes="1,x"', "not a shape"),
        (f'{HIJ}, input_shapes="1:2"', "describes 2 inputs"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(jg.Error, match=message):
        jg.transform(sums(), step(arguments), feeds=["A"], fetches=["K"])


def test_control_edges_survive_fusing_and_unfusing():
    graph = jg.Graph()
    x, counter = graph.placeholder("float32", [], name="x"), graph.variable(0.0, name="counter")
    with graph.control_dependencies([counter.assign_add(1.0)]):
        y = ops.tanh(x, name="y")
    with graph.control_dependencies([y]):
        count = counter.read(name="count")
    fused = jg.transform(graph, step("fused_nodes=y"), feeds=[x], fetches=[ops.negative(y, name="z"), count])
    for each in (fused, jg.transform(fused, "unfuse_remote_graph", feeds=["x"], fetches=["z", "count"])):
        assert run_as_written(each, "count", {"x": 0.0}, times=2) == 2.0
    with pytest.raises(jg.InvalidArgumentError, match=r"'count'.*has or reads state"):
        jg.transform(graph, step("fused_nodes=count"), feeds=[x], fetches=[count])


@pytest.fixture
def frames():
    tf1.disable_control_flow_v2()
    with tf.Graph().as_default() as original:
        x = tf1.placeholder(tf.float32, [], "x")

        def body(i, y):
            return i + 1, tf1.cond(y > 2.0, lambda: y * 0.5 + x, lambda: tf.multiply(y, 3.0, "inner")) + 1.0

        tf.negative(tf1.while_loop(lambda i, y: i < 4, body, [0, tf.abs(x, "before")])[1], "after")
    tf1.enable_control_flow_v2()
    return imported(original)


def test_no_cluster_crosses_a_frame(frames):
    want = run_as_written(frames, "after", {"x": 0.5})
    result = jg.transform(frames, step("fuse_by_executor=true", "numpy"), feeds=["x"], fetches=["after"])
    assert not op_counts(result).keys() & {"Mul", "AddV2", "Less", "Abs", "Neg"}
    for each in (result, jg.transform(result, "unfuse_remote_graph")):
        assert run_as_written(each, "after", {"x": 0.5}) == want
    with pytest.raises(jg.InvalidArgumentError, match="cannot be fused: it is a loop"):
        jg.transform(frames, step("border_inputs=before, border_outputs=after"), feeds=["x"], fetches=["after"])


def check_selection(graph, feeds, fetches, rng):
    """Whether a random selection was fused. If so it gives the same values, and so does its undoing."""
    names = [op.name for op in graph.operations() if not op.has_effects() or rng.random() < 0.002]
    tensors = [x.name for op in graph.operations() for x in op.inputs]
    types = sorted({op.type for op in graph.operations()})
    pure = [name for name in names if graph.operation(name).type not in ("While", "If", "Switch", "Merge", "Enter")]
    arguments = rng.choice([
        f'fused_nodes="{",".join(rng.sample(pure, len(pure) * 2 // 3))}"',
        f'fused_op_types="{",".join(rng.sample(types, len(types) * 2 // 3))}"',
        f'border_inputs="{rng.choice(tensors)}", border_outputs="{",".join(rng.sample(tensors, 2))}"',
        "fuse_by_executor=true",
    ])  # fmt: skip
    try:
        result = jg.transform(graph, step(arguments, "numpy"), feeds=list(feeds), fetches=fetches)
    except jg.Error as error:
        assert any(x in str(error) for x in ("cannot be fused", "cycle", "do not follow", "crosses", "no node named"))
        return False
    want = run_as_written(graph, fetches, feeds, times=2)
    for each in (result, jg.transform(result, "unfuse_remote_graph", feeds=list(feeds), fetches=fetches)):
        assert_identical(run_as_written(each, fetches, feeds, times=2), want)
    assert FUSED not in op_counts(each)
    return FUSED in op_counts(result)


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(100, 150), marks=pytest.mark.slow)])
def test_any_selection_of_a_random_graph(seeds):
    graphs = [RandomGraph(seed, 12) for seed in seeds]
    fused = [check_selection(each.graph, each.feeds(), each.fetches, each.rng) for each in graphs]
    assert sum(fused) >= len(fused) / 3


def test_any_selection_of_frames(frames):
    assert sum(check_selection(frames, {"x": 0.5}, ["after"], random.Random(seed)) for seed in range(20)) >= 5


@pytest.mark.parametrize("in_loop", [False, True])
def test_gradients_pass_through(in_loop, engine):
    graph = jg.Graph()
    x = graph.placeholder("float32", [2], name="x")

    def layer(y):
        return ops.tanh(y * x) + ops.cast(y > 0.0, "float32")

    y = (
        graph.while_loop([0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, layer(v[1])])[1]
        if in_loop
        else layer(x)
    )
    ops.identity(y, name="y")
    fused = jg.transform(graph, step("fuse_by_executor=true", "jvm"), feeds=["x"], fetches=["y"])
    assert "Tanh" not in op_counts(fused)
    results = []
    for each in (graph, fused):
        (first,) = each.add_gradients([each.output("y")], [each.output("x")])
        (second,) = each.add_gradients([first], [each.output("x")])
        results.append(jg.Session(each, engine=engine).run([first, second], {"x": [0.3, -0.7]}))
    np.testing.assert_allclose(*results, rtol=1e-5)


def test_a_ragged_array_cannot_fix_a_shape():
    placed = jg.transform(sums(), step(HIJ, name="place_remote_graph_arguments"), feeds=["A"], fetches=["K"])
    with pytest.raises(jg.InvalidArgumentError, match="not a rectangular array"):
        jg.remote.fuse_placed(placed, {"A": [[1.0], [2.0, 3.0]]})
