"""`tf.map_fn` over ragged tensors, whose rows pass through the loop as variants."""

import numpy as np
import pytest
from oracle import check, check_fails, sample, tf, tf1
from static_knowledge import each_amount

raw = tf.raw_ops
LONG = pytest.mark.long


def flat(x):
    return tf.nest.flatten(x, expand_composites=True)


def ragged(values, *splits):
    return tf.RaggedTensor.from_nested_row_splits(values, splits, validate=False)


def rows(shape, ragged_rank, dtype=tf.float32, splits=tf.int64):
    return tf.RaggedTensorSpec(shape, dtype, ragged_rank, splits)


def running_sums(x, splits):
    x = ragged(tf.ensure_shape(x, [None]), splits)
    return flat(tf.map_fn(lambda row: tf.cumsum(row * row)[1:], x, fn_output_signature=rows([None], 0)))


@each_amount
@pytest.mark.parametrize("splits", [[0, 2, 2, 6], pytest.param([0, 0], marks=LONG)])
def test_rows_to_rows(splits, known):
    check(running_sums, sample((splits[-1],)), np.int64(splits), known=known)


@LONG
def test_no_rows():
    check(running_sums, sample((0,)), np.int64([0]), gradient=False)


@LONG
def test_tensorflows_own_gradient():
    def build(x, splits):
        return tf1.gradients(running_sums(x, splits)[0] ** 2, x)

    check(build, sample((6,)), np.int64([0, 2, 2, 6]), gradient=False)


@LONG
def test_a_tensorflow_1_loop():
    tf1.disable_control_flow_v2()
    try:
        check(running_sums, sample((6,)), np.int64([0, 2, 2, 6]), gradient=False)
    finally:
        tf1.enable_control_flow_v2()


@LONG
def test_nested_loops_and_ragged_axes():
    def build(x, outer, inner):
        x = ragged(tf.ensure_shape(x, [None, 2]), outer, inner)

        def sums(part):
            return tf.map_fn(lambda row: tf.reduce_sum(tf.sin(row), 0), part, fn_output_signature=tf.float32)

        return [
            flat(tf.map_fn(lambda part: part * 2, x)),
            flat(tf.map_fn(sums, x, fn_output_signature=rows([None, 2], 0, splits=tf.int32))),
        ]

    check(build, sample((7, 2)), np.int32([0, 2, 2, 5]), np.int32([0, 1, 3, 3, 6, 7]))


@pytest.mark.slow
def test_dense_rows_to_ragged_strings():
    def build(texts):
        def letters(text):
            return tf.strings.bytes_split(tf.strings.split(text))

        return flat(tf.map_fn(letters, texts, fn_output_signature=rows([None, None], 1, tf.string)))

    check(build, ["ab c", "", "d"], known=("ranks",))


@each_amount
def test_packing_and_unpacking(known):
    def build(x, splits):
        def round_trip(splits, batched):
            packed = raw.RaggedTensorToVariant(rt_nested_splits=splits, rt_dense_values=x, batched_input=batched)
            ranks = {"input_ragged_rank": -1, "output_ragged_rank": len(splits)}
            return raw.Shape(input=packed), raw.RaggedTensorFromVariant(encoded_ragged=packed, Tvalues=x.dtype, **ranks)

        return [round_trip(levels, batched) for levels in ([], [[0, 1, 3], splits]) for batched in (False, True)]

    check(build, sample((4, 2)), np.int64([0, 1, 1, 4]), known=known, gradient=False)


def test_a_variant_of_another_ragged_rank():
    def build(x):
        packed = raw.RaggedTensorToVariant(rt_nested_splits=[], rt_dense_values=x, batched_input=False)
        return raw.RaggedTensorFromVariant(
            encoded_ragged=packed, input_ragged_rank=1, output_ragged_rank=1, Tvalues=x.dtype
        )

    check_fails(build, np.int64([1]), match="must have 1 ragged axes")
