"""Ctrl-C ends any run. Each of these would go on for minutes or for ever."""

import os
import sys

import numpy as np
import pytest
from processes import run

import jgraph as jg
from jgraph import ops
from jgraph.program.primitives import products

RUNS = """
import contextlib, os, signal, sys, threading, time, jpype, jgraph as jg
from jgraph import ops
signal.signal(signal.SIGINT, signal.default_int_handler)
jg.jvm.start(classpath=sys.argv[2:])

def endless(g, x):
    return g.while_loop([x], lambda _, v: v[0] > 0.0, lambda _, v: [v[0] * x])[0]

def straight_line(g, x):
    y = ops.fill([2000, 2000], x)
    for _ in range(2000):
        y = y @ y / 2000.0
    return y

def product(g, x):
    left = ops.cast(ops.fill([5000, 5000], x), "int64")
    return left @ left

def convolution(g, x):
    return ops.nn.conv2d(ops.fill([1, 600, 600, 64], x), ops.fill([200, 200, 64, 64], x), [1, 1, 1, 1], "VALID")

def initializer(g, x):
    return g.variable(endless(g, ops.random_uniform([], graph=g) + 1.0)) + x

def python_function(g, x):
    return ops.py_function(lambda _: time.sleep(600), [x], "float32")

def java_function(g, x):
    return ops.java_function(jpype.JClass("Blocking")(), [x], "float32")

def waiting_to_write(g, x):
    has_begun, v = threading.Event(), g.variable(0.0)
    slow = v.assign(ops.py_function(lambda x: has_begun.set() or may_end.wait() and x, [x], "float32"))
    quick = v.assign(x)
    session.run(quick, {x: 1})
    threading.Thread(target=session.run, args=(slow, {x: 1})).start()
    has_begun.wait()
    return quick

cases = [straight_line, product, convolution, initializer, python_function, java_function, waiting_to_write]
for build in cases:
    signal.alarm(60)
    g, may_end = jg.Graph(), threading.Event()
    x, session = g.placeholder("float32", []), jg.Session(g, engine=sys.argv[1])
    y = build(g, x)
    if build is straight_line:  # Compiling it is not what is to be interrupted.
        with contextlib.suppress(jg.DeadlineExceededError):
            session.run(y, {x: 1}, timeout=0.01)
    try:
        threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
        session.run(y, {x: 1})
    except KeyboardInterrupt:
        may_end.set()
        print(build.__name__, session.run(x + 1.0, {x: 1}), flush=True)
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_ends_any_run_and_leaves_the_session_usable(engine, classes):
    printed = run(sys.executable, "-c", RUNS, engine, classes).stdout.split()
    assert printed[1::2] == ["2.0"] * 7


@pytest.mark.parametrize("threads", [1, None])
def test_a_timeout_ends_one_long_kernel(threads):
    g = jg.Graph()
    x = g.placeholder("float32", [])
    y = ops.nn.conv2d(ops.fill([1, 900, 900, 2], x), ops.fill([400, 400, 2, 16], x), [1, 1, 1, 1], "VALID")
    session = jg.Session(g, engine="jvm", threads=threads)
    # The node is named only if the kernel itself was stopped.
    with pytest.raises(jg.DeadlineExceededError, match=r"Conv2D.*timeout"):
        session.run(y, {x: 1}, timeout=1)
    assert session.run(x + 1.0, {x: 1}) == 2


def test_a_product_in_pieces_is_the_whole_product(monkeypatch):
    monkeypatch.setattr(products, "_INTEGER_TERMS_AT_ONCE", 200)
    left, right = np.arange(70).reshape(2, 1, 7, 5), np.arange(30).reshape(3, 5, 2)
    assert np.array_equal(products.multiply_in_pieces(left, right), left @ right)
