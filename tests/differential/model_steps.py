"""Steps of tree ensembles and of 8-bit products."""

import numpy as np
from differential import samples
from differential.builder import ONE, RUNS, fixed, step

from jgraph.program.dtypes import bool_, float32, float64, int8, int32, uint8


@step(2)
def trees(b):
    dtype, rng = b.choice([float32, float64]), b.numbers
    splits, leaves, features = b.choice([0, 1, 7, 60]), b.randint(1, 9), b.randint(1, 5)
    width, spare = b.choice([1, 1, 3]), b.randrange(3)
    # Links are drawn from the later splits and, less often, the leaves.
    children = rng.integers(np.arange(splits)[:, None] + 1, splits + 3, (splits, 2))
    children = np.where(children < splits, children, ~rng.integers(leaves, size=(splits, 2)))
    bounds = np.cumsum([0, *rng.choice([0, 0, 0, 1, 4], splits)])
    edges = np.array([-np.inf, -2, -1, -0.0, 0, 0.5, 1, 2, 3, np.inf])
    parts = [
        (rng.integers(-leaves, splits, b.choice([0, 1, 2, 3, 4, 9, 50])), int32),
        (rng.integers(features, size=splits), int32),
        (rng.choice(edges, splits), dtype),
        (children, int32),
        (rng.random(splits) < 0.5, bool_),
        (bounds, int32),
        (rng.choice(edges, bounds[-1]), dtype),
        (rng.integers(spare + 1, size=leaves), int32),
        (rng.normal(size=(leaves, width)), dtype),
    ]
    x = b.fresh(dtype, (b.dim(520), fixed(features)), b.choice([samples.whole, samples.anything]))
    tables = [b.given([part] * RUNS, kind) for part, kind in parts]
    combine = b.choice(["add", "add", "minimum", "maximum"])
    b.keep_number(b.emit("tree_ensemble", x, *tables, columns=width + spare, combine=combine))


@step(2)
def integer_product(b):
    batch, rows, depth, columns = b.dims(b.randrange(3), 4), b.dim(33), b.dim(1025), b.dim(129)
    left, right = (b.choice([int8, uint8]) for _ in range(2))
    left_batch, right_batch = b.narrowed(batch), b.narrowed(batch)
    operands = [
        b.fresh(left, (*left_batch, rows, depth)),
        b.fresh(right, (*right_batch, depth, columns)),
        b.fresh(left, b.narrowed((*left_batch, rows, ONE))),
        b.fresh(right, b.narrowed((*right_batch, ONE, columns))),
    ]
    b.keep(b.emit("integer_matmul", *operands, dtype=b.choice([int32, float32])))
