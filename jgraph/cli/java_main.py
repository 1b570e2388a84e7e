"""`jgraph java`: runs a main class in this process, so that its Graphs live in this Python."""

import os
import sys
from collections.abc import Sequence

from jgraph.errors import InvalidArgumentError, NotFoundError
from jgraph.jvm import machine

_CLASS_PATH_FLAGS = ("-cp", "-classpath", "--class-path")


def run_main(arguments: Sequence[str]) -> int:
    """The arguments are as for `java`: options, a class, and the arguments of that class."""
    rest, options, class_path = list(arguments), [], os.environ.get("CLASSPATH", ".")
    while rest and rest[0].startswith("-"):
        flag = rest.pop(0)
        if flag in _CLASS_PATH_FLAGS and rest:
            class_path = rest.pop(0)
        else:
            options.append(flag)
    if not rest:
        raise InvalidArgumentError("Name a main class: jgraph java [-cp PATH] [-Dname=value] CLASS [ARGUMENT...]")
    machine.is_launcher = True
    machine.start(classpath=list(map(os.path.expanduser, class_path.split(os.pathsep))), options=options)
    try:
        main = machine.java_class(rest[0]).main
    except (TypeError, AttributeError):
        raise NotFoundError(f"There is no class {rest[0]} with a main method on the class path. Check -cp.") from None
    try:
        main(machine.java_class("java.lang.String")[:](rest[1:]))
    except machine.java_class("java.lang.Throwable") as thrown:
        print(f'Exception in thread "main" {thrown.stacktrace()}', end="", file=sys.stderr)
        return 1
    return 0
