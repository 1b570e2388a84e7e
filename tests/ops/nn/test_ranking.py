import numpy as np
import pytest
from ops.nn.checks import BOTH_ENDS, QUICK, check_equivalent
from oracle import check, check_fails, check_function, sample, tf

from jgraph import ops
from jgraph.graph.building import apply

raw = tf.raw_ops
TIES = sample((2, 3, 6), "int32", 0, 3).astype(np.float32)


@pytest.mark.parametrize(
    ("x", "k"), [(TIES, 4), (sample((5,), "float64"), 5), (sample((2, 3)), 0), (sample((0, 3)), 2)]
)
def test_top_k(x, k):
    check(lambda x, k: raw.TopKV2(input=x, k=k), x, k, known=("nothing", "shapes", "values"), gradient=x.size * k > 0)


def test_top_k_types():
    def build(*xs):
        return [raw.TopKV2(input=x, k=np.int64(3), index_type=t) for x in xs for t in (tf.int16, tf.int64)]

    inputs = [sample((2, 7), dtype, -100, 200) for dtype in ("uint8", "int64", "float16", "bfloat16")]
    check(build, *inputs, gradient=False, known=QUICK)
    check_equivalent(lambda x: apply("TopK", x, k=2), lambda x: tf.math.top_k(x, 2).values, TIES)


@pytest.mark.parametrize(("shape", "k"), [((2, 3), 4), ((2, 3), -1), ((), 1), ((3,), [1])])
def test_bad_counts(shape, k):
    check_fails(lambda x, k: raw.TopKV2(input=x, k=k), sample(shape), k)
    check_fails(lambda x, n: raw.NthElement(input=x, n=n), sample(shape), k)


def test_nth_element():
    check(lambda x, n: [raw.NthElement(input=x, n=n, reverse=flag) for flag in (False, True)], TIES, 1)


def test_in_top_k():
    predictions = np.array([[1, 2, 2, 0]] * 5 + [[9, np.nan, 0, 0], [9, 0, 0, -np.inf]], np.float32)

    def build(x, targets, k):
        return [raw.InTopKV2(predictions=x, targets=targets, k=k), raw.InTopK(predictions=x, targets=targets, k=3)]

    check(build, predictions, [2, 0, 3, 4, -1, 0, 0], 1, known=BOTH_ENDS)
    check_fails(build, predictions, [0], 1)


def test_functions():
    def build(sorting, ranking):
        return lambda x, n: [
            *(sorting.sort(y, axis, way) for y in (x, n) for axis, way in ((-1, "ASCENDING"), (0, "DESCENDING"))),
            *(sorting.argsort(y, axis, stable=True) for y in (x, n) for axis in (-1, 1)),
            tuple(ranking.top_k(x, 2)),
            ranking.in_top_k([0, 1, 5], x[0], 2),
        ]

    extremes = np.array([[0, -(2**31), 2**31 - 1], [5, 5, -1]], np.int32)
    check_function(build(ops, ops), build(tf, tf.math), TIES, extremes)


@pytest.mark.parametrize(("merge", "blank"), [(True, -1), (False, 0)])
def test_greedy_ctc_decoding(merge, blank):
    def build(logits, lengths):
        attrs = {"merge_repeated": merge, "blank_index": blank}
        return list(tf.raw_ops.CTCGreedyDecoder(inputs=logits, sequence_length=lengths, **attrs))

    check(build, sample([9, 3, 3]), [9, 0, 5], gradient=False, known=("nothing", "shapes"))
