"""SavedModels, checkpoints, freezing, and the things that people hand over in their place."""

import codecs
import shutil

import numpy as np
import pytest
from oracle import assert_same, exported, sample, tf, tf1

import jgraph as jg

TEXT = """node {
 name: "c" op: "Const"
 attr { key: "dtype" value { type: DT_INT32 } }
 attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 7 } } }
}
"""


def assert_serves(path, inputs, expected, tmp_path, signature="serving_default"):
    """Loaded, compiled, and frozen for jgraph and for TensorFlow."""
    graph = jg.load(path)
    ins, outs = graph.signatures[signature]
    feeds, fetches = (
        {ins[name].name: value for name, value in inputs.items()},
        {name: x.name for name, x in outs.items()},
    )
    jg.compile(graph, signatures=[signature]).save(tmp_path / "model.jgm")
    frozen = jg.freeze(graph, signatures=[signature])
    (tmp_path / "frozen.pb").write_bytes(frozen.to_graph_def())
    assert b"VarHandleOp" not in frozen.to_graph_def()
    runs = [exported(frozen).run(fetches, feeds), jg.Session(jg.load(tmp_path / "frozen.pb")).run(fetches, feeds)]
    for engine in ("numpy", "jvm"):
        runs += [
            jg.Session(graph, engine=engine).run(fetches, feeds),
            jg.Model.load(tmp_path / "model.jgm", engine=engine).run(inputs),
        ]
    for results in runs:
        assert results.keys() == expected.keys()
        for name, want in expected.items():
            assert_same(results[name], np.asarray(want))


@pytest.fixture(scope="module")
def tf2_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tf2")
    (folder / "words.txt").write_text("red\ngreen\nblue\n")
    module = tf.Module()
    module.embedding = tf.Variable(sample((4, 2)))
    module.words = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1), 3
    )
    module.extra = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 1.0)
    module.extra.insert(["blue"], [5.0])
    module.label = tf.Variable(["a", "b\0" * 100])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def serve(words):
        rows = tf.gather(module.embedding, module.words.lookup(words)) * module.extra.lookup(words)[:, None]
        for _ in tf.range(2):
            rows = rows + module.embedding[0] if tf.size(words) > 1 else rows
        return {"rows": rows, "label": tf.identity(module.label)}

    tf.saved_model.save(module, str(folder / "models" / "7"), {"serving_default": serve})
    (folder / "words.txt").unlink()
    inputs = {"words": np.array([b"blue", b"pink", b"red"], object)}
    return folder / "models" / "7", inputs, {name: x.numpy() for name, x in serve(**inputs).items()}


def test_a_tf2_saved_model_with_assets_and_tables(tf2_model, tmp_path):
    assert_serves(*tf2_model, tmp_path)


def test_other_ways_to_name_a_saved_model(tf2_model):
    folder = tf2_model[0]
    (folder.parent / "3").mkdir(exist_ok=True)
    (folder.parent / "3" / "saved_model.pb").write_bytes(b"an older version")
    for path in (folder / "saved_model.pb", folder.parent, str(folder)):
        assert list(jg.load(path, tags=["serve"]).signatures) == ["serving_default"]
    with pytest.raises(jg.NotFoundError, match=r"no graph tagged train\. Choose tags from: serve"):
        jg.load(folder, tags="train")


@pytest.mark.parametrize(
    ("name", "change", "error", "message"),
    [
        ("variables/variables.data-00000-of-00001", lambda data: data[:20], jg.DataLossError, "cut short"),
        ("variables/variables.data-00000-of-00001", lambda data: b"?" + data[1:], jg.DataLossError, "checksum"),
        (
            "variables/variables.index",
            lambda data: data[:9] + b"?" + data[10:],
            jg.DataLossError,
            "variables.index.*checksum",
        ),
        ("variables/variables.index", lambda data: data[:-1], jg.DataLossError, "cut short"),
        ("saved_model.pb", lambda data: data[: len(data) // 2], jg.InvalidArgumentError, "truncated"),
        (
            "saved_model.pb",
            lambda data: data.replace(b"words.txt", b"../../x.y"),
            jg.PermissionDeniedError,
            "outside its folder",
        ),
    ],
)
def test_damage_is_reported(tf2_model, tmp_path, name, change, error, message):
    copy = shutil.copytree(tf2_model[0], tmp_path / "copy")
    (copy / name).write_bytes(change((copy / name).read_bytes()))
    with pytest.raises(error, match=message):
        jg.load(copy)


@pytest.mark.parametrize("init", ["main_op", "legacy_init_op"])
def test_a_tf1_saved_model_with_an_asset_and_several_graphs(tmp_path, init):
    (tmp_path / "words.txt").write_text("red\ngreen\n")
    builder = tf1.saved_model.Builder(str(tmp_path / "model"))
    with tf.Graph().as_default(), tf1.Session() as session:
        words = tf1.placeholder(tf.string, [None])
        table = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1), 2
        )
        y = tf.gather(tf1.Variable([1.0, 2.0, 3.0], use_resource=False), table.lookup(words))
        session.run(tf1.global_variables_initializer())
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"predict": tf1.saved_model.predict_signature_def({"words": words}, {"y": y})},
            assets_collection=tf1.get_collection(tf1.GraphKeys.ASSET_FILEPATHS),
            strip_default_attrs=True,
            **{init: tf1.tables_initializer()},
        )
        builder.add_meta_graph(["train"])
    builder.save(as_text=init == "main_op")
    (tmp_path / "words.txt").unlink()
    assert_serves(tmp_path / "model", {"words": [b"green", b"?"]}, {"y": np.float32([2, 3])}, tmp_path, "predict")


def test_a_sharded_checkpoint_with_sliced_variables(tmp_path, engine):
    with tf.Graph().as_default() as source:
        with tf.device("/cpu:0"):
            wide = tf1.get_variable("wide", [300, 3], partitioner=tf1.fixed_size_partitioner(3), use_resource=False)
        with tf.device("/cpu:1"):
            tall = tf1.get_variable(
                "tall", [3, 4], partitioner=tf1.fixed_size_partitioner(2, axis=1), use_resource=True
            )
        many = [tf1.Variable(np.float16(k), name=f"{'long_name_' * 9}{k}") for k in range(40)]
        tf.add(
            tf.matmul(tf.convert_to_tensor(wide), tf.convert_to_tensor(tall)),
            tf.cast(tf.add_n(many), "float32"),
            name="y",
        )
        with tf1.Session(graph=source, config=tf1.ConfigProto(device_count={"CPU": 2})) as session:
            session.run(tf1.global_variables_initializer())
            expected = session.run("y:0")
            tf1.train.Saver(sharded=True).save(session, str(tmp_path / "model.ckpt"), global_step=5)
    assert len(list(tmp_path.glob("*.data-*"))) > 1
    for name in ("model.ckpt-5.meta", "model.ckpt-5", "model.ckpt-5.index", "."):
        assert_same(jg.Session(jg.load(tmp_path / name), engine=engine).run("y"), expected)
    (tmp_path / "model.ckpt-5.index").unlink()
    (tmp_path / "checkpoint").unlink()
    with pytest.raises(jg.FailedPreconditionError, match="with its checkpoint"):
        jg.compile(jg.load(tmp_path), fetches=["y"])


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: ("# café\n" + text).replace("\n", "\r").encode(),
        lambda text: jg.formats.tensorflow.parsing.parse(text, jg.protos.graph_pb2.GraphDef).SerializeToString(),
    ],
)
@pytest.mark.parametrize("name", ["model.pb", "model.pbtxt"])
def test_a_graph_is_opened_by_its_content(tmp_path, encode, name):
    (tmp_path / name).write_bytes(encode(TEXT))
    assert jg.Session(jg.load(tmp_path / name), engine="numpy").run("c") == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (TEXT.encode("utf-16"), "UTF-16.*Save it as UTF-8"),
        (("# café\n" + TEXT).encode("latin-1"), "not UTF-8.*0xe9.*Save it as UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
        (b"\x89HDF\r\n\x1a\n\0", r"\.h5.*model\.export"),
        (b"PK\x03\x04" + bytes(26) + b"metadata.json", r"\.keras.*model\.export"),
        (b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"\x89JGM\r\n\x1a\n\1", "Model.load"),
    ],
)
def test_other_files_are_told_for_what_they_are(tmp_path, content, message):
    (tmp_path / "model.pb").write_bytes(content)
    with pytest.raises(jg.InvalidArgumentError, match=rf"model\.pb: .*{message}"):
        jg.load(tmp_path / "model.pb")


def test_nothing_to_load(tmp_path):
    with pytest.raises(jg.NotFoundError, match="Could not find SavedModel"):
        jg.load(tmp_path)
    with pytest.raises(jg.NotFoundError, match=r"absent\.pb"):
        jg.load(tmp_path / "absent.pb")
