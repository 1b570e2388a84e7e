"""Dense tables, tables of vectors, and anonymous tables."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, check, check_fails, imported, run_exported, sample, tf
from static_knowledge import each_amount

import jgraph as jg

raw = tf.raw_ops
LONG = pytest.mark.long
WORDS = np.array([b"a", b"", b"1:a", b"eight..!", b"\xff more than sixteen bytes", b"a"], object)
PAIRS = np.int64([[1, 23], [12, 3], [-1, 0], [2**40, 1], [1, 23]])


def in_order(*steps):
    results, last = [], []
    for step in steps:
        with tf.control_dependencies(last):
            last = tf.nest.flatten(step())
        results += [item for item in last if not isinstance(item, tf.Operation)]
    return results


def dense(keys, values, make=raw.MutableDenseHashTableV2, **attrs):
    marks = (b"<e>", b"<d>") if keys.dtype == object else (-1, -2)
    empty, deleted = (tf.constant(np.full(keys.shape[1:], mark, keys.dtype)) for mark in marks)
    attrs |= {"value_dtype": values.dtype, "value_shape": values.shape[1:], "initial_num_buckets": 4}
    return make(empty_key=empty, deleted_key=deleted, **attrs)


def anonymous_dense(keys, values):
    return dense(keys, values, raw.AnonymousMutableDenseHashTable)


def of_vectors(keys, values, make=raw.MutableHashTableOfTensorsV2):
    return make(key_dtype=tf.as_dtype(keys.dtype), value_dtype=values.dtype, value_shape=values.shape[1:])


def anonymous_of_vectors(keys, values):
    return of_vectors(keys, values, raw.AnonymousMutableHashTableOfTensors)


@each_amount
@pytest.mark.parametrize(
    ("make", "keys", "values"),
    [
        (dense, PAIRS, sample((5, 3))),
        (anonymous_of_vectors, WORDS, sample((6, 2), "int64", 0, 99)),
        pytest.param(anonymous_dense, WORDS, sample((6,), "bool"), marks=LONG),
        pytest.param(dense, WORDS[[[0, 1], [1, 0], [2, 1], [0, 0]]], sample((4,), "float64"), marks=LONG),
        pytest.param(dense, np.int32([5, 9, -7, 5]), sample((4, 1)), marks=LONG),
        pytest.param(of_vectors, np.int64([5, 9, -7]), WORDS.reshape(3, 2), marks=LONG),
    ],
)
def test_changes(make, keys, values, known):
    def build(k, v):
        table = {"table_handle": make(keys, values)}

        def read():
            return [raw.LookupTableSizeV2(**table), raw.LookupTableFindV2(**table, keys=k, default_value=v[1])]

        return in_order(
            read,
            lambda: raw.LookupTableInsertV2(**table, keys=k, values=v), read,
            lambda: raw.LookupTableRemoveV2(**table, keys=k[:1]),
            lambda: raw.LookupTableFindV2(**table, keys=k, default_value=v[::-1]),
            lambda: raw.LookupTableFindV2(**table, keys=k[:0], default_value=v[0]),
        )  # fmt: skip

    check(build, keys, values, known=known, gradient=False)


def test_a_first_version_table_of_vectors():
    def build(keys, values):
        table = {
            "table_handle": raw.MutableHashTableOfTensors(key_dtype="string", value_dtype="float", value_shape=[2])
        }
        return in_order(
            lambda: raw.LookupTableImport(**table, keys=keys[:1], values=values[:1]),
            lambda: raw.LookupTableExport(**table, Tkeys="string", Tvalues="float"),
            lambda: raw.LookupTableFind(**table, keys=[keys, keys], default_value=[0.0, 1.0]),
        )

    check(build, ["a", "b"], sample((2, 2)), known=("ranks",), gradient=False)


@pytest.mark.parametrize(
    "keys",
    [
        WORDS[:5],
        *(pytest.param(keys, marks=LONG) for keys in (np.arange(-400, 400, 16), PAIRS[:4], WORDS[:4].reshape(2, 2))),
    ],
)
def test_tensorflow_finds_the_keys_in_exported_buckets(keys):
    values = sample((len(keys),))
    with tf.Graph().as_default() as graph:
        table = dense(keys, values)
        exported = in_order(
            lambda: raw.LookupTableInsertV2(table_handle=table, keys=keys, values=values),
            lambda: raw.LookupTableExportV2(table_handle=table, Tkeys=table.op.inputs[0].dtype, Tvalues="float"),
        )
    for engine in ENGINES:
        buckets = jg.Session(imported(graph), engine=engine).run([x.name for x in exported])
        theirs = anonymous_dense(keys, values)
        raw.LookupTableImportV2(table_handle=theirs, keys=buckets[0], values=buckets[1])
        assert_same(raw.LookupTableFindV2(table_handle=theirs, keys=keys, default_value=9.0).numpy(), values)


@pytest.mark.parametrize(
    ("queries", "match"), [([[-2, -2]], "deleted_key cannot be used"), ([[1, 2, 3]], "must have 2 elements")]
)
def test_faulty_keys(queries, match):
    def build(x):
        return raw.LookupTableFindV2(table_handle=dense(PAIRS, sample((5,))), keys=x, default_value=0.0)

    check_fails(build, np.int64(queries), match=match)


class Tables(tf.Module):
    def __init__(self, anonymous):
        kind, kinds = {"experimental_is_anonymous": anonymous}, tf.lookup.experimental
        self.pairs = kinds.DenseHashTable(tf.int64, tf.float32, [0.0, 1.0], [-1, -1], [-2, -2], 8, **kind)
        self.pairs.insert(PAIRS, sample((5, 2)))
        self.pairs.remove(PAIRS[1:2])
        self.counts = kinds.DenseHashTable(tf.string, tf.int64, 0, "<e>", "<d>", **kind)
        self.vectors = kinds.MutableHashTable(tf.string, tf.float32, [7.0, 8.0], **kind)
        self.vectors.insert(WORDS[:3], sample((3, 2)))
        self.fixed = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1, **kind)

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.int64), tf.TensorSpec([None], tf.string)])
    def __call__(self, pairs, words):
        self.counts.insert(words, self.counts.lookup(words) + 1)
        # This table starts empty in each call.
        seen = raw.AnonymousMutableHashTable(key_dtype=tf.string, value_dtype=tf.int64)
        before = raw.LookupTableSizeV2(table_handle=seen)
        raw.LookupTableInsertV2(table_handle=seen, keys=words, values=self.counts.lookup(words))
        found = {name: getattr(self, name).lookup(words) for name in ("counts", "vectors", "fixed")}
        return {
            **found,
            "pairs": self.pairs.lookup(pairs),
            "seen": tf.stack([before, raw.LookupTableSizeV2(table_handle=seen)]),
        }


@pytest.mark.parametrize(
    ("anonymous", "saves"),
    [
        pytest.param(*case, marks=mark)
        for case, mark in [((True, 1), pytest.mark.slow), ((False, 1), LONG), ((True, 2), LONG), ((False, 2), LONG)]
    ],
)
def test_saved_models(anonymous, saves, tmp_path):
    model, inputs = Tables(anonymous), {"pairs": PAIRS, "words": WORDS}
    for k in range(saves):
        tf.saved_model.save(model, tmp_path / str(k), model.__call__.get_concrete_function())
        model = tf.saved_model.load(tmp_path / str(k))
    expected = [model(**inputs) for _ in range(2)]
    graph = jg.load(tmp_path / str(saves - 1))
    jg.compile(graph).save(tmp_path / "m.jgm")
    for engine in ENGINES:
        compiled = jg.Model.load(tmp_path / "m.jgm", engine=engine)
        for want in expected:
            for name, got in compiled.run(inputs).items():
                assert_same(got, want[name].numpy(), what=name)
    frozen = jg.freeze(graph)
    feeds, fetches = frozen.signatures["serving_default"]
    results = run_exported(frozen, fetches.values(), {feeds[name]: value for name, value in inputs.items()})
    for name, got in zip(fetches, results, strict=True):
        assert_same(got, expected[0][name].numpy(), what=name)
