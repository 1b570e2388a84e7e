"""Numbers as text, and printing."""

import numpy as np
import pytest
from oracle import check, check_fails, imported, sample, tf, tf1, tf_session

import jgraph as jg

FLOATS = [
    0,
    -0.0,
    0.5,
    1.5,
    2.5,
    -0.125,
    9.9999999,
    1e-4,
    1.234e-5,
    1e5,
    999999.5,
    1e20,
    np.inf,
    -np.inf,
    np.nan,
    -np.nan,
]
FILLS = [{}, *({"width": 9, "fill": fill} for fill in ("", "0", " ", "+", "-"))]


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64", "complex64"])
def test_floats_as_strings(dtype):
    styles = [
        {**style, "precision": n} for style in ({}, {"scientific": True}, {"shortest": True}) for n in (-1, 0, 20)
    ]
    with np.errstate(over="ignore"):
        values = np.concatenate([np.array(FLOATS).astype(tf.as_dtype(dtype).as_numpy_dtype), sample([20], dtype)])
    options = [*styles, *({**fill, "precision": 1} for fill in FILLS)]
    check(lambda x: [tf.as_string(x, **option) for option in options], values, known=("nothing",))


def test_others_as_strings():
    limits = [np.array([np.iinfo(t).min, 7, np.iinfo(t).max], t) for t in ("int8", "int64", "uint8", "uint64")]
    inputs = [*limits, -5, np.zeros((0, 2), "int32"), [True, False], ["a", "é\0"]]
    check(lambda *xs: [tf.as_string(x, **fill) for x in xs for fill in FILLS], *inputs, known=("nothing", "values"))


SPELLINGS = [" 1 ", "+1", "-0", "1.", ".5", "1E5", "\t-2e-3\n", "0x10", "-0X1.8p3", "inf", "-Infinity", "nan", "NaN(a)"]
# The first two lie just off the middle between two float32s, and on it as doubles.
HARD = [
    "1.00000005960464477539062500001",
    "1.00000017881393432617187499999",
    "1e39",
    "1e999",
    "-1e-999",
    "0." + "3" * 50,
]


@pytest.mark.parametrize(
    ("dtype", "texts"),
    [
        ("float32", SPELLINGS + HARD),
        ("float64", SPELLINGS + HARD),
        ("int32", [" 010 ", "+1", "-0", "-2147483648", "0" * 40 + "1"]),
        ("int64", [["-9223372036854775808"], ["9223372036854775807"]]),
        ("uint32", "4294967295"),
        ("uint64", ["18446744073709551615", "+0"]),
    ],
)
def test_to_number(dtype, texts):
    check(lambda x: tf.strings.to_number(x, dtype), texts, tolerance=1e-30, known=("nothing",))


@pytest.mark.parametrize(
    ("dtype", "text"),
    [
        *(("float32", text) for text in ("", ".", "1e", "1f", "1_0", "1\0", "+-1", "0x", "infi", "\u0661")),
        *(("int32", text) for text in ("", "1.0", "0x1", "2147483648", "+ 1", "1_0")),
        ("int64", "9223372036854775808"),
        ("uint32", "-0"),
        ("uint32", "4294967296"),
    ],
)
def test_not_a_number(dtype, text):
    check_fails(lambda x: tf.strings.to_number(x, dtype), text, match="is not a number")


SHOWN = [
    np.float32(FLOATS),
    np.array([[1 / 3, 0.1], [1e-7, 123456789.123]]),
    np.arange(60).reshape(3, 4, 5),
    np.float16(0.1),
    [[True], [False]],
    [b'a"\n\\\x01\xff', b""],
    "it's",
    np.zeros((2, 0), "int32"),
    np.zeros((0, 2), "int32"),
    np.ones((2, 2), "complex64"),
]


@pytest.mark.parametrize("summarize", [-1, 0, 1, 2])
def test_format(summarize):
    template = "<" + "{}|" * len(SHOWN)
    check(lambda *xs: tf.strings.format(template, xs, summarize=summarize), *SHOWN, known=("nothing",))


def test_format_with_static_knowledge():
    check(lambda *xs: tf.strings.format("{} {} {}", xs, summarize=1), *SHOWN[2:4], SHOWN[7], known=("ranks", "values"))


def test_printing(capfd):
    with tf.Graph().as_default() as graph:
        x = tf1.placeholder("float32")
        fed = {tf1.placeholder(tf.constant(value).dtype).name: value for value in SHOWN}
        y = tf1.Print(x, [x], "twice", first_n=2)
        for summarize in (-1, 0, 3, 5):
            y = tf1.Print(
                y, [graph.get_tensor_by_name(name) for name in fed if fed[name] is not SHOWN[5]], "m", None, summarize
            )
        with tf.control_dependencies([tf.raw_ops.PrintV2(input="out", output_stream="stdout", end="!\n")]):
            y = tf.identity(y)

    def printed(session):
        capfd.readouterr()
        assert [session.run(y.name, {x.name: k, **fed}) for k in range(3)] == [0, 1, 2]
        return capfd.readouterr()

    expected = printed(tf_session(graph))
    assert expected.err.count("twice") == 2
    for engine in ("numpy", "jvm"):
        assert printed(jg.Session(imported(graph), engine=engine)) == expected


def test_print_passes_gradients_on():
    check(lambda x: tf1.Print(x, [x], first_n=0), [1.0, 2.0], known=("shapes",))


def test_printing_to_a_file_is_refused(tmp_path):
    with tf.Graph().as_default() as graph:
        op = tf.raw_ops.PrintV2(input="a", output_stream=f"file://{tmp_path}/log")
    with pytest.raises(jg.UnimplementedError, match="output_stream"):
        jg.Session(imported(graph), engine="numpy").run(op.name)
