import io
import json
import sys

import numpy as np
import pytest

import jgraph as jg
from jgraph.cli import arrays, feeds, json_values
from jgraph.program.dtypes import as_dtype


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fed(*flags, **inputs):
    named = feeds.by_name(feeds.read(flags), lambda names: inputs)
    return {name: feed.as_array(as_dtype(inputs[name])) for name, feed in named.items()}


@pytest.mark.parametrize(
    ("literal", "dtype", "expected"),
    [
        ("[[1, 2.5], [-3e2, 0]]", "float32", [[1, 2.5], [-300, 0]]),
        ("0.1", "float64", 0.1),
        ("16777217.0", "float32", 16777216),
        ('[Infinity, "-Infinity"]', "float16", [np.inf, -np.inf]),
        ("[9007199254740993, 9007199254740993.0, 1e3]", "int64", [2**53 + 1, 2**53 + 1, 1000]),
        ("[18446744073709551615, 0]", "uint64", [2**64 - 1, 0]),
        ("[true, false, 1]", "bool", [True, False, True]),
        ('["a=b", "é\\u0000", {"b64": "/w=="}]', "string", [b"a=b", "é\0".encode(), b"\xff"]),
        ('["1+2j", 3]', "complex64", [1 + 2j, 3]),
        ("[1.5, 256]", "bfloat16", [1.5, 256]),
        ("[[], []]", "int32", [[], []]),
    ],
)
def test_literals_take_the_dtype_of_the_input(literal, dtype, expected):
    for flag in (literal, f"x={literal}"):
        array = fed(flag, x=dtype)["x"]
        assert (array.dtype, array.tolist()) == (as_dtype(dtype).dtype, expected)


@pytest.mark.parametrize(
    ("flag", "dtype", "words"),
    [
        ("[[1, 2.5]]", "int32", "element [0, 1] is 2.5, but int32 holds only whole numbers"),
        ("1.0000000000000000001", "int64", "only whole numbers"),
        ("256", "uint8", "from 0 to 255"),
        ("-1", "uint64", "from 0 to"),
        ("1e999999999", "int64", "only whole numbers"),
        ("1e99999999999999999999", "float32", "exponent is too large"),
        ("NaN", "int32", "only whole numbers"),
        ("1e39", "float32", "too large for float32"),
        ("1e400", "float64", "too large for float64"),
        ('"1e39j"', "complex64", "too large for complex64"),
        ("16777217", "float32", "cannot hold exactly"),
        ("true", "float32", "takes float32 numbers"),
        ("true", "int32", "takes int32 numbers"),
        ("[1, null]", "float32", "element [1] is null"),
        ('"1.5"', "float32", "without quotes"),
        ("2", "bool", "true or false"),
        ("7", "string", "double quotes"),
        ('"\\ud800"', "string", "malformed"),
        ("[[1], [2, 3]]", "int32", "element [1] is a list of 2"),
        ("[1, [2]]", "int32", "element [0] is 1"),
        pytest.param("[" * 70 + "]" * 70, "int32", "nested", id="deep"),
        pytest.param("[" * 100_000, "int32", "nested too deeply", id="deeper"),
        ('{"x": 1, "x": 2}', "int32", "the key 'x' twice"),
        ("[1, 2", "int32", "is not JSON"),
        ("x=hello", "string", "there is no such file"),
        ("x=", "string", "NAME=VALUE"),
    ],
)
def test_what_does_not_fit_is_refused(flag, dtype, words):
    with pytest.raises(jg.Error) as refused:
        fed(flag, x=dtype)
    assert words in str(refused.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_json_files_in_any_unicode_encoding(tmp_path, encoding):
    (tmp_path / "in.json").write_bytes('{\r\n"n": [3],\r\n"word": "é"}\r\n'.encode(encoding))
    found = fed("in.json", n="int8", word="string")
    assert (found["n"].tolist(), found["word"].item()) == ([3], "é".encode())


def test_other_encodings_are_not_guessed(tmp_path):
    (tmp_path / "in.json").write_bytes('"é"'.encode("cp1252"))
    with pytest.raises(jg.InvalidArgumentError, match="save it as UTF-8"):
        fed("in.json", word="string")


def test_names_come_from_the_flag_the_file_or_what_is_left(monkeypatch):
    np.savez("both.npz", a=1, b=2)
    np.savez_compressed("one.npz", 3)
    np.save("k=4.npy", 4)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"5")))
    inputs = {"a": "int32", "b": "int32"}
    assert fed("both.npz", **inputs) == {"a": 1, "b": 2}
    assert fed("one.npz", "b=both.npz", **inputs) == {"a": 3, "b": 2}
    assert fed("a=-", "k=4.npy", **inputs) == {"a": 5, "b": 4}
    with pytest.raises(jg.InvalidArgumentError, match="could be for one of a, b"):
        fed("1", "2", **inputs)
    with pytest.raises(jg.InvalidArgumentError, match="names 'a' twice"):
        fed("both.npz", "a=1", **inputs)
    with pytest.raises(jg.NotFoundError, match=r"no 'c' in both\.npz, which has: a, b"):
        fed("c=both.npz", c="int32")


@pytest.mark.parametrize(
    ("array", "dtype", "words"),
    [
        (np.array([1e39]), "float32", "too large for float32"),
        (np.array([2**31]), "int32", "cannot be held exactly"),
        (np.array([0.5]), "int64", "cannot be held exactly"),
        (np.array([{"pickled": 1}]), "string", "does not hold arrays of numbers or strings"),
    ],
)
def test_numpy_files_are_held_to_the_same(array, dtype, words):
    np.save("x.npy", array)
    np.savez("x.npz", x=array)
    for path in ("x.npy", "x.npz"):
        with pytest.raises(jg.InvalidArgumentError, match=words):
            fed(path, x=dtype)


def test_a_cut_archive_is_refused(tmp_path):
    np.savez("x.npz", x=np.ones(100))
    (tmp_path / "x.npz").write_bytes((tmp_path / "x.npz").read_bytes()[:500])
    with pytest.raises(jg.InvalidArgumentError, match=r"x\.npz: It does not hold arrays"):
        fed("x.npz", x="float64")


def test_results_are_strict_json_that_reads_back_exactly(tmp_path):
    results = {
        "f": np.array([0.1, np.nan, -np.inf, -0.0, 1e-45, 3.4028235e38], "float32"),
        "i": np.array([[-(2**63), 2**63 - 1]]),
        "c": np.array(1 - 0.1j, "complex64"),
        "s": np.array([b"\xff\0", "é".encode()], object),
    }
    assert json_values.written(results["f"])[:3] == [0.1, "NaN", "-Infinity"]
    arrays.write_results(tmp_path / "out.json", results)
    json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    back = fed("out.json", f="float32", i="int64", c="complex64", s="string")
    assert back["s"].tolist() == results["s"].tolist()
    assert [back[name].tobytes() for name in "fic"] == [results[name].tobytes() for name in "fic"]
