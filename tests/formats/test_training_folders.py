"""Which weights of a training folder are loaded. The variable of each checkpoint holds its step."""

import shutil

import pytest
from oracle import tf, tf1
from processes import run

import jgraph as jg


def train(folder, metas, name="model.ckpt"):
    with tf.Graph().as_default() as graph, tf1.Session() as session:
        step = tf1.Variable(-1, name="step")
        tf.identity(step, name="y")
        saver = tf1.train.Saver({"renamed": step})
        tf.io.write_graph(graph, str(folder), "graph.pbtxt")
        for k in (1, 20, 100):
            session.run(step.assign(k))
            saver.save(session, str(folder / name), k, write_meta_graph=k in metas)


def loaded_step(path):
    return jg.Session(jg.load(path), engine="numpy").run("y")


@pytest.mark.parametrize("metas", [(1, 20, 100), (1,), ()])
@pytest.mark.parametrize("name", ["model.ckpt", 'modèle "模型"'])
def test_a_moved_folder_gives_its_latest_weights(tmp_path, metas, name):
    train(tmp_path / "old", metas, name)
    folder = (tmp_path / "old").rename(tmp_path / "new")
    (folder / f"._{name}-1.meta").write_bytes(b"\0\5\x16\7")
    assert loaded_step(folder) == loaded_step(folder / name) == 100
    assert loaded_step(folder / f"{name}-20") == loaded_step(folder / f"{name}-20.index") == 20
    assert loaded_step(folder / f"{name}-1") == 1
    if metas:
        assert loaded_step(folder / f"{name}-1.meta") == (100 if len(metas) == 1 else 1)


@pytest.mark.parametrize(
    "record",
    [
        'model_checkpoint_path: "C:\\\\runs\\\\a\\\\model.ckpt-20"\r\n',
        '\ufeffall_model_checkpoint_paths: "model.ckpt-100" model_checkpoint_path:\'./model.\' "ckpt-20"',
        '# model_checkpoint_path: "model.ckpt-1"\nmodel_checkpoint_path: "gs://bucket/model.ckpt-20"',
    ],
)
def test_the_record_is_a_text_message(tmp_path, record):
    train(tmp_path, [1])
    (tmp_path / "checkpoint").write_bytes(record.encode())
    assert loaded_step(tmp_path) == 20


def test_a_copy_uses_its_own_weights(tmp_path):
    train(tmp_path / "old", [1])
    copy = shutil.copytree(tmp_path / "old", tmp_path / "copy")
    (copy / "model.ckpt-100.index").unlink()
    for path in (copy, copy / "model.ckpt-1.meta", copy / "model.ckpt"):
        with pytest.raises(jg.NotFoundError, match=r"names 'model\.ckpt-100' as the latest.*missing"):
            jg.load(path)


@pytest.mark.parametrize(
    ("metas", "record", "message"),
    [
        ((1,), None, "no `checkpoint` file to say which"),
        ((1,), "", "names no checkpoint"),
        ((1,), "model.ckpt-100", "not a valid CheckpointState"),
        ((1, 20), 'model_checkpoint_path: "model.ckpt-100"', "could be"),
    ],
)
def test_doubt_is_an_error(tmp_path, metas, record, message):
    train(tmp_path, metas)
    (tmp_path / "checkpoint").unlink()
    if record is not None:
        (tmp_path / "checkpoint").write_text(record)
    for path in (tmp_path, tmp_path / "model.ckpt-1.meta"):
        with pytest.raises(jg.InvalidArgumentError, match=message):
            jg.load(path)
    assert loaded_step(tmp_path / "model.ckpt-1") == 1


def test_a_command_does_not_overwrite_the_weights(tmp_path):
    train(tmp_path, [1])
    shard = tmp_path / "model.ckpt-100.data-00000-of-00001"
    assert "an input of this command" in run("jgraph", "freeze", tmp_path, "--fetch=y", "-o", shard, status=1).stderr
    assert loaded_step(tmp_path) == 100
