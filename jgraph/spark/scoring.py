"""Hands a DataFrame and a model to the Spark module in the driver's JVM."""

import contextlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jgraph.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError
from jgraph.files import PathLike
from jgraph.runtime.model import Model, read_program
from jgraph.spark.jars import GET_SPARK, spark_jars

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_CALL = "dev.jgraph.spark.PythonCall"
_REFUSALS = {
    "java.lang.IllegalArgumentException": InvalidArgumentError,
    "java.lang.UnsupportedOperationException": UnimplementedError,
}
_given_jars: set[str] = set()


def predict(
    df: "DataFrame",
    model: Model | PathLike,
    *,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    entry_point: str | None = None,
    batch_size: int = 256,
) -> "DataFrame":
    """`df` with a new column for each of `outputs`. The model is a Model, or a `.jgm` file on the driver.

    `inputs` and `outputs` map the model's names to the names of columns. A model is refused if its rows affect each
    other, or if a run changes its state.
    """
    _check(df, model, {"inputs": inputs, "outputs": outputs}, entry_point, batch_size)
    from pyspark.sql import DataFrame

    model = model if isinstance(model, Model) else Model(read_program(model))
    call = _new_call(df.sparkSession)
    settings = model.context.load_options()
    for add, pairs in (
        (call.input, inputs),
        (call.output, outputs),
        (call.executorOption, settings["executor_options"]),
    ):
        for key, value in pairs.items():
            add(key, value)
    for name in settings["executors"]:
        call.executor(name)
    if settings["fallback"]:
        call.fallback()
    with tempfile.TemporaryDirectory() as scratch:
        model.save(file := Path(scratch, "model.jgm"))
        try:
            java_df = df._jdf  # noqa: SLF001 (PySpark has no public way to its Java objects)
            return DataFrame(call.predict(java_df, str(file), entry_point, batch_size), df.sparkSession)
        except Exception as error:
            cause = getattr(error, "_origin", None) or getattr(error, "java_exception", None)
            if cause is None:
                raise
            kind = _REFUSALS.get(cause.getClass().getName(), FailedPreconditionError)
            raise kind(str(cause.getMessage()).removeprefix(f"{file}: ")) from None


def _check(df: object, model: object, names: Mapping[str, object], entry_point: object, batch_size: object) -> None:
    try:
        from pyspark.sql import DataFrame
    except ImportError:
        raise FailedPreconditionError(f"jgraph.spark needs pyspark. {GET_SPARK}") from None
    if type(df).__module__.startswith("pyspark.sql.connect"):
        raise UnimplementedError("Spark Connect has no JVM to score in. Use a classic SparkSession.")
    if not isinstance(df, DataFrame):
        raise InvalidArgumentError(f"df must be a Spark DataFrame, but is a {type(df).__name__}.")
    if not isinstance(model, Model | str | os.PathLike):
        raise InvalidArgumentError(f"model is a {type(model).__name__}. Give what `jg.compile` makes, or its file.")
    if not isinstance(model, Model) and os.path.isdir(model):
        raise InvalidArgumentError(f"{model} is a folder. Give the .jgm file that `jgraph compile` makes of a model.")
    for what, pairs in names.items():
        if not isinstance(pairs, Mapping) or not all(isinstance(x, str) for pair in pairs.items() for x in pair):
            raise InvalidArgumentError(f"{what} must be a dict from the model's names to the names of columns.")
    if not isinstance(entry_point, str | None):
        raise InvalidArgumentError(f"entry_point must be a name, but is {entry_point!r}.")
    if type(batch_size) is not int or not 0 < batch_size < 2**31:
        raise InvalidArgumentError(f"batch_size must be a positive int, but is {batch_size!r}.")


def _new_call(spark: Any) -> Any:
    """A new PythonCall in the driver's JVM. jgraph's jars are first added to a session that lacks them."""
    from py4j.protocol import Py4JJavaError

    java_session = spark._jsparkSession  # noqa: SLF001 (PySpark has no public way to its Java objects)
    loader, application = java_session.sharedState().jarClassLoader(), spark.sparkContext.applicationId
    # The driver's JVM outlives a stopped session and keeps the jars added to it, but new executors lack them.
    if not _given_jars or application in _given_jars:
        with contextlib.suppress(Py4JJavaError):
            return loader.loadClass(_CALL).newInstance()
    for jar in spark_jars():
        java_session.sessionState().resourceLoader().addJar(jar.as_uri())
    _given_jars.add(application)
    return loader.loadClass(_CALL).newInstance()
