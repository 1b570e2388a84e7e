"""A model is stored with its present state, in both languages."""

import copy
import pickle
from pathlib import Path

import jpype
import numpy as np
import pytest

import jgraph as jg
from jgraph import ops

FORMAT_1 = Path(__file__).parent.parent / "fixtures" / "format_1.jgm"


def stateful():
    g = jg.Graph()
    rows, word, flags = g.variable(np.zeros((2, 3), "float32")), g.variable("a"), g.variable([False, True])
    builder = g.op_builder("MutableHashTableV2", "table").set_attr(
        "shared_name", "hash_table_/home/secret/words.txt_-2"
    )
    table = builder.set_attr("key_dtype", "string").set_attr("value_dtype", "float32").build().output()
    grown, longer = rows.assign_add(np.ones((2, 3), "float32")), word.assign(word + "b")
    insert = g.op_builder("LookupTableInsertV2", "insert").add_input(table).add_input(longer).add_input(grown[0, 0])
    with g.control_dependencies([insert.build(), flags.assign(ops.logical_not(flags))]):
        draw = ops.random_uniform([], seed=3, graph=g)
    view = {"y": rows @ np.ones((3, 40), "float32"), "word": word, "flags": flags}
    find = g.op_builder("LookupTableFindV2", "find").add_input(table).add_input(g.constant(["ab", "abbb", "x"]))
    view["found"] = find.add_input(g.constant(-1.0)).build().output()
    return jg.compile(g, signatures={"step": jg.Signature({}, {"draw": draw}), "view": jg.Signature({}, view)})


def saved_by_python(model, path):
    model.save(path)
    return jg.Model.load(path, engine="numpy")


def saved_by_java(model, path):
    jg.to_java(model).save(path)
    return jg.Model.load(path, engine="jvm")


WAYS = [
    ("numpy", saved_by_python),
    ("jvm", saved_by_python),
    ("numpy", lambda model, path: pickle.loads(pickle.dumps(model))),
    ("jvm", lambda model, path: copy.deepcopy(model)),
    ("jvm", saved_by_java),
]


@pytest.mark.parametrize(("engine", "stored"), WAYS)
def test_variables_tables_and_random_counters_are_stored(engine, stored, tmp_path):
    stateful().save(tmp_path / "first.jgm")
    model = jg.Model.load(tmp_path / "first.jgm", engine=engine)
    for _ in range(3):
        model.run(entry_point="step")
    again = stored(model, tmp_path / "second.jgm")
    view = again.run(entry_point="view")
    assert (view["y"] == 9).all()
    assert (view["word"].item(), view["flags"].tolist(), view["found"].tolist()) == (b"abbb", [True, False], [1, 3, -1])
    assert again.run(entry_point="step") == model.run(entry_point="step")
    assert again.run(entry_point="view")["word"] == model.run(entry_point="view")["word"] == b"abbbb"


@pytest.mark.parametrize(("engine", "stored"), WAYS)
def test_a_released_file_is_stored_with_its_state_and_does_not_grow(engine, stored, tmp_path):
    model, sizes = jg.Model.load(FORMAT_1, engine=engine), set()
    for calls in range(11, 15):
        assert model.run({"name": "you"}, entry_point="greet")["calls"] == calls
        model = stored(model, tmp_path / "model.jgm")
        sizes.update(file.stat().st_size for file in tmp_path.iterdir())
    assert len(sizes) <= 1
    assert model.metadata == {"about": "format 1 ✓"}


def test_java_saves_an_unchanged_model_byte_for_byte(tmp_path):
    jg.jvm.start()
    jpype.JClass("dev.jgraph.Model").load(FORMAT_1).save(tmp_path / "copy.jgm")
    assert (tmp_path / "copy.jgm").read_bytes() == FORMAT_1.read_bytes()


def test_a_file_holds_no_folder_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stateful().save("model.jgm")
    content = Path("model.jgm").read_bytes()
    assert b"built at test_saving.py:" in content
    assert b"secret" not in content
    assert b"runtime" not in content
