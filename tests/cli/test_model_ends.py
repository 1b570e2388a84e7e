"""Commands on models with optional inputs, inner tensors, or a signature with no outputs."""

import json

import pytest
from oracle import tf

import jgraph as jg


@pytest.mark.slow
def test_a_saved_models_ends(cli, tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([None], name="x"), tf.TensorSpec([], name="t")], autograph=False)
    def serve(x, t=tf.constant(2.0)):  # noqa: B008 (TensorFlow saves it as the input's default)
        return {"y": tf.sqrt(x, name="root") * t}

    def nothing():
        return {}

    module = tf.Module()
    module.serve = serve
    tf.saved_model.save(module, "model", {"scale": serve, "nothing": tf.function(nothing).get_concrete_function()})

    def result(arguments):
        (output,) = json.loads(cli(f"run {arguments} --json --engine numpy"))["outputs"].values()
        return output["value"]

    cli("compile model")
    cli("compile model --fetch y -o one.jgm")
    for path in ("model", "model/saved_model.jgm", "one.jgm"):
        assert (result(f"{path} --feed [9]"), result(f"{path} --feed [9] --feed t=1")) == ([6], [3])
        assert "optional" in cli(f"inspect {path}")
        refusal = cli(f"run {path} --feed [-1] --check-numerics --engine numpy", status=1)
        assert "Node 'PartitionedCall_1/PartitionedCall/root'" in refusal
    assert result("model --feed [9] --fetch PartitionedCall_1/PartitionedCall/root") == [3]
    cli("compile model --feed r=PartitionedCall_1/PartitionedCall/root:0 -o cut.jgm")
    assert result("cut.jgm --feed r=[5]") == [10]

    bundle = jg.jvm.machine.java_class("dev.jgraph.SavedModelBundle").load(str(tmp_path / "model"))
    x = jg.to_java([9.0])
    assert jg.from_java(bundle.run("scale", {"x": x})["y"]) == [6]
    runner = bundle.session().runner().feed("scale_x", x)
    assert jg.from_java(runner.fetch("PartitionedCall_1/PartitionedCall/root").run()[0]) == [3]
