"""On the JVM, the limits count what a tensor takes in the heap, which is not always its size in a file."""

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import java_class

LIMIT = 4 << 20


@pytest.fixture(autouse=True)
def low_limit():
    jg.limits.configure(tensor_bytes=LIMIT)
    yield
    jg.limits.configure(tensor_bytes=None)


def last_of_many(dtype, step=lambda x: x):
    """Gives a function of a length, which runs on so many elements and returns the bytes that Java allocated."""
    g = jg.Graph()
    n, value = g.placeholder("int32", []), g.placeholder(dtype, [])
    session, y = jg.Session(g, engine="jvm", threads=1), ops.gather(step(ops.fill([n], value)), n - 1)
    threads = java_class("java.lang.management.ManagementFactory").getThreadMXBean()

    def run(length):
        before = threads.getCurrentThreadAllocatedBytes()
        session.run(y, {n: length, value: b"" if dtype == "string" else 1})
        return threads.getCurrentThreadAllocatedBytes() - before

    run(2)
    return run


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
def test_eight_bit_elements_take_one_byte(dtype):
    assert LIMIT <= last_of_many(dtype)(LIMIT) < 1.1 * LIMIT


def test_arithmetic_on_bytes_makes_no_wide_copy():
    assert last_of_many("int8", lambda x: x * x)(LIMIT) < 2.2 * LIMIT


HEAP_BYTES = {"int16": 4, "uint16": 4, "float16": 4, "bfloat16": 4, "uint32": 8, "complex128": 40, "string": 24}


@pytest.mark.parametrize(("dtype", "size"), HEAP_BYTES.items())
def test_types_that_are_held_wide_count_wide(dtype, size):
    run = last_of_many(dtype)
    assert run(LIMIT // size) < 1.1 * LIMIT
    with pytest.raises(jg.ResourceExhaustedError, match="tensor_bytes"):
        run(LIMIT // size + 1)


def test_a_wide_working_array_counts():
    with pytest.raises(jg.ResourceExhaustedError, match="tensor_bytes"):
        last_of_many("int8", ops.cumsum)(LIMIT)


def test_a_weight_that_is_held_wide_counts_wide():
    g = jg.Graph()
    at = g.placeholder("int32", [])
    y = ops.gather(g.constant(np.arange(LIMIT // 2).astype("int16")), at)
    with pytest.raises(jg.ResourceExhaustedError, match="tensor_bytes"):
        jg.Session(g, engine="jvm").run(y, {at: 0})
