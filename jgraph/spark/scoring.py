"""Hands a model to the Spark module in the driver's JVM."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jgraph.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError
from jgraph.files import PathLike
from jgraph.runtime.model import Model, read_program
from jgraph.spark import driver
from jgraph.spark.jars import GET_SPARK

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession


def predict(
    df: "DataFrame",
    model: Model | PathLike,
    *,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    entry_point: str | None = None,
    batch_size: int = 256,
) -> "DataFrame":
    """`df` with a new column for each of `outputs`. The model is a Model, or the path of a `.jgm` file.

    `inputs` and `outputs` map the model's names to the names of columns. A model is refused if its rows affect each
    other, or if a run changes its state.
    """
    sql = _pyspark_sql()
    if driver.is_remote(df):
        raise UnimplementedError("predict needs a classic SparkSession. Over Spark Connect, use jg.spark.register.")
    if not isinstance(df, sql.DataFrame):
        raise InvalidArgumentError(f"df must be a Spark DataFrame, but is a {type(df).__name__}.")
    for what, pairs in {"inputs": inputs, "outputs": outputs}.items():
        if not isinstance(pairs, Mapping) or not all(isinstance(x, str) for pair in pairs.items() for x in pair):
            raise InvalidArgumentError(f"{what} must be a dict from the model's names to the names of columns.")
    with _request(model, list(inputs), list(outputs), entry_point, batch_size) as (request, file):
        with driver.classic(df.sparkSession, file) as call:
            java_df = df._jdf  # noqa: SLF001 (PySpark has no public way to its Java objects)
            scored = call.predict(java_df, json.dumps(request), list(inputs.values()), list(outputs.values()))
        return sql.DataFrame(scored, df.sparkSession)


def register(
    spark: "SparkSession",
    name: str,
    model: Model | PathLike,
    *,
    inputs: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    entry_point: str | None = None,
    batch_size: int = 256,
) -> Callable[..., "Column"]:
    """Make a model the session's function `name`, and return a Python function that calls that on columns.

    `inputs` lists the model's inputs in the order of the arguments, and is needed if it has several. The result is the
    one output in `outputs`, or a struct of several, which by default are all the model's.
    """
    sql = _pyspark_sql()
    if not hasattr(spark, "readStream"):
        raise InvalidArgumentError(f"spark must be a SparkSession, but is a {type(spark).__name__}.")
    if not isinstance(name, str):
        raise InvalidArgumentError(f"name must be the function's name, but is a {type(name).__name__}.")
    inputs, outputs = _names("inputs", inputs), _names("outputs", outputs)
    with _request(model, inputs, outputs, entry_point, batch_size) as (request, file):
        if driver.is_remote(spark):
            driver.register_remotely(spark, name, request, file)
        else:
            with driver.classic(spark, file) as call:
                call.register(driver.java_session(spark), name, json.dumps(request))
    return lambda *columns: sql.functions.call_function(name, *columns)


def _pyspark_sql() -> Any:
    try:
        import pyspark.sql.functions
    except ImportError:
        raise FailedPreconditionError(f"jgraph.spark needs pyspark. {GET_SPARK}") from None
    return pyspark.sql


def _names(what: str, given: object) -> list[str] | None:
    if given is None or isinstance(given, str):
        return None if given is None else [given]
    if not isinstance(given, Sequence) or not all(isinstance(name, str) for name in given):
        raise InvalidArgumentError(f"{what} must be one of the model's names, or a list of them.")
    return list(given)


@contextmanager
def _request(
    model: object, inputs: Sequence[str] | None, outputs: Sequence[str] | None, entry_point: object, batch_size: object
) -> Iterator[tuple[dict[str, Any], Path | None]]:
    """The fields of Java's `Request`, and a temporary file that holds the model unless Spark is to read it."""
    if not isinstance(model, Model | str | os.PathLike):
        raise InvalidArgumentError(f"model is a {type(model).__name__}. Give what `jg.compile` makes, or its file.")
    if not isinstance(entry_point, str | None):
        raise InvalidArgumentError(f"entry_point must be a name, but is {entry_point!r}.")
    if type(batch_size) is not int or not 0 < batch_size < 2**31:
        raise InvalidArgumentError(f"batch_size must be a positive int, but is {batch_size!r}.")
    request: dict[str, Any] = {"inputs": inputs, "outputs": outputs, "entryPoint": entry_point, "batchSize": batch_size}
    if not isinstance(model, Model):
        if os.path.isdir(model):
            raise InvalidArgumentError(f"{model} is a folder. Give the .jgm file that `jgraph compile` makes of it.")
        if not os.path.exists(model):
            yield request | {"path": os.fspath(model), "executors": [], "executorOptions": {}, "fallback": False}, None
            return
        model = Model(read_program(model))
    settings = model.context.load_options()
    request |= {
        "executors": settings["executors"],
        "executorOptions": dict(settings["executor_options"]),
        "fallback": settings["fallback"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        model.save(file := Path(scratch, "model.jgm"))
        yield request | {"path": driver.hadoop_path(file)}, file
