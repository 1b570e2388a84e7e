"""What each pass does, and what it must leave alone."""

import numpy as np
import pytest
from as_written import op_counts, run_as_written
from oracle import assert_same, exported, imported, sample, tf, tf1, tf_session

import jgraph as jg
from jgraph import ops

SPECIALS = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 3.0], np.float32)


def optimized(build, *arrays, shapes=None, config=None):
    """The op counts of TensorFlow's graph once optimized, which both must run to the original's values."""
    with tf.Graph().as_default() as original:
        inputs = [tf1.placeholder(x.dtype, x.shape if shapes is None else shapes[k]) for k, x in enumerate(arrays)]
        fetches = [tf.identity(y, f"out{k}").name for k, y in enumerate(tf.nest.flatten(build(*inputs)))]
    feeds = {x.name: array for x, array in zip(inputs, arrays, strict=True)}
    with tf_session(original) as session:
        expected = session.run(fetches, feeds)
    result = jg.optimize(imported(original), feeds=list(feeds), fetches=fetches, config=config)
    with exported(result) as session:
        for results in (session.run(fetches, feeds), run_as_written(result, fetches, feeds)):
            for got, want in zip(results, expected, strict=True):
                assert_same(got, want)
    return op_counts(result)


@pytest.fixture(params=["frames", "functions"])
def control_flow(request):
    if request.param == "frames":
        tf1.disable_control_flow_v2()
    yield
    tf1.enable_control_flow_v2()


def test_only_identities_that_always_hold_are_used():
    counts = optimized(lambda x: [tf.negative(-(x * 1.0 / 1.0 - 0.0)), 1.0 / (x + 0.0), x * 0.0, x - x], SPECIALS)
    assert (counts["Neg"], counts["AddV2"], counts["Mul"], counts["Sub"], counts["RealDiv"]) == (0, 1, 1, 1, 1)


def test_a_neutral_constant_that_broadcasts_stays():
    assert optimized(lambda x: x * np.ones((2, 6), np.float32), SPECIALS)["Mul"] == 1
    assert optimized(lambda x: x * np.ones(6, np.float32), SPECIALS[:1], shapes=[[None]])["Mul"] == 1


def test_ties_keep_their_winner():
    counts = optimized(lambda x: tf.argmin(tf.nn.relu(x)), np.array([1.0, -1.0, -2.0], np.float32))
    assert counts["Relu"] == 1


def test_strings_do_not_commute():
    a, b = np.array(b"a", object), np.array(b"b", object)
    assert optimized(lambda a, b: [a + b, b + a, a + b], a, b)["Add"] == 2


def test_constants_fold_within_the_budget():
    def build(x):
        return [x + tf.sqrt(tf.range(4.0)), x[0] + tf.fill([100_000], 2.0) * 3.0]

    assert optimized(build, sample([4])).keys() >= {"Fill", "Mul"}
    generous = {"custom_optimizers": {"constant_folding": {"max_growth": 500_000}}}
    assert not optimized(build, sample([4]), config=generous).keys() & {"Fill", "Mul", "Sqrt", "Range"}


def test_quantized_weights_stay_small():
    weights = tf.quantization.quantize(sample([200, 100]), -2.0, 2.0, tf.quint8).output.numpy()
    counts = optimized(
        lambda x: x @ tf.quantization.dequantize(tf.constant(weights, tf.quint8), -2.0, 2.0), sample([1, 200])
    )
    assert counts["Dequantize"] == 1


def test_known_sizes_fold_and_unknown_ones_stay():
    counts = optimized(lambda x: [tf.shape(x)[1] * tf.rank(x), tf.size(x)], sample([2, 3]), shapes=[[None, 3]])
    assert (counts["Shape"], counts["Size"]) == (0, 1)


def test_a_constant_op_that_fails_still_fails():
    graph = jg.Graph()
    y = ops.identity(ops.gather(graph.constant([1.0, 2.0]), graph.constant(1) + 4) + 1.0, name="y")
    with pytest.raises(jg.InvalidArgumentError, match="Gather"):
        run_as_written(jg.optimize(graph, fetches=[y]), "y")


def test_fed_constants_and_tensors_are_not_seen_through():
    graph = jg.Graph()
    one, two = graph.constant(1.0, name="one"), graph.constant(1.0, name="two")
    middle = ops.negative(two, name="middle")
    y = ops.identity(graph.constant(5.0) * one + -middle, name="y")
    result = jg.optimize(graph, feeds=[one, middle], fetches=[y])
    assert run_as_written(result, "y", {"one": 2.0, "middle": 7.0}) == 3.0
    assert run_as_written(result, "y") == 6.0


def test_a_default_is_folded_only_if_the_feeds_leave_it_out():
    with tf.Graph().as_default() as original:
        x = tf1.placeholder(tf.float32, [], "x")
        tf.identity(tf.cond(tf1.placeholder_with_default(False, [], "training"), lambda: x * 2.0, lambda: x), "y")
    graph = imported(original)
    assert op_counts(jg.optimize(graph, feeds=["x"], fetches=["y"])) == {"Placeholder": 1, "Identity": 1}
    assert run_as_written(jg.optimize(graph, fetches=["y"]), "y", {"x": 2.0, "training": True}) == 4.0


def test_random_ops_are_neither_merged_nor_folded():
    graph = jg.Graph()
    a, b = (ops.random_uniform(graph.constant([50])) for _ in range(2))
    result = jg.optimize(graph, fetches=[ops.subtract(a, b, name="y")])
    assert op_counts(result)["RandomUniform"] == 2
    assert run_as_written(result, "y").any()


def test_effects_behind_a_folded_shape_still_happen():
    graph = jg.Graph()
    unused, counter = graph.variable(5.0, name="unused"), graph.variable([0.0, 0.0], name="counter")
    size = ops.identity(ops.size(ops.tanh(counter.assign_add([1.0, 2.0]))) * 2, name="size")
    result = jg.optimize(graph, fetches=[size, counter.read(name="value")])
    assert not op_counts(result).keys() & {"Size", "Tanh"}
    assert result.operation(unused.op.name) is None
    with exported(result) as theirs:
        for session in (jg.Session(result, engine="numpy"), theirs):
            assert [session.run("size:0") for _ in range(2)] == [4, 4]
            assert session.run("value:0").tolist() == [2.0, 4.0]


def test_a_reference_variable_is_read_when_it_was():
    with tf.Graph().as_default() as original:
        v = tf1.Variable(1.0, use_resource=False, name="v")
        before = v._variable * 1.0
        with tf.control_dependencies([before]):
            assigned = tf1.assign(v, 5.0)
        with tf.control_dependencies([assigned]):
            tf.add(before, v._variable * 1.0, name="y")
    result = jg.optimize(imported(original), fetches=["y"], targets=["v/Assign"])
    session = jg.Session(result, engine="numpy")
    session.run([], targets=["v/Assign"])
    assert session.run("y") == 6.0


def test_the_debug_stripper_is_off_unless_asked_for():
    def build(x):
        with tf.control_dependencies([tf.debugging.Assert(x[0] < 9.0, [x])]):
            return tf.debugging.check_numerics(x, "x") + 1.0

    assert optimized(build, sample([2])).keys() >= {"Assert", "CheckNumerics"}
    stripped = optimized(build, sample([2]), config={"debug_stripper": True})
    assert stripped.keys() == {"Placeholder", "Const", "AddV2", "Identity"}


def test_transposes_cancel():
    def build(x, a):
        first = tf.transpose(x, [0, 3, 1, 2])
        y = tf.transpose(tf.nn.relu(first * sample([5, 1, 1]) + tf.transpose(x * x, [0, 3, 1, 2])), [0, 2, 3, 1])
        return [y, tf.transpose(tf.transpose(x, [1, 0, 2, 3]), [0, 1, 3, 2]), tf.transpose(a) @ a]

    assert optimized(build, sample([2, 3, 4, 5]), sample([2, 3]))["Transpose"] == 1


PRODUCTS = {
    "conv": lambda x: tf.nn.conv2d(x, sample([2, 2, 4, 4]), 1, "SAME"),
    "depthwise": lambda x: tf.nn.depthwise_conv2d(x[..., :2], sample([2, 2, 2, 2]), [1, 1, 1, 1], "SAME"),
    "transposed": lambda x: tf.nn.conv2d_transpose(x, sample([2, 2, 4, 4]), [2, 8, 8, 4], 2),
    "dilated": lambda x: tf.nn.atrous_conv2d(x, sample([2, 2, 4, 4]), 2, "SAME"),
    "conv1d": lambda x: tf.nn.conv1d(x[0], sample([2, 4, 4]), 1, "SAME"),
    "matmul": lambda x: tf.matmul(x[0, 0], sample([4, 4]), transpose_b=True),
    "batched": lambda x: tf.matmul(x, sample([4, 4]), adjoint_b=True),
}
STATISTICS = [sample([4], seed=1), sample([4], low=0.5, seed=2), sample([4], seed=3), sample([4], seed=4)]


@pytest.mark.parametrize("product", PRODUCTS)
def test_batch_norms_fold_through_a_bias(product):
    def build(x):
        return tf.nn.batch_normalization(tf.nn.bias_add(PRODUCTS[product](x), sample([4])), *STATISTICS, 1e-3)

    counts = optimized(build, sample([2, 4, 4, 4]))
    assert (counts["BiasAdd"], counts["Mul"], counts["AddV2"]) == (1, 0, 0)


def fused_norm(x, **options):
    mean, variance, offset, scale = STATISTICS
    return tf1.nn.fused_batch_norm(x, scale, offset, mean, variance, **options)


def test_a_batch_norm_folds_only_along_the_channels_of_a_private_product():
    x, conv = sample([2, 4, 4, 4]), PRODUCTS["conv"]
    assert optimized(lambda x: fused_norm(conv(x), is_training=False)[0], x)["FusedBatchNormV3"] == 0
    for build in (
        lambda x: fused_norm(conv(x), is_training=True)[0],
        lambda x: fused_norm(conv(x), is_training=False)[:2],
        lambda x: fused_norm(conv(x), is_training=False, data_format="NCHW")[0],
        lambda x: [fused_norm(y := conv(x), is_training=False)[0], y],
    ):
        assert optimized(build, x)["FusedBatchNormV3"] == 1
    assert optimized(lambda x: conv(x) * sample([4, 1, 1]), x)["Mul"] == 1
    assert optimized(lambda x: conv(x) * np.array([1, 2, np.inf, 0], np.float32), x)["Mul"] == 1


def test_shared_weights_are_scaled_for_one_user_only():
    def build(x):
        weights = tf.constant(sample([3, 3]))
        return [x @ weights * sample([3]), tf.tanh(x) @ weights]

    assert optimized(build, sample([2, 3]))["Mul"] == 0


def test_calls_are_inlined_with_their_effects_in_order():
    with tf.Graph().as_default() as original:
        v = tf1.get_variable("v", initializer=1.0, use_resource=True)
        double = tf.function(lambda: v.assign(v * 2.0), autograph=False)
        outer = tf.function(lambda x: [v.assign_add(x), double(), v + 0.5][-1], autograph=False)
        tf.identity(outer(tf1.placeholder(tf.float32, [], "x")), "y")
    result = jg.optimize(imported(original), fetches=["y"], targets=[v.initializer.name])
    assert op_counts(result)["StatefulPartitionedCall"] == 0
    with exported(result) as theirs:
        ours = jg.Session(result, engine="numpy")
        ours.run([], targets=[v.initializer.name])
        theirs.run(v.initializer.name)
        for session in (ours, theirs):
            assert [session.run("y:0", {"x:0": 2.0}) for _ in range(2)] == [6.5, 16.5]


def test_loops_lose_dead_branches_unused_variables_and_invariants(control_flow):
    def build(x, w):
        def body(i, y, idle):
            step = tf1.cond(tf.constant(2) > tf.constant(1) + 0, lambda: tf.exp(w), lambda: tf.sin(y))
            return i + 1, tf.tanh(y) * step, tf.cos(idle)

        return tf1.while_loop(lambda i, *_: i < 3, body, [0, x, x])[1]

    counts = optimized(build, sample([2]), sample([2], seed=1))
    assert not counts.keys() & {"Sin", "Cos", "If", "StatelessIf", "Switch"}


def test_only_what_cannot_fail_leaves_a_loop():
    graph = jg.Graph()
    x, n = graph.placeholder("float32", [2], name="x"), graph.placeholder("int32", [], name="n")

    def body(_, variables):
        return [variables[0] + 1, variables[1] + ops.exp(x) * ops.gather(x, n - 1)]

    y = ops.identity(graph.while_loop([0, x], lambda _, v: v[0] < n, body)[1], name="y")
    result = jg.optimize(graph, fetches=[y])
    outside = {op.type for op in result.operations()}
    assert "Exp" in outside and "GatherV2" not in outside
    for trips in (0, 2):
        feeds = {"x": np.array([1, 2], np.float32), "n": trips}
        assert_same(run_as_written(result, "y", feeds), run_as_written(graph, "y", feeds))


def test_a_growing_loop_variable_has_no_first_trip_shape(control_flow):
    def build(x):
        def body(i, y, total):
            return i + 1, tf.concat([y, y], 0), total + tf.size(y)

        invariants = [tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([])]
        _, grown, total = tf1.while_loop(lambda i, *_: i < 3, body, [0, x, 0], invariants)
        return tf.shape(grown), total

    for config in (None, {"loop_optimization": False}):
        counts = optimized(build, sample([2]), config=config)
        assert (counts["Size"], counts["Shape"]) == (1, 1)


def test_tensorflows_own_optimizer_reads_our_loops_rightly():
    graph = jg.Graph()
    x, n = graph.placeholder("float32", [2], name="x"), graph.placeholder("int32", [], name="n")
    grown = graph.while_loop([0, x], lambda _, v: v[0] < n, lambda _, v: [v[0] + 1, ops.concat([v[1], v[1]], 0)])[1]
    y = ops.identity(ops.shape(grown) + 1, name="y")
    for each in (graph, jg.optimize(graph, fetches=[y])):
        with tf.Graph().as_default(), tf1.Session() as session:
            tf1.import_graph_def(tf1.GraphDef.FromString(each.to_graph_def()), name="")
            assert session.run("y:0", {"x:0": [1, 2], "n:0": 2}).tolist() == [9]
            assert session.graph.get_tensor_by_name(grown.name).shape.is_compatible_with([8])


def test_rewrites_inside_frames_stay_in_them():
    def build(x, p):
        def layer(y):
            return tf.nn.bias_add(y @ tf.constant(sample([2, 2])), sample([2])) * (tf.constant([1.0, 2.0]) + 1.0)

        def body(i, y):
            return i + tf.rank(y, "rank") - 1, tf1.cond(p, lambda: layer(y), lambda: y * 1.0)

        return tf1.while_loop(lambda i, y: i < 3, body, [0, x])[1]

    tf1.disable_control_flow_v2()
    try:
        for taken in (True, False):
            assert optimized(build, sample([2, 2]), np.array(taken), config={"loop_optimization": False})["Merge"] == 3
    finally:
        tf1.enable_control_flow_v2()


def test_unknown_ops_survive_with_what_they_need():
    graph = jg.Graph()
    graph.import_graph_def("""
        node { name: "a" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 2 } } } }
        node { name: "b" op: "Neg" input: "a" attr { key: "T" value { type: DT_FLOAT } } }
        node { name: "one" op: "Novel" input: "b" attr { key: "mood" value { s: "calm" } } }
        node { name: "two" op: "Novel" input: "b" attr { key: "mood" value { s: "calm" } } }
        node { name: "y" op: "Mul" input: "one:1" input: "two:1" attr { key: "T" value { type: DT_FLOAT } } }
    """)
    result = jg.optimize(graph, fetches=["y"])
    assert op_counts(result) == {"Const": 1, "Novel": 2, "Mul": 1}
    assert result.operation("two").get_attr("mood") == "calm"
    assert [x.name for x in result.operation("y").inputs] == ["one:1", "two:1"]


def test_a_graph_with_gradients_runs_its_loop_once():
    graph = jg.Graph()
    x, trips = graph.placeholder("float32", [], name="x"), graph.variable(0, name="trips")

    def body(_, variables):
        trips.assign_add(1)
        return [variables[0] + 1, variables[1] * x]

    y = graph.while_loop([0, x], lambda _, v: v[0] < 2, body)[1]
    fetches = [y.name, graph.add_gradients([y], [x])[0].name, trips.read(name="count").name]
    assert run_as_written(jg.optimize(graph, fetches=fetches), fetches, {"x": 2.0}) == [8.0, 12.0, 2]


def test_a_long_chain_needs_no_recursion():
    graph = jg.Graph()
    y = graph.placeholder("float32", [], name="x")
    for _ in range(1500):
        y = ops.identity(-y)
    assert op_counts(jg.optimize(graph, fetches=[y])) == {"Placeholder": 1, "Identity": 1}


def test_sessions_and_models_run_the_optimized_graph():
    graph = jg.Graph()
    x = graph.placeholder("float32", [2, 3], name="x")
    y = ops.transpose(ops.tanh(ops.transpose(ops.negative(-x), [1, 0])), [1, 0])
    (entry,) = jg.compile(graph, feeds=[x], fetches=[y]).program.entries
    assert [step.primitive.name for step in entry.body.instructions] == ["tanh"]


@pytest.mark.parametrize("filters", [[1, 1, 1, 4], [2, 2, 2, 6]])
def test_a_scale_folds_into_each_group_of_a_transposed_convolution(filters):
    def build(x):
        return tf1.nn.conv2d_backprop_input([1, 2, 2, 4], sample(filters), x, [1] * 4, "SAME") * sample([4])

    with tf.Graph().as_default() as original:
        tf.identity(build(tf1.placeholder("float32", [1, 2, 2, filters[-1]], "x")), "y")
    graph, feeds = imported(original), {"x": sample([1, 2, 2, filters[-1]])}
    result = jg.optimize(graph, fetches=["y"])
    assert op_counts(result)["Mul"] == 0
    assert_same(run_as_written(result, "y", feeds), run_as_written(graph, "y", feeds))


def test_a_copy_of_a_reference_variable_stays_a_copy():
    with tf.Graph().as_default() as original:
        v = tf.raw_ops.VariableV2(shape=[], dtype="float32")
        with tf.control_dependencies([tf1.assign(v, 1.0)]):
            read = tf.identity(v)
        copies = [read * 1.0, tf.negative(-read), tf.raw_ops.Snapshot(input=read)]
        with tf.control_dependencies(copies), tf.control_dependencies([tf1.assign_add(v, 5.0)]):
            tf.stack(copies, name="y")
    with exported(jg.optimize(imported(original), fetches=["y"])) as session:
        assert session.run("y:0").tolist() == [1.0, 1.0, 1.0]


def test_a_branch_whose_result_is_unused_keeps_its_effects():
    with tf.Graph().as_default() as original:
        v = tf1.get_variable("v", initializer=0.0, use_resource=True)

        @tf.function(autograph=False)
        def step(x):
            tf.cond(x > 0.0, lambda: [v.assign_add(1.0), x * 1.0][1], lambda: x)
            return v + 0.5

        tf.identity(step(tf1.placeholder(tf.float32, [], "x")), "y")
    with exported(jg.optimize(imported(original), fetches=["y"], targets=[v.initializer.name])) as session:
        session.run(v.initializer.name)
        assert session.run("y:0", {"x:0": 2.0}) == 1.5


def test_a_feed_between_two_conds_of_one_predicate(control_flow):
    with tf.Graph().as_default() as original:
        x, p = tf1.placeholder(tf.float32, [], "x"), tf1.placeholder(tf.bool, [], "p")
        middle = tf.identity(tf1.cond(p, lambda: x + 1.0, lambda: x - 1.0), "middle")
        tf.identity(tf1.cond(p, lambda: middle * 2.0, lambda: middle * 3.0), "y")
    result = jg.optimize(imported(original), feeds=["x", "p", "middle"], fetches=["y"])
    assert run_as_written(result, "y", {"p": True, "middle": 5.0}) == 10.0
    assert run_as_written(result, "y", {"p": False, "x": 5.0}) == 12.0


def test_an_identity_with_a_custom_gradient_stays():
    def build(x):
        with tf1.get_default_graph().gradient_override_map({"Identity": "Neg"}):
            flipped = tf.identity(x)
        return tf.tanh(flipped)

    assert optimized(build, sample([2]))["Identity"] == 2
