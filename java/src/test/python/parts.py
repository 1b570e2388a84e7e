"""The Python functions that the JUnit tests call."""

import gc
import os
import sys
import time

import numpy as np

import jgraph as jg
from jgraph import ops


def scaled(graph, inputs, *, factor=1.0, names=(), negate=False, offset=None, extra=None):
    print("Printing does not disturb the pipe.", flush=True)
    os.write(1, b"Nor does writing to the descriptor.\n")
    y = inputs[0] * factor * (-1.0 if negate is True else 1.0)
    if offset is not None:
        y = y + offset + extra["more"]
    return [ops.identity(y, name=name) for name in names] or y


def failing(graph, inputs, *, kind):
    graph.constant(1, name="left_behind")
    raise {"value": ValueError, "index": IndexError, "missing": NotImplementedError, "other": ZeroDivisionError}[kind](
        "on purpose"
    )


def below_100(graph, inputs):
    return inputs[0] < 100


def python_square(graph, inputs):
    def square(x):
        if np.any(x < 0):
            raise ValueError("negative")
        return x * x

    return ops.py_function(square, inputs, "float32", gradient=lambda x, grad: 2 * x * grad)


def named_doubler(graph, inputs):
    return ops.java_function("double", inputs, "float32", pure=True)


def counter(graph, inputs):
    return graph.variable(0).assign_add(1)


def hold_the_gil(graph, inputs, *, seconds):
    """No other Python thread runs meanwhile."""
    interval, end = sys.getswitchinterval(), time.monotonic() + seconds
    sys.setswitchinterval(1000)
    try:
        while time.monotonic() < end:
            graph.constant(1)
    finally:
        sys.setswitchinterval(interval)


def _host():
    return next(each for each in gc.get_objects() if isinstance(each, jg.bridge.host.Host) and len(each.handles))


def count_calls(graph, inputs):
    """From now on, counts the calls that Java makes."""
    host, calls = _host(), []
    graph.calls, release = calls, host.handles.release
    host.handles.release = lambda handles: calls.append(1) or release(handles)


def calls_counted(graph, inputs):
    del _host().handles.release
    return graph.constant(len(graph.calls))


def memory(graph, inputs):
    """The graphs that Java holds, and Python's allocated blocks."""
    gc.collect()
    return graph.constant([len(_host().handles), sys.getallocatedblocks()])


def die(graph, inputs):
    print("These are my last words.", flush=True)
    os._exit(7)


def process_id(graph, inputs):
    return graph.constant(os.getpid())
