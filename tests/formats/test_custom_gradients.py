"""An imported custom gradient is TensorFlow's or is refused, whatever has been done to the graph."""

import numpy as np
import pytest
from oracle import exported, imported, tf, tf1
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.framework.function import Defun

import jgraph as jg
from jgraph import ops
from jgraph.autodiff.backprop import RULES
from jgraph.compiler.entries import Request, lower_request
from jgraph.jvm.machine import java_class

X = np.array([[0.3, 1.7], [-0.6, 0.9]], np.float32)
W = np.array([[1.0, 2.0], [-3.0, 0.5]], np.float32)


@tf.custom_gradient
def straight_through(x):
    return tf.round(x), lambda dy: dy


@tf.custom_gradient
def bent(x):
    e = tf.exp(x)
    return tf.sin(x), lambda dy: dy * e * x


def several(m, x):
    outside = tf.cos(x)

    @tf.custom_gradient
    def f(ignored, a, count, b):
        def backward(first, _, second, variables):
            return (None, first * outside * m.table, None, second * a * m.only_backward), [tf.reduce_sum(first) * m.w]

        return (ignored * a * m.w, count + 1, a + b), backward

    first, _, second = f(x + 1.0, x, tf.constant(1), 2.0 * x)
    return first * m.table + tf.square(second)


def nested(m, x):
    outside = tf.cos(x)

    @tf.custom_gradient
    def step(a):
        return tf.tanh(a), lambda dy: dy * outside * a * m.only_backward

    def body(i, y):
        return i + 1, tf.cond(i > 0, lambda: step(y) * m.w, lambda: tf.function(bent)(y))

    return tf.while_loop(lambda i, _: i < 3, body, (0, x))[1]


def sparse(m, x):
    @tf.custom_gradient
    def rows(a):
        return tf.gather(a, [1, 1]), lambda dy: tf.IndexedSlices(dy * 5.0, tf.constant([0, 0]), tf.shape(a))

    return rows(x)


def constant_result(m, x):
    f = tf.function(tf.custom_gradient(lambda a: (tf.ones([2, 2]), lambda dy: dy * 3.0)))
    return tf.exp(f(x)) + x


def beside_its_twin(m, x):
    reversal = tf.custom_gradient(lambda a: (tf.identity(a), lambda dy: -dy))
    return reversal(x @ W) * 2.0 + straight_through(x) * tf.round(x) + tf.nn.silu(x)


def differentiated_inside(m, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.function(lambda a: bent(a) * a)(x)
    return tape.gradient(y, x) + y


MODELS = [several, nested, sparse, differentiated_inside, constant_result, beside_its_twin]
PIPELINE = (
    "inline_partitionedcall remove_nodes(op=Identity, op=IdentityN, max_inputs=20) fold_constants fold_batch_norms "
    "merge_duplicate_nodes strip_unused_nodes obfuscate_names"
)
ENDS = {"feeds": ["x"], "fetches": ["y"]}


def reimported(graph):
    copy = jg.Graph()
    copy.import_graph_def(graph.to_graph_def())
    return copy


def fused(graph, **ends):
    types = "IdentityN,Identity,Mul,AddV2,Round,Neg,MatMul,Sin"
    pipeline = f'fuse_remote_graph(remote_fused_graph_executor_name=numpy, fused_op_types="{types}")'
    return jg.transform(graph, pipeline, **ends)


CHANGES = {
    "loaded": lambda graph, **ends: graph,
    "frozen": jg.freeze,
    "optimized": jg.optimize,
    "frozen and optimized": lambda graph, **ends: jg.optimize(jg.freeze(graph, **ends), **ends),
    "transformed": lambda graph, **ends: jg.transform(graph, PIPELINE, **ends),
    "fused": fused,
    "unfused": lambda graph, **ends: jg.transform(fused(graph, **ends), "unfuse_remote_graph", **ends),
}


def slope(graph, x="x", y="y", engine="numpy"):
    (dx,) = graph.add_gradients([graph.output(y)], [graph.output(x)])
    return jg.Session(graph, engine=engine).run(dx, {x: X})


def module(model):
    m = tf.Module()
    m.w, m.only_backward, m.table = tf.Variable(1.5), tf.Variable(-0.7), tf.constant([2.0, 3.0])
    m.f = tf.function(lambda x: {"y": model(m, x)}, input_signature=[tf.TensorSpec([2, 2], name="x")])
    return m


def loaded(m, folder, **options):
    tf.saved_model.save(m, str(folder), signatures=m.f, options=tf.saved_model.SaveOptions(**options))
    graph = jg.load(folder)
    signature = graph.signatures["serving_default"]
    return graph, signature.inputs["x"], signature.outputs["y"]


@pytest.fixture(scope="module", params=MODELS)
def saved(request, tmp_path_factory):
    """The folder, the names of the ends, and TensorFlow's gradient."""
    m, folder = module(request.param), tmp_path_factory.mktemp("saved")
    _, x, y = loaded(m, folder)
    tensor = tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(tensor)
        result = request.param(m, tensor)
    return folder, x.name, y.name, tf.convert_to_tensor(tape.gradient(result, tensor)).numpy()


def test_a_saved_model_has_tensorflows_gradient(saved, engine):
    folder, x, y, expected = saved
    np.testing.assert_allclose(slope(jg.load(folder), x, y, engine), expected, rtol=1e-5)


@pytest.mark.parametrize("change", CHANGES)
def test_a_saved_gradient_outlasts_changes_and_export(saved, change):
    folder, x, y, expected = saved
    graph = CHANGES[change](jg.load(folder), feeds=[x], fetches=[y])
    for each in (reimported(graph), graph):
        np.testing.assert_allclose(slope(each, x, y), expected, rtol=1e-5)


def test_tensorflow_runs_an_export_with_attached_gradients(saved):
    folder, x, y, _ = saved
    graph = jg.load(folder)
    (dx,) = graph.add_gradients([graph.output(y)], [graph.output(x)])
    session = exported(graph)
    np.testing.assert_allclose(session.run([y, dx.name], {x: X}), jg.Session(graph).run([y, dx], {x: X}), rtol=1e-5)


def test_the_gradient_of_a_variable_and_second_derivatives(tmp_path):
    m = module(lambda m, x: several(m, bent(x)))
    graph, x, y = loaded(m, tmp_path)
    tensor = tf.constant(X)
    with tf.GradientTape() as outer:
        outer.watch(tensor)
        with tf.GradientTape() as inner:
            inner.watch(tensor)
            result = several(m, bent(tensor))
        first, by_weight = inner.gradient(result, [tensor, m.w])
    session = jg.Session(graph, engine="numpy")
    (w,) = (v for v in graph.variables() if session.run(v) == 1.5)
    dx, dw = graph.add_gradients([y], [x, w])
    np.testing.assert_allclose(session.run(dw, {x: X}), by_weight, rtol=1e-5)
    (second,) = graph.add_gradients([dx], [x])
    np.testing.assert_allclose(session.run(second, {x: X}), outer.gradient(first, tensor), rtol=1e-4)


def test_java_gets_the_same_gradient_or_refusal(tmp_path):
    def java_slope(name, **options):
        _, x, y = loaded(module(lambda m, x: bent(x)), tmp_path / name, **options)
        with java_class("dev.jgraph.SavedModelBundle").load(str(tmp_path / name), "serve") as bundle:
            graph = bundle.graph()
            ends = [graph.operation(each.op.name).output(each.index) for each in (y, x)]
            dx = jg.from_java(graph.addGradients(ends[0], ends[1:])[0])
            return jg.Session(dx.graph).run(dx, {x.name: X})

    np.testing.assert_allclose(java_slope("with"), np.exp(X) * X, rtol=1e-6)
    with pytest.raises(java_class("java.lang.RuntimeException"), match=r"'IdentityN'.*custom gradient"):
        java_slope("without", experimental_custom_gradients=False)


def test_two_imports_of_different_models_keep_their_own_gradients(tmp_path):
    whole = jg.Graph()
    for name, model in (("a", lambda m, x: straight_through(x)), ("b", lambda m, x: bent(x))):
        graph, x, y = loaded(module(model), tmp_path / name)
        whole.import_graph_def(graph.to_graph_def(), name)
    np.testing.assert_allclose(slope(whole, f"a/{x.name}", f"a/{y.name}"), np.ones_like(X))
    np.testing.assert_allclose(slope(whole, f"b/{x.name}", f"b/{y.name}"), np.exp(X) * X, rtol=1e-6)


def test_a_run_sees_through_a_custom_gradient(tmp_path):
    def primitives(wrap, name):
        _, x, y = loaded(module(lambda m, x: wrap(x @ W) * 2.0), tmp_path / name)
        return [step.primitive for step in lower_request(Request("", {"x": x}, [("y", y)])).body.walk()]

    reversal = tf.custom_gradient(lambda a: (tf.identity(a), lambda dy: -dy))
    assert primitives(reversal, "custom") == primitives(tf.identity, "plain")


@pytest.mark.parametrize("form", ["saved without", "frozen by TensorFlow"])
def test_a_model_that_lacks_its_gradient_refuses(form, tmp_path):
    m = module(lambda m, x: straight_through(x * m.w))
    if form == "saved without":
        graph, x, y = loaded(m, tmp_path, experimental_custom_gradients=False)
    else:
        frozen = convert_variables_to_constants_v2(m.f.get_concrete_function())
        graph, x, y = imported(frozen.graph), frozen.inputs[0], frozen.outputs[0]
    with pytest.raises(jg.UnimplementedError, match=r"IdentityN'.*register_gradient\('CustomGradient-\d+'\)"):
        slope(graph, x.name, y.name)
    np.testing.assert_array_equal(jg.Session(graph, engine="numpy").run(y.name, {x.name: X}), np.round(X * 1.5))


def overridden(op_type, function, *arguments):
    with tf1.get_default_graph().gradient_override_map({op_type: "Sevenfold"}):
        return function(*arguments)


def in_a_loop(x):
    return tf1.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, overridden("Identity", tf.identity, y)), (0, x))[1]


def in_frames(x):
    tf1.disable_control_flow_v2()
    try:
        return in_a_loop(x)
    finally:
        tf1.enable_control_flow_v2()


# Each is something that a rewrite would remove, merge or fold; with its gradient, once the name is registered.
OVERRIDES = {
    "piecewise constant": (lambda x: overridden("Round", tf.round, x), 7),
    "identity": (lambda x: overridden("Identity", tf.identity, x), 7),
    "neutral": (lambda x: overridden("Mul", tf.multiply, x, 1.0), 7),
    "cancelling": (lambda x: -overridden("Neg", tf.negative, x), -7),
    "duplicate": (lambda x: tf.negative(x) + overridden("Neg", tf.negative, x), 6),
    "scale": (lambda x: overridden("Mul", tf.multiply, x @ np.eye(2, dtype="float32"), 2.0), 7),
    "constant": (lambda x: tf.exp(overridden("ZerosLike", lambda: tf.raw_ops.ZerosLike(x=x))), 7),
    "loop": (in_a_loop, 49),
    "frames": (in_frames, 49),
}


def built(function):
    with tf.Graph().as_default() as graph:
        tf.identity(function(tf1.placeholder("float32", [2, 2], name="x")), name="y")
    return imported(graph)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", OVERRIDES)
def test_an_override_is_refused_until_its_name_is_registered(kind, change):
    function, expected = OVERRIDES[kind]
    graph = reimported(CHANGES[change](built(function), **ENDS))
    with pytest.raises(jg.UnimplementedError, match=r"register_gradient\('Sevenfold'\)"):
        slope(graph)
    jg.register_gradient("Sevenfold")(lambda op, dy: [dy * 7.0, None][: len(op.inputs)])
    try:
        np.testing.assert_allclose(slope(graph), np.full_like(X, expected))
    finally:
        del RULES["Sevenfold"]


@pytest.mark.parametrize("change", ["loaded", "frozen and optimized"])
def test_tensorflows_silu_needs_no_saved_gradient_but_a_lookalike_does(change):
    def silus(x):
        return tf.nn.silu(x) + tf.cast(tf.nn.silu(tf.cast(x, "float64"), 2.0), "float32")

    tensor = tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(tensor)
        y = silus(tensor)
    np.testing.assert_allclose(slope(CHANGES[change](built(silus), **ENDS)), tape.gradient(y, tensor), rtol=1e-5)
    lookalike = tf.custom_gradient(lambda a, b: (a * tf.sigmoid(b * a), lambda dy: (dy, None)))
    with pytest.raises(jg.UnimplementedError, match="custom gradient"):
        slope(CHANGES[change](built(lambda x: lookalike(x, tf.constant(1.0))), **ENDS))


def test_an_override_that_the_gradient_does_not_pass_is_no_obstacle():
    graph = built(lambda x: tf.stop_gradient(overridden("Round", tf.round, x)) * x)
    np.testing.assert_array_equal(slope(graph), np.round(X))


def test_minimize_does_not_overlook_a_variable_behind_an_override():
    with tf.Graph().as_default() as original:
        tf.identity(overridden("Round", tf.round, tf.Variable(1.2)) * tf.Variable(2.0), name="y")
    with pytest.raises(jg.UnimplementedError, match="Sevenfold"):
        jg.train.minimize(imported(original).output("y"), jg.train.SGD(0.1))


@pytest.mark.parametrize("change", CHANGES)
def test_a_defun_keeps_its_gradient(change):
    gradient = Defun(*[tf.float32] * 4, func_name="slope")(lambda a, b, first, second: (first * b * 7.0, second * a))
    inner = Defun(tf.float32, tf.float32, func_name="inner", grad_func=gradient)(lambda a, b: (a * b, tf.round(b)))
    outer = Defun(tf.float32, func_name="outer")(lambda a: tf.add(*inner(a, tf.sin(a))))
    with tf.Graph().as_default() as original:
        x = tf1.placeholder("float32", [2, 2], name="x")
        y = tf.identity(outer(x) + inner(x, x)[1], name="y")
        graph = CHANGES[change](imported(original), **ENDS)
        expected = tf1.Session().run(tf.gradients(y, x)[0], {x: X})
    for each in (reimported(graph), jg.optimize(reimported(graph), **ENDS), graph):
        np.testing.assert_allclose(slope(each), expected, rtol=1e-5)


def test_tensorflow_refuses_to_differentiate_past_a_custom_gradient_of_ours():
    graph = jg.Graph()
    x = graph.placeholder("float32", name="x")
    ops.identity(jg.custom_gradient(lambda a: (a * a, lambda dy: dy))(x), name="y")
    with exported(graph).graph.as_default() as theirs, pytest.raises(LookupError):
        tf.gradients(theirs.get_tensor_by_name("y:0"), theirs.get_tensor_by_name("x:0"))


@pytest.mark.parametrize(
    "pipeline",
    [
        "remove_attribute(attribute_name=_gradient_op_type)",
        "rename_attribute(old_attribute_name=_gradient_op_type, new_attribute_name=_old)",
    ],
)
def test_no_transform_erases_an_override(pipeline):
    with pytest.raises(jg.InvalidArgumentError, match="for its custom gradient"):
        jg.transform(built(OVERRIDES["identity"][0]), pipeline, **ENDS)


def test_freezing_keeps_the_override_of_a_loop_that_reads_a_variable():
    g = jg.Graph()
    x, w = g.placeholder("float32", [2, 2], name="x"), g.variable(2.0)
    _, y = g.while_loop([0, x], lambda _, v: v[0] < 2, lambda _, v: [v[0] + 1, v[1] * w])
    jg.ops.identity(y, name="y")
    message = tf1.GraphDef.FromString(g.to_graph_def())
    next(node for node in message.node if node.op.endswith("While")).attr["_gradient_op_type"].s = b"Sevenfold"
    marked = jg.Graph()
    marked.import_graph_def(message.SerializeToString())
    with pytest.raises(jg.UnimplementedError, match="Sevenfold"):
        slope(jg.freeze(marked, **ENDS))
