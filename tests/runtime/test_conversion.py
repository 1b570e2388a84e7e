"""A value that enters a graph may round, but never otherwise changes."""

import datetime
from collections import deque
from decimal import Decimal

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops

MASKED = np.ma.array([1, -9999], mask=[0, 1], dtype="float32")


def fed(value, dtype):
    x = jg.Graph().placeholder(dtype)
    return jg.Session(x.graph, engine="numpy").run(ops.identity(x), {x: value})


def given_to_a_model(value, dtype):
    x = jg.Graph().placeholder(dtype)
    return jg.compile(x.graph, feeds={"x": x}, fetches={"y": ops.identity(x)}).run({"x": value})["y"]


def constant(value, dtype):
    x = jg.Graph().constant(value, dtype=dtype)
    return jg.Session(x.graph, engine="numpy").run(x)


def returned(value, dtype):
    y = ops.py_function(lambda: value, [], dtype, graph=jg.Graph())
    return jg.Session(y.graph, engine="numpy").run(y)


WAYS = (fed, given_to_a_model, constant, returned)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("float32", MASKED),
        ("float64", [[MASKED], [MASKED.data]]),
        ("float32", deque([MASKED])),
        ("float32", [1.0, np.ma.masked]),
        ("int32", list(MASKED.astype("int32"))),
        ("string", np.ma.array(["a", "b"], mask=[0, 1])),
        ("float32", np.array([1e39, np.inf])),
        ("float32", -1e39),
        ("float16", [70000]),
        ("float16", np.uint16([65535])),
        ("bfloat16", np.float32([3.4e38])),
        ("complex64", [1e39]),
        ("complex64", [complex(np.inf, 1e39)]),
        ("float64", [10**400]),
        ("int64", [2**63, -1]),
        ("int64", [2**53 + 1, 0.5]),
        ("int64", [2**53 + 1, np.nan]),
        ("int64", np.float64([2**63])),
        ("uint64", [2**63 + 1, -1]),
        ("int32", [2**31]),
        ("bool", [2]),
        ("float32", [1j]),
        ("float32", [1.0, None]),
        ("float32", ["1"]),
        ("int64", [Decimal("1.5")]),
        ("int64", np.array(["2020-01-01"], "datetime64[D]")),
        ("int64", [np.timedelta64(1, "s"), 2]),
        ("string", [datetime.date(2020, 1, 1)]),
        ("string", ["a", 1]),
        ("string", ["a", np.nan]),
        ("string", ["\ud800"]),
    ],
)
def test_a_value_that_would_change_is_refused(dtype, value):
    for way in WAYS:
        with pytest.raises(jg.InvalidArgumentError):
            way(value, dtype)


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("uint64", [2**63 + 1, 1], [2**63 + 1, 1]),
        ("int64", [[2**53 + 1], [1.0]], [[2**53 + 1], [1]]),
        ("int64", [np.int64([-(2**53) - 1]), np.uint64([1])], [[-(2**53) - 1], [1]]),
        ("int64", [np.int64(2**53 + 1), np.float32(1)], [2**53 + 1, 1]),
        ("int64", 1e18, 10**18),
        ("float32", np.ma.array([1.0, 2.0], mask=False), [1, 2]),
        ("float16", [np.inf, -np.inf, 65519, 1e-30], [np.inf, -np.inf, 65504, 0]),
        ("string", ["a\0", b"b\0", np.bytes_(b"c\0"), np.str_("d\0")], [b"a\0", b"b\0", b"c\0", b"d\0"]),
        ("string", np.bytes_(b"c\0"), b"c\0"),
    ],
)
def test_a_value_that_fits_arrives(dtype, value, expected):
    for way in WAYS:
        assert way(value, dtype).tolist() == expected


def test_values_with_no_type_given():
    assert constant([2**63 + 1, 1], None).tolist() == [2**63 + 1, 1]
    assert constant(["a\0"], None).tolist() == [b"a\0"]
    for value in (MASKED, 1e39, [2**63 + 1, -1]):
        with pytest.raises(jg.InvalidArgumentError):
            constant(value, None)


def test_operands_and_attributes():
    x = jg.Graph().placeholder("float16")
    for build in (lambda: x * -1e9, lambda: x + MASKED.astype("float16"), lambda: ops.leaky_relu(x, alpha=1e39)):
        with pytest.raises(jg.InvalidArgumentError, match=r"too large|masked"):
            build()


def test_a_table_whose_columns_would_round_is_refused():
    class Table:
        """Like a pandas DataFrame, it gives its columns one type."""

        def __array__(self, dtype=None, copy=None):
            return np.array([[2**53 + 1, 1.0]]).astype(dtype)

    with pytest.raises(jg.InvalidArgumentError, match="exactly"):
        fed(Table(), "int64")
