import itertools

import numpy as np
import pytest
from oracle import assert_same, check, check_fails, check_function, sample, tf

import jgraph as jg
from jgraph import ops

raw = tf.raw_ops
NOTHING = ("nothing",)
FLIPS = list(itertools.product((False, True), repeat=2))


def flipped(x, flip):
    return np.swapaxes(x, -1, -2).copy() if flip else x


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("op", "left", "right"),
    [
        (lambda a, b, x, y: raw.MatMul(a=a, b=b, transpose_a=x, transpose_b=y), (2, 3), (3, 4)),
        (lambda a, b, x, y: raw.BatchMatMul(x=a, y=b, adj_x=x, adj_y=y), (2, 2, 3), (2, 3, 4)),
        (lambda a, b, x, y: raw.BatchMatMulV2(x=a, y=b, adj_x=x, adj_y=y), (2, 1, 1, 3), (3, 3, 4)),
    ],
)
def test_matmul(op, left, right, dtype):
    inputs = [flipped(sample(shape, dtype), flip) for shape in (left, right) for flip in (False, True)]
    check(lambda *x: [op(x[a], x[2 + b], a, b) for a, b in FLIPS], *inputs, known=NOTHING)


@pytest.mark.parametrize(("dtype", "depth"), [("float16", 3), ("int32", 3), ("float64", 0)])
def test_matmul_types_and_empty_sums(dtype, depth):
    check(lambda a, b: [a @ b, raw.MatMul(a=a[0], b=b)], sample((2, 2, depth), dtype), sample((depth, 4), dtype))


def test_matmul_into_a_wider_type():
    a, b = sample((2, 2, 3), "int8", -100, 100), sample((3, 2), "int8", -100, 100)
    check(lambda a, b: raw.BatchMatMulV3(x=a, y=b, Tout=tf.int32), a, b, known=NOTHING)


def test_cross():
    check(tf.linalg.cross, sample((2, 4, 3)), sample((2, 4, 3), seed=1))
    check(tf.linalg.cross, [1, 2, 3], [4, -5, 6], known=NOTHING)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk->ik", [(2, 3), (3, 4)]),
        ("bqhd,bkhd->bhqk", [(2, 3, 2, 4), (2, 5, 2, 4)]),
        ("abcd,edc->eab", [(2, 3, 4, 2), (3, 2, 4)]),
        ("...d,dk->...k", [(2, 3, 4), (4, 5)]),
        ("i...j,j...k->k...i", [(2, 3, 1, 4), (4, 5, 2)]),
        ("ji,j...->...i", [(2, 3), (2, 4, 2)]),
        ("bi,bj->jbi", [(2, 3), (2, 4)]),
        ("bd,bd->b", [(2, 3), (2, 3)]),
        ("iji,kkl->j", [(2, 3, 2), (2, 2, 3)]),
        (",...->...", [(), (2, 3)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
        ("i...ii->...", [(3, 2, 3, 3)]),
        ("ij->jii", [(2, 3)]),
        ("...ab->b", [(2, 3)]),
    ],
)
def test_einsum(equation, shapes):
    inputs = [sample(shape, seed=k) for k, shape in enumerate(shapes)]
    check(lambda *x: raw.Einsum(inputs=list(x), equation=equation), *inputs, known=("nothing", "shapes"))


@pytest.mark.parametrize("dtype", ["float16", "complex64", "int64"])
def test_einsum_types(dtype):
    check(lambda a, b: tf.einsum("ijk,lj->li", a, b), sample((2, 3, 2), dtype), sample((4, 3), dtype), known=NOTHING)


def einsum_op(equation):
    return lambda *inputs: raw.Einsum(inputs=list(inputs), equation=equation)


@pytest.mark.parametrize(
    ("op", "shapes", "message"),
    [
        (lambda a, b: raw.MatMul(a=a, b=b), [(2, 3), (2, 3)], "inner sizes"),
        (lambda a, b: raw.MatMul(a=a, b=b), [(2, 2), (2,)], "right matrix"),
        (lambda a, b: raw.BatchMatMul(x=a, y=b), [(1, 2, 2), (3, 2, 2)], "right matrices"),
        (tf.linalg.cross, [(2, 4), (2, 4)], "cross product"),
        (tf.linalg.cross, [(2, 3), (3,)], "operands"),
        (einsum_op("ab,ab->ab"), [(1, 2), (2, 2)], "operand"),
        (einsum_op("ab,b->a"), [(2, 2), (1,)], "operand"),
        (einsum_op("aa->a"), [(2, 3)], "operand 0"),
        (einsum_op("...b->b"), [(2, 3)], "operand 0"),
        (einsum_op("a...b->..."), [(2,)], "rank"),
    ],
)
def test_bad_shapes(op, shapes, message):
    check_fails(op, *map(sample, shapes), match=message)


@pytest.mark.parametrize("equation", ["ab->c", "a,b->ab", "a.b->a", "...a...->a", "a->a->a"])
def test_bad_equations(equation):
    with pytest.raises(jg.InvalidArgumentError, match="equation"):
        ops.einsum(equation, jg.Graph().placeholder("float32", None))


def test_functions():
    def build(m, a, b, c):
        return [
            [
                m.matmul(a, b),
                m.matmul(b, a[0, :, :4], transpose_a=True, adjoint_b=True),
                m.matmul(a, a, adjoint_a=True),
            ],
            [m.einsum("...ij, jk", a, b), m.einsum("bij,jk,kl->lb", a, b, c), m.einsum("ba", c)],
            [
                m.tensordot(a, b, 1),
                m.tensordot(b, c, 0),
                m.tensordot(a, c, [[-1, 1], [0, 1]]),
                m.tensordot(b, c, [0, 0]),
            ],
        ]

    inputs = [sample(shape, "complex64") for shape in ((2, 3, 4), (4, 4), (4, 3))]
    check_function(lambda *x: build(ops, *x), lambda *x: build(tf, *x), *inputs)
    check_function(ops.cross, tf.linalg.cross, sample((3,)), sample((3,), seed=1))


@pytest.mark.parametrize("shape", [None, [None, 3, None]])
def test_tensordot_of_unknown_shapes(shape, engine):
    graph, a, b = jg.Graph(), sample((2, 3, 4)), sample((4, 5, 2))
    x = graph.placeholder("float32", shape)
    results = jg.Session(graph, engine=engine).run(
        [ops.tensordot(x, b, [[-1, 0], [0, 2]]), ops.tensordot(x, b, 0)], {x: a}
    )
    assert_same(results[0], np.tensordot(a, b, [[-1, 0], [0, 2]]))
    assert_same(results[1], np.tensordot(a, b, 0))


def test_tensordot_checks_each_summed_size():
    graph = jg.Graph()
    with pytest.raises(jg.InvalidArgumentError, match="sizes"):
        ops.tensordot(graph.constant(sample((2, 3))), sample((3, 2)), 2)


def test_static_shapes():
    x, weights = jg.Graph().placeholder("float32", [None, 3, 4]), sample((4, 5))
    results = [ops.matmul(x, weights), ops.einsum("...i,ij", x, weights), ops.tensordot(x, weights, 1)]
    assert {y.shape for y in results} == {(None, 3, 5)}
    with pytest.raises(jg.InvalidArgumentError, match="operand"):
        ops.einsum("bij,ik->bk", x, weights)
