"""Real Spark, with two executor processes, on the loopback interface."""

import decimal
import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from optional import library
from processes import ROOT, run

import jgraph as jg
from jgraph import ops
from jgraph.graph import apply
from jgraph.spark import predict, register

pyspark = library("pyspark")
F = library("pyspark.sql.functions")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """Started without our jars, which `predict` adds, as to an earlier session. Kryo ignores Java's serialization."""
    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JGRAPH_CACHE", str(folder / "cache"))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # Executors write their logs under Spark's home.
        for name in ("bin", "jars", "python"):
            (folder / name).symlink_to(Path(pyspark.__file__).with_name(name))
        patch.setenv("SPARK_HOME", str(folder))
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.shuffle.partitions": "2",
        }
        with pyspark.sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as earlier:
            squared(earlier.range(1))
        session = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


def model_of(build, **inputs):
    graph = jg.Graph()
    feeds = {name: graph.placeholder(*spec, name=name) for name, spec in inputs.items()}
    return jg.compile(graph, feeds=feeds, fetches=build(**feeds))


def squared(df):
    return predict(df, model_of(lambda x: {"y": x * x}, x=("int64", [None])), inputs={"x": "id"}, outputs={"y": "y"})


def table(spark, text):
    return spark.sql(f"SELECT * FROM VALUES {text}").coalesce(1)


def column(df, name):
    return [row[0] for row in df.select(name).collect()]


def test_an_optional_input_needs_no_column(spark):
    g = jg.Graph()
    x, t = g.placeholder("int64", [None]), apply("PlaceholderWithDefault", g.constant([3], dtype="int64"), shape=[None])
    model = jg.compile(g, feeds={"x": x, "t": t}, fetches={"y": x * t})
    for inputs, expected in (({"x": "id"}, [0, 3, 6]), ({"x": "id", "t": "id"}, [0, 1, 4])):
        assert column(predict(spark.range(3).coalesce(1), model, inputs=inputs, outputs={"y": "y"}), "y") == expected
    register(spark, "scaled", model)
    assert spark.sql("SELECT scaled(2L)").first()[0] == 6


def test_columns_of_each_kind(spark, tmp_path):
    def build(x, n, text, flag):
        return {
            "sum": ops.reduce_sum(x, 1) + ops.cast(n, "float32"),
            "square": x[:, :, None] * x[:, None, :],
            "shout": text + "!",
            "not": ops.logical_not(flag),
            "bytes": ops.cast(ops.stack([n, n], 1), "uint8"),
        }

    model = model_of(
        build, x=("float32", [None, 2]), n=("int32", [None]), text=("string", [None]), flag=("bool", [None])
    )
    model.save(tmp_path / "m.jgm")
    df = table(
        spark,
        """(array(1D, 2D), 200L, 'é a', true, 1.50), (null, 1L, 'b', true, 2.50),
        (array(1D, null), 1L, 'c', true, null), (array(3D, 4D), null, 'd', true, 3.50),
        (array(-1D, 0D), 7L, '', false, 4.50) AS t(`a.b`, n, `te``xt`, flag, kept)""",
    )
    inputs = {"x": "a.b", "n:0": "n", "text": "te`xt", "flag": "flag"}
    scored = predict(
        df, tmp_path / "m.jgm", inputs=inputs, outputs={name: name for name in model.outputs}, batch_size=2
    )
    assert scored.columns == [*df.columns, "sum", "square", "shout", "not", "bytes"]
    rows = scored.collect()
    assert [row[:5] for row in rows] == [tuple(row) for row in df.collect()]
    assert [row[5:] for row in rows] == [
        (203, [[1, 2], [2, 4]], "é a!", False, [200, 200]),
        *[(None,) * 5] * 3,
        (6, [[1, 0], [0, 0]], "!", True, [7, 7]),
    ]
    assert scored.count() == 5
    assert column(scored.where("sum > 100"), "kept") == [decimal.Decimal("1.50")]


def test_the_manuals_examples(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model_of(lambda x: {"y": x + 1.0}, x=("float32", [None])).save("model.jgm")
    model = model_of(
        lambda age, city: {"label": city, "risk": age * 2.0}, age=("float32", [None]), city=("string", [None])
    )
    model.save("risk.jgm")
    names = {"spark": spark, "df": table(spark, "(0, 30, 'Oslo') AS t(features, years, town)")}
    names["df"].createOrReplaceTempView("customers")
    for code in re.findall(r"^```py\n(.*?)^```", (ROOT / "docs/spark.md").read_text(), re.DOTALL | re.MULTILINE):
        exec(code, names)
    assert [column(names[frame], "score") for frame in ("selected", "queried", "scored")] == [[1]] * 3
    assert names["assessed"].collect() == [("Oslo", 60)]


def test_spark_knows_what_the_result_reads(spark):
    spark.range(2, 3, 1, 1).write.saveAsTable("source")
    df = spark.table("source")
    scored = squared(df)
    with pytest.raises(pyspark.errors.AnalysisException, match="also being read from"):
        scored.write.mode("overwrite").saveAsTable("source")
    assert column(scored, df.id) == [2]
    assert column(scored.cache(), "y") == [4]
    spark.range(3, 4, 1, 1).write.insertInto("source")
    assert sorted(column(scored, "y")) == [4, 9]


def test_outputs_of_types_that_spark_lacks(spark):
    ends = {"int8": -128, "int16": -32768, "uint16": 65535, "uint32": 2**32 - 1, "float16": -2048, "bfloat16": 256}
    model = model_of(lambda x: {name: ops.cast(x * end, name) for name, end in ends.items()}, x=("int64", [None]))
    scored = predict(spark.range(1, 2), model, inputs={"x": "id"}, outputs={name: name for name in ends})
    assert scored.first().asDict() == {"id": 1, **ends}


@pytest.mark.parametrize(
    ("spec", "message"), [(("int64", []), "make it a constant"), (("float16", [None]), "cast it in the model")]
)
def test_an_input_that_no_column_can_feed(spark, spec, message):
    with pytest.raises(jg.InvalidArgumentError, match=message):
        predict(spark.range(1), model_of(lambda x: {"y": x}, x=spec), inputs={"x": "id"}, outputs={"y": "y"})


def test_a_saved_model_must_be_compiled_first(spark, tmp_path):
    with pytest.raises(jg.InvalidArgumentError, match="jgraph compile"):
        predict(spark.range(1), tmp_path, inputs={"x": "id"}, outputs={"y": "y"})


def test_ml_vectors(spark):
    from pyspark.ml.feature import VectorAssembler

    df = table(spark, "(1, 2, 3, 4, 5, 6), (0, 0, 0, 0, 9, 0) AS t(a, b, c, d, e, f)")
    df = VectorAssembler(inputCols=df.columns, outputCol="v").transform(df)
    assert [type(vector).__name__ for vector in column(df, "v")] == ["DenseVector", "SparseVector"]
    model = model_of(lambda x: {"y": x * 2.0}, x=("float32", [None, 2, 3]))
    scored = predict(df, model, inputs={"x": "v"}, outputs={"y": "y"})
    assert column(scored, "y") == [[[2, 4, 6], [8, 10, 12]], [[0, 0, 0], [0, 18, 0]]]
    assert column(scored, "v") == column(df, "v")


def test_rows_of_different_lengths_keep_their_order(spark):
    df = spark.range(50).select("id", F.array_repeat("id", (F.col("id") % 4).cast("int")).alias("ids"))
    model = model_of(lambda x: {"y": ops.reduce_sum(x, 1)}, x=("int64", [None, None]))
    assert column(predict(df, model, inputs={"x": "ids"}, outputs={"y": "y"}), "y") == [k * (k % 4) for k in range(50)]


def test_a_model_of_one_row_takes_them_one_by_one(spark):
    model = model_of(lambda x: {"y": x + 1.0}, x=("float64", [1, 1]))
    assert column(predict(spark.range(3), model, inputs={"x": "id"}, outputs={"y": "y"}), "y") == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        ({"x": "text"}, {"y": "y"}, r"column 'text' \(array<string>\) does not fit the input 'x'"),
        ({"x": "real"}, {"y": "y"}, r"column 'real' \(array<double>\) does not fit .* Cast it"),
        ({"x": "id"}, {"y": "y"}, r"column 'id' .* needs values of shape \[2\]"),
        ({"x": "idz"}, {"y": "y"}, "no column 'idz'"),
        ({"x": "s.ids"}, {"y": "y"}, "a struct's field"),
        ({"ids": "x"}, {"y": "y"}, "no input 'ids'.* not columns"),
        ({}, {"y": "y"}, r"needs a column for each of \[x\]"),
        ({"x": "ids"}, {"y": "ID"}, "already a column 'ID'"),
        ({"x": "ids"}, {"total": "t"}, "output 'total' .* cannot be the column 't'"),
        ({"x": ["ids"]}, {"y": "y"}, "inputs must be a dict"),
    ],
)
def test_a_misfit_is_refused_on_the_driver(spark, inputs, outputs, message):
    df = table(spark, "(1, array(1, 2), array(1D, 2D), array('a', 'b')) AS t(id, ids, real, text)")
    model = model_of(lambda x: {"y": x, "total": ops.reduce_sum(x)}, x=("int32", [None, 2]))
    with pytest.raises(jg.InvalidArgumentError, match=message):
        predict(df, model, inputs=inputs, outputs=outputs)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("array(1, 2, 3)", r"column 'ids' has a value of shape \[3\]"),
        ("array(array(1), array(2, 3))", "column 'ids' has arrays of different lengths"),
        ("array(1, 128)", "column 'ids' has the value 128, which is out of range"),
    ],
)
def test_a_bad_value_names_its_column(spark, value, message):
    model = model_of(lambda x: {"y": x}, x=("int8", [None, 2, 1]))
    with pytest.raises(Exception, match=message):
        predict(table(spark, f"({value}) AS t(ids)"), model, inputs={"x": "ids"}, outputs={"y": "y"}).collect()


def scores(df, model, source="id", **options):
    return predict(df, model, inputs={"x": source}, outputs={"y": "y"}, **options)


def batch_size_of(x):
    return ops.cast(ops.shape(x)[0], x.dtype)


def training_batch_norm(x):
    mean, variance = ops.moments(x, [0])
    return ops.batch_normalization(x, mean, variance, 0.0, 1.0, 1e-3)


def occurrences(x):
    _, positions, counts = ops.unique_with_counts(x)
    return ops.gather(counts, positions)


MIXING = {
    "mean": (lambda x: x - ops.reduce_mean(x), "other rows"),
    "maximum": (lambda x: x / ops.reduce_max(x), "other rows"),
    "softmax": (ops.softmax, "other rows"),
    "cumsum": (ops.cumsum, "other rows|position"),
    "sort": (ops.sort, "other rows"),
    "reverse": (lambda x: ops.reverse(x, [0]), "other rows"),
    "roll": (lambda x: ops.roll(x, 1, 0), "other rows"),
    "gather": (lambda x: x + x[0], "other rows"),
    "second row": (lambda x: x + x[1], "fails without the others"),
    "product": (lambda x: ((x[:, None] @ x[None, :]) @ x[:, None])[:, 0], "other rows"),
    "batch norm": (training_batch_norm, "other rows"),
    "batch size": (lambda x: x / batch_size_of(x), "size of its batch"),
    "position": (lambda x: x + ops.cast(ops.range(ops.shape(x)[0]), "float32"), "position"),
    "label": (lambda x: ops.as_string(x > ops.reduce_mean(x)), "other rows"),
    "width": (lambda x: x[:, None] + ops.zeros_like(x), "other rows|size of its batch"),
    "missing values only": (lambda x: ops.where(ops.is_nan(x), x[0], x), "other rows"),
    "repeated values only": (occurrences, "other rows|size of its batch"),
    "large values only": (lambda x: ops.where(x > 1000.0, x - ops.reduce_mean(x), x), "other rows"),
}


@pytest.mark.parametrize("kind", MIXING)
def test_a_model_whose_rows_affect_each_other_is_refused(spark, kind):
    build, evidence = MIXING[kind]
    with pytest.raises(jg.InvalidArgumentError, match=f"rows affect each other.*({evidence}).*batch size to 1"):
        scores(spark.range(1), model_of(lambda x: {"y": build(x)}, x=("float32", [None])))


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda x: ops.where(ops.equal(x, 777.0), x - x[0], x), id="one early row"),
        pytest.param(lambda x: ops.where(ops.reduce_any(ops.equal(x, 4321.0)), x + 1.0, x), id="one late batch"),
        pytest.param(lambda x: ops.where(ops.equal(x, 4321.0), -ops.reduce_mean(x), x), id="one extreme row"),
        pytest.param(lambda x: ops.where(ops.equal(x, 4321.0), ops.reduce_mean(x), x), id="one unremarkable row"),
    ],
)
def test_mixing_that_only_the_real_data_shows_leaves_each_row_its_score_alone(spark, build):
    model = model_of(lambda x: {"y": build(x)}, x=("float32", [None]))
    alone = [model.run({"x": np.float32([k])})["y"].item() for k in range(5000)]
    assert column(scores(spark.range(0, 5000, 1, 1), model), "y") == alone


def test_a_batch_size_of_one_scores_each_row_alone(spark):
    model = model_of(lambda x: {"y": x + ops.reduce_sum(x)}, x=("int64", [None]))
    assert column(scores(spark.range(4), model, batch_size=1), "y") == [0, 2, 4, 6]


def test_a_difference_that_could_be_rounding_gives_way_to_the_rows_alone(spark):
    model = model_of(lambda x: {"y": x * (1.0 + 1e-9 * batch_size_of(x))}, x=("float64", [None]))
    assert column(scores(spark.range(100, 110), model), "y") == [k * (1 + 1e-9) for k in range(100, 110)]


def test_only_the_chosen_outputs_must_keep_rows_apart(spark):
    model = model_of(lambda x: {"y": x * 2, "running": ops.cumsum(x)}, x=("int64", [None]))
    assert column(scores(spark.range(3), model), "y") == [0, 2, 4]


def counted(x):
    return x + x.graph.variable(0.0).assign_add(1.0)


def counted_but_not_yet_shown(x):
    return ops.where(x.graph.variable(0.0).assign_add(1.0) > 1e6, -x, x)


def noise(x):
    return x + ops.random_uniform(ops.shape(x))


def seeded_noise(x):
    return x + ops.random_uniform(ops.shape(x), seed=1)


@pytest.mark.parametrize("batch_size", [1, 256])
@pytest.mark.parametrize("build", [counted, counted_but_not_yet_shown, noise, seeded_noise])
def test_a_model_that_changes_its_state_is_refused(spark, build, batch_size):
    with pytest.raises(jg.InvalidArgumentError, match="changes its state"):
        scores(spark.range(1), model_of(lambda x: {"y": build(x)}, x=("float32", [None])), batch_size=batch_size)


def test_state_that_only_the_real_data_changes_is_refused(spark):
    def build(x):
        seen = x.graph.variable(0.0)
        (count,) = x.graph.cond(ops.reduce_any(ops.equal(x, 777.0)), lambda _: [seen.assign_add(1.0)], lambda _: [0.0])
        return {"y": ops.where(count > 1e6, -x, x)}

    with pytest.raises(jg.InvalidArgumentError, match="changes its state"):
        scores(spark.range(1000), model_of(build, x=("float32", [None])))


def weights(*shape):
    return (np.random.default_rng(0).normal(size=shape) / np.sqrt(shape[0])).astype("f4")


def recurrent(x):
    steps = ops.transpose(ops.reshape(x, [ops.shape(x)[0], 4, 8]), [1, 0, 2])
    start = [0, ops.zeros([ops.shape(x)[0], 16])]
    _, state = x.graph.while_loop(
        start,
        lambda _, loop: loop[0] < 4,
        lambda _, loop: [loop[0] + 1, ops.tanh(steps[loop[0]] @ weights(8, 16) + loop[1] @ weights(16, 16))],
    )
    return ops.ensure_shape(state, [None, 16])


def attention(x):
    tokens = ops.reshape(ops.reshape(x, [-1, 8]) @ weights(8, 8), [-1, 4, 8])
    return ops.softmax(tokens @ ops.transpose(tokens, [0, 2, 1])) @ tokens


def cancelling(x):
    return (x @ weights(32, 64) + 1e4) @ weights(64, 3) - 1e4 * weights(64, 3).sum(0)


@pytest.mark.parametrize("build", [recurrent, attention, cancelling, lambda x: ops.argmax(x @ weights(32, 9), 1)])
def test_ordinary_models_are_accepted(spark, build):
    model = model_of(lambda x: {"y": build(x)}, x=("float32", [None, 32]))
    df = spark.range(0, 1500, 1, 1).select(F.array(*(F.randn(k).cast("float") for k in range(32))).alias("x"))
    x, y = map(np.array, zip(*scores(df, model, "x").collect(), strict=True))
    np.testing.assert_allclose(y, model.run({"x": x.astype("f4")})["y"], rtol=1e-5, atol=1e-6)


def test_a_text_model_with_sparse_ops_is_accepted(spark):
    def build(x):
        indices, words, _ = ops.string_split(x)
        lengths = ops.cast(ops.string_length(words), "float32")
        return {"y": ops.unsorted_segment_sum(lengths, indices[:, 0], ops.shape(x)[0])}

    df = spark.range(0, 600, 1, 1).select(F.expr("repeat('abc ', id % 5)").alias("text"))
    assert column(scores(df, model_of(build, x=("string", [None])), "text"), "y") == [k % 5 * 3 for k in range(600)]


@pytest.fixture
def files(spark, tmp_path):
    """Several files to a partition, none of which ends where a batch does."""
    for k in range(6):
        (tmp_path / f"{k}.csv").write_text("".join(f"{k * 1000 + row}\n" for row in range(100 + 77 * k)))
    return spark.read.schema("id long").csv(str(tmp_path))


def by_spark(df):
    return df.withColumn("y", F.col("id") * F.col("id"))


def with_origin(df, prefix):
    parts = {"name": F.input_file_name(), "start": F.input_file_block_start(), "length": F.input_file_block_length()}
    parts["metadata"] = F.col("_metadata.file_name")
    return df.withColumns({prefix + name: part for name, part in parts.items()})


def test_a_row_keeps_its_file_before_and_after(files):
    got, expected = (with_origin(step(with_origin(files, "a")), "b").collect() for step in (squared, by_spark))
    assert got == expected
    assert all(row.aname == row.bname and row.bname.endswith(f"/{row.id // 1000}.csv") for row in got)


def test_rows_keep_their_ids_and_order(spark):
    df = (
        spark.range(0, 700, 1, 3)
        .withColumn("before", F.monotonically_increasing_id())
        .sortWithinPartitions(-F.col("id"))
    )
    got, expected = (step(df).withColumn("after", F.monotonically_increasing_id()) for step in (squared, by_spark))
    assert got.collect() == expected.collect()


@pytest.mark.parametrize(("action", "count"), [(lambda df: df.collect(), 600), (lambda df: df.take(3), 3)])
def test_observed_metrics_arrive(spark, action, count):
    seen = pyspark.sql.Observation()
    action(squared(spark.range(0, 600, 1, 1).observe(seen, F.count("id").alias("n"))))
    assert seen.get == {"n": count}


def plan_of(df):
    return df._jdf.queryExecution().executedPlan().toString()


def test_hints_partitioning_and_column_metadata_are_kept(spark):
    df = spark.range(10**9).select(F.col("id").alias("id", metadata={"unit": "m"}))
    assert squared(df).schema["id"].metadata == {"unit": "m"}
    assert "BroadcastHashJoin" in plan_of(squared(df.hint("broadcast")).join(spark.range(10**9), "id"))
    assert plan_of(squared(df.repartition("id")).groupBy("id").sum("y")).count("Exchange") == 1


def test_the_data_is_read_when_an_action_runs_and_from_its_cache(spark):
    df = spark.range(3).withColumn("n", F.col("id") + 1)
    scored = squared(df)
    df.cache()
    assert "InMemoryTableScan" in plan_of(scored.select("y", "n"))
    assert column(scored, "y") == [0, 1, 4]
    df.unpersist()


def test_rows_and_outputs_that_are_not_used_are_not_scored(spark, tmp_path):
    """The ids from 128 on do not fit the model."""
    spark.range(0, 300, 1, 1).withColumn("part", F.col("id") % 2).write.parquet(str(tmp_path / "data"))
    scored = scores(spark.read.parquet(str(tmp_path / "data")), model_of(lambda x: {"y": x}, x=("int8", [None])))
    filtered = scored.where("y > 125").where("id < 128")
    assert column(filtered, "y") == [126, 127]
    assert re.search(r"PushedFilters: .*LessThan\(id,128\)", plan_of(filtered))
    assert [row.y for row in scored.take(2)] == [0, 1]
    assert scored.count() == len(scored.drop("y").collect()) == 300


def test_a_result_can_be_joined_united_and_scored_again(spark):
    scored = squared(spark.range(4))
    pairs = scored.alias("a").join(scored.alias("b"), F.col("a.y") == F.col("b.id")).select("a.id", "b.y")
    assert sorted(pairs.collect()) == [(0, 0), (1, 1)]
    assert column(scored.union(scored).where("y > 1"), "y") == [4, 9, 4, 9]
    assert column(squared(scored.select(F.col("y").alias("id"))).where("id > 1"), "y") == [16, 81]
    scored.createOrReplaceTempView("scored")
    assert spark.sql("SELECT id FROM scored WHERE y = (SELECT max(y) FROM scored)").collect() == [(3,)]


@pytest.fixture(scope="module")
def square(spark):
    """It takes only the numbers below 128, so a query fails if it scores rows that it should not."""
    model = model_of(lambda x: {"y": ops.square(ops.cast(x, "int64"))}, x=("int8", [None]))
    spark.sql("CREATE TEMPORARY VIEW few AS SELECT id FROM range(0, 100, 1, 1)")
    spark.sql("CREATE TEMPORARY VIEW many AS SELECT id FROM range(0, 300, 1, 1)")
    return register(spark, "square", model)


@pytest.mark.parametrize(
    ("query", "batched"),
    [
        ("SELECT square(id), square(id) + 1, square(id + 1), square(square(id % 11)), square(3) FROM few", 4),
        ("SELECT id FROM many WHERE square(id) % 7 = 2 AND id < 128", 1),
        ("SELECT square(id) FROM many LIMIT 3", 1),
        ("SELECT sum(square(id)), max(square(id)) FROM few", 1),
        ("SELECT square(id % 3), square(count(*)) FROM few GROUP BY square(id % 3)", 1),
        ("SELECT id, square(id), sum(square(id)) FROM few GROUP BY id", 1),
        ("SELECT square(IF(id % 2 = 0, id, NULL)), square(monotonically_increasing_id()) FROM few", 2),
        ("SELECT IF(id < 128, square(id), 0), id > 127 OR square(id) > 9 FROM many", 0),
        ("SELECT sum(square(id)) FILTER (WHERE id < 128) FROM many", 0),
        ("SELECT transform(array(id, 2), x -> square(x)) FROM few", 0),
        ("SELECT * FROM few a JOIN few b ON square(a.id) = b.id", 0),
        ("SELECT id, (SELECT sum(square(b.id)) FROM few b WHERE b.id % 5 = a.id) FROM few a", 1),
    ],
)
def test_a_function_gives_what_sparks_own_arithmetic_does(spark, square, query, batched):
    scored = spark.sql(query)
    assert plan_of(scored).count("jgraph.predict") == batched
    assert sorted(scored.collect(), key=str) == sorted(spark.sql(by_arithmetic(query)).collect(), key=str)


def by_arithmetic(query):
    """The query with `CAST(pow(X, 2) AS long)` for each `square(X)`."""
    while (start := query.rfind("square(")) >= 0:
        end = next(
            k for k in range(start + 8, len(query) + 1) if query.count("(", start, k) == query.count(")", start, k)
        )
        query = f"{query[:start]}CAST(pow({query[start + 7 : end - 1]}, 2) AS long){query[end:]}"
    return query


def test_a_function_of_several_inputs_and_outputs_is_the_same_batched_or_not(spark):
    def build(x, text):
        return {"twice": x * 2.0, "shout": text + "!", "running": ops.cumsum(x)}

    model = model_of(build, x=("float32", [None, None]), text=("string", [None]))
    both = register(spark, "both_of", model, inputs=["text", "x"], outputs=["shout", "twice"])
    df = table(spark, "(array(1.5, 2), 'é'), (null, 'b'), (array(3), 'c') AS t(x, text)").sortWithinPartitions("text")
    expected = [(None, None), ("c!", [6]), ("é!", [3, 4])]
    assert column(df.select(both("text", "x").alias("y")), "y") == expected
    assert column(df.select(F.when(df.text != "", both(df.text, df.x)).alias("y")), "y") == expected
    assert "jgraph.predict[twice]" in plan_of(df.select(both("text", "x").twice))


def test_a_function_never_lets_rows_affect_each_other(spark):
    def registered(build, **options):
        return register(spark, "mixing", model_of(lambda x: {"y": build(x)}, x=("float32", [None])), **options)("id")

    df = spark.range(4300, 4400, 1, 1)
    for build, message in ((ops.cumsum, "rows affect each other"), (noise, "changes its state")):
        with pytest.raises(pyspark.errors.IllegalArgumentException, match=message):
            df.select(registered(build))
    for alone in (
        lambda: registered(ops.cumsum, batch_size=1),
        lambda: registered(lambda x: ops.where(ops.equal(x, 4321.0), ops.reduce_mean(x), x)),
    ):
        assert column(df.select(alone().alias("y")), "y") == list(range(4300, 4400))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"inputs": None}, jg.InvalidArgumentError, r"inputs \[a, b\]. List them in the order"),
        ({"inputs": "a"}, jg.InvalidArgumentError, r"a column for each of \[b\]"),
        ({"inputs": {"a": "b"}}, jg.InvalidArgumentError, "a list of them"),
        ({"outputs": "z"}, jg.InvalidArgumentError, "no output 'z'"),
        ({"name": "a.b"}, jg.InvalidArgumentError, "cannot name a function"),
        ({"model": "absent.jgm"}, jg.NotFoundError, "absent.jgm: Spark finds no such file"),
        ({"model": "nosuch:/m.jgm"}, jg.InvalidArgumentError, "nosuch:/m.jgm: Spark cannot read it"),
        ({"model": Path(__file__).as_uri()}, jg.InvalidArgumentError, "test_spark.py: "),
        ({"model": Path(__file__).parent.as_uri()}, jg.InvalidArgumentError, "is a folder"),
    ],
)
def test_a_refused_model_leaves_the_old_function(spark, square, options, error, message):
    model = model_of(lambda a, b: {"y": a - b}, a=("int64", [None]), b=("int64", [None]))
    with pytest.raises(error, match=message):
        register(spark, **{"name": "square", "model": model, "inputs": ["a", "b"], **options})
    assert spark.sql("SELECT square(3)").first() == (9,)


def test_wrong_arguments_are_refused_before_any_task(spark, square):
    for arguments, message in ((["id", "id"], "but is given 2"), ([F.lit("a")], "does not fit the input 'x'")):
        with pytest.raises(pyspark.errors.IllegalArgumentException, match=message):
            spark.range(1).select(square(*arguments))


def test_a_model_is_read_from_the_sessions_file_systems(spark, tmp_path):
    model_of(lambda x: {"y": x + 1}, x=("int64", [None])).save(tmp_path / "my model.jgm")
    spark.conf.set("fs.viewfs.mounttable.store.link./models", tmp_path.as_uri())
    path = "viewfs://store/models/my model.jgm"
    scored, function = scores(spark.range(2), path), register(spark, "next_of", path)
    (tmp_path / "my model.jgm").unlink()
    assert scored.select("y", function("y")).collect() == [(1, 2), (2, 3)]


def test_a_stream_is_scored_in_batches(spark, square, tmp_path):
    for k in range(2):
        (tmp_path / f"{k}.csv").write_text("".join(f"{k * 50 + row}\n" for row in range(50)))
    stream = spark.readStream.schema("id long").option("maxFilesPerTrigger", 1).csv(str(tmp_path))
    writer = squared(stream).select("id", "y", square("id")).writeStream.format("memory").queryName("streamed")
    query = writer.trigger(availableNow=True).start()
    assert query.awaitTermination(120)
    assert sorted(spark.table("streamed").collect()) == [(k, k * k, k * k) for k in range(100)]
    assert query._jsq.explainInternal(False).count("jgraph.predict") == 2


def executors(spark):
    """The processes that this session's JVM has started."""
    children = spark._jvm.java.lang.ProcessHandle.current().pid()
    listed = run("pgrep", "-P", children, "-f", "CoarseGrainedExecutorBackend").stdout
    return [int(pid) for pid in listed.split()]


def test_a_million_rows_equal_a_local_run_though_an_executor_is_killed(spark, tmp_path):
    rng, count, partitions = np.random.default_rng(0), 1_000_000, 16

    def classifier(x):
        for k, width in enumerate((128, 64, 10)):
            weights = rng.normal(size=(x.shape[1], width)) / np.sqrt(x.shape[1])
            x = (ops.relu(x) if k else x) @ weights.astype("f4") + rng.normal(size=width).astype("f4")
        return {"y": ops.softmax(x)}

    model = model_of(classifier, x=("float32", [None, 64]))
    features = [((F.col("id") * (k + 1) % 1000003 - 500001) / 2**18).cast("float") for k in range(64)]
    df = spark.range(0, count, 1, partitions).select("id", F.array(*features).alias("x"))
    scored = predict(df, model, inputs={"x": "x"}, outputs={"y": "y"}).select("id", "y")
    assert "Python" not in scored._jdf.queryExecution().executedPlan().toString()
    tracker, victims = spark.sparkContext.statusTracker(), executors(spark)
    assert len(victims) == 2
    with ThreadPoolExecutor(1) as pool:
        job, done = pool.submit(scored.write.parquet, str(tmp_path / "out")), 0
        while done < 3 and not job.done():
            time.sleep(0.01)
            done = sum(
                info.numCompletedTasks for info in map(tracker.getStageInfo, tracker.getActiveStageIds()) if info
            )
        os.kill(victims[0], signal.SIGKILL)
        job.result()
    assert 3 <= done < partitions - 2
    written = library("pyarrow.parquet").read_table(tmp_path / "out").sort_by("id")
    np.testing.assert_array_equal(written["id"], np.arange(count))
    got = written["y"].combine_chunks().flatten().to_numpy().reshape(count, 10)
    for start in range(0, count, 100_000):
        ids = np.arange(start, start + 100_000)[:, None]
        x = ((ids * np.arange(1, 65) % 1000003 - 500001) / 2**18).astype("f4")
        np.testing.assert_array_equal(got[start : start + 100_000], model.run({"x": x})["y"])
    logs = Path(os.environ["SPARK_HOME"], "work")
    loads = [
        [line for line in log.read_text().splitlines() if "Loading the model" in line] for log in logs.rglob("stderr")
    ]
    assert sum(map(bool, loads)) >= 2
    assert all(len({line.split("Loading")[1] for line in lines}) == len(lines) for lines in loads)


def test_from_java_with_the_jars_that_the_command_prints(spark, tmp_path):
    jars = run("jgraph", "classpath", "--spark").stdout.strip().split(",")
    model_of(lambda x: {"y": x * x}, x=("int64", [None])).save(tmp_path / "square.jgm")
    classpath = os.pathsep.join([*jars, str(Path(pyspark.__file__).with_name("jars") / "*")])
    source, opened = Path(__file__).with_name("Squares.java"), "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED"
    assert "[0,0,0,0], [1,1,1,1], [2,4,16,4]" in run("java", opened, "-cp", classpath, source, cwd=tmp_path).stdout
