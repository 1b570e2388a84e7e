"""Lookup tables."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from oracle import assert_same, check, check_fails, check_function, imported, tf, tf_session

import jgraph as jg
from jgraph import ops
from jgraph.ops.restoring import loading

raw = tf.raw_ops
WORDS = [b"a", b"", b"a\0", b"\xff", b"a"]


def in_order(*steps):
    """The results of the steps, each of which runs after the one before it."""
    results, last = [], []
    for step in steps:
        with tf.control_dependencies(last):
            last = tf.nest.flatten(step())
        results += [item for item in last if not isinstance(item, tf.Operation)]
    return results


def op(name, version, table, **arguments):
    return lambda: getattr(raw, name + version)(table_handle=table, **arguments)


@pytest.mark.parametrize(
    ("version", "fill", "keys", "values", "queries", "default"),
    [
        ("V2", "LookupTableImport", WORDS, np.int64([1, 2, 3, 4, 1]), [[b"a\0", b"b"], [b"", b"a"]], np.int64(-1)),
        ("V2", "InitializeTable", np.int64([2**40, -1]), ["x", "y"], np.int64(-1), "?"),
        ("V2", "LookupTableImport", [3, 4], [0.5, np.nan], [4, 5, 3, 6], [7.0, 8.0, 9.0, 10.0]),
        ("", "InitializeTable", ["a", "b"], [True, False], ["b", "c"], True),
        ("", "LookupTableImport", [1], [2], np.zeros((0, 2), "int32"), 0),
    ],
)
def test_hash_table(version, fill, keys, values, queries, default):
    def build(keys, values, queries, default):
        table = getattr(raw, "HashTable" + version)(key_dtype=keys.dtype, value_dtype=values.dtype)
        size = op("LookupTableSize", version, table)
        find = op("LookupTableFind", version, table, keys=queries, default_value=default)
        return in_order(size, op(fill, version, table, keys=keys, values=values), size, find)

    check(build, keys, values, queries, default, gradient=False)


def test_mutable_table():
    def build(keys, values):
        table = raw.MutableHashTableV2(key_dtype=keys.dtype, value_dtype=values.dtype)
        export = op("LookupTableExport", "V2", table, Tkeys=keys.dtype, Tvalues=values.dtype)
        reads = [op("LookupTableFind", "V2", table, keys=keys, default_value=default) for default in (-1.0, -values)]
        reads.append(op("LookupTableSize", "V2", table))
        return in_order(
            *reads, export,
            op("LookupTableInsert", "V2", table, keys=keys, values=values), *reads,
            op("LookupTableInsert", "V2", table, keys=[["", "new"]], values=[[8.0, 9.0]]), *reads,
            op("LookupTableRemove", "V2", table, keys=["a", "absent"]), *reads,
            op("LookupTableImport", "V2", table, keys=keys[:1], values=values[:1]), *reads, export,
        )  # fmt: skip

    check(build, WORDS, [1.0, 2.0, 3.0, 4.0, 5.0], gradient=False, known=("nothing", "values"))


def test_a_table_in_a_function_and_a_loop():
    def build(x):
        table = raw.HashTableV2(key_dtype="int32", value_dtype="int32")
        step = tf.function(lambda key: raw.LookupTableFindV2(table_handle=table, keys=key, default_value=9))
        fill = op("LookupTableImport", "V2", table, keys=[0, 1, 2], values=[2, 5, 1])
        return in_order(
            fill, fill, lambda: tf.while_loop(lambda key: key < 5, lambda key: [tf.reshape(step(key), [])], [x])
        )

    check(build, 0, known=("shapes",))


@pytest.mark.parametrize(
    ("fills", "default", "error", "match"),
    [
        ([], 0, jg.FailedPreconditionError, "not initialized"),
        ([([1, 1], [2, 3])], 0, jg.FailedPreconditionError, "different values"),
        ([([1], [2]), ([1, 2], [2, 3])], 0, jg.FailedPreconditionError, "already initialized"),
        ([([1], [2])], [0, 0], jg.InvalidArgumentError, "default"),
    ],
)
def test_failures(fills, default, error, match):
    def build(x, default):
        table = raw.HashTableV2(key_dtype="int32", value_dtype="int32")
        steps = [op("LookupTableImport", "V2", table, keys=keys, values=values) for keys, values in fills]
        return in_order(*steps, op("LookupTableFind", "V2", table, keys=x, default_value=default))

    check_fails(build, [1], default, error=error, match=match)


def test_keys_and_values_must_pair_up():
    def build(keys, values):
        table = raw.HashTableV2(key_dtype="int32", value_dtype="int32")
        fill = op("InitializeTable", "V2", table, keys=keys, values=values)
        return in_order(fill, op("LookupTableSize", "V2", table))

    check_fails(build, [1], [2, 3], match="keys and the values")


def from_file(path, contents, queries, default, **attrs):
    path.write_bytes(contents)
    with tf.Graph().as_default() as graph:
        queries, default = tf.constant(queries), tf.constant(default)
        table = raw.HashTableV2(key_dtype=queries.dtype, value_dtype=default.dtype)
        fill = raw.InitializeTableFromTextFileV2(table_handle=table, filename=str(path), **attrs)
        (found,) = in_order(lambda: fill, op("LookupTableFind", "V2", table, keys=queries, default_value=default))
    return graph, found.name


@pytest.fixture
def while_loading():
    """Lets init ops read files, as they may while `jgraph.load` runs them."""
    token = loading.set(SimpleNamespace(asset=lambda name: Path(name).read_bytes()))
    yield
    loading.reset(token)


def test_a_run_reads_no_file(tmp_path):
    graph, found = from_file(tmp_path / "words", b"a", ["a"], np.int64(0), **BY_LINE)
    with pytest.raises(jg.UnimplementedError, match="reads a file"):
        jg.Session(imported(graph), engine="numpy").run(found)


BY_LINE = {"key_index": -2, "value_index": -1}


@pytest.mark.parametrize(
    ("contents", "queries", "default", "attrs"),
    [
        (b"a\r\nb c\n\xff\td", [b"a", b"b c", b"\xff\td", b"b"], np.int64(-1), {**BY_LINE, "offset": 3}),
        (b"a\nb\n\n", ["a", "b"], np.int64(-1), {**BY_LINE, "vocab_size": 1}),
        (b"a\nb\n", np.int64([1, 2]), "?", {"key_index": -1, "value_index": -2}),
        (b"x,5, 0.5\ny,6,1e3,z", np.int64([6, 5]), 0.0, {"key_index": 1, "value_index": 2, "delimiter": ","}),
        (b"a\t5\n\t6\n", ["a", ""], 0, {"key_index": 0, "value_index": 1, "offset": 2}),
    ],
)
def test_text_file(while_loading, tmp_path, engine, contents, queries, default, attrs):
    graph, found = from_file(tmp_path / "words", contents, queries, default, **attrs)
    session = jg.Session(imported(graph), engine=engine)
    for _ in range(2):
        assert_same(session.run(found), tf_session(graph).run(found))


@pytest.mark.parametrize(
    ("contents", "attrs", "error", "match"),
    [
        (b"a\n\nb", BY_LINE, jg.InvalidArgumentError, "Line 2 of the file is empty"),
        (b"a\n", {**BY_LINE, "vocab_size": 2}, jg.InvalidArgumentError, "vocab_size"),
        (b"a\t1\nb", {"key_index": 0, "value_index": 1}, jg.InvalidArgumentError, "Line 2 of the file has no column"),
        (b"a\tb", {"key_index": 0, "value_index": 1}, jg.InvalidArgumentError, "not a number"),
        (b"a\na", BY_LINE, jg.FailedPreconditionError, "different values"),
    ],
)
def test_faulty_text_file(while_loading, tmp_path, contents, attrs, error, match):
    graph, found = from_file(tmp_path / "words", contents, ["a"], np.int64(0), **attrs)
    with pytest.raises(error, match=match):
        jg.Session(imported(graph), engine="numpy").run(found)


def test_lookup_function():
    def ours(words, numbers):
        return ops.lookup(words, ["a", "b"], [0.5, 1.5], -1), ops.lookup(numbers, [7, 8], ["x", "y"], "?")

    check_function(
        ours, lambda *_: (tf.constant([[1.5, -1.0]]), tf.constant(["?", "x"])), [["b", "c"]], np.int64([1, 7])
    )


def test_lookup_in_a_loop(engine):
    graph = jg.Graph()
    start = graph.placeholder("int32", [])
    (end,) = graph.while_loop([start], lambda _, xs: xs[0] < 5, lambda _, xs: [ops.lookup(xs[0], [0, 2], [2, 7], 9)])
    assert jg.Session(graph, engine=engine).run(end, {start: 0}) == 7


def test_a_failed_lookup_adds_nothing():
    graph = jg.Graph()
    x = graph.placeholder("string", [None, 4])
    with pytest.raises(jg.InvalidArgumentError):
        ops.lookup(x, ["a"], [1], "not a number")
    assert (len(list(graph.operations())), graph.store.initializers) == (1, [])
    assert ops.lookup(x, ["a"], [1], 0).shape == (None, 4)


def test_a_compiled_table_is_constant(tmp_path, engine):
    graph = jg.Graph()
    x = graph.placeholder("string", [None], name="x")
    jg.compile(graph, feeds=[x], fetches={"y": ops.lookup(x, ["a", "b"], [1, 2], 0)}).save(tmp_path / "m.jgm")
    assert b"read_cell" not in (tmp_path / "m.jgm").read_bytes()
    assert jg.Model.load(tmp_path / "m.jgm", engine=engine).run({"x:0": ["b", "z"]})["y"].tolist() == [2, 0]
