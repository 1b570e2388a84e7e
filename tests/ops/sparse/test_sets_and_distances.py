"""Set operations and edit distances."""

import numpy as np
import pytest
from oracle import check, check_fails, check_function, sample, tf
from static_knowledge import each_amount

from jgraph import ops

raw = tf.raw_ops
LONG = pytest.mark.long


def numbers(shape, dtype, seed):
    values = sample(shape, "int64", -3, 4, seed)
    return (
        np.array([b"", b"a", b"a\0", b"\xff", b"b", b"ab", b"B", b"aa"], object)[values]
        if dtype == "string"
        else values.astype(dtype)
    )


def sparse(dense, seed):
    """Some of the elements, but none of the first row."""
    kept = sample(dense.shape, "bool", seed=seed)
    kept[:1] = False
    return np.argwhere(kept), dense[kept], np.int64(dense.shape)


def named(prefix, parts):
    return dict(zip([f"{prefix}_{part}" for part in ("indices", "values", "shape")], parts, strict=True))


@each_amount
@pytest.mark.parametrize(
    ("dtype", "outer", "width"),
    [
        ("string", (3, 2), 6),
        *(pytest.param(dtype, (4,), 9, marks=LONG) for dtype in ("int8", "int16", "int32", "int64", "uint8", "uint16")),
        *(pytest.param("int32", outer, width, marks=LONG) for outer, width in [((2,), 0), ((0, 2), 3)]),
    ],
)
def test_sets(dtype, outer, width, known):
    def build(a, b, *parts):
        first, second = named("set1", parts[:3]), named("set2", parts[3:])
        return [
            raw.DenseToDenseSetOperation(set1=a, set2=b, set_operation="intersection"),
            raw.DenseToDenseSetOperation(set1=a, set2=b, set_operation="b-a"),
            raw.DenseToSparseSetOperation(set1=a, **second, set_operation="a-b"),
            raw.SparseToSparseSetOperation(**first, **second, set_operation="UNION", validate_indices=False),
            raw.SetSize(**named("set", parts[:3])),
        ]

    a, b = numbers((*outer, width), dtype, 1), numbers((*outer, 4), dtype, 2)
    check(build, a, b, *sparse(a, 3), *sparse(b, 4), known=known)


def test_faulty_sets():
    check_fails(lambda a, b: tf.sets.union(a, b).values, [[1], [2]], [[1]], match="same shape")
    unordered = np.int64([[0, 1], [0, 0]]), [1, 2], np.int64([1, 2])
    check_fails(lambda *parts: raw.SetSize(**named("set", parts)), *unordered, match="out of order")


@each_amount
@pytest.mark.parametrize(
    ("dtype", "shapes"),
    [
        ("string", [(4, 2, 9), (3, 3, 7)]),
        *(pytest.param(dtype, [(20, 30), (20, 25)], marks=LONG) for dtype in ("int64", "float32", "bool")),
        *(pytest.param("int32", shapes, marks=LONG) for shapes in ([(3, 0), (3, 4)], [(3, 4), (3, 0)])),
    ],
)
def test_edit_distance(dtype, shapes, known):
    def build(*parts):
        inputs = named("hypothesis", parts[:3]) | named("truth", parts[3:])
        return [raw.EditDistance(**inputs, normalize=normalize) for normalize in (False, True)]

    parts = [part for k, shape in enumerate(shapes) for part in sparse(numbers(shape, dtype, k), k)]
    check(build, *parts, known=known, gradient=False)


def test_the_edit_distance_function():
    def theirs(a, b):
        return tf.edit_distance(tf.sparse.from_dense(a + 1), tf.sparse.from_dense(b + 1))

    check_function(ops.edit_distance, theirs, [[0, 1, 2], [5, -1, -1], [-1] * 3], [[0, 2], [-1, -1], [3, -1]])
