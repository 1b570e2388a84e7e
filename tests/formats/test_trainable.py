"""`minimize` leaves alone the variables that a model marks as not trainable."""

import keras
import numpy as np
import pytest
from oracle import tf, tf1

import jgraph as jg
from jgraph import ops


def trained(graph, loss, feeds=None, **options):
    """The first values of the variables that a step changes."""
    variables = [*graph.variables(), *(op.output() for op in graph.operations() if op.type == "VariableV2")]
    step = jg.train.minimize(loss, jg.train.SGD(0.1), **options)
    session = jg.Session(graph, engine="numpy")
    before = session.run(variables)
    session.run(step, feeds)
    return sorted(a.flat[0] for a, b in zip(before, session.run(variables), strict=True) if (a != b).any())


def total(graph):
    return ops.add_n([ops.reduce_sum(v) for v in graph.variables() if v.dtype == "float32"])


def reimported(graph, prefix=""):
    copy = jg.Graph()
    copy.import_graph_def(graph.to_graph_def(), prefix)
    return copy


def test_a_saved_model_whose_variables_share_a_name(tmp_path):
    m = tf.Module()
    m.used = [tf.Variable(float(k), trainable=k % 2 == 0) for k in range(1, 5)]
    m.unused = [tf.Variable(5.0, trainable=False), tf.Variable(6.0)]
    m.f = tf.function(lambda: {"y": tf.add_n(m.used)}, input_signature=[])
    tf.saved_model.save(m, str(tmp_path), signatures=m.f)
    graph = jg.load(tmp_path)
    y = graph.signatures["serving_default"].outputs["y"]
    for each in (reimported(graph), jg.optimize(graph), graph):
        assert trained(each, each.output(y.name)) == [2, 4]
    assert trained(graph, total(graph)) == [2, 4, 6]


def test_a_keras_export_with_a_frozen_layer_and_batch_statistics(tmp_path):
    layers = [keras.layers.Dense(2), keras.layers.BatchNormalization(), keras.layers.Dense(2, trainable=False)]
    model = keras.Sequential([keras.Input((2,), name="x"), *layers, keras.layers.Dense(1)])
    layers[0].trainable = False
    model.set_weights([np.full(w.shape, k + 1.0) for k, w in enumerate(model.weights)])
    model.export(str(tmp_path), verbose=False)
    graph = jg.load(tmp_path)
    signature = graph.signatures["serving_default"]
    found = trained(graph, signature.outputs["output_0"], {signature.inputs["x"]: [[1, 3]]})
    assert found == [w.numpy().flat[0] for w in model.trainable_weights] == [3, 4, 9, 10]


def test_an_object_that_lists_only_some_of_its_variables_as_trainable(tmp_path):
    root = tf.train.Checkpoint()  # as Keras 2 and TensorFlow Hub save theirs
    root.variables = [tf.Variable(1.0), tf.Variable(2.0)]
    root.trainable_variables = [root.variables[1]]
    tf.saved_model.save(root, str(tmp_path))
    graph = jg.load(tmp_path)
    assert trained(graph, total(graph)) == [2]


@pytest.mark.parametrize("resource", [True, False])
@pytest.mark.parametrize(("collections", "expected"), [(None, [1]), (["variables"], [1, 3])])
def test_the_collections_of_a_meta_graph(resource, collections, expected, tmp_path):
    with tf.Graph().as_default(), tf1.Session() as session:
        variables = [tf1.Variable(float(k), trainable=k != 2, use_resource=resource) for k in (1, 2, 3)]
        tf1.get_collection_ref("trainable_variables").pop()
        tf.add_n(variables, name="y")
        session.run(tf1.global_variables_initializer())
        saver = tf1.train.Saver()
        saver.save(session, str(tmp_path / "model"), write_meta_graph=False)
        saver.export_meta_graph(str(tmp_path / "model.meta"), collection_list=collections)
    graph = jg.load(tmp_path / "model.meta")
    assert trained(graph, graph.output("y")) == expected


def test_a_built_variable_keeps_its_mark_through_export_unless_it_is_listed():
    graph = jg.Graph()
    fixed = graph.variable(1.0, trainable=False)
    y = ops.multiply(fixed, graph.variable(2.0), name="y")
    copy = reimported(graph, "inner")
    assert trained(copy, copy.output("inner/y")) == trained(graph, y) == [2]
    assert trained(graph, y, variables=[fixed]) == [1]


def test_an_optimizers_own_variables_are_not_trained():
    graph = jg.Graph()
    jg.train.minimize(ops.square(graph.variable(3.0)), jg.train.Adam())
    copy = reimported(graph)
    assert trained(copy, total(copy)) == [3]


def test_a_loss_with_nothing_trainable_is_refused():
    graph = jg.Graph()
    with pytest.raises(jg.InvalidArgumentError, match=r"not trainable, such as 'w'.*`variables`"):
        jg.train.minimize(ops.square(graph.variable(1.0, name="w", trainable=False)), jg.train.SGD(0.1))
