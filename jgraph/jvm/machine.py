"""Starts or joins the JVM, and translates the engine's exceptions."""

import functools
import os
import re
import shutil
import sys
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jgraph.errors import (
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    ResourceExhaustedError,
    error_for,
)
from jgraph.files import PathLike
from jgraph.jvm import exits, forks

VECTOR_OPTION = "--add-modules=jdk.incubator.vector"
# The JVM cuts the stack of the thread that starts it to this size. Its default of 1 MB crashes NumPy's LAPACK.
_STACK_OPTION = "-Xss8m"
_LEAST_JAVA = 17
_GET_JAVA = f"Install a JDK of version {_LEAST_JAVA} or later, and put it on PATH or in JAVA_HOME."

_ONE_TRY = "A process has only one try at starting a JVM, so start a new process (in a notebook, restart the kernel)."

_is_joined = False
_launch_failure: str | None = None
# Whether this process stands in for the `java` command. If so, it waits for Java's threads before it exits, and the
# JVM handles Ctrl-C and SIGTERM, which Python could not do during that wait.
is_launcher = False
on_start: list[Callable[[], None]] = []


def jar_path() -> Path:
    jar = Path(__file__).with_name("jgraph.jar")
    if not jar.is_file():
        raise FailedPreconditionError(f"{jar} is missing. Reinstall jgraph, or run `make jar` in a checkout.")
    return jar


def java_home() -> Path:
    """JAVA_HOME, else the runtime that `java` on PATH belongs to, else the one that JPype finds."""
    candidates = [Path(os.environ["JAVA_HOME"])] if os.environ.get("JAVA_HOME") else []
    if command := shutil.which("java"):
        candidates.append(Path(command).resolve().parent.parent)
    for home in candidates:
        if _library(home):
            return home
    import jpype

    try:
        return Path(jpype.getDefaultJVMPath()).resolve().parents[2]
    except (ValueError, OSError, IndexError):
        raise FailedPreconditionError(f"No Java runtime was found. {_GET_JAVA}") from None


def _library(home: Path) -> Path | None:
    names = ("lib/server/libjvm.so", "lib/server/libjvm.dylib", "bin/server/jvm.dll")
    return next((home / name for name in names if (home / name).is_file()), None)


def runtime_options(home: Path) -> list[str]:
    """The options that make the engine fast on this runtime. Asking for a missing module ends the process."""
    release = home / "release"
    text = release.read_text(errors="replace") if release.is_file() else ""
    version = re.search(r'JAVA_VERSION="(\d+)', text)
    if version and int(version[1]) < _LEAST_JAVA:
        raise FailedPreconditionError(f"The Java runtime at {home} is too old. {_GET_JAVA}")
    return [VECTOR_OPTION, *width_options(processor_description())] if "jdk.incubator.vector" in text else []


def processor_description() -> str:
    """Linux's description of the first processor, or nothing."""
    try:
        with Path("/proc/cpuinfo").open(errors="replace") as stream:
            return stream.read(8192).partition("\n\n")[0]
    except OSError:
        return ""


def width_options(processor: str) -> list[str]:
    """On Skylake servers HotSpot leaves AVX-512 off, which halves the speed of products."""
    is_skylake = re.search(r"GenuineIntel.*\nmodel\s*: 85\n.*\nstepping\s*: [0-4]\n.* avx512vl\b", processor, re.DOTALL)
    return ["-XX:UseAVX=3"] if is_skylake else []


def start(*, classpath: Sequence[PathLike] = (), options: Sequence[str] = ()) -> None:
    """Start the JVM with these jars, folders and options, or join the one that is running.

    Jars can be added to a running JVM, but options cannot.
    """
    global _is_joined
    import jpype

    if isinstance(classpath, str | os.PathLike) or isinstance(options, str):
        raise InvalidArgumentError("classpath and options are lists. Put a single item in brackets.")
    forks.require_own_jvm()
    with forks.starting:
        paths = [str(jar_path()), *(os.path.abspath(path) for path in classpath)]
        if not jpype.isJVMStarted():
            if _is_joined:
                raise FailedPreconditionError("The JVM has been shut down, and cannot restart. Start a new process.")
            _launch(paths, options)
        else:
            _require_in_effect(options)
            for path in paths[_is_joined:]:
                jpype.addClassPath(path)
            for path in paths[1:]:
                _loaded_class("dev.jgraph.bridge.HostFunctions").addClassPath(path)
        if not _is_joined:
            _is_joined = True
            for hook in on_start:
                hook()


def _launch(paths: list[str], options: Sequence[str]) -> None:
    global _launch_failure
    import jpype

    if _launch_failure:
        raise FailedPreconditionError(f"An earlier start failed. {_launch_failure}")
    home = java_home()
    if (library := _library(home)) is None:
        raise FailedPreconditionError(f"{home} has no JVM library. {_GET_JAVA}")
    # -Xrs with interrupt=True leaves Ctrl-C and SIGTERM to Python.
    signals = [] if is_launcher else ["-Xrs"]
    arguments = [*signals, _STACK_OPTION, exits.OPTION, "--enable-native-access=ALL-UNNAMED"]
    arguments += [*runtime_options(home), *options]
    # The JVM uses SIGSEGV for its own ends, which Python's fault handler would report as a crash.
    if faulthandler := sys.modules.get("faulthandler"):
        faulthandler.disable()
    try:
        jpype.startJVM(
            str(library), *arguments, classpath=[*paths, *jpype.getClassPath().split(os.pathsep)], interrupt=True
        )
    except (OSError, RuntimeError) as error:
        _launch_failure = f"The JVM at {home} did not start with {list(options)}: {error}. {_ONE_TRY}"
        raise FailedPreconditionError(_launch_failure) from None
    exits.take_charge(waits_for_threads=is_launcher)


def _require_in_effect(options: Sequence[str]) -> None:
    import jpype

    if options:
        bean = jpype.JClass("java.lang.management.ManagementFactory").getRuntimeMXBean()
        given = set(map(str, bean.getInputArguments()))
        if late := [option for option in options if option not in given]:
            raise FailedPreconditionError(
                f"The JVM is already running, so {late} cannot apply. Call `jgraph.jvm.start` before any other use."
            )


def java_class(name: str) -> Any:
    """A Java class, by JClass: a folder named java/ in the working directory would shadow an import."""
    if not _is_joined or forks.is_inherited() or not sys.modules["jpype"].isJVMStarted():
        start()
    return _loaded_class(name)


@functools.cache
def _loaded_class(name: str) -> Any:
    import jpype

    return jpype.JClass(name)


def proxy(interface: str, **methods: Callable[..., Any]) -> Any:
    """A Java object whose methods are Python functions."""
    import jpype

    # Not JPype's `dict=`, whose look-up runs Python code and swallows a KeyboardInterrupt raised there.
    return jpype.JProxy(java_class(interface), inst=types.SimpleNamespace(**methods))


@functools.cache
def signal_check() -> Any:
    """A Java Runnable that does nothing in Python, which gives pending signal handlers their turn."""
    return proxy("java.lang.Runnable", run=lambda: None)


class translated:  # noqa: N801 (it is used like a function)
    """Raises the Java engine's exceptions as jgraph's errors."""

    def __enter__(self) -> None:
        forks.require_own_jvm()

    def __exit__(self, kind: object, error: Any, traceback: object) -> None:
        if error is None or not isinstance(error, java_class("java.lang.Throwable")):
            return
        if isinstance(error, java_class("dev.jgraph.engine.core.EngineException")):
            raise error_for(int(error.code()), str(error.getMessage())) from None
        if isinstance(error, java_class("java.lang.OutOfMemoryError")):
            raise ResourceExhaustedError("The JVM is out of memory. Give `jgraph.jvm.start` a larger -Xmx.") from None
        raise InternalError(f"The Java engine failed: {error.stacktrace()}") from None
