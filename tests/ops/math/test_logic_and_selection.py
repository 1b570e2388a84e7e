import numpy as np
import pytest
from oracle import check, check_fails, imported, sample, tf, tf1

raw = tf.raw_ops
ORDERED = [raw.Equal, raw.NotEqual, raw.Less, raw.LessEqual, raw.Greater, raw.GreaterEqual, raw.Maximum, raw.Minimum]


def each(ops):
    return lambda x, y: [op(x=x, y=y) for op in ops]


def lenient(x, y):
    return [op(x=x, y=y, incompatible_shape_error=False) for op in (raw.Equal, raw.NotEqual)]


def select(condition, t, e):
    return raw.Select(condition=condition, x=t, y=e)


def clip(t, low, high):
    return raw.ClipByValue(t=t, clip_value_min=low, clip_value_max=high)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int8", "int64", "uint8", "uint64"])
def test_order_with_ties(dtype):
    x = np.array([-2, 0, 1, 3]).astype(tf.as_dtype(dtype).as_numpy_dtype)
    check(each(ORDERED), x[:, None], x, known=("nothing",), gradient=dtype == "float32")


def test_nan_is_unordered():
    check(each(ORDERED), [[np.nan], [1.0]], [np.nan, 1.0], known=("nothing",))


@pytest.mark.parametrize("values", [[True, False], [b"a", b"", b"ab"], np.complex64([1, 1j, 1 + 1j])])
def test_equality_of_unordered_types(values):
    check(lambda x: each(ORDERED[:2])(x[:, None], x), values, known=("nothing",))


@pytest.mark.parametrize("shapes", [((2, 3), (3,)), ((2, 3), (2,)), ((), (2,)), ((2, 1), (1, 4)), ((0,), (2,))])
def test_equality_without_the_shape_error(shapes):
    check(lenient, sample(shapes[0], "int32"), sample(shapes[1], "int32"))


def test_approximate_equality():
    x, y = [1, 1, 1, np.inf, np.nan], [1.5, 1.25, 2, np.inf, np.nan]
    check(lambda x, y: [raw.ApproximateEqual(x=x, y=y, tolerance=0.5), raw.ApproximateEqual(x=x, y=y)], x, y)


def test_booleans():
    check(lambda x, y: [x & y, x | y, ~x], [[True], [False]], [True, False])


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint8", "uint16", "uint64"])
def test_bits(dtype):
    ops = [raw.BitwiseAnd, raw.BitwiseOr, raw.BitwiseXor, raw.LeftShift, raw.RightShift]
    x = np.array([-100, -1, 0, 1, 5, 31, 70]).astype(dtype)
    check(lambda x, y: [*each(ops)(x, y), raw.Invert(x=x)], x[:, None], x, known=("nothing",))


@pytest.mark.parametrize(
    ("condition", "shape"), [((), (2, 3)), ((3,), (3, 3)), ((3,), (3,)), ((2, 3), (2, 3)), ((0,), (0, 2)), ((), ())]
)
def test_select(condition, shape):
    check(select, sample(condition, "bool"), sample(shape), sample(shape, seed=1))


def test_select_v2():
    check(tf.where, sample((4, 1, 1), "bool"), sample((2, 1)), sample((3,)))
    check(lambda c, t, e: [tf.where(c, t, e), select(c, t, e)], [True, False], [b"a", b"b"], [b"c", b"d"])


def test_known_sizes_are_kept():
    with tf.Graph().as_default() as graph:
        x, rows = tf1.placeholder("float32", [None, 4]), tf1.placeholder("bool", [None])
        results = [select(rows, x, x), select(x > 0, x, x), clip(x, 0.0, -x), *lenient(x, tf.ones([4]))]
        results += [tf.math.igamma(x, 1.0), tf.math.betainc(x, 1.0, x), tf.math.zeta(2.0, x)]
    graph = imported(graph)
    assert [graph.output(y.name).shape for y in results] == [(None, 4)] * len(results)


@pytest.mark.parametrize("shapes", [((), ()), ((2, 5), ()), ((), (2, 5)), ((2, 5), (2, 5))])
def test_clip(shapes):
    check(clip, sample((2, 5)), sample(shapes[0], high=0), sample(shapes[1], low=0), known=("nothing", "shapes"))


def test_complex_numbers_are_clipped_part_by_part():
    check(clip, sample((9,), "complex64"), np.complex64(-1 - 0.5j), np.complex64(0.5 + 1j), gradient=False)


def test_clip_with_nan_or_crossed_bounds():
    check(clip, [np.nan, 1, 1, 5, 0], [0, np.nan, 0, 3, 3], [2, 2, np.nan, 1, 1], gradient=False, known=("nothing",))
    check(clip, [-4, 2, 9], 0, 5, known=("nothing",))


@pytest.mark.parametrize(
    ("build", "inputs"),
    [
        (select, [sample(condition, "bool"), sample(t), sample(e)])
        for condition, t, e in [
            ((3,), (2, 3), (2, 3)),
            ((1,), (2, 3), (2, 3)),
            ((2, 3), (2, 3, 1), (2, 3, 1)),
            ((2,), (), ()),
            ((), (2,), (1,)),
        ]
    ]
    + [
        (clip, [sample((2, 3)), sample((3,)), 1.0]),
        (each([raw.Equal]), [[1, 2], [1, 2, 3]]),
        (each([raw.ApproximateEqual]), [[1.0, 2.0], 1.0]),
    ],
)
def test_shapes_that_do_not_fit(build, inputs):
    check_fails(build, *inputs, match="hape")
