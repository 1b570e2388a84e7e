"""Java's Predictor, and the records that `jgraph inspect --java` prints for it."""

import jpype
import pytest
from processes import JAR, run
from typer.testing import CliRunner

import jgraph as jg
from jgraph import ops
from jgraph.cli.main import app
from jgraph.graph import apply
from jgraph.jvm.machine import java_home


def compiled():
    g = jg.Graph()
    age, city, orders = (
        g.placeholder("float32", [None]),
        g.placeholder("string", [None]),
        g.placeholder("float32", [None, 2]),
    )
    x, column, scalar, anything = (g.placeholder("float32", shape) for shape in ([None, None], [None, 1], [], None))
    kinds = {"half": "float16", "small": "int8", "pixels": "uint8", "flags": "bool", "words": "string"}
    kinds = {name: g.placeholder(dtype, [None, None]) for name, dtype in kinds.items()}
    kinds["big"] = g.placeholder("int64", [None])
    (endless,) = g.while_loop([0.0], lambda _, v: v[0] < 3.0, lambda _, v: [v[0] + scalar])
    factor = apply("PlaceholderWithDefault", g.constant(3.0), shape=[])
    risk = {"label": city + "!", "probabilities": orders + ops.expand_dims(age, 1)}
    entries = {
        "serving_default": ({"age:0": age, "city": city, "past_orders": orders}, risk),
        "double": ({"x": x}, {"y": x * 2.0}),
        "optional": ({"x": x, "t": factor}, {"y": x * factor}),
        "mix": ({"x": x}, {"y": x + ops.reduce_sum(x, 0)}),
        "stack": ({"x": x}, {"y": ops.concat([x, x], 0)}),
        "tally": ({"x": x}, {"count": g.variable(0).assign_add(ops.size(x))}),
        "column": ({"x": column}, {"y": column * 2.0}),
        "scalars": ({"x": scalar}, {"y": scalar * 2.0}),
        "any": ({"x": anything}, {"y": anything * 2.0}),
        "running": ({"x": anything}, {"y": ops.cumsum(anything)}),
        "length": ({"x": anything}, {"count": ops.reshape(ops.shape(anything)[0], [])}),
        "product": ({"x": anything}, {"y": ops.reshape(ops.reduce_sum(anything, 1), [-1, 1])}),
        "initial": ({"city": city}, {"label": ops.substr(city, 0, 1)}),
        "kinds": (kinds, kinds),
        "endless": ({"x": scalar}, {"y": endless}),
        "odd names": (
            {"input.1": age, "input_1": city, "class": orders, "7": scalar},
            {"/a/Add_output_0": age * scalar, 'größe "\\u': city, "toString": orders},
        ),
    }
    return jg.compile(g, signatures={name: jg.Signature(*ends) for name, ends in entries.items()})


@pytest.fixture(scope="module")
def attempt(classes):
    jg.jvm.start(classpath=[classes])
    model = compiled()
    return lambda what: str(jpype.JClass("Predictors").attempt(model, what))


ANSWERS = {
    "one": "[Zürich!, [31.0, 32.0]]",
    "many": "[Zürich!, [31.0, 32.0]] [!, [4.0, 6.0]]",
    "none": "",
    "boxed": "[A!, [2.0, 3.0]]",
    "some outputs": "[A!]",
    "spare inputs": "[Zürich!]",
    "shapes": "[[2.0, 4.0]] [[2.0]] [[6.0, 10.0]] [[]]",
    "batches": "true",
    "default": "[[3.0, 6.0]] [[9.0, 15.0]]",
    "mixed rows": "[[2.0, 4.0]] [[6.0, 10.0]]",
    "state": "[2] [3] [5]",
    "full ranks": "[[[5.0, 9.0], [7.0, 12.0]]]",
    "column": "[2.0] [4.0]",
    "scalars": "[2.0] [4.0]",
    "any rank": "[[2.0, 4.0]] [[6.0, 10.0]]",
    "unknown rank": "[[1.0, 3.0]]",
    "length of unknown rank": "[2]",
    "unknown rank in rows": "[[3.0]] [[8.0]]",
    "kinds": "[[0.099975586], [-128], [-1], [true, false], 1099511627776, [a, ]] "
    "[[2.0], [127], [-1], [true, false], 1099511627776, [a, ]]",
    "own exception": "ArithmeticException: own",
    "interrupt": "code 1: The run was interrupted.",
    "timeout": "code 4: The run passed its timeout of 0.02 s.",
}
REFUSALS = {
    "wrong type": "WrongType.age is double, but the model's input is 'age:0' float32[?]. Declare it as float.",
    "wrong rank": "WrongRank.pastOrders is float[][], but the model's input is 'past_orders' float32[?, 2]. "
    "Declare it as float[].",
    "wrong name": "WrongName.years matches none of the model's inputs: ['age:0' float32[?], 'city' string[?], ",
    "missing input": "City has no component for the model's input 'age:0' float32[?].",
    "twice": "Twice.city and Twice.CITY both match the model's input 'city' string[?].",
    "wrong output": "WrongOutput.probabilities is int[], but the model's output is 'probabilities' float32[?, 2].",
    "list": "Listed.probabilities is List, but the model's output is",
    "no record": "java.lang.String is not a record.",
    "null": "Customer.city is null",
    "length": "Row 1: Customer.pastOrders has length 1, but the model's input 'past_orders' float32[?, 2] "
    "needs length 2.",
    "ragged": "Grid.x: The array is ragged",
    "not rows": "Y.y is float[], but for 1 row(s) the model gave float32[2, 2] as 'y'.",
    "not text": "Label.text: String 0 is not UTF-8 text. Read it as a byte[]",
    "small range": "Kinds.small: 128 is out of the range of int8.",
    "half range": "Kinds.half: 100000.0 is out of the range of float16.",
}


@pytest.mark.parametrize("what", ANSWERS)
def test_answers(attempt, what):
    assert attempt(what) == ANSWERS[what]


@pytest.mark.parametrize("what", REFUSALS)
def test_refusals_name_both_sides(attempt, what):
    assert attempt(what).startswith(f"IllegalArgumentException: {REFUSALS[what]}")


def printed(path):
    return CliRunner().invoke(app, ["inspect", "--java", str(path)], catch_exceptions=False).stdout


def test_the_printed_records_are_rows_only_if_the_first_axis_is_a_batch(tmp_path):
    g = jg.Graph()
    vector, matrix = g.placeholder("float32", [None]), g.placeholder("float32", [None, None])
    cases = {
        "double": (vector, vector * 2.0, "float"),
        "sums": (matrix, ops.reduce_sum(matrix, 1), "float[]"),
        "softmax": (vector, ops.softmax(vector), "float[]"),
        "unique": (vector, ops.unique(vector)[0], "float[]"),
        "positive": (vector, ops.boolean_mask(vector, vector > 0.0), "float[]"),
        "reversed": (vector, vector[::-1], "float[]"),
        "columns": (matrix, ops.reduce_sum(matrix, 0), "float[][]"),
        "square": (matrix, matrix @ matrix, "float[][]"),
    }
    signatures = {name: jg.Signature({"x": x}, {"y": y}) for name, (x, y, _) in cases.items()}
    jg.compile(g, signatures=signatures).save(tmp_path / "m.jgm")
    records = printed(tmp_path / "m.jgm")
    for name, (_, _, component) in cases.items():
        assert f"record {name.title()}Row(\n    {component} x " in records


def test_a_graph_is_tried_as_a_compiled_model_is(tmp_path):
    g = jg.Graph()
    ops.cumsum(g.placeholder("float32", [None], name="x"))
    (tmp_path / "g.pb").write_bytes(g.to_graph_def())
    assert "record Row(\n    float[] x " in printed(tmp_path / "g.pb")


@pytest.mark.slow
def test_the_printed_records_bind(tmp_path):
    compiled().save(tmp_path / "m.jgm")
    records = run("jgraph inspect --java m.jgm", cwd=tmp_path).stdout
    assert (
        "record Row(\n    float age, // float32[?]\n    String city, // string[?]\n    float[] pastOrders " in records
    )
    calls = [line.removeprefix("// ") + ";" for line in records.splitlines() if line.startswith("// model.")]
    assert len(calls) == 16
    main = f'var model = dev.jgraph.Model.load(java.nio.file.Path.of("m.jgm")); {"".join(calls)}'
    (tmp_path / "Bind.java").write_text(f"class Bind {{ public static void main(String[] a) {{ {main} }} }}\n{records}")
    run(java_home() / "bin" / "java", "-XX:TieredStopAtLevel=1", "-cp", JAR, "Bind.java", cwd=tmp_path)
