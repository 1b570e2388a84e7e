"""What `Model.run` takes: optional inputs, the columns of a table, and `check_numerics`."""

import numpy as np
import pytest
from optional import library

import jgraph as jg
from jgraph import ops
from jgraph.graph import ShapeAttr, apply
from jgraph.program import reader, writer
from jgraph.protos import program_pb2


def optional(default, shape):
    return apply("PlaceholderWithDefault", default, shape=ShapeAttr(shape))


def scaling():
    """The default of `w` is also a weight that only a product reads, which the JVM engine would keep only packed."""
    g = jg.Graph()
    x, weights = g.placeholder("float32", [None, 2], name="x"), g.constant(np.float32([[1, 0], [0, 2]]))
    inputs = {"x": x, "t": optional(g.constant(1.5) * 2.0, ()), "w": optional(weights, (2, 2))}
    g.signatures["serving_default"] = jg.Signature(inputs, {"y": (x @ weights) * inputs["t"], "w": inputs["w"] + 0.0})
    return g


def test_inputs_with_defaults_stay_optional(engine, tmp_path):
    g = scaling()
    for graph in (g, jg.freeze(g), jg.optimize(g)):
        jg.compile(graph).save(tmp_path / "m.jgm")
        model = jg.Model.load(tmp_path / "m.jgm", engine=engine)
        assert {name: x.tolist() for name, x in model.defaults().items()} == {"t": 3, "w": [[1, 0], [0, 2]]}
        assert model.run({"x": [[1, 1]]})["y"].tolist() == [[3, 6]]
        assert model.run({"x": [[1, 1]], "t": 1})["y"].tolist() == [[1, 2]]


def test_a_default_that_varies_is_not_stored():
    g = jg.Graph()
    x, v = g.placeholder("float32", []), g.variable(1.0)
    feeds = {"x": x, "a": optional(x, ()), "b": optional(v, ()), "c": optional(ops.random_normal([], graph=g), ())}
    assert jg.compile(g, feeds=feeds, fetches=[sum(feeds.values())]).defaults() == {}


@pytest.mark.parametrize("number", [0, 2**40, "another"])
def test_a_damaged_default_is_refused(monkeypatch, number):
    add_entry = writer._Writer.add_entry

    def damaging(self, entry, message: program_pb2.Entry):
        add_entry(self, entry, message)
        message.values[1].default_value = message.values[2].default_value if number == "another" else number

    monkeypatch.setattr(writer._Writer, "add_entry", damaging)
    data = b"".join(writer.write(jg.compile(scaling()).program))
    with pytest.raises(jg.DataLossError, match=r"default does not fit|no value"):
        reader.read(data)
    java_model = jg.jvm.machine.java_class("dev.jgraph.Model")
    with pytest.raises(Exception, match=r"default does not fit|no value"):
        java_model.load(data)


def test_java_leaves_optional_inputs_out():
    model, x = jg.to_java(jg.compile(scaling())), jg.to_java([[1.0, 1.0]])
    assert list(model.defaults().keySet()) == ["t", "w"]
    assert jg.from_java(model.run({"x": x})["w"]).tolist() == [[1, 0], [0, 2]]
    assert jg.from_java(model.runner().feed("x", x).fetch("y").run()[0]).tolist() == [[3, 6]]
    assert str(model.runner().fetch("y").rowDependence()) == "NONE"
    assert str(model.runner().feed("t", jg.to_java(1.0)).fetch("y").rowDependence()) == "BATCH"


@pytest.mark.parametrize("kind", ["pyarrow", pytest.param("pandas", marks=pytest.mark.long)])
def test_columns_are_taken_by_name(kind):
    table = library(kind).table if kind == "pyarrow" else library(kind).DataFrame
    g = jg.Graph()
    types = {"age": ("float32", [None]), "home_town": ("string", [None, 1]), "orders": ("int32", [None, 2])}
    inputs = {name: g.placeholder(*each) for name, each in {**types, "X": ("float32", [None, 2])}.items()}
    inputs["t"] = optional(g.constant(3.0), ())
    model = jg.compile(g, feeds=inputs, fetches=inputs, metadata={"X.columns": '["id", "age"]'})
    columns = {
        "orders": [[1, 2], [3, 4]],
        "id": [7, 8],
        "home town": ["a", "é"],
        "age": [30.5, None],
        "spare": ["", ""],
    }
    expected = {"age": [30.5, np.nan], "home_town": [[b"a"], ["é".encode()]], "orders": [[1, 2], [3, 4]], "t": 3}
    results = model.run(table(columns))
    np.testing.assert_equal(
        {name: x.tolist() for name, x in results.items()}, expected | {"X": [[7, 30.5], [8, np.nan]]}
    )
    assert [x.shape for x in model.run(table(columns)[:0]).values()] == [(0,), (0, 1), (0, 2), (0, 2), ()]
    for change, message in [
        ({"home town": ["a", None]}, "The column 'home town'"),
        ({"orders": [[1, 2], [3]]}, "The column 'orders'"),
        ({"orders": [[1, 2.5], [3, 4]]}, "The column 'orders'"),
        ({"age": ["30", "40"]}, "The column 'age'"),
        ({"home-town": ["a", "b"]}, "could all be the input 'home_town'"),
    ]:
        with pytest.raises(jg.InvalidArgumentError, match=message):
            model.run(table(columns | change))
    with pytest.raises(jg.InvalidArgumentError, match=r"needs a column 'age'.*Did you mean 'ages'"):
        model.run(table({"ages": [1]}))


def test_check_numerics_names_the_node(engine, tmp_path):
    g = jg.Graph()
    x, calls = g.placeholder("float32", [None], name="x"), g.variable(0)
    safe = ops.divide_no_nan(x, x) + ops.xlogy(x * 0.0, x - 1.0)
    _, y = g.while_loop(
        [0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, ops.sqrt(v[1], name="root") - 1.0], "loop"
    )
    jg.compile(g, feeds={"x": x}, fetches={"y": y + safe, "calls": calls.assign_add(1)}).save(tmp_path / "m.jgm")
    model = jg.Model.load(tmp_path / "m.jgm", engine=engine)
    assert model.run({"x": [4]}, check_numerics=True) == {"y": [1], "calls": 1}
    for value, message in ((0, r"Node 'loop/root' \(Sqrt.*trip 1"), (np.nan, "'x'.*fed")):
        with pytest.raises(jg.InvalidArgumentError, match=message):
            model.run({"x": [value]}, check_numerics=True)
    assert model.run({"x": [0]})["calls"] == 2
