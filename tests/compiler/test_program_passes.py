"""Each pass over a Program fires where it should, stays away where it must, and keeps the results."""

import numpy as np
import pytest
from as_written import run_as_written

import jgraph as jg
from jgraph import ops
from jgraph.graph import apply, apply_all


def sample(*shape, dtype="float32"):
    return np.random.default_rng(sum(shape)).uniform(0.5, 1.5, shape).astype(dtype)


def compiled(build, value, *, shape=None, rtol=0.0):
    """The body of the compiled program, once it is seen to give what the graph gives without any pass."""
    g = jg.Graph()
    x = g.placeholder(value.dtype, value.shape if shape is None else shape, name="x")
    y = build(x)
    model = jg.compile(g, feeds={"x": x}, fetches={"y": y})
    got, expected = jg.Session(g, engine="numpy").run(y, {x: value}), run_as_written(g, y, {x: value})
    np.testing.assert_allclose(got, expected, rtol=rtol, strict=True)
    np.testing.assert_array_equal(np.signbit(got), np.signbit(expected))
    return model.program.entries[0].body


def names(subgraph):
    return " ".join(step.primitive.name for step in subgraph.instructions)


def loop(x, step, trips=3):
    return x.graph.while_loop([0, x], lambda _, v: v[0] < trips, lambda _, v: [v[0] + 1, step(v[1])])[1]


def test_weights_that_follow_from_constants_fold():
    def build(x):
        stored = x.graph.constant(np.arange(9000).reshape(100, 90).astype("uint8"))
        return x @ ops.transpose(ops.cast(stored, "float32") * 0.5, [1, 0])

    assert names(compiled(build, sample(2, 90))) == "matmul"


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (lambda x: (1.0 * x - 0.0) / np.ones(3, "float32") + -0.0, ""),
        (lambda x: x + 0.0, "add"),
        (lambda x: x - -0.0, "subtract"),
        (lambda x: 1.0 / (x + 9.0), "add divide"),
        (lambda x: x * np.ones((4, 1, 1), "float32"), "multiply"),
        (lambda x: ops.negative(-x), ""),
        (lambda x: -x + ops.exp(x) - -x, "exp subtract add"),
        (lambda x: ops.floor(ops.floor(ops.relu(ops.relu(x)))), "maximum floor"),
        (lambda x: ops.maximum(ops.maximum(x, 0.5), 2.0), "maximum maximum"),
        (lambda x: ops.reshape(ops.expand_dims(ops.reshape(x, [-1]), 0), [3, -1]), "reshape"),
        (lambda x: ops.reshape(ops.reshape(x, [-1]), [-1, 3]), ""),
        (lambda x: ops.pad(x[0:, :3], [[0, 0], [0, 0]]), ""),
        (lambda x: x[:2], "strided_slice"),
        (lambda x: x[::-1][::-1], ""),
        (lambda x: x[::-1][:, ::-1], "strided_slice strided_slice"),
        (lambda x: apply("SelectV2", [False] * 3, 7.0, x), ""),
        (lambda x: apply("SelectV2", [False, True, False], 7.0, x), "select"),
        (lambda x: ops.where(ops.logical_not(x < 2.0), 7.0, x), "less select"),
    ],
)
def test_algebra(build, left):
    value = np.float32([[-0.0, 0.0, 1.5], [-2.5, 3, 4], [5, 6, 7], [8, 9, 10]])
    assert names(compiled(build, value, shape=[None, 3])) == left


def test_integer_identities():
    body = compiled(lambda x: apply("BitwiseAnd", apply("BitwiseAnd", x + 0, 255), 1), np.uint8([0, 7, 254]))
    assert names(body) == "bit_and"


def there_and_back(x, work):
    return ops.transpose(work(ops.transpose(x, [2, 0, 1])), [1, 2, 0])


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (lambda x: there_and_back(x, lambda t: t), ""),
        (lambda x: ops.transpose(ops.transpose(x, [1, 0, 2]), [0, 2, 1]), "transpose"),
        (lambda x: there_and_back(x, lambda t: ops.tanh(t) * t + sample(4, 1, 1)), "tanh multiply add"),
        (lambda x: there_and_back(x, lambda t: ops.softmax(t) * t), "transpose softmax multiply transpose"),
        (lambda x: ops.transpose(x[0], [1, 0]) @ x[1], "strided_slice strided_slice matmul"),
    ],
)
def test_transposes(build, left):
    assert names(compiled(build, sample(2, 3, 4), rtol=1e-6)) == left


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (lambda x: (x * sample(50)) / (sample(50) * x), "multiply divide"),
        (lambda x: (x - sample(50)) * (sample(50) - x), "subtract subtract multiply"),
        (lambda x: ops.concat([x * 0.0, x * -0.0], 0), "multiply multiply concat"),
        (lambda x: loop(x, ops.sin) + loop(x, ops.sin), "while add"),
        (lambda x: loop(x, ops.sin) + loop(x, ops.cos), "while while add"),
        (lambda x: loop(x, ops.sin) + loop(x, ops.sin, trips=2), "while while add"),
    ],
)
def test_common_subexpressions(build, left):
    assert names(compiled(build, sample(50))) == left


def test_loops_with_effects_are_not_merged():
    def build(x):
        count = x.graph.variable(0.0)
        return ops.add_n([loop(x, lambda v: v + count.assign_add(1.0)) for _ in range(2)])

    assert names(compiled(build, sample(2))).count("while") == 2


def test_work_that_cannot_fail_leaves_a_loop():
    body = compiled(lambda x: loop(x, lambda v: v + ops.tanh(x @ x) * 2.0), sample(3, 3))
    assert names(body) == "matmul tanh multiply while"
    assert names(body.instructions[-1].subgraphs[1]) == "add add"


@pytest.mark.parametrize("failing", [lambda x: ops.gather(x, x + 9), lambda x: apply("Div", x, x), lambda x: x + x[2:]])
def test_work_that_can_fail_stays_in_a_loop_that_may_make_no_trip(failing):
    body = compiled(lambda x: loop(x, lambda v: v * failing(x), trips=x[0]), np.int32([0, 1, 2, 3]), shape=[None])
    assert "multiply" in names(body.instructions[-1].subgraphs[1])


def convolved(x, **options):
    return ops.conv2d(x, sample(2, 2, 4, 4, dtype=x.dtype.name), 1, "VALID", **options)


def deconvolved(x):
    return apply("Conv2DBackpropInput", [1, 8, 8, 4], sample(3, 3, 4, 4), x, strides=[1, 2, 2, 1], padding="SAME")


def normalized(y, offset=1.0, **attrs):
    scale, shift, mean, variance = sample(4, 4)
    return apply_all("FusedBatchNormV3", y, scale, shift * offset, mean, variance, is_training=False, **attrs)[0]


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (lambda x: ops.relu6(normalized(convolved(x))), "convolve"),
        (lambda x: normalized(convolved(x), offset=0.0), "convolve"),
        (lambda x: convolved(x) / sample(4) + sample(4), "convolve"),
        (lambda x: normalized(ops.depthwise_conv2d(x, sample(2, 2, 4, 1), [1] * 4, "SAME")), "convolve_depthwise"),
        (lambda x: normalized(convolved(x, data_format="NCHW"), data_format="NCHW"), "transpose convolve transpose"),
        (lambda x: ops.reshape(convolved(x), [-1, 4])[1:] * sample(4) + 1.0, "convolve reshape strided_slice"),
        (lambda x: convolved(x)[..., ::-1] * sample(4), "convolve strided_slice multiply"),
        (lambda x: ops.transpose(convolved(x), [0, 1, 3, 2]) * sample(3), "convolve transpose multiply"),
        (lambda x: (y := convolved(x)) * sample(4) + y, "convolve multiply add"),
        (lambda x: ops.floor(convolved(x) * sample(4)), "convolve multiply floor"),
        (lambda x: normalized(deconvolved(x)), "reshape matmul reshape overlap_add add"),
        (lambda x: convolved(x) + 1e6, "convolve add"),
        (lambda x: convolved(ops.pad(x, [[0, 0], [1, 2], [0, 1], [0, 0]])), "convolve"),
        (lambda x: convolved(ops.cast(x, "float64")) * 3.0 / sample(4, dtype="float64") + 1.0, "cast convolve add"),
    ],
)
def test_what_surrounds_a_convolution_folds_into_it(build, left):
    assert names(compiled(build, sample(1, 4, 4, 4), rtol=1e-5)) == left


@pytest.mark.parametrize("around", ["branch", "loop"])
def test_a_result_that_nothing_reads_needs_no_input_and_makes_no_check(around):
    g = jg.Graph()
    x, unfed = g.placeholder("float32", [], name="x"), g.placeholder("int32", [1], name="unfed")
    counted = g.variable(0.0)

    def results(first):
        return [first + 1.0, ops.reduce_sum(ops.tile([1.0], unfed)), counted.assign_add(1.0)]

    if around == "branch":
        y, *_ = g.cond(x < 9, lambda _: results(x), lambda _: [x, x, x])
    else:
        y, *_ = g.while_loop([x, x, x], lambda _, v: v[0] < 1, lambda _, v: results(v[0]))
    with jg.Session(g, engine="numpy") as session:
        assert (session.run(y, {x: 0.0}), session.run(counted)) == (1.0, 1.0)
