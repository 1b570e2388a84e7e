"""Records of CSV."""

import itertools

import numpy as np
import pytest
from oracle import ENGINES, check, check_fails, check_function, imported, tf, tf1, tf_session
from static_knowledge import each_amount

import jgraph as jg
from jgraph import ops

RECORDS = np.array(
    [[b'1.5,"x,""y""\n",3,-9007199254740993,1e-300', b",\xff z,,7,inf"], [b'" 2 ","",NA,"8",', b"\r\nNA,NA, 4,9,0x10"]],
    object,
)


@each_amount
@pytest.mark.parametrize(
    "records", [RECORDS, *(pytest.param(x, marks=pytest.mark.long) for x in (RECORDS[0, 0, ...], RECORDS[:0]))]
)
def test_types_and_options(records, known):
    def build(x, default, required):
        return [
            tf.io.decode_csv(x, [default, "?", [7], required, np.float64(2)], na_value="NA"),
            tf.io.decode_csv(x, [[""], required], select_cols=[1, 3]),
            tf.io.decode_csv(['a"b\t', '\t"'], ["-", "+"], field_delim="\t", use_quote_delim=False),
        ]

    check(build, records, [0.5], np.zeros(0, "int64"), known=known, gradient=False)


@pytest.mark.parametrize(
    ("record", "match"),
    [
        ("1,2,3", "must have 2 fields, but has 3"),
        ("1,2\r", "Field 1 of record 0 .* stray quote or line end"),
        (",2", "Field 0 has no default"),
        ("1.5,2", "'1.5' is not a number of type int32"),
    ],
)
def test_faulty_records(record, match):
    check_fails(lambda x: tf.io.decode_csv(x, [tf.zeros([0], tf.int32), 0]), [record], match=match)


@pytest.mark.long
@pytest.mark.parametrize("options", [{}, {"select_cols": [0, 1]}, {"select_cols": [1, 2]}, {"use_quote_delim": False}])
def test_every_short_record(options):
    def outcome(run, error, record):
        try:
            return [np.asarray(x, object).item() for x in run(names, {"x:0": np.array(record, object)})]
        except error:
            return None

    with tf.Graph().as_default() as graph:
        names = [y.name for y in tf.io.decode_csv(tf1.placeholder(tf.string, name="x"), ["-", "+"], **options)]
    theirs, ours = tf_session(graph), [jg.Session(imported(graph), engine=engine) for engine in ENGINES]
    for length in range(6):
        for record in map(bytes, itertools.product(b'a,"\n', repeat=length)):
            want = outcome(theirs.run, tf.errors.InvalidArgumentError, record)
            assert [outcome(session.run, jg.InvalidArgumentError, record) for session in ours] == [want] * 2, record


def test_the_function():
    def with_decoder(decode):
        return lambda x: decode(x, [[0.5], "?", np.zeros(0, "int64")], ";", select_cols=[0, 1, 3])

    check_function(with_decoder(ops.decode_csv), with_decoder(tf.io.decode_csv), ["1;a;;2;", ";;x;3"])
