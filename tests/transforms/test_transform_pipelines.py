"""The syntax of pipelines, their reports and errors, and users' own transforms."""

import numpy as np
import pytest

import jgraph as jg
from jgraph.rewrite import Editor, Pattern, register, registry
from jgraph.transforms.pipeline import REFUSED, run_pipeline, transform
from jgraph.transforms.syntax import parse


@pytest.fixture(autouse=True)
def private_registry(monkeypatch):
    monkeypatch.setattr(registry, "_REWRITES", dict(registry._REWRITES))


@pytest.fixture
def graph():
    graph = jg.Graph()
    x = graph.placeholder("float32", [2], name="x")
    jg.ops.relu(jg.ops.identity(x, name="same"), name="y")
    return graph


def types(graph):
    return {op.name: op.type for op in graph.operations()}


def test_syntax():
    assert parse('\\\n a b()\n\tc (k=1, k="x, (y) = z" , d=/device:CPU:0,) e(m="")') == [
        ("a", {}),
        ("b", {}),
        ("c", {"k": ["1", "x, (y) = z"], "d": ["/device:CPU:0"]}),
        ("e", {"m": [""]}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a, b", "line 1, column 2: expected the name of a transform"),
        ("a\nb(k=1", "line 2, column 6: expected an argument of b, or .* its end"),
        ("a(k)", "column 4: expected '='"),
        ("a(k=)", "column 5: expected a value for 'k'"),
        ('a(k="1)', "column 5: expected a value with a closing quote"),
        ("a(op='Identity')", "column 6.*double quotes"),
        ("a(shape=1,2)", "column 11.*double quotes"),
    ],
)
def test_syntax_errors(text, message):
    with pytest.raises(jg.InvalidArgumentError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("pipeline", "ends", "error", "message"),
    [
        ("fold_constant", {}, jg.NotFoundError, "Did you mean 'fold_constants'"),
        ("fold_constants(ignore_error=true)", {}, jg.InvalidArgumentError, "Did you mean 'ignore_errors'"),
        ("fold_constants(ignore_errors=maybe)", {}, jg.InvalidArgumentError, "true or false"),
        ("remove_nodes", {}, jg.InvalidArgumentError, "needs the argument 'op'"),
        ("remove_nodes(op=Switch)", {}, jg.InvalidArgumentError, "remove_nodes.*Switch"),
        (f"insert_logging(first_n={2**63})", {}, jg.InvalidArgumentError, "64 bits"),
        ("round_weights(num_steps=0)", {}, jg.InvalidArgumentError, "num_steps"),
        ("strip_unused_nodes", {}, jg.InvalidArgumentError, "strip_unused_nodes.*outputs"),
        ("obfuscate_names", {}, jg.InvalidArgumentError, "obfuscate_names.*outputs"),
        (
            "strip_unused_nodes(type=int32)",
            {"feeds": "same", "fetches": "y"},
            jg.InvalidArgumentError,
            "cannot be int32",
        ),
        ("strip_unused_nodes(shape=wide)", {"fetches": "y"}, jg.InvalidArgumentError, "not a shape"),
        ("strip_unused_nodes(name=z)", {"fetches": "y"}, jg.NotFoundError, "not that of an input"),
        ("strip_unused_nodes(type_for_name=float)", {"fetches": "y"}, jg.InvalidArgumentError, "one for each"),
        ("rename_node(old_node_name=sane, new_node_name=z)", {}, jg.NotFoundError, "Did you mean 'same'"),
        ("rename_node(old_node_name=same, new_node_name=y)", {}, jg.InvalidArgumentError, "already has"),
        ("", {"fetches": ["sane"]}, jg.NotFoundError, "Did you mean 'same'"),
        ("", {"feeds": [3]}, jg.InvalidArgumentError, "to feed"),
        ("", {"feeds": {"a": "x"}}, jg.InvalidArgumentError, "not a dict"),
        (["fold_constants"], {}, jg.InvalidArgumentError, "as a string"),
    ],
)
def test_bad_arguments(graph, pipeline, ends, error, message):
    with pytest.raises(error, match=message):
        transform(graph, pipeline, **ends)


def test_the_source_is_a_graph():
    with pytest.raises(jg.InvalidArgumentError, match="a Graph"):
        transform("model.pb", "")


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(graph, name):
    with pytest.raises(jg.UnimplementedError, match=f"does not have {name}. (Use|Leave)"):
        transform(graph, f"{name}(anything=1)")
    with pytest.warns(UserWarning, match=name):
        result, (line,) = run_pipeline(graph, f"{name}(anything=1, ignore_errors=true)", None, None)
    assert line.startswith(f"{name}: skipped: ")
    assert types(result) == types(graph)


def test_report_and_signature(graph, capsys):
    before = graph.to_graph_def()
    pipeline = "remove_nodes(op=Identity) remove_device rename_node(old_node_name=x, new_node_name=image)"
    result = transform(graph, pipeline, feeds=["x"], fetches=[graph.output("y")], verbose=True)
    assert capsys.readouterr().out.splitlines() == [
        "remove_nodes: 1 removed, 1 changed (3 -> 2 nodes)",
        "remove_device: changed nothing",
        "rename_node: 1 renamed (2 -> 2 nodes)",
    ]
    assert jg.compile(result).run({"image": np.float32([-1, 2])})["y:0"].tolist() == [0, 2]
    assert graph.to_graph_def() == before
    assert not graph.signatures


def test_without_fetches_every_sink_stays(graph):
    jg.ops.identity(graph.output("x"), name="other")
    result = transform(graph, "remove_nodes(op=Identity) fold_constants")
    assert types(result) == {"x": "Placeholder", "y": "Relu", "other": "Identity"}
    assert transform(graph, "remove_device") is not graph


def test_a_failure_leaves_the_graph_as_it_was(graph):
    @register("half_done")
    def half_done(editor: Editor) -> None:
        editor.change(editor.node("y"), op_type="Tanh")
        raise ValueError("out of ideas")

    with pytest.raises(jg.NotFoundError, match="nonesuch"):
        transform(graph, "half_done nonesuch")  # All names are looked up first.
    with pytest.raises(jg.InvalidArgumentError, match="The transform half_done: ValueError: out of ideas"):
        transform(graph, "half_done")
    with pytest.warns(UserWarning, match="half_done was skipped"):
        result, report = run_pipeline(graph, "half_done(ignore_errors=true) remove_nodes(op=Identity)", None, None)
    assert report[0] == "half_done: skipped: ValueError: out of ideas"
    assert types(result) == {"x": "Placeholder", "y": "Relu"}


def test_a_transform_by_decorator(graph):
    @register("leak")
    def leak(editor: Editor, *, alpha: float = 0.1) -> None:
        def replace(editor, match):
            editor.replace(match.op, "LeakyRelu", match.op.inputs, {"T": match.output.dtype, "alpha": alpha})

        editor.rewrite((Pattern("Relu|Relu6", "*"), replace))

    result = transform(graph, "leak(alpha=0.5)")
    assert jg.Session(result, engine="numpy").run("y", {"x": [-4.0, 1.0]}).tolist() == [-2, 1]


def test_a_transform_by_entry_point(graph, tmp_path, monkeypatch):
    (tmp_path / "squashing.py").write_text("def squash(editor):\n    editor.change(editor.node('y'), op_type='Tanh')\n")
    folder = tmp_path / "squashing-1.0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: squashing\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text("[jgraph.rewrites]\nsquash = squashing:squash\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert types(transform(graph, "squash"))["y"] == "Tanh"
