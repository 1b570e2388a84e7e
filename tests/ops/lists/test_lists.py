"""Tensor lists and optionals, against TensorFlow."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, imported, run_exported, sample, tf, tf1

import jgraph as jg

raw = tf.raw_ops
X, ROW = sample([4, 3]), sample([3], seed=1)
SOME = ("nothing", "values")


def ints(*values):
    return tf.constant(values, tf.int32)


def listed(x, shape=-1):
    return raw.TensorListFromTensor(tensor=x, element_shape=shape)


def stacked(items, shape=-1, dtype=tf.float32, **attrs):
    return raw.TensorListStack(input_handle=items, element_shape=shape, element_dtype=dtype, **attrs)


def empty(shape=-1, limit=-1, dtype=tf.float32):
    return raw.EmptyTensorList(element_shape=shape, max_num_elements=limit, element_dtype=dtype)


def reserved(count, shape=-1, dtype=tf.float32):
    return raw.TensorListReserve(element_shape=shape, num_elements=count, element_dtype=dtype)


def push(items, *values):
    for value in values:
        items = raw.TensorListPushBack(input_handle=items, tensor=value)
    return items


def pop(items, dtype=tf.float32):
    return raw.TensorListPopBack(input_handle=items, element_shape=-1, element_dtype=dtype)


def get(items, index, shape=-1, dtype=tf.float32):
    return raw.TensorListGetItem(input_handle=items, index=index, element_shape=shape, element_dtype=dtype)


def put(items, index, item, grow=False):
    return raw.TensorListSetItem(input_handle=items, index=index, item=item, resize_if_index_out_of_bounds=grow)


def gather(items, indices, shape=-1):
    return raw.TensorListGather(input_handle=items, indices=indices, element_shape=shape, element_dtype=tf.float32)


def scatter(x, indices, count=-1):
    return raw.TensorListScatterV2(tensor=x, indices=indices, element_shape=-1, num_elements=count)


def scatter_into(items, x, indices):
    return raw.TensorListScatterIntoExistingList(input_handle=items, tensor=x, indices=indices)


def split(x, lengths):
    return raw.TensorListSplit(tensor=x, element_shape=-1, lengths=lengths)


def concat(items, shape=-1, lengths=()):
    return raw.TensorListConcatV2(
        input_handle=items, element_shape=shape, leading_dims=tf.constant(lengths, tf.int64), element_dtype=tf.float32
    )


def resize(items, size):
    return raw.TensorListResize(input_handle=items, size=size)


def value_of(optional, *types):
    return raw.OptionalGetValue(optional=optional, output_types=types, output_shapes=[None] * len(types))


def push_and_pop(x, row):
    rest, last = pop(push(listed(x), row, row * row))
    return stacked(rest), last, raw.TensorListLength(input_handle=rest)


def old_versions(x, row):
    first = listed(x)
    second = put(first, 1, row)
    return stacked(put(second, 2, row * row)), stacked(first), get(second, 1) * get(first, 1), stacked(second)


def unset_items(x, row):
    items = put(reserved(3), 1, row)
    return stacked(items), get(items, 0), get(reserved(2, [2]), 1), get(reserved(2, [-1, 2]), 1, [3, -1])


def resizing(x, row):
    return (
        stacked(resize(listed(x), 2)),
        stacked(resize(resize(listed(x), 1), 3)),
        stacked(put(listed(x), 6, row, True)),
    )


def scattering(x, row):
    first = raw.TensorListScatter(tensor=x, indices=[3, 0, 5, 1], element_shape=[3])
    changed = scatter_into(listed(x), tf.stack([row, -row]), [2, 0])
    return stacked(first), stacked(scatter(x, [1, 0, 2, 4], 7)), stacked(changed), gather(changed, [3, 0])


def splitting(x, row):
    items = split(x, [1, 0, 3])
    return (
        get(items, 2),
        concat(push(items, row[None])),
        raw.TensorListConcat(input_handle=items, element_dtype=x.dtype),
    )


def sums(x, row):
    items = listed(x)
    return stacked(tf.add_n([items, put(reserved(4), 2, row), items])), get(raw.ZerosLike(x=items), 3)


def optionals(x, row):
    optional = raw.OptionalFromValue(components=[x, row * row])
    has_value = [raw.OptionalHasValue(optional=each) for each in (optional, raw.OptionalNone())]
    return value_of(optional, x.dtype, x.dtype), value_of(tf.add_n([optional, optional]), x.dtype, x.dtype), has_value


@pytest.mark.parametrize(
    "build", [push_and_pop, old_versions, unset_items, resizing, scattering, splitting, sums, optionals]
)
def test_values_and_gradients(build):
    check(build, X, ROW, known=SOME)


def test_without_gradients_in_tensorflow():
    def build(x, row):
        nested = push(empty(dtype=tf.variant), listed(x), push(empty(), row))
        mixed = raw.OptionalFromValue(components=[row, [1, 2], listed(x)])
        zeros = value_of(raw.ZerosLike(x=mixed), tf.float32, tf.int32, tf.variant)
        with_gaps = put(reserved(3, [-1, 3]), 1, x)
        return [
            stacked(get(tf.add_n([nested, raw.ZerosLike(x=nested), nested]), 0, dtype=tf.variant)),
            stacked(pop(raw.ZerosLike(x=nested), tf.variant)[1]),
            [*zeros[:2], stacked(zeros[2])],
            raw.OptionalHasValue(optional=tf.add_n([raw.OptionalNone(), raw.ZerosLike(x=raw.OptionalNone())])),
            concat(with_gaps, [-1, 3], [2, 4, 1]),
            concat(with_gaps),
            concat(empty(), [-1, 3]),
            stacked(empty([2])),
            stacked(listed(x[:0]), [3]),
            gather(listed(x, [3]), ints()),
            stacked(scatter_into(listed(x), row[None], [4])),
            [raw.TensorListElementShape(input_handle=empty(s), shape_type=tf.int64) for s in (-1, [-1, 2], ints())],
        ]

    check(build, X, ROW, gradient=False, known=SOME)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "complex128", "int64", "uint8", "bool", "string"])
def test_dtypes(dtype):
    def build(x):
        items = put(resize(listed(x), 4), 0, get(listed(x), 1, dtype=x.dtype))
        return stacked(items, dtype=x.dtype), pop(push(items, x[0]), x.dtype)[1]

    x = np.array([b"a", b"bc"], object) if dtype == "string" else sample([2, 3], dtype)
    check(build, x, known=("nothing",), gradient=dtype in ("float16", "complex128"))


@pytest.mark.parametrize(
    ("build", "match"),
    [
        (lambda x: get(listed(x), 4), "out of range"),
        (lambda x: stacked(put(listed(x), 4, x[0])), "out of range"),
        (lambda x: get(pop(push(empty(dtype=tf.variant), listed(x)), tf.variant)[1], 0, dtype=tf.int32), "int32"),
        (lambda x: pop(resize(listed(x), 0))[1], "empty list"),
        (lambda x: stacked(push(empty(limit=1), x, x)), "at most 1"),
        (lambda x: stacked(push(empty([3]), x)), "cannot hold"),
        (lambda x: stacked(listed(x, [2])), "cannot hold"),
        (lambda x: stacked(listed(x), num_elements=3), "must have 3 items"),
        (lambda x: stacked(push(listed(x), x)), "shape"),
        (lambda x: stacked(resize(listed(x), 0)), "not fully known"),
        (lambda x: stacked(resize(listed(x), -1)), "-1 items"),
        (lambda x: stacked(listed(x, tf.shape(x)[1:] - 5)), "item shape must be"),
        (lambda x: stacked(tf.add_n([listed(x), listed(x[1:])])), "4 and 3 items"),
        (lambda x: stacked(tf.add_n([listed(x), listed(x[:, 1:])])), "Cannot add"),
        (lambda x: stacked(scatter(x, [0, 1, 2])), "3 indices for 4 rows"),
        (lambda x: stacked(scatter(x, [0, 1, 2, 4], 4)), "do not fit"),
        (lambda x: stacked(scatter(x, [0, 1, 2, -1])), "out of range"),
        (lambda x: concat(split(x, [1, 2])), "add up"),
        (lambda x: concat(split(x, [5, -1])), "negative"),
        (lambda x: concat(listed(x[0])), "Scalars"),
        (lambda x: value_of(raw.OptionalNone(), tf.float32), "no value"),
        (lambda x: value_of(raw.OptionalFromValue(components=[x, x]), tf.float32), "2 components"),
    ],
)
def test_failures(build, match):
    check_fails(build, X, match=match)


def test_static_shapes():
    with tf.Graph().as_default() as traced:
        items = listed(tf1.placeholder(tf.float32, [None, 4]))
        expected = {
            get(items, 0).name: (4,),
            stacked(items).name: (None, 4),
            stacked(reserved(5), [2], num_elements=5).name: (5, 2),
            gather(items, [1, 0]).name: (2, 4),
            concat(items, [-1, 4])[0].name: (None, 4),
        }
    graph = imported(traced)
    assert {name: graph.output(name).shape for name in expected} == expected


def test_backward_graphs_made_by_tensorflow():
    """They tape optionals in lists, and sum and zero both."""

    def build(x):
        def step(trip, value):
            return trip + 1, tf.cond(trip > 0, lambda: tf.sin(value) * x, lambda: value * value)

        (first,) = tf1.gradients(tf.while_loop(lambda trip, _: trip < 2, step, (0, x))[1], x)
        return first, tf1.gradients(first, x)

    check(build, ROW, gradient=False, known=("shapes",))


def through_nested_lists(x):
    outer = push(empty(dtype=tf.variant), listed(x), listed(x * x))
    rest, last = pop(put(outer, 0, get(outer, 1, dtype=tf.variant)), tf.variant)
    return stacked(last) * x + get(pop(rest, tf.variant)[1], 1)


# TensorFlow's own gradients overwrite where indices repeat, and fail on the others.
@pytest.mark.parametrize(
    ("build", "plainly"),
    [
        (lambda x: gather(listed(x), [2, 0, 2]), lambda x: tf.gather(x, [2, 0, 2])),
        (lambda x: stacked(scatter(x, [1, 0, 1, 0])), lambda x: tf.gather(x, [3, 2])),
        (lambda x: stacked(scatter_into(listed(x), x[:1], [4])), lambda x: tf.concat([x, x[:1]], 0)),
        (lambda x: pop(listed(x))[1] * get(put(listed(x), 0, x[1]), 0), lambda x: x[3] * x[1]),
        (lambda x: get(split(x, [1, 3]), 1) * concat(split(x, [2, 2]))[0][1:], lambda x: x[1:] * x[1:]),
        (lambda x: value_of(raw.OptionalFromValue(components=[x, x * x, 1]), *[x.dtype] * 2, tf.int32)[1], tf.square),
        (through_nested_lists, lambda x: x * x * x + (x * x)[1]),
    ],
)
def test_two_derivatives_equal_those_without_lists(build, plainly):
    with tf.Graph().as_default() as traced:
        x = tf1.placeholder(tf.float32, name="x")
        names = [tf.sin(each(x)).name for each in (build, plainly)]
    graph = imported(traced)
    x, fetches = graph.output("x"), []
    for name in names:
        (first,) = graph.add_gradients([graph.output(name)], [x])
        fetches += [first, *graph.add_gradients([first * first], [x])]
    runs = [jg.Session(graph, engine=engine).run(fetches, {x: X}) for engine in ENGINES]
    for results in (*runs, run_exported(graph, fetches, {x: X})):
        assert_same(results[0], results[2])
        assert_same(results[1], results[3])
