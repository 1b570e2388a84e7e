"""The arithmetic on sizes that exporters emit folds away where sizes are known, and keeps those that are."""

import numpy as np
import onnx.parser
import pytest
from onnx_oracle import check_model, imported, sample

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import java_class

# PyTorch's `x.view(b, s, 2, h // 2) + token.expand(b, -1, -1, -1)`.
MODEL = """
<ir_version: 10, opset_import: ["" : 17]>
heads (float[{sizes}] x) => (float[?, ?, ?, ?] y)
<int64[1] two = {{2}}, int64[1] zero = {{0}}, int64[3] open = {{-1, -1, -1}}, int64 minus = {{-1}}, int64 one = {{1}},
 float[1, 1, 2, 3] token = {{1, 2, 3, 4, 5, 6}}>
{{
    sizes = Shape(x)
    leading = Slice(sizes, zero, two)
    width = Gather(sizes, two)
    half = Div(width, two)
    layout = Concat<axis = 0>(leading, two, half)
    split = Reshape(x, layout)
    batch = Gather(sizes, zero)
    asked = Concat<axis = 0>(batch, open)
    is_open = Equal(asked, minus)
    wanted = Where(is_open, one, asked)
    tokens = Expand(token, wanted)
    y = Add(split, tokens)
}}
"""


def model(sizes):
    return onnx.parser.parse_model(MODEL.format(sizes=sizes))


def test_known_sizes_leave_no_arithmetic():
    program = jg.compile(imported(model("4, 5, 6"))).program
    (entry,) = program.entries
    assert [step.primitive.name for step in entry.body.instructions] == ["reshape", "add"]


@pytest.mark.parametrize("batch", [0, 1, 4])
def test_partly_known_sizes_stay_known(batch):
    graph = check_model(model("b, s, 6"), {"x": sample((batch, 5, 6))})
    assert graph.output("split").shape == (None, None, 2, 3)
    assert graph.output("tokens").shape == (None, 1, 2, 3)


def test_rows_are_still_proved_independent(tmp_path):
    jg.compile(imported(model("b, s, 6"))).save(tmp_path / "model.jgm")
    with java_class("dev.jgraph.Model").load(tmp_path / "model.jgm") as loaded:
        assert str(loaded.runner().fetch("y").rowDependence()) == "NONE"


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize(
    ("compute", "shape"),
    [
        (lambda sizes: sizes * 2 + 1, (None, 13, 9)),
        (lambda sizes: 24 // sizes, (None, 4, 6)),
        (lambda sizes: ops.where(sizes > 5, sizes[::-1], 7), (None, 6, 7)),
        (lambda sizes: ops.where(sizes < 5, sizes[::-1], 7), (None, 7, None)),
    ],
)
def test_elementwise_ops_keep_the_known_sizes(compute, shape, dtype):
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 6, 4])
    y = ops.zeros(compute(ops.shape(x, dtype)))
    assert y.shape == shape
    result = jg.Session(graph, engine="numpy").run(y, {x: np.zeros((3, 6, 4), "float32")})
    assert all(static in (None, size) for static, size in zip(shape, result.shape, strict=True))
