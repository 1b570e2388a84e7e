"""The optimizer's settings, its cluster, and its form for a MetaGraphDef."""

import os
import re
from collections import Counter

import numpy as np
import pytest
from as_written import op_counts
from google.protobuf import text_format
from oracle import tf, tf1

import jgraph as jg
from jgraph import ops
from jgraph.optimizer import Cluster, Device, optimize_graph
from jgraph.protos.config_pb2 import ConfigProto
from jgraph.rewrite import Pattern, register


@pytest.fixture
def graph():
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 4], name="x")
    weights = graph.constant(np.ones((4, 8), np.float32)) * 2.0
    ops.tanh(ops.negative(-(x @ weights)), name="y")
    ops.exp(x, name="unused")
    return graph


def counts(graph, config):
    return op_counts(jg.optimize(graph, feeds=["x"], fetches=["y"], config=config))


def test_each_form_of_config(graph):
    proto = tf1.ConfigProto()
    theirs = proto.graph_options.rewrite_options
    theirs.arithmetic_optimization, theirs.disable_model_pruning, theirs.memory_optimization = theirs.OFF, True, 1
    as_dict = {"arithmetic_optimization": False, "pruning": False}
    for config in (
        as_dict,
        *(form for x in (proto, theirs) for form in (x, x.SerializeToString(), str(x), str(x).encode())),
    ):
        left = counts(graph, config)
        assert (left["Neg"], left["Exp"], left["Mul"]) == (2, 1, 0)


def declared(message):
    return {
        field.name: (
            field.number,
            field.type,
            field.enum_type and {value.name: value.number for value in field.enum_type.values},
            field.message_type and field.name != "parameter_map" and declared(field.message_type),
        )
        for field in message.fields
    }


def test_the_config_has_all_of_tensorflows_fields():
    assert declared(ConfigProto.DESCRIPTOR) == declared(tf1.ConfigProto.DESCRIPTOR)


@pytest.mark.parametrize(
    "text",
    ["constant_folding: OFF", "arithmetic_optimization: OFF", "debug_stripper: ON", "disable_meta_optimizer: true"],
)
def test_serialized_settings_mean_what_their_text_does(graph, text):
    proto = text_format.Parse(f"graph_options {{ rewrite_options {{ {text} }} }}", tf1.ConfigProto())
    with graph.control_dependencies([ops.check_numerics(graph.output("x"), "x")]):
        ops.identity(graph.output("y"), name="checked")
    meta = tf1.MetaGraphDef(graph_def=tf1.GraphDef.FromString(graph.to_graph_def()))
    meta.collection_def["train_op"].node_list.value.append("checked")
    forms = (text.encode(), proto.SerializeToString(), proto.graph_options.rewrite_options.SerializeToString(), b"")
    *results, default = (optimize_graph(None, form, meta.SerializeToString()) for form in forms)
    assert len(set(results)) == 1 and results[0] != default


def test_a_config_with_no_optimizer_settings_gives_the_defaults(graph):
    for fields in (
        {"allow_soft_placement": True},
        {"operation_timeout_in_ms": 100},
        {"intra_op_parallelism_threads": 4},
    ):
        assert counts(graph, tf1.ConfigProto(**fields).SerializeToString()) == counts(graph, None)


@pytest.mark.parametrize("config", ["auto_mixed_precision_cpu: ON", {"auto_parallel": {"enable": True}}])
def test_a_rewrite_that_jgraph_lacks_is_reported(graph, config):
    with pytest.warns(UserWarning, match="jgraph has no auto"):
        assert counts(graph, config) == counts(graph, None)


def test_controls(graph):
    untouched = op_counts(graph)
    assert counts(graph, {"disable_meta_optimizer": True}) == untouched
    assert counts(graph, {"min_graph_nodes": 100}) == untouched
    assert counts(graph, {"optimizers": ["arithmetic", "memory"]}) == untouched - Counter(Neg=2)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"constant_foldng": False}, "Did you mean 'constant_folding'"),
        ({"constant_folding": "maybe"}, "cannot be 'maybe'"),
        ({"optimizers": ["prunning"]}, "Did you mean 'pruning'"),
        ({"custom_optimizers": {"constant_folding": {"growth": 1}}}, "Did you mean 'max_growth'"),
        ({"meta_optimizer_iterations": -1}, "cannot be negative"),
        ("remaping: OFF", "remaping"),
        (7, "Expected a dict, a RewriterConfig or a ConfigProto"),
        (tf1.GraphOptions(), "but got GraphOptions"),
        ("graph_options { rewrite_options { remaping: OFF } }", "remaping"),
        ("remapping: 9", "cannot be 9"),
        (b"\x52\x05\x52\x03\xf8\x05\x01", "a field that TensorFlow 2.21's ConfigProto lacks"),
        (tf1.ConfigProto(intra_op_parallelism_threads=1).SerializeToString(), "both a valid"),
        ({"pruning": True, "disable_model_pruning": True}, "the same setting"),
    ],
)
def test_bad_configs(graph, config, message):
    with pytest.raises(jg.Error, match=message):
        counts(graph, config)


@register("swap_activation")
def swap_activation(editor, *, to: str):
    def swap(editor, match):
        editor.replace(match.op, to if match.op.type == "Tanh" else "Tanh", match.op.inputs, match.op.attrs)

    editor.rewrite((Pattern("Tanh|Sigmoid", "*"), swap))


@register("removes_too_much")
def removes_too_much(editor):
    editor.remove(editor.nodes("MatMul")[0])


def test_a_custom_pass_that_never_settles_is_stopped(graph):
    config = {"custom_optimizers": {"swap_activation": {"to": "Sigmoid"}}}
    assert counts(graph, {**config, "meta_optimizer_iterations": "ONE"})["Sigmoid"] == 1
    assert counts(graph, config)["Tanh"] == 1


def test_a_failing_custom_pass(graph):
    with pytest.warns(UserWarning, match="'removes_too_much' failed.*while 'y' use it"):
        assert counts(graph, {"custom_optimizers": ["removes_too_much"]}) == counts(graph, None)
    with pytest.raises(jg.FailedPreconditionError, match="removes_too_much"):
        counts(graph, {"custom_optimizers": ["removes_too_much"], "fail_on_optimizer_errors": True})


def test_verbose_has_a_line_for_each_pass_and_the_costs(graph, capsys):
    jg.optimize(graph, feeds=["x"], fetches=["y"], verbose=True)
    text = capsys.readouterr().out
    assert re.search(r"  pruning: 8 nodes \(-1\), 7 edges \(-1\), [\d.]+ ms", text)
    assert re.search(r"Before: 88 FLOPs.*\nAfter:  72 FLOPs", text)


def test_costs_on_this_machine_and_another(graph):
    (device,) = Cluster().devices
    assert 1 <= device.cores <= os.cpu_count() and device.memory > 2**28 and device.vector_bits >= 128
    slow = Cluster([Device(cores=2, frequency=1, vector_bits=32)])
    cost = slow.estimate(jg.optimize(graph, fetches=["y"]), shapes={"x": [10, 4]})
    flops = 2 * 10 * 4 * 8 + 10 * 8
    assert cost == (flops, 4 * (40 + 32 + 3 * 80), 4 * (32 + 2 * 80), flops / 8e6, True)
    assert not slow.estimate(graph, fetches=["y"]).exact
    with pytest.raises(jg.InvalidArgumentError, match="cores must be a positive number"):
        Device(cores=0)


def test_a_meta_graph_keeps_what_its_collections_name(tmp_path, capsys):
    with tf.Graph().as_default():
        x = tf1.placeholder(tf.float32, [], "x")
        v = tf1.get_variable("v", initializer=3.0, use_resource=True)
        y = tf.multiply(x * (tf.constant(1.0) + 1.0), v, "y")
        tf1.add_to_collection("train_op", y)
        tf1.add_to_collection("extras", tf.exp(x, "kept"))
        tf.sin(x, "dropped")
        meta = tf1.train.Saver().export_meta_graph()
    data = optimize_graph(Cluster(), b"", meta.SerializeToString(), True, "mine")
    assert capsys.readouterr().out.startswith("Optimizing mine\n  pruning")
    meta.graph_def.ParseFromString(data)
    assert {node.name for node in meta.graph_def.node} & {"kept", "dropped"} == {"kept"}
    assert "AddV2" not in {node.op for node in meta.graph_def.node}
    with tf.Graph().as_default(), tf1.Session() as session:
        saver = tf1.train.import_meta_graph(meta)
        session.run(tf1.global_variables_initializer())
        saver.restore(session, saver.save(session, str(tmp_path / "saved")))
        assert session.run("y:0", {"x:0": 5.0}) == 30.0


def test_bad_meta_graphs(graph):
    meta = tf1.MetaGraphDef(graph_def=tf1.GraphDef.FromString(graph.to_graph_def()))
    with pytest.raises(jg.InvalidArgumentError, match="no fetches"):
        optimize_graph(None, b"", meta.SerializeToString())
    meta.collection_def["train_op"].node_list.value.append("absent")
    with pytest.raises(jg.InvalidArgumentError, match="'absent'"):
        optimize_graph(None, b"", meta.SerializeToString())
    for arguments, name in (
        ((b"\xff", b""), "RewriterConfig"),
        ((b"", b"\xff"), "MetaGraphDef"),
        ((b"", meta), "Meta"),
    ):
        with pytest.raises(TypeError, match=name):
            optimize_graph(None, *arguments)
