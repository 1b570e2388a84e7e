import hashlib
import os
import sys

import numpy as np
import pytest
from oracle import tf
from processes import JAR, run

import jgraph as jg
from jgraph.cli.compiling import compile_model
from jgraph.jvm.machine import java_class, java_home
from jgraph.program import writer
from jgraph.runtime.model import read_program


def save(folder, weight):
    module = tf.Module()
    module.weight = tf.Variable(weight)
    serve = tf.function(lambda x: {"product": x * module.weight, "sum": x + module.weight})
    tf.saved_model.save(module, str(folder), serve.get_concrete_function(tf.TensorSpec([], name="x")))


@pytest.mark.slow
def test_a_compiled_folder_needs_no_python_until_its_source_changes(classes, tmp_path):
    save(tmp_path, 2.0)
    inputs, outputs = jg.load(tmp_path).signatures["serving_default"]

    def ported(python, fetch=outputs["product"].name, folder=tmp_path, status=0):
        command = [java_home() / "bin" / "java", "-cp", f"{JAR}{os.pathsep}{classes}", "Ported"]
        finished = run(*command, folder, inputs["x"].op.name, fetch, status=status, PATH="", JGRAPH_PYTHON=python)
        return finished.stderr if status else finished.stdout

    assert ported(sys.executable) == "6.0 5.0 true\n"
    assert "has not been compiled. To serve it without Python, run `jgraph compile" in ported("", status=1)
    run("jgraph", "compile", tmp_path)
    assert ported("") == "6.0 5.0 true\n"
    java = [java_home() / "bin" / "java", "-cp", f"{JAR}{os.pathsep}{classes}"]
    refusals = run(*java, "BadRequests", tmp_path, PATH="", JGRAPH_PYTHON="").stdout.splitlines()
    causes = ["needs a value for 'x'"] * 2 + ["was given [y]", "must be float32", "no signature 'other'"]
    for refusal, cause in zip(refusals, causes + ["no tensor named"] * 5, strict=True):
        assert cause in refusal
    assert ported(sys.executable, fetch=inputs["x"].name) == "3.0 5.0 true\n"

    save(tmp_path, 10.0)
    assert "saved_model.jgm is stale" in ported("", status=1)
    assert ported(sys.executable) == "30.0 13.0 true\n"
    assert "TensorFlowException: Could not find SavedModel" in ported("", folder=tmp_path / "assets", status=1)


def compiled_bundle(folder):
    run("jgraph", "compile", folder)
    return java_class("dev.jgraph.SavedModelBundle").load(str(folder), "serve")


@pytest.mark.slow
@pytest.mark.parametrize("is_compiled", [True, False])
def test_signatures_are_functions(tmp_path, is_compiled):
    module = tf.Module()
    module.total = tf.Variable(0.0)
    add = tf.function(lambda x: module.total.assign_add(tf.reduce_sum(x)))
    module.add = add.get_concrete_function(tf.TensorSpec([None, 2], name="x"))
    tf.saved_model.save(module, str(tmp_path), {"add": module.add})
    if is_compiled:
        compile_model(tmp_path)
    with java_class("dev.jgraph.SavedModelBundle").load(str(tmp_path)) as bundle:
        (signature,) = bundle.signatures()
        x = signature.getInputs()["x"]
        assert [str(each) for each in (signature.key(), x.dataType, x.shape)] == ["add", "FLOAT", "[?, 2]"]
        assert signature.getOutputs()["output_0"].shape.numDimensions() == 0
        function, rows = bundle.function("add"), jg.to_java(np.float32([[1, 2]]))
        assert not function.warmUp({"x": rows}, java_class("java.time.Duration").ofMillis(20))
        assert bundle.warmUp()
        assert bundle.call({"x": rows})["output_0"].floatValue() == 3
        assert function.call(rows).floatValue() == 6
        if not is_compiled:
            model = bundle.session().compile(bundle.signatures(), {})
            assert model.run("add", {"x": rows})["output_0"].floatValue() == 9


@pytest.mark.slow
def test_links_may_lead_only_to_a_hub_caches_blobs(tmp_path):
    folder = tmp_path / "models--a--b" / "snapshots" / "main"
    save(folder, 2.0)
    index = folder / "variables" / "variables.index"
    (blobs := tmp_path / "models--a--b" / "blobs").mkdir()
    index.symlink_to(index.rename(blobs / "1"))
    compiled_bundle(folder).close()
    (blobs / "1").symlink_to((blobs / "1").rename(tmp_path / "elsewhere"))
    with pytest.raises(Exception, match=r"variables\.index is a link that leads outside"):
        java_class("dev.jgraph.SavedModelBundle").load(str(folder), "serve")


@pytest.mark.slow
def test_signatures_see_what_the_session_assigns(tmp_path):
    save(tmp_path, 2.0)
    with compiled_bundle(tmp_path) as bundle:

        def product():
            return bundle.run("serving_default", {"x": jg.to_java(np.float32(3))})["product"].floatValue()

        assert product() == 6
        g = jg.from_java(bundle.graph())
        (weight,) = [op.output(0) for op in g.operations() if op.type == "VarHandleOp"]
        assign = g.op_builder("AssignVariableOp", "assign").add_input(weight).add_input(g.constant(10.0)).build()
        bundle.session().runner().addTarget(assign.name).run()
        assert product() == 30


@pytest.mark.slow
def test_state_that_a_compiled_model_holds_is_not_taken_from_the_graph(tmp_path):
    module = tf.Module()
    module.total = tf.Variable(0.0)
    add = tf.function(lambda x: module.total.assign_add(x))
    tf.saved_model.save(module, str(tmp_path), add.get_concrete_function(tf.TensorSpec([], name="x")))
    with compiled_bundle(tmp_path) as bundle, pytest.raises(Exception, match="keeps state"):
        bundle.session().compile({}, {})


def is_served_compiled(folder):
    """Only the graph of a model that keeps state can run tensors outside its signatures."""
    with java_class("dev.jgraph.SavedModelBundle").load(str(folder), "serve") as bundle:
        assert bundle.run("serving_default", {"x": jg.to_java(np.array(b"b", object))})["output_0"].longValue() == 1
        try:
            bundle.session().compile({}, {})
        except Exception as error:
            return "keeps state" in str(error)
        return False


@pytest.mark.parametrize("lists_assets", [True, False])
@pytest.mark.slow
def test_unrelated_files_are_ignored(tmp_path, lists_assets):
    folder = tmp_path / "model"
    (tmp_path / "words").write_text("a\nb\n")
    module = tf.Module()
    module.total = tf.Variable(0, dtype=tf.int64)
    words = tf.lookup.TextFileInitializer(str(tmp_path / "words"), tf.string, -2, tf.int64, -1)
    module.table = tf.lookup.StaticHashTable(words, -1)
    add = tf.function(lambda x: module.total.assign_add(module.table.lookup(x)))
    tf.saved_model.save(module, str(folder), add.get_concrete_function(tf.TensorSpec([], tf.string, name="x")))
    run("jgraph", "compile", folder, "-o", folder / "z.jgm")
    if lists_assets:
        (folder / "assets" / "README").write_text("notes")
    else:  # As the first release recorded it.
        names = sorted(x.relative_to(folder).as_posix() for x in [folder / "saved_model.pb", *folder.glob("*/*")])
        parts = (name.encode() + b"\0" + hashlib.sha256((folder / name).read_bytes()).digest() for name in names)
        program = read_program(folder / "z.jgm")
        program.source = {"sha256": hashlib.sha256(b"".join(parts)).hexdigest(), "tags": ""}
        (folder / "z.jgm").write_bytes(b"".join(writer.write(program)))

    sound = (folder / "z.jgm").read_bytes()
    others = {"cut.jgm": sound[:100], "flipped.jgm": sound[:-1] + b"?", "newer.jgm": sound[:8] + b"\x09" + sound[9:]}
    for name in ("._z.jgm", "assets/.DS_Store", "variables/._variables.index", "variables/notes.txt"):
        others[name] = b"\0\5\x16\7"
    for name, content in others.items():
        (folder / name).write_bytes(content)
    (folder / "folder.jgm").mkdir()
    (folder / "assets" / ".loop").symlink_to(".")
    foreign = jg.ops.java_function("absent", [jg.Graph().constant(1.0)], "float32")
    jg.compile(foreign.graph, feeds={}, fetches={"y": foreign}).save(folder / "foreign.jgm")
    with pytest.raises(jg.Error, match="absent"):
        jg.Model.load(folder / "foreign.jgm")
    assert is_served_compiled(folder)

    (folder / "assets" / "words").write_text("c\nb\n")
    assert not is_served_compiled(folder)
