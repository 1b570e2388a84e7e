"""Picks an engine by name."""

import warnings

from jgraph.errors import FailedPreconditionError, InvalidArgumentError
from jgraph.runtime.engines.engine import Engine
from jgraph.runtime.engines.jvm_engine import JvmEngine
from jgraph.runtime.engines.numpy_engine import NumpyEngine

ENGINES = ("auto", "jvm", "numpy")


def check_options(engine: str, threads: int | None) -> None:
    if engine not in ENGINES:
        raise InvalidArgumentError(f"There is no engine {engine!r}. Choose one of: {', '.join(ENGINES)}.")
    if threads is not None and not (isinstance(threads, int) and threads > 0):
        raise InvalidArgumentError(f"threads must be a positive integer, or None for all cores, but is {threads!r}.")


def new_engine(engine: str, threads: int | None) -> Engine:
    check_options(engine, threads)
    if engine == "numpy":
        return NumpyEngine()
    try:
        return JvmEngine(threads)
    except FailedPreconditionError as error:
        if engine == "jvm":
            raise
        warnings.warn(f"Using the slower NumPy engine. {error}", stacklevel=3)
        return NumpyEngine()
