import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from optional import library

import jgraph as jg
from jgraph import ops
from jgraph.view import draw

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not installed")
SVG = "{http://www.w3.org/2000/svg}"
BY = "\N{MULTIPLICATION SIGN}"


class Seen:
    """The text of a rendered picture's boxes and nodes, and its edges by the first lines of their ends."""

    def __init__(self, subject):
        self.svg = ElementTree.fromstring(subject._repr_mimebundle_()["image/svg+xml"])
        found = {"cluster": {}, "node": {}, "edge": {}}
        for group in self.svg.iter(f"{SVG}g"):
            if group.get("class") in found:
                lines = [text.text.strip() for text in group.iter(f"{SVG}text")]
                found[group.get("class")][group.find(f"{SVG}title").text] = lines
        self.boxes = {lines[0] for lines in found["cluster"].values()}
        self.nodes = {lines[0]: lines[1:] for lines in found["node"].values()}
        self.edges = {
            tuple(found["node"][end][0] for end in ends.split("->")): lines for ends, lines in found["edge"].items()
        }


@pytest.fixture
def graph():
    g = jg.Graph()
    x = g.placeholder("float32", [None, 8], name="x")
    with g.name_scope("dense"):
        h = ops.relu(x @ g.variable(np.ones((8, 4), "float32")))
    (r,) = g.while_loop([h], lambda _, v: ops.reduce_max(v[0]) < 9.0, lambda _, v: [ops.exp(v[0])], name="grow")
    (y,) = g.cond(ops.reduce_sum(r) > 0, lambda _: [ops.tanh(r)], lambda _: [-r], name="pick")
    ops.identity(y, name="y")
    return g


@needs_dot
@pytest.mark.parametrize("form", ["built", "imported", "compiled"])
def test_loops_and_branches_are_boxes_and_edges_have_shapes(graph, form):
    imported = jg.Graph()
    imported.import_graph_def(graph.to_graph_def())
    seen = Seen({"built": graph, "imported": imported, "compiled": jg.compile(graph, feeds=["x"], fetches=["y"])}[form])
    assert {"grow (loop)", "pick (branch)", "true", "false"} <= seen.boxes
    assert seen.edges["Exp", "Tanh"] == seen.edges["Neg", "result 0"] == ["[?, 4]"]
    assert [line for lines in seen.nodes.values() for line in lines if "weights" in line] == [f"weights 8{BY}4"]


@needs_dot
def test_scopes_open_by_depth_or_by_name(graph):
    shut = Seen(draw(graph, depth=0))
    assert (shut.boxes, shut.nodes["dense"]) == (set(), ["MatMul, Relu", "2 ops, 32 weights"])
    assert shut.edges["dense", "grow"] == ["[?, 4]"]
    assert Seen(draw(graph, opened="dense")).boxes == Seen(draw(graph, opened="dense/Relu")).boxes == {"dense"}
    assert set(Seen(draw(graph, fetches="dense/MatMul")).nodes) == {"x", "dense", "dense/MatMul"}
    with pytest.raises(jg.NotFoundError, match="Did you mean 'dense'"):
        draw(graph, opened="dence")


@needs_dot
def test_fused_parts_are_boxes(graph):
    library("onnxruntime")
    seen = Seen(jg.remote.offload(graph, "onnxruntime", feeds=["x"], fetches=["y"]))
    assert any(box.endswith("(fused for onnxruntime)") for box in seen.boxes)
    assert seen.edges["x", "MatMul"] == ["[?, 8]"]


@needs_dot
def test_tf1_frames_are_boxes(cases):
    mtcnn = jg.load(cases / "models" / "mtcnn" / "model.pb")
    overview = Seen(mtcnn)
    assert overview.boxes == {"pnet", "rnet", "onet"}
    assert (overview.nodes["while"][0], overview.nodes["cond"][0]) == ("loop", "branch")
    inside = Seen(draw(mtcnn, opened="pnet/while"))
    assert inside.edges["conv1", "PReLU1"] == ["[1, ?, ?, 10]"]
    assert not [name for name in inside.nodes if name.startswith(("Enter", "Switch", "NextIteration", "Exit"))]


@needs_dot
def test_a_tf1_loop_variable_that_grows_is_not_drawn_at_its_first_size():
    tf = library("tensorflow").compat.v1
    was_v2 = tf.control_flow_v2_enabled()
    tf.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as built:
            x, grown = tf.placeholder("float32", [1, 3]), [tf.TensorShape([None, 3])]
            tf.tanh(tf.while_loop(lambda v: tf.size(v) < 9, lambda v: tf.concat([v, v], 0), [x], grown))
    finally:
        if was_v2:
            tf.enable_control_flow_v2()
    graph = jg.Graph()
    graph.import_graph_def(built.as_graph_def().SerializeToString())
    assert Seen(graph).edges["Merge", "Size"] == ["[?, 3]"]


@needs_dot
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *((name, name) for name in ['a"]; b [label="c', "<script>x<b>", r"\N\G\l" + "\\", "&amp;&#60;{|}]]>", "é→"]),
        ("a\nb\x1b\uffff", r"a\nb\x1b\uffff"),
        (" ", "' '"),
    ],
)
def test_names_stay_text(name, shown):
    def node(node_name, op_type, *inputs):
        text = [
            json.dumps(each, ensure_ascii=False).replace("\\u001b", "\\033") for each in (node_name, op_type, *inputs)
        ]
        return f"node {{ name: {text[0]} op: {text[1]} {' '.join(f'input: {x}' for x in text[2:])} }}"

    graph = jg.Graph()
    graph.import_graph_def(node(f"{name}/{name}", "First") + node(f"{name}/b", name, f"{name}/{name}"))
    seen = Seen(graph)
    assert (seen.boxes, seen.nodes[shown], seen.nodes["b"]) == (
        {shown},
        ["First", "unsupported"],
        [shown, "unsupported"],
    )
    assert not list(seen.svg.iter(f"{SVG}script"))


@needs_dot
def test_a_malformed_graph_can_still_be_looked_at():
    graph = jg.Graph()
    graph.import_graph_def("""
        node { name: "a" op: "Neg" input: "b" } node { name: "b" op: "Abs" input: "a" }
        node { name: "c" op: "Switch" input: "b" } node { name: "d" op: "While" input: "c" }
    """)
    assert {("a", "b"), ("b", "a"), ("c", "d")} <= set(Seen(graph).edges)


def test_a_long_graph_without_scopes_is_cut_into_runs():
    graph = jg.Graph()
    y = graph.placeholder("float32", [])
    for _ in range(4000):
        y = ops.tanh(y)
    assert repr(draw(graph)) == "<Picture of 21 nodes>"
    assert "<b>Tanh_2500</b>" in draw(graph, opened="Tanh_2500").dot


def test_without_graphviz_there_is_text_and_the_source(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert list(graph._repr_mimebundle_()) == ["text/plain"]
    with pytest.raises(jg.FailedPreconditionError, match="apt install graphviz"):
        draw(graph).save(tmp_path / "g.svg")
    draw(graph).save(tmp_path / "g.dot")
    assert [path.read_text()[:7] for path in tmp_path.iterdir()] == ["digraph"]


@needs_dot
def test_jupyter_takes_the_picture(graph):
    formatter = library("IPython.core.formatters").DisplayFormatter()
    assert set(formatter.format(graph)[0]) == {"text/plain", "image/svg+xml"}
    graph.close()
    assert formatter.format(graph)[0]["text/plain"].startswith("<Graph, closed>")


def test_reprs(graph):
    with jg.Session(graph, engine="numpy") as session:
        assert repr(session) == f"<Session on numpy, of <Graph of {len(graph.operations())} ops>>"
    assert repr(session) == "<Session, closed>"
    assert repr(graph.operation("y")) == "<Operation 'y' Identity(pick:0)>"
    assert repr(graph.output("y")) == "<Output 'y:0' float32[?, 4]>"
    assert repr(graph.variables()) == "[<Variable 'dense/Variable:0' float32[8, 4]>]"
    model = jg.compile(graph, feeds=["x"], fetches=["y"])
    assert repr(model) == "<Model serving_default(x float32[?, 8]) -> y float32[?, 4]>"
