"""Imported layers work together: they run channels-last, and gradients flow through them."""

import numpy as np
import pytest
from onnx.helper import make_node
from onnx_oracle import Const, check_model, imported, make_model, one_node, sample

import jgraph as jg
from jgraph import ops


@pytest.mark.parametrize("known", [True, False])
def test_a_network_transposes_only_its_input(known):
    nodes = [
        make_node("Conv", ["x", "w"], ["a"], pads=[1] * 4),
        make_node("BatchNormalization", ["a", "s", "s", "s", "s"], ["b"]),
        make_node("PRelu", ["b", "slope"], ["c"]),
        make_node("MaxPool", ["c"], ["d"], kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1),
        make_node("GroupNormalization", ["d", "s", "s"], ["e"], num_groups=2),
        make_node("Resize", ["e", "", "scales"], ["f"], mode="linear"),
        make_node("Add", ["f", "c"], ["g"]),
        make_node("ConvTranspose", ["g", "w"], ["h"], strides=[2, 2], pads=[1] * 4),
        make_node("GlobalAveragePool", ["h"], ["y"]),
    ]
    constants = {
        "w": sample((4, 3, 3, 3)),
        "s": sample((4,), low=0.5),
        "slope": sample((4, 1, 1)),
        "scales": np.float32([1, 1, 2, 2]),
    }
    feeds = {"x": sample((2, 3, 6, 8))}
    steps = list(jg.compile(check_model(make_model(nodes, feeds, ["y"], constants, known=known), feeds)).program.walk())
    assert [step.primitive.name for step in steps].count("transpose") == 1
    assert not [step for step in steps if step.origin.op_type == "FusedBatchNormV3"]


IMAGE = (1, 2, 4, 3)


@pytest.mark.parametrize(
    ("op_type", "shapes", "rest", "attrs"),
    [
        ("Conv", [IMAGE, (4, 1, 2, 2), (4,)], [], {"group": 2, "pads": [1, 0, 0, 1]}),
        ("ConvTranspose", [(1, 2, 4), (2, 3, 2)], [], {"strides": [2], "pads": [1, 0]}),
        ("MaxPool", [IMAGE], [], {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
        ("AveragePool", [IMAGE], [], {"kernel_shape": [2, 2], "pads": [1, 0, 0, 1]}),
        ("GroupNormalization", [IMAGE, (2,), (2,)], [], {"num_groups": 1}),
        ("Resize", [IMAGE], [None, Const([1, 1, 2, 0.7], "float32")], {"mode": "cubic"}),
        ("GridSample", [IMAGE, (1, 2, 2, 2)], [], {"padding_mode": "reflection"}),
        ("RoiAlign", [IMAGE], [Const([[0, 0, 2, 3.0]]), Const([0])], {}),
        ("LSTM", [(3, 2, 2), (1, 8, 2), (1, 8, 2), (1, 16)], [Const([3, 1], "int32")], {"hidden_size": 2}),
        ("Attention", [(1, 2, 3, 4), (1, 1, 3, 4), (1, 1, 3, 2), (3, 3)], [], {"is_causal": 1}),
    ],
)
def test_gradients_agree_with_differences(op_type, shapes, rest, attrs):
    values = [sample(shape, "float64", seed=seed) for seed, shape in enumerate(shapes)]
    model, feeds = one_node(op_type, [*values, *rest], attrs, opset=23)
    graph = imported(model)
    loss, session = ops.reduce_sum(ops.sin(graph.output("out0"))), jg.Session(graph, engine="numpy")
    gradients = session.run(list(graph.add_gradients([loss], [graph.output(name) for name in feeds])), feeds)
    for (name, value), gradient in zip(feeds.items(), gradients, strict=True):
        step = sample(value.shape, "float64", seed=9) * 1e-6
        after, before = (session.run(loss, feeds | {name: value + each}) for each in (step, -step))
        np.testing.assert_allclose(np.sum(gradient * step), (after - before) / 2, rtol=1e-5)
