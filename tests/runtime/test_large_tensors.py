"""Large feeds and results cross to the JVM apart from the channel's buffers."""

import weakref

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


def echo(dtype, count=1):
    g = jg.Graph()
    inputs = [g.placeholder(dtype, None) for _ in range(count)]
    outputs, session = [ops.identity(x) for x in inputs], jg.Session(g, engine="jvm")
    return lambda *arrays: session.run(outputs, dict(zip(inputs, arrays, strict=True)))


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int64", "uint8", "bool", "complex64"])
def test_large_small_and_empty_tensors_in_any_order(dtype):
    run, large = echo(dtype, 3), np.random.default_rng(0).integers(0, 3, (1024, 600)).astype(dtype)
    large.flags.writeable = False
    other, small, empty = large[::-1], large[:2], large[:0]
    for arrays in [
        (large, small, other),
        (other, small, large),
        (other, large.T, empty),
        (small, empty, small),
        (large, large, large),
    ]:
        for got, want in zip(run(*arrays), arrays, strict=True):
            np.testing.assert_array_equal(got, want, strict=True)


def test_results_are_their_own_and_nothing_stays_pinned():
    run, feed = echo("float32"), np.ones(1 << 20, "float32")
    (first,), (second,) = run(feed), run(2 * feed)
    feed[:] = 3
    assert first.flags.owndata
    assert first.flags.writeable
    assert (first == 1).all()
    assert (second == 2).all()
    references = [weakref.ref(array) for array in (feed, first, second)]
    del feed, first, second
    assert [reference() for reference in references] == [None] * 3
