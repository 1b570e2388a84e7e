"""What an ONNX model holds besides its operators: names, inputs, initializers, functions and opsets."""

from itertools import pairwise

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper
from onnx_oracle import assert_same, check_model, imported, make_model, sample
from optional import library

import jgraph as jg

X = np.float32([1, 2])
NAMES = [
    "input.1", "/layer/Add_output_0", "onnx::Conv_7", "a:0", "a", "a/AddV2", "größe ☃", "onnx.a", "_x", "^b", "c/",
    "a-3a0", "onnx.a-3a0", "7", "k=v", "init",
]  # fmt: skip


def chain(names):
    """Each tensor is the one before it, plus the first."""
    nodes = [helper.make_node("Add", [a, names[0]], [b]) for a, b in pairwise(names)]
    return make_model(nodes, {names[0]: X}, names[-1:])


def parsed(text, opset=21, ir=10):
    return onnx.parser.parse_model(f'<ir_version: {ir}, opset_import: ["": {opset}, "my": 1]> {text}')


def run(graph, fetch, feeds):
    return jg.Session(graph, engine="numpy").run(fetch, feeds)


def saved(model, folder):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_every_tensor_is_fetched_and_fed_by_its_own_name():
    graph = imported(chain(NAMES))
    for k, name in enumerate(NAMES):
        assert graph.output(graph.output(name).name) is graph.output(name)
        assert_same(run(graph, name, {NAMES[0]: X}), X * (k + 1))
        if k:
            assert_same(run(graph, NAMES[-1], {NAMES[0]: X, name: 0 * X}), X * (len(NAMES) - 1 - k))


@pytest.mark.parametrize("rewrite", [jg.optimize, jg.freeze])
def test_names_and_metadata_outlast_rewrites_and_compiling(rewrite, tmp_path):
    model = chain(["a:0", "a", "/x/y", "é"])
    model.metadata_props.add(key="author", value="me")
    graph = rewrite(imported(model))
    assert_same(run(graph, "é", {"a:0": X}), 4 * X)
    jg.compile(graph).save(tmp_path / "m.jgm")
    compiled = jg.Model.load(tmp_path / "m.jgm")
    assert_same(compiled.run({"a:0": X})["é"], 4 * X)
    assert compiled.metadata == {"author": "me"}


def test_tensorflow_runs_the_exported_graph_def():
    tf = library("tensorflow").compat.v1
    graph = imported(chain(NAMES))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(graph.to_graph_def()), name="")
        result = session.run(graph.output(NAMES[-1]).name, {graph.output(NAMES[0]).name: X})
    assert_same(result, X * len(NAMES))


def test_a_missing_feed_is_asked_for_by_its_onnx_name():
    with pytest.raises(jg.InvalidArgumentError, match=r"Feed '/in:put'\."):
        run(imported(chain(["/in:put", "y"])), "y", {})


def test_a_long_chain_needs_no_recursion():
    assert_same(run(imported(chain([f"t{k}" for k in range(3000)])), "t2999", {"t0": X}), 3000 * X)


def test_a_failing_run_names_the_onnx_node(engine):
    graph = imported(parsed("g (float[A] a, float[B] b) => (y) { [sum] y = Add(a, b) }"))
    with pytest.raises(jg.InvalidArgumentError, match="the ONNX Add node 'sum'"):
        jg.Session(graph, engine=engine).run("y", {"a": [1, 2], "b": [1, 2, 3]})


def test_an_initializer_that_is_an_input_has_a_default():
    graph = imported(parsed("g (float[2] x, float[2] w) => (y) <float[2] w = {10, 20}> { y = Add(x, w) }"))
    assert list(graph.signatures["serving_default"].inputs) == ["x"]
    assert_same(run(graph, "y", {"x": X}), np.float32([11, 22]))
    assert_same(run(graph, "y", {"x": X, "w": X}), 2 * X)


def test_a_constant_that_was_built_in_cannot_be_fed():
    text = """g (float[2] x) => (y) <bool c = {1}> {
        y = If(c) <then_branch = a () => (t) { t = Add(x, x) }, else_branch = b () => (e) { e = Identity(x) }> }"""
    graph = imported(parsed(text))
    with pytest.raises(jg.InvalidArgumentError, match="'c:0' cannot be fed"):
        run(graph, "y", {"x": X, "c": False})
    with pytest.raises(jg.InvalidArgumentError, match="cannot be fed"):
        jg.optimize(graph, feeds=["x", "c"], fetches=["y"])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_initializer(indices):
    model = parsed("g (float[2, 3] x) => (y) { y = Add(x, w) }")
    parts = numpy_helper.from_array(X, "w"), numpy_helper.from_array(np.array(indices), "at")
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 3]))
    check_model(model, {"x": sample((2, 3))})


def test_local_functions_take_attributes_and_call_each_other():
    model = parsed("""
        g (float[2] x) => (float[2] y) { t = my.Shift(x)  y = my.Twice<amount = 5.0>(t) }
        <domain: "my", opset_import: ["": 21]>
        Shift <by: float = 100.0> (a) => (b) { c = Constant<value_float: float = @by>()  b = Add(a, c) }
        <domain: "my", opset_import: ["my": 1]>
        Twice <amount> (a) => (b) { c = my.Shift<by: float = @amount>(a)  b = my.Shift<by: float = @amount>(c) }""")
    check_model(model, {"x": X}, expected=[X + 110])


def test_a_function_that_calls_itself_is_refused():
    model = parsed("""
        g (float[2] x) => (float[2] y) { y = my.F(x) }
        <domain: "my", opset_import: ["my": 1]> F (a) => (b) { c = my.F(a)  b = my.F(c) }""")
    with pytest.raises(jg.UnimplementedError, match="calls itself"):
        run(imported(model), "y", {"x": X})


def test_unsupported_nodes_matter_only_if_a_run_needs_them():
    graph = imported(
        parsed("""g (float[2] x) => (y, z) <float[2] typed> {
            y = Add(x, x)  [first] typed = my.First(x)  sum = Add(typed, x)
            untyped = my.Second(sum)  more = Add(untyped, x)  z = my.Third(more) }""")
    )
    assert_same(run(graph, "y", {"x": X}), 2 * X)
    assert_same(run(graph, "sum", {"x": X, "typed": X}), 2 * X)
    with pytest.raises(jg.UnimplementedError, match=r"cannot run: First, Second, Third\.") as refusal:
        run(graph, "z", {"x": X})
    assert "First, at 'first'. It is from the domain my. Compute its result outside, and feed 'typed'" in str(
        refusal.value
    )


@pytest.mark.parametrize(
    ("text", "opset", "reason"),
    [
        ("g (float[2] x) => (y) { y = Add(x, x) }", 6, "opset 6, but jgraph reads 7 to"),
        ("g (float[2] x) => (y) { y = Add(x, x) }", 99, "opset 99"),
        ("g (float[2] x, float8e4m3fn[2] w) => (y) { y = Identity(w) }", 21, "FLOAT8E4M3FN"),
        ("g (float[2] x, seq(float[2]) s) => (y) { y = SequenceLength(s) }", 21, "inputs must be tensors"),
        ("g (float[2] x) => (y) { y = SequenceConstruct(x) }", 21, "only tensors"),
        ("g (float[2] x) => (y) { y = Transpose<perm = 1.5>(x) }", 21, "'perm' must be of type INTS"),
    ],
)
def test_refusals_say_why(text, opset, reason):
    graph = imported(parsed(text, opset))
    with pytest.raises(jg.UnimplementedError, match=reason):
        run(graph, "y", {"x": X})


@pytest.mark.parametrize("node", ["LayerNormalization(x, x, x)", "ThresholdedRelu(x)"])
def test_onnx_runtime_has_some_operators_before_their_opset(node):
    check_model(parsed(f"g (float[2] x) => (y) {{ y = {node} }}", 9), {"x": X})


def with_external_weights(location, **entries):
    model = parsed("g (float[2] x) => (y) { y = Add(x, w) }")
    weights = model.graph.initializer.add(name="w", data_type=1, dims=[2], data_location=onnx.TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        weights.external_data.add(key=key, value=str(value))
    return model


def test_external_data_is_read_from_the_models_folder(tmp_path):
    (tmp_path / "w.bin").write_bytes(b"skip" + X.tobytes() + b"rest")
    saved(with_external_weights("w.bin", offset=4, length=8), tmp_path)
    assert_same(run(jg.load(tmp_path), "y", {"x": X}), 2 * X)


def test_external_data_may_be_a_link_in_a_hugging_face_cache(tmp_path):
    folder, blobs = tmp_path / "models--a--b/snapshots/rev/onnx", tmp_path / "models--a--b/blobs"
    folder.mkdir(parents=True)
    blobs.mkdir()
    (blobs / "weights").write_bytes(X.tobytes())
    (folder / "w.bin").symlink_to(blobs / "weights")
    (folder / "model.onnx").symlink_to(saved(with_external_weights("w.bin"), blobs))
    assert_same(run(jg.load(folder / "model.onnx"), "y", {"x": X}), 2 * X)


@pytest.mark.parametrize("location", ["../secret", "link", "{}/secret"])
def test_external_data_cannot_lie_outside_the_folder(location, tmp_path):
    (tmp_path / "secret").write_bytes(X.tobytes())
    (tmp_path / "model").mkdir()
    (tmp_path / "model/link").symlink_to(tmp_path / "secret")
    with pytest.raises(jg.PermissionDeniedError, match="outside its folder"):
        jg.load(saved(with_external_weights(location.format(tmp_path)), tmp_path / "model"))


@pytest.mark.parametrize("entries", [{"offset": 4}, {"offset": -4}, {"offset": 10**30}, {"length": 4}, {"offset": "x"}])
def test_external_data_that_does_not_fit_is_damage(entries, tmp_path):
    (tmp_path / "w.bin").write_bytes(X.tobytes())
    with pytest.raises(jg.DataLossError, match="'w'"):
        jg.load(saved(with_external_weights("w.bin", **entries), tmp_path))


def test_every_truncation_is_a_typed_error(tmp_path):
    data = make_model([helper.make_node("Add", ["x", "w"], ["y"])], {"x": X}, ["y"], {"w": X})
    del data.opset_import[1:]
    data = data.SerializeToString()
    for length in range(len(data)):
        (tmp_path / "cut.onnx").write_bytes(data[:length])
        with pytest.raises(jg.Error, match=r"cut\.onnx"):
            jg.load(tmp_path / "cut.onnx")
