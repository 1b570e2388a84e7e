import numpy as np
from oracle import assert_same, exported, imported, sample, tf, tf1, tf_session

import jgraph as jg


def test_a_nan_reaches_only_the_outputs_whose_taps_touch_it(engine):
    image = sample((1, 8, 8, 3))
    image[0, 3, 3, 0], image[0, 4, 6, 1] = np.nan, np.inf
    with tf.Graph().as_default() as graph:
        x = tf1.placeholder("float32", [None, 8, 8, 3], name="x")
        tf.identity(tf1.nn.depthwise_conv2d(x, sample((3, 3, 3, 2)), [1] * 4, "SAME", rate=[2, 2]), name="y")
    with tf_session(graph) as session:
        expected = session.run("y:0", {x: image})
    flat = jg.transform(imported(graph), "fold_constants flatten_atrous_conv", feeds=["x"], fetches=["y"])
    assert "SpaceToBatchND" not in {op.type for op in flat.operations()}
    assert_same(jg.Session(flat, engine=engine).run("y", {"x": image}), expected)
    with exported(flat) as session:
        assert_same(session.run("y:0", {"x:0": image}), expected)
