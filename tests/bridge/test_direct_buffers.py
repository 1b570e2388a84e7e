"""Direct buffers are freed only by a collection, so runs must not leave new ones behind."""

import sys

import pytest
from processes import run

pytestmark = pytest.mark.slow

# That collector never collects, so every buffer that was made is counted.
RUNS = """
import contextlib, sys, numpy as np, jgraph as jg
from jgraph.jvm.machine import java_class
jg.jvm.start(options=["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx2g", "-Xlog:disable"])
g = jg.Graph()
x, at = g.placeholder("uint8", [None]), g.placeholder("int32", [])
session, y, size = jg.Session(g, engine="jvm"), jg.ops.gather(x, at), int(sys.argv[1])
for _ in range(4):
    with contextlib.suppress(jg.InvalidArgumentError):
        assert session.run(y, {x: np.ones(size, "uint8"), at: int(sys.argv[2])}) == 1
pools = java_class("java.lang.management.ManagementFactory").getPlatformMXBeans(
    java_class("java.lang.management.BufferPoolMXBean")
)
print(sum(pool.getMemoryUsed() for pool in pools) / size)
"""


def buffers_per_feed(size, index):
    return float(run(sys.executable, "-c", RUNS, size, index).stdout)


@pytest.mark.parametrize("index", [0, -5], ids=["succeeding", "failing"])
def test_runs_reuse_their_buffers(index):
    assert 1 <= buffers_per_feed(400_000, index) < 2


def test_a_large_feed_needs_no_buffer():
    assert buffers_per_feed(70_000_000, 0) < 0.01
