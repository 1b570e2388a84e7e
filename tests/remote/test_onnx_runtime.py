"""What ONNX Runtime makes of our translations, against TensorFlow."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from optional import library
from oracle import assert_same, imported, sample, tf, tf1, tf_session
from processes import run

import jgraph as jg
from jgraph.jvm.machine import java_home

library("onnxruntime")

IMAGE = sample([2, 7, 6, 4])
FUSE = "fuse_remote_graph(remote_fused_graph_executor_name=onnxruntime, {})"


def filters(*shape):
    return sample(shape, seed=3)


BUILDS = {
    "convolutions": lambda x: [
        tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(x, filters(3, 2, 4, 5), 2, "SAME"), filters(5))),
        tf.nn.relu(tf.nn.conv2d(x, filters(2, 2, 2, 6), 1, [[0, 0], [1, 2], [0, 1], [0, 0]])),
        tf.nn.conv2d(x, filters(2, 3, 4, 3), 1, "SAME", dilations=2),
        tf.nn.depthwise_conv2d(x, filters(3, 3, 4, 2), [1, 2, 2, 1], "VALID"),
        tf.nn.conv3d(x[None], filters(2, 2, 2, 4, 3), [1, 1, 2, 1, 1], "SAME"),
    ],
    "pooling": lambda x: [
        pool(x, 3, 2, padding) for pool in (tf.nn.max_pool2d, tf.nn.avg_pool2d) for padding in ("SAME", "VALID")
    ],
    "products": lambda x: [tf.matmul(x, x, transpose_a=True), tf.matmul(x[0, 0], filters(3, 4), transpose_b=True)],
    "element-wise": lambda x: [
        tf.where(x > 0.5, tf.exp(x), tf.math.erf(x) / (1.0 + tf.abs(x))),
        tf.maximum(tf.sigmoid(x), tf.tanh(x)) - tf.sqrt(x * x),
        tf.cast(tf.logical_and(x <= 0.0, tf.not_equal(tf.floor(x), -1.0)), tf.int32) * 3,
    ],
    "reductions": lambda x: [tf.reduce_sum(x, [1, -1]), tf.reduce_max(x, 2, keepdims=True), tf.nn.softmax(x)],
    "movement": lambda x: [
        x[1, ::-2, None, 1:-1],
        x[..., -1],
        tf.pad(tf.transpose(x, [0, 2, 3, 1]), [[0, 0], [1, 0], [0, 2], [0, 0]], constant_values=3.0),
        tf.concat(tf.split(x, [1, 3], 3)[::-1], -1),
        tf.reshape(x, [tf.shape(x)[0], -1]),
        tf.gather(x, [[3, 0]], axis=3),
        tf.broadcast_to(tf.squeeze(x[:1], 0), tf.shape(x)),
    ],
}


def traced(build, shape):
    with tf.Graph().as_default() as original:
        x = tf1.placeholder(tf.float32, shape, "x")
        return original, [tf.identity(y).name for y in build(x)]


@pytest.mark.parametrize("shape", [IMAGE.shape, (None, None, None, 4)], ids=["known", "unknown"])
@pytest.mark.parametrize("family", BUILDS)
def test_each_family_is_translated_whole(family, shape):
    original, fetches = traced(BUILDS[family], shape)
    fused = jg.transform(imported(original), FUSE.format("fuse_by_executor=true"), feeds=["x"], fetches=fetches)
    assert {op.type for op in fused.operations()} == {"Placeholder", "RemoteFusedGraphExecute", "Identity"}
    with tf_session(original) as session:
        expected = session.run(fetches, {"x:0": IMAGE})
    for got, want in zip(jg.Session(fused, engine="numpy").run(fetches, {"x": IMAGE}), expected, strict=True):
        assert_same(got, want)


def residual_block(x):
    x = tf.ensure_shape(x, [1, 4, 3, 16])
    first, second = (tf.nn.conv2d(x, np.full([1, 1, 16, 16], k, np.float32), 1, "SAME") for k in (0.5, 0.25))
    return [tf.nn.relu(first + second)]


SPECIAL = np.array([[np.nan, 1, 2], [1, np.nan, -np.inf], [3, np.inf, np.nan], [-17, -30, -80]], np.float32)
# Where ONNX Runtime's own op, or its optimizer, departs from TensorFlow.
PITFALLS = {
    "extremes of NaN": (lambda x: [f(x, k) for f in (tf.reduce_max, tf.reduce_min) for k in (0, 1, None)], SPECIAL),
    "a ReLU of NaN": (lambda x: [tf.nn.relu(x), tf.nn.relu6(x)], np.tile(SPECIAL, 7)),
    "a residual ReLU of NaN": (residual_block, np.tile(SPECIAL[None, :, :, None], 16)),
    "the tail of sigmoid": (lambda x: [tf.math.log(tf.sigmoid(x))], SPECIAL),
    "a 1 with axes": (lambda x: [np.ones([1, 1, 1], np.float32) / x * x], sample([4])),
    "the largest stop": (lambda x: [x[: 2**31 - 1 : -1]], sample([4])),
    "no room for a window": (
        lambda x: [pool(x, k, 3, "VALID") for pool in (tf.nn.max_pool2d, tf.nn.avg_pool2d) for k in (2, 6, 7, 8)],
        IMAGE,
    ),
    "constants of other types": (lambda x: [x + tf.cast(tf.constant(1.0, tf.float64), tf.float32)], sample([4])),
}


@pytest.mark.parametrize("pitfall", PITFALLS)
def test_pitfalls(pitfall):
    build, x = PITFALLS[pitfall]
    original, fetches = traced(build, [None] * x.ndim)
    fused = jg.transform(imported(original), FUSE.format("fuse_by_executor=true"), feeds=["x"], fetches=fetches)
    assert {op.type for x in fetches for op in fused.output(x).op.dependencies()} == {"RemoteFusedGraphExecute"}
    with tf_session(original) as session:
        expected = session.run(fetches, {"x:0": x})
    for got, want in zip(jg.Session(fused, engine="numpy").run(fetches, {"x": x}), expected, strict=True):
        assert_same(got, want)


def test_a_damaged_translation_is_a_plain_error(monkeypatch):
    monkeypatch.setattr("jgraph.formats.onnx.exporting.network.Network.serialized", lambda self: b"damaged")
    original, fetches = traced(lambda x: [tf.tanh(x)], [3])
    fused = jg.transform(imported(original), FUSE.format("fuse_by_executor=true"), fetches=fetches)
    with pytest.raises(jg.FailedPreconditionError, match=r"cannot load the node's model.*fuse the model again\.$"):
        jg.Session(fused, engine="numpy").run(fetches, {"x": sample([3])})


def test_what_fails_for_us_fails_there():
    original, fetches = traced(lambda x: [tf.gather(x, tf.shape(x)[0] - 3), tf.nn.bias_add(x, [1.0])], [None, None])
    fused = jg.transform(imported(original), FUSE.format("fuse_by_executor=true"), feeds=["x"], fetches=fetches)
    session = jg.Session(fused, engine="numpy")
    assert session.run(fetches[0], {"x": [[1.0], [2.0], [3.0]]}) == [1.0]
    for fetch, shape in zip(fetches, ([2, 1], [3, 2]), strict=True):
        with pytest.raises(jg.InvalidArgumentError, match="ONNX Runtime failed"):
            session.run(fetch, {"x": sample(shape)})


def test_refusals():
    original, fetches = traced(lambda x: [tf.tanh(tf.cumsum(x, name="sums"))], [3])
    with pytest.raises(jg.UnimplementedError, match=r"'sums'.*cannot translate the primitive 'accumulate'"):
        jg.transform(imported(original), FUSE.format("fused_nodes=sums"), fetches=fetches)
    total, names = traced(lambda x: [tf.reduce_sum(x, 0)], [3])
    with pytest.raises(jg.UnimplementedError, match="select their Const nodes too"):
        jg.transform(imported(total), FUSE.format("fused_op_types=Sum"), fetches=names)
    fused = jg.transform(imported(original), FUSE.format("fuse_by_executor=true"), fetches=fetches)
    with pytest.raises(jg.FailedPreconditionError, match=r"lacks the provider 'Abacus'.*CPUExecutionProvider"):
        jg.Session(fused, engine="numpy", executor_options={"provider": "Abacus,cpu"}).run(fetches, {"x": sample([3])})


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mobilenet-v1", "mtcnn", "kws-crnn"])
def test_real_models_from_python_and_plain_java(name, cases, class_path, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(cases.parent / "tools")
    (case,) = importlib.import_module("cases").find([cases / "models" / name])
    feeds = case.feeds()
    flags = [*(f"--feed={x}" for x in feeds), *(f"--fetch={x}" for x in case.fetches), "--executor=onnxruntime"]
    printed = run(sys.executable, "-m", "jgraph", "compile", case.model, *flags, "-o", tmp_path / "model.jgm").stdout
    assert float(printed.partition("onnxruntime runs ")[2].partition("%")[0]) > 50
    for engine, executors in (("numpy", ["onnxruntime"]), ("jvm", ["onnxruntime"]), ("jvm", [])):
        results = list(jg.Model.load(tmp_path / "model.jgm", engine=engine, executors=executors).run(feeds).values())
        case.check(results)
    for k, array in enumerate(feeds.values()):
        (tmp_path / f"in{k}").write_bytes(array.item() if array.dtype.hasobject else array.tobytes())
    java = [java_home() / "bin" / "java", "-cp", class_path, Path(__file__).with_name("RunFused.java")]
    shapes = [",".join(map(str, array.shape)) for array in feeds.values()]
    run(*java, "cpu", *shapes, cwd=tmp_path, PATH="")
    case.check([np.fromfile(tmp_path / f"out{k}", x.dtype).reshape(x.shape) for k, x in enumerate(results)])
    assert "lacks the provider 'Abacus'" in run(*java, "Abacus", *shapes, cwd=tmp_path, status=1).stderr
