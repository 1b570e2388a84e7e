"""`Session.save` and `restore`: exact resuming, and files that TensorFlow reads."""

import os
from pathlib import Path

import numpy as np
import pytest
from oracle import assert_same, sample, tf, tf1, tf_session
from processes import JAR, run

import jgraph as jg
from jgraph import ops, train
from jgraph.graph import apply, apply_op


def trainer():
    """Its state is variables, an optimizer's slots, a schedule's step, random counters and a table."""
    g = jg.Graph()
    w = g.variable(ops.random_normal([3, 2], seed=1, graph=g), name="w")
    seen = apply("MutableHashTableV2", graph=g, name="seen", key_dtype="int64", value_dtype="int64")
    count = apply("LookupTableSizeV2", seen)
    known = ops.lookup(g.constant("b"), ["a", "b"], [1.0, 2.0], 0.0)
    x = ops.dropout(ops.random_normal([8, 3], seed=2, graph=g), 0.25, seed=3) + ops.cast(count, "float32") * known
    loss = ops.reduce_mean(ops.square(x @ w - 1.0))
    step = train.minimize(loss, train.AdamW(train.CosineDecay(0.1, 8)), clip_norm=1.0)
    with g.control_dependencies([step, apply_op("LookupTableInsertV2", seen, count, count)]):
        ops.identity(loss, name="loss")
    return g


def losses(session, count):
    return [session.run("loss").item() for _ in range(count)]


@pytest.mark.parametrize("before", [pytest.param(0, marks=pytest.mark.slow), 3])
def test_resuming_is_exact(tmp_path, engine, before):
    expected = losses(jg.Session(trainer(), engine=engine), 6)
    first, second = (jg.Session(trainer(), engine=engine) for _ in range(2))
    losses(first, before)
    first.save(tmp_path / "run")
    assert losses(first, 6 - before) == expected[before:]
    for session in (second, first):  # One has never run, and the other goes back.
        session.restore(tmp_path / "run")
        assert losses(session, 6 - before) == expected[before:]


@pytest.mark.slow
def test_a_run_that_java_saves_resumes_in_python(tmp_path):
    expected = losses(jg.Session(trainer(), engine="jvm"), 6)
    (tmp_path / "trainer.pb").write_bytes(trainer().to_graph_def())
    printed = run(
        "java",
        "--add-modules=jdk.incubator.vector",
        "-cp",
        JAR,
        Path(__file__).with_name("TrainAndSave.java"),
        cwd=tmp_path,
    ).stdout
    assert float(printed) == expected[3]
    session = jg.Session(trainer(), engine="jvm")
    session.restore(tmp_path / "run")
    assert losses(session, 3) == expected[3:]


def test_java_restores_some_variables(tmp_path):
    g = jg.Graph()
    a, b, session = g.variable(1.0, name="a"), g.variable(2.0, name="b"), jg.Session(g, engine="jvm")
    theirs = jg.to_java(session)
    theirs.save(tmp_path / "c", jg.to_java(a))
    session.run([a.assign(5.0), b.assign(6.0)])
    with pytest.raises(Exception, match="has no variable 'b'"):
        theirs.restore(str(tmp_path / "c"))
    assert session.run([a, b]) == [5, 6]
    theirs.restore(tmp_path / "c", jg.to_java(a))
    assert session.run([a, b]) == [1, 6]


def test_tensorflow_reads_every_type(tmp_path, engine):
    values = {dtype: sample((2, 3), dtype) for dtype in ("float32", "bfloat16", "complex128", "uint16", "bool")}
    values |= {"text": np.array([b"", b"\0\xff" * 200], object), "a/scalar": np.int64(7), "empty": np.ones((0, 2))}
    g = jg.Graph()
    variables = {name: g.variable(value, name=name) for name, value in values.items()}
    jg.Session(g, engine=engine).save(tmp_path / "all")
    reader = tf.train.load_checkpoint(str(tmp_path / "all"))
    assert reader.get_variable_to_shape_map().keys() == values.keys()
    session = jg.Session(g, engine=engine)
    session.run([x.assign(ops.zeros_like(x)) for x in variables.values()])
    session.restore(tmp_path / "all.index")
    for name, got in session.run(variables).items():
        assert_same(got, values[name])
        assert_same(reader.get_tensor(name), values[name])


def test_tensorflows_saver_exchanges_checkpoints(tmp_path):
    with tf.Graph().as_default() as graph, tf_session(graph) as theirs:
        w, saver = tf1.Variable([1.0, 2.0], name="layer/w", use_resource=False), tf1.train.Saver()
        theirs.run(w.initializer)
        saver.save(theirs, str(tmp_path / "theirs"))
        g = jg.Graph()
        g.import_graph_def(graph.as_graph_def().SerializeToString())
        ours = jg.Session(g, engine="numpy")
        with pytest.raises(jg.FailedPreconditionError, match="'layer/w' has no value"):
            ours.save(tmp_path / "theirs")
        ours.restore(tmp_path / "theirs")
        ours.run(apply("AssignAdd", g.output("layer/w"), [1.0, 1.0]))
        ours.save(tmp_path / "theirs")
        saver.restore(theirs, str(tmp_path / "theirs"))
        assert theirs.run(w).tolist() == [2, 3]


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("bb", [0.0], jg.NotFoundError, "has no variable 'bb'. Did you mean 'b'"),
        ("b", [0.0, 0.0], jg.InvalidArgumentError, r"'b' is float32\[2\], but .* float32\[1\]"),
        ("b", [0], jg.InvalidArgumentError, r"'b' is int32\[1\], but .* float32\[1\]"),
    ],
)
def test_a_mismatch_changes_nothing(tmp_path, engine, name, value, error, message):
    saved, g = jg.Graph(), jg.Graph()
    saved.variable(1.0, name="a"), saved.variable([2.0], name="b")
    jg.Session(saved, engine=engine).save(tmp_path / "c")
    a, session = g.variable(5.0, name="a"), jg.Session(g, engine=engine)
    g.variable(value, name=name)
    with pytest.raises(error, match=message):
        session.restore(tmp_path / "c")
    assert session.run(a) == 5
    session.restore(tmp_path / "c", variables=[a])
    assert (session.run(a), session.run(name).tolist()) == (1, value)


def test_paths_and_damage(tmp_path):
    g = jg.Graph()
    w, session = g.variable([1.0]), jg.Session(g, engine="numpy")
    session.save(tmp_path / "step-1")
    for action, error, message in [
        (lambda: session.restore(tmp_path / "step-2"), jg.NotFoundError, "has these checkpoints: step-1"),
        (lambda: session.restore(tmp_path), jg.InvalidArgumentError, "is a folder.*step-1"),
        (lambda: session.save(tmp_path / "none" / "c"), jg.NotFoundError, "Cannot write"),
        (lambda: session.save(tmp_path / "c", variables=[w * 2.0]), jg.InvalidArgumentError, "not a variable"),
    ]:
        with pytest.raises(error, match=message):
            action()
    (tmp_path / "step-1.data-00000-of-00001").write_bytes(bytes(4))
    with pytest.raises(jg.DataLossError, match="'Variable'"):
        session.restore(tmp_path / "step-1")


@pytest.mark.parametrize("renames", range(5))
def test_a_save_that_stops_anywhere_leaves_a_whole_checkpoint(tmp_path, monkeypatch, renames):
    g = jg.Graph()
    w, session, left = g.variable(1.0, name="w"), jg.Session(g, engine="numpy"), iter(range(renames))

    def stopping(source, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        os.replace(source, target)

    session.save(tmp_path / "c")
    session.run(w.assign(2.0))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stopping)
        try:
            session.save(tmp_path / "c")
        except KeyboardInterrupt:
            assert renames < 4
    assert tf.train.load_variable(str(tmp_path / "c"), "w") == (1 if renames < 2 else 2)
    session.save(tmp_path / "c")
    assert sorted(os.listdir(tmp_path)) == ["c.data-00000-of-00001", "c.index"]


def test_a_checkpoint_of_objects_is_refused_with_the_way_to_load_it(tmp_path):
    prefix = tf.train.Checkpoint(w=tf.Variable([1.0], name="w")).write(str(tmp_path / "c"))
    g = jg.Graph()
    g.variable([0.0], name="w")
    with pytest.raises(jg.NotFoundError, match=r"no variable 'w'.*Python objects.*tf\.saved_model\.save.*jgraph\.load"):
        jg.Session(g, engine="numpy").restore(prefix)
