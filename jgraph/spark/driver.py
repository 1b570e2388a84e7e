"""The two ways to the driver's JVM: py4j in a classic session, and a data source over Spark Connect."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jgraph.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError, UnimplementedError
from jgraph.spark.jars import spark_jars

_PYTHON_CALL, _CONNECT_CALL = "dev.jgraph.spark.PythonCall", "dev.jgraph.spark.ConnectCall"
_PIECE_BYTES = 1 << 20  # A row must fit in one message.
_ERRORS = {
    "IllegalArgumentException": InvalidArgumentError,
    "UncheckedIOException": NotFoundError,
    "UnsupportedOperationException": UnimplementedError,
}
_given_jars: set[str] = set()


def is_remote(session_or_frame: object) -> bool:
    return type(session_or_frame).__module__.startswith("pyspark.sql.connect")


def hadoop_path(file: Path) -> str:
    """Unlike a URI, it escapes nothing."""
    return f"file:/{file.as_posix().lstrip('/')}"


def java_session(spark: Any) -> Any:
    return spark._jsparkSession  # noqa: SLF001 (PySpark has no public way to its Java objects)


@contextmanager
def classic(spark: Any, file: Path | None) -> Iterator[Any]:
    """A PythonCall, whose failures become jgraph's errors. Those do not name the model's temporary file."""
    call = _new_call(spark)
    try:
        yield call
    except Exception as error:
        cause = getattr(error, "_origin", None) or getattr(error, "java_exception", None)
        if cause is None:
            raise
        kind = _ERRORS.get(cause.getClass().getSimpleName(), FailedPreconditionError)
        raise kind(str(cause.getMessage()).removeprefix(f"{hadoop_path(file)}: " if file else "")) from None


def _new_call(spark: Any) -> Any:
    """A new PythonCall in the driver's JVM. jgraph's jars are first added to a session that lacks them."""
    from py4j.protocol import Py4JJavaError

    session = java_session(spark)
    loader, application = session.sharedState().jarClassLoader(), spark.sparkContext.applicationId
    # The driver's JVM outlives a stopped session and keeps the jars added to it, but new executors lack them.
    if not _given_jars or application in _given_jars:
        with suppress(Py4JJavaError):
            return loader.loadClass(_PYTHON_CALL).newInstance()
    for jar in spark_jars():
        session.sessionState().resourceLoader().addJar(jar.as_uri())
    _given_jars.add(application)
    return loader.loadClass(_PYTHON_CALL).newInstance()


def register_remotely(spark: Any, name: str, request: Mapping[str, Any], file: Path | None) -> None:
    """Write the request to ConnectCall, with the file if there is one. A session that lacks the jars is sent them."""
    from pyspark.errors import PySparkException

    content = file.read_bytes() if file else b""
    pieces = [(content[start : start + _PIECE_BYTES],) for start in range(0, len(content), _PIECE_BYTES)]
    text = json.dumps({**request, "path": None} if file else request)
    writer = spark.createDataFrame(pieces, "piece binary").write.format(_CONNECT_CALL).options(name=name, request=text)
    try:
        try:
            writer.save()
        except PySparkException as error:
            if error.getCondition() != "DATA_SOURCE_NOT_FOUND":
                raise
            spark.addArtifacts(*map(str, spark_jars()))
            writer.save()
    except PySparkException as error:
        # A Java class that PySpark has no twin for is named at the start of the message.
        parts = re.match(r"(?s)(?:\([\w.]+\.(\w+)\) )?(.*?)(\n\nJVM stacktrace:|$)", str(error))
        assert parts
        raise _ERRORS.get(parts[1] or type(error).__name__, FailedPreconditionError)(parts[2]) from None
