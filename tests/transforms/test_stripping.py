import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


@pytest.mark.parametrize(
    "arguments", ['type=int32, shape="1,9,9,3"', 'name=x, type_for_name=int32, shape_for_name="1,9,9,3"']
)
def test_an_existing_placeholder_stays_as_it_is(arguments):
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 4, 4, 3], name="x")
    ops.reshape(x, ops.stack([ops.shape(x)[0], graph.constant(np.int32(-1))]), name="y")
    result = jg.transform(graph, f"strip_unused_nodes({arguments}) fold_constants", feeds=["x"], fetches=["y"])
    assert (result.output("x").dtype, result.output("x").shape) == (x.dtype, x.shape)
    assert jg.Session(result, engine="numpy").run("y", {"x": np.ones((2, 4, 4, 3))}).shape == (2, 48)
