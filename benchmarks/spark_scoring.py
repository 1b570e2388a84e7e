"""Scores a million rows on two Spark executors, in each of jgraph's ways and with a pandas UDF that calls TensorFlow.

    python benchmarks/spark_scoring.py CASE_FOLDER

The case, as speed.py describes it, is a frozen graph from one float32 matrix to another. The rows are cached first,
but a streaming query reads them from Parquet files, and its time includes its start. The driver is also a Spark Connect
server on the loopback interface. Each contender has one thread a task, and all write their ids and results to Spark's
no-op sink. They take turns, after a round of warm-up, and a time is the median. It needs
`pip install '.[bench,spark-connect]'`.
"""

import argparse
import json
import os
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.connect.session import SparkSession as ConnectSession

import jgraph as jg


def tensorflow_udf(graph_def: Any, feed: str, fetch: str) -> Any:
    @functions.pandas_udf("array<float>")
    def score(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        import tensorflow.compat.v1 as tf

        # Spark reuses its Python workers, so each opens one Session.
        if not hasattr(tf, "kept_session"):
            with tf.Graph().as_default() as graph:
                tf.import_graph_def(tf.GraphDef.FromString(graph_def.value), name="")
            config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
            tf.kept_session = tf.Session(graph=graph, config=config)
        for batch in batches:
            rows = np.concatenate(batch.to_numpy()).reshape(len(batch), -1)
            yield pd.Series(list(tf.kept_session.run(fetch, {feed: rows})))

    return score


def seconds(df: DataFrame) -> float:
    start = time.perf_counter()
    if df.isStreaming:
        df.writeStream.format("noop").trigger(availableNow=True).start().awaitTermination()
    else:
        df.write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


def compare(spark: SparkSession, client: ConnectSession, folder: Path, scratch: str, count: int, rounds: int) -> None:
    case = json.loads((folder / "case.json").read_text())
    (feed,), (fetch,), file = case["feeds"], case["fetches"], folder / case["model"]
    model = jg.compile(jg.load(file), feeds=[feed], fetches=[fetch])
    features = [functions.randn(k).cast("float") for k in range(model.inputs[feed].shape[1])]
    rows = spark.range(0, count, 1, 4).select("id", functions.array(*features).alias("x")).cache()
    udf = tensorflow_udf(spark.sparkContext.broadcast(file.read_bytes()), feed, fetch)
    rows.createGlobalTempView("scored")
    rows.write.parquet(f"{scratch}/rows")
    stream = spark.readStream.schema(rows.schema).parquet(f"{scratch}/rows")
    for session in (spark, client):
        jg.spark.register(session, "score", model)

    def predicted(df: DataFrame) -> DataFrame:
        return jg.spark.predict(df, model, inputs={feed: "x"}, outputs={fetch: "y"}).select("id", "y")

    contenders = {
        "pandas UDF with TensorFlow": rows.select("id", udf("x").alias("y")),
        "predict": predicted(rows),
        "function": rows.selectExpr("id", "score(x) AS y"),
        "function through Spark Connect": client.sql("SELECT id, score(x) AS y FROM global_temp.scored"),
        "predict in a streaming query": predicted(stream),
        "function in a streaming query": stream.selectExpr("id", "score(x) AS y"),
    }
    batch = [df.where("id < 1000").orderBy("id") for df in contenders.values() if not df.isStreaming]
    theirs, *ours = ([row.y for row in df.collect()] for df in batch)
    for results in ours:
        np.testing.assert_allclose(results, theirs, rtol=1e-4, atol=1e-7)
    timings = [[seconds(df) for df in contenders.values()] for _ in range(1 + rounds)][1:]
    medians = [statistics.median(times) for times in zip(*timings, strict=True)]
    print("| Contender | Rows a second | Ratio |\n|---|---|---|")
    for name, median in zip(contenders, medians, strict=True):
        print(f"| {name} | {count / median:,.0f} | {medians[0] / median:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.executor.memory": "2g"}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings |= {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    builder = SparkSession.builder.master("local-cluster[2,1,2048]").config(map=settings)
    with tempfile.TemporaryDirectory() as scratch, builder.getOrCreate() as classic:
        remote = ConnectSession(f"sc://127.0.0.1:{port}")
        compare(classic, remote, arguments.case, scratch, arguments.rows, arguments.rounds)
        remote.stop()
