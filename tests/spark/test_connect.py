"""A Spark Connect server on the loopback interface, which starts without jgraph's jars, and its clients."""

import os
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from optional import library
from processes import run

import jgraph as jg
from jgraph import ops
from jgraph.spark.jars import spark_jars

pyspark = library("pyspark")
pytestmark = pytest.mark.long
HOME = Path(pyspark.__file__).parent


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.ui.enabled": "false",
    }
    command = [HOME / "bin" / "spark-submit", "--master", "local-cluster[1,1,1024]"]
    command += [f"--conf={name}={value}" for name, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        patch.setenv("JGRAPH_CACHE", str(folder / "cache"))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # The executor writes its log under Spark's home.
        for name in ("bin", "jars", "python"):
            (folder / name).symlink_to(HOME / name)
        patch.setenv("SPARK_HOME", str(folder))
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
            try:
                while "Spark Connect server started" not in (text := (folder / "log").read_text()):
                    assert server.poll() is None, text
                    time.sleep(0.2)
                yield f"sc://127.0.0.1:{port}"
            finally:
                server.terminate()


@pytest.fixture(scope="module")
def spark(address):
    with pytest.MonkeyPatch.context() as patch:
        # PySpark would set this for good, and later tests may start classic sessions.
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
        session = pyspark.sql.SparkSession.builder.remote(address).create()
        yield session
        session.stop()


def model_of(build):
    graph = jg.Graph()
    x = graph.placeholder("int64", [None], name="x")
    return jg.compile(graph, feeds={"x": x}, fetches={"y": build(x)})


@pytest.fixture
def square_file(tmp_path):
    model_of(ops.square).save(tmp_path / "square.jgm")
    return tmp_path / "square.jgm"


def test_a_model_of_several_pieces_in_select_and_in_sql(spark, capsys):
    table = np.random.default_rng(0).integers(2**62, size=400_000)
    look_up = jg.spark.register(spark, "look_up", model_of(lambda x: ops.gather(x.graph.constant(table), x)))
    selected = spark.range(0, len(table), 1000).select(look_up("id"))
    assert [row[0] for row in selected.collect()] == table[::1000].tolist()
    selected.explain()
    assert "jgraph.predict" in capsys.readouterr().out
    assert spark.sql("SELECT IF(id > 0, look_up(id - 1), 0) FROM range(2)").collect() == [(0,), (table[0],)]


def test_a_path_of_the_server_in_a_stream(spark, square_file, tmp_path):
    square = jg.spark.register(spark, "square", square_file.as_uri())
    spark.range(5).write.parquet(str(tmp_path / "data"))
    stream = spark.readStream.schema("id long").parquet(str(tmp_path / "data")).select(square("id"))
    assert (
        stream.writeStream.format("memory")
        .queryName("squares")
        .trigger(availableNow=True)
        .start()
        .awaitTermination(120)
    )
    assert sorted(spark.table("squares").collect()) == [(k * k,) for k in range(5)]


def test_refusals(spark, square_file):
    with pytest.raises(jg.NotFoundError, match=r"^absent.jgm: Spark finds no such file\. Check the path\.$"):
        jg.spark.register(spark, "f", "absent.jgm")
    with pytest.raises(jg.InvalidArgumentError, match=r"^The model has no output 'z'"):
        jg.spark.register(spark, "f", square_file, outputs="z")
    with pytest.raises(jg.UnimplementedError, match=r"use jg\.spark\.register"):
        jg.spark.predict(spark.range(1), square_file, inputs={"x": "id"}, outputs={"y": "y"})
    running = jg.spark.register(spark, "running", model_of(ops.cumsum))
    with pytest.raises(pyspark.errors.IllegalArgumentException, match="rows affect each other"):
        spark.range(3).select(running("id")).collect()


def test_from_java(address, square_file):
    """The class path is that of a client, without the classes that plan and run a query."""
    engine = ("spark-sql_", "spark-catalyst", "spark-connect_", "spark-hive", "hadoop")
    libraries = [path for path in (HOME / "jars").glob("*.jar") if not path.name.startswith(engine)]
    client = (HOME / "jars" / "connect-repl").glob("spark-connect-client-jvm*.jar")
    classpath = os.pathsep.join(map(str, [*spark_jars(), *client, *libraries]))
    command = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", classpath]
    printed = run(
        *command, Path(__file__).with_name("ConnectedSquares.java"), address, square_file, *spark_jars()
    ).stdout
    assert "The server lacks jgraph's jars" in printed
    assert "[[4,9], [9,16]]" in printed
