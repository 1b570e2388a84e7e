"""Models that lack a signature, have parts that no run needs, or are files of another kind."""

import gzip
import io
import json
import pickle
import struct
import zipfile
import zlib

import numpy as np
import pytest
from oracle import assert_same, imported, sample, tf, tf1
from saved_models import save
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import jgraph as jg
from jgraph import ops
from jgraph.formats.tensorflow.guessing import likely_outputs

X = sample((2, 3))
WORDS = np.array([b"b", b"none"], object)


def rewrite(folder, change):
    file = folder / "saved_model.pb"
    message = SavedModel.FromString(file.read_bytes())
    change(message.meta_graphs[0])
    file.write_bytes(message.SerializeToString())


def test_what_a_run_does_not_need_stops_nothing(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    words = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), "string", -2, "int64", -1)
    objects = {
        "w": tf.Variable(X),
        "narrow": tf.Variable(tf.cast([1.0], "float8_e4m3fn")),
        "from_file": tf.lookup.StaticHashTable(words, -1),
        "from_tensors": tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([b"b"], [1.5]), 0.0),
        "mutable": tf.lookup.experimental.MutableHashTable("string", "float32", 0.0),
    }
    keys = tf.TensorSpec([None], "string", "keys")
    signatures = {
        "plain": (lambda x: {"y": x * objects["w"]}, tf.TensorSpec([2, 3], name="x")),
        "nothing": (lambda: {},),  # noqa: PIE807 (TensorFlow cannot trace `dict`)
        "narrow": (lambda: {"y": tf.cast(objects["narrow"], "float32")},),
        "from_file": (lambda keys: {"y": objects["from_file"][keys]}, keys),
        "mutable": (lambda keys: {"y": objects["mutable"][keys]}, keys),
    }

    def make_tables_unknown(meta):
        for node in meta.graph_def.node:
            node.op = node.op.replace("HashTableV2", "TrieTable")

    rewrite(folder := save(tmp_path / "model", signatures, **objects), make_tables_unknown)
    g = jg.load(folder)
    assert_same(jg.compile(g, signatures=["plain"]).run({"x": X})["y"], X * X)
    with pytest.raises(
        jg.UnimplementedError, match=r"(?s)TrieTable.*feed '[^']*LookupTableFindV2:0'.*name them: plain"
    ):
        jg.compile(g)
    with pytest.raises(jg.UnimplementedError, match="cannot compute with float8_e4m3fn"):
        jg.compile(g, signatures=["narrow"])
    with pytest.raises(jg.InvalidArgumentError, match="'nothing' has no outputs"):
        jg.compile(g, signatures=["plain", "nothing"])
    g.signatures = {name: g.signatures[name] for name in ("nothing", "plain")}
    for graph in (g, jg.freeze(g), jg.optimize(g), jg.transform(g, "fold_constants")):
        assert list(jg.compile(graph).entry_points) == ["plain"]


def test_a_traced_call_stands_in_for_a_signature(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")

    class Hub(tf.Module):
        def __init__(self):
            words = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), "string", -2, "int64", -1)
            self.table, self.rows, self.shift = tf.lookup.StaticHashTable(words, 0), tf.Variable(X), tf.constant(X[0])
            self.extra = tf.lookup.experimental.MutableHashTable("string", "float32", 0.0)
            self.extra.insert(["none"], [5.0])

        @tf.function(autograph=False)
        def __call__(self, words, weights, training=False, *, centered=True):
            rows = tf.gather(self.rows, self.table[words]) * weights["b"] + weights["a"] - self.shift * float(centered)
            return {"rows": rows * (0.0 if training else 1.0), "extra": self.extra[words]}

    hub, weights = Hub(), {"b": tf.TensorSpec([]), "a": tf.TensorSpec([3])}
    for options in ({"training": True}, {"centered": False}, {}):
        hub.__call__.get_concrete_function(tf.TensorSpec([None], "string"), weights, **options)
    tf.saved_model.save(hub, str(tmp_path / "hub"), signatures={})
    model = jg.compile(jg.load(tmp_path / "hub"))
    assert list(model.entry_points) == ["__call__"]
    assert model.inputs["words"] == ("string", (None,))
    results = model.run({"words": WORDS, "a": X[1], "b": 3.0})
    for name, expected in hub(tf.constant(WORDS), {"a": tf.constant(X[1]), "b": tf.constant(3.0)}).items():
        assert_same(results[name], expected)


def test_traces_with_no_default_are_named_after_their_arguments(tmp_path):
    module = tf.Module()
    module.__call__ = tf.function(lambda x, power: (x**power, -x), autograph=False)
    for power in (2, 3):
        module.__call__.get_concrete_function(tf.TensorSpec([None]), power)
    tf.saved_model.save(module, str(tmp_path), signatures={})
    model = jg.compile(jg.load(tmp_path))
    assert list(model.entry_points) == ["__call__(power=2)", "__call__(power=3)"]
    assert model.run({"x": [2]}, entry_point="__call__(power=3)") == {"output_0": [8], "output_1": [-2]}


def test_guesses_leave_out_loops_branches_and_savers(tmp_path):
    def with_spare(x):
        tf.shape(x)
        return x * w

    tf1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x, w = tf1.placeholder("float32", [None, 3], "x"), tf1.Variable(1.0)
            tf.identity(tf.cond(x[0, 0] > 0, lambda: with_spare(x), lambda: tf.map_fn(with_spare, x)), "y")
            tf1.train.Saver(sharded=True)
    finally:
        tf1.enable_control_flow_v2()
    assert [x.name for x in likely_outputs(imported(graph))] == ["y:0"]
    assert likely_outputs(jg.load(save(tmp_path, {}, w=tf.Variable(1.0)))) == []


def test_a_default_of_a_plain_placeholder_is_used(tmp_path):
    def state_default(meta):
        meta.signature_def["serving_default"].defaults["t"].CopyFrom(tf.make_tensor_proto(2.0))

    specs = tf.TensorSpec([None], name="x"), tf.TensorSpec([], name="t")
    rewrite(save(tmp_path, {"serving_default": (lambda x, t: {"y": x * t}, *specs)}), state_default)
    assert jg.compile(jg.load(tmp_path)).run({"x": [3]})["y"] == [6]


@pytest.mark.parametrize(("size", "expected"), [(0, []), (2, [1, 2])])
def test_a_constants_spare_values_are_ignored(size, expected):
    tensor = f"dtype: DT_INT32 tensor_shape {{ dim {{ size: {size} }} }} int_val: [1, 2, 3]"
    attrs = (
        f'attr {{ key: "dtype" value {{ type: DT_INT32 }} }} attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }}'
    )
    g = jg.Graph()
    g.import_graph_def(f'node {{ name: "c" op: "Const" {attrs} }}')
    assert jg.Session(g, engine="numpy").run("c").tolist() == expected


def zipped(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(name, b"")
    return stream.getvalue()


HEADER = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()
SAFETENSORS = struct.pack("<Q", len(HEADER)) + HEADER + bytes(4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *((pickle.dumps({"coef": [1.0]}, protocol), "a Python pickle.*from_sklearn") for protocol in range(6)),
        (pickle.dumps(np.ones(2), 0), "a Python pickle"),
        (zlib.compress(pickle.dumps([]), 3), "joblib"),
        (gzip.compress(b"", mtime=0), "gzip"),
        (SAFETENSORS, "safetensors.*from_torch"),
        (zipped("model/data.pkl"), "a PyTorch file.*from_torch"),
        (zipped("x.npy"), "NumPy data"),
        (b"GGUF\3\0\0\0", "GGUF"),
        (b"\x14\0\0\0ORTM", r"\.ort"),
        (b'{"learner":{}}', "XGBoost.*from_sklearn"),
        (b"tree\nversion=v4\n", "LightGBM"),
    ],
)
def test_a_file_of_another_kind_is_named(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(jg.InvalidArgumentError, match=message):
        jg.load(tmp_path / "model")


def test_a_folder_of_another_kind_is_named(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(SAFETENSORS)
    with pytest.raises(jg.NotFoundError, match=r"model\.safetensors is a safetensors file"):
        jg.load(tmp_path)
    (tmp_path / "1").mkdir()
    for name in ("saved_model.cpb", "fingerprint.pb"):
        (tmp_path / "1" / name).write_bytes(bytes(8))
    for path in ("", "1", "1/saved_model.cpb"):
        with pytest.raises(jg.UnimplementedError, match=r"chunked SavedModel.*experimental_image_format"):
            jg.load(tmp_path / path)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda wide, x: ops.random_normal([2], mean=wide), "mean is float64, but dtype is float32"),
        (lambda wide, x: ops.truncated_normal([2], stddev=wide), "stddev is float64.*Pass dtype='float64'"),
        (lambda wide, x: ops.stateless_random_uniform([2], [1, 2], maxval=wide), "maxval is float64"),
        (lambda wide, x: ops.dropout(x, wide), r"ops.dropout\(x=<Output 'x:0' float32\[2\]>, rate=<Output 'wide:0'"),
        (lambda wide, x: ops.cast(x, "float8_e4m3fn"), "cannot compute with float8_e4m3fn"),
    ],
)
def test_errors_name_what_the_user_wrote(build, message):
    g = jg.Graph()
    with pytest.raises(jg.Error, match=message):
        build(g.placeholder("float64", [], name="wide"), g.placeholder("float32", [2], name="x"))
