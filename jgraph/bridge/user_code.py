"""Calls the Python functions that Java's `Python.build` names."""

import importlib
import operator
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from jgraph.errors import InvalidArgumentError, NotFoundError, from_user_code, suggestion
from jgraph.graph import Output, as_output, building_graph
from jgraph.public_graph import Graph


def build(
    graph: Graph, name: str, inputs: Sequence[Output], options: Mapping[str, Any], folders: Iterable[str]
) -> list[Output]:
    function = _find(name, folders)
    with graph.store.transaction():
        try:
            returned = function(graph, list(inputs), **options)
        except (Exception, SystemExit) as error:
            raise from_user_code(error) from None
        items = list(returned.values()) if isinstance(returned, Mapping) else returned
        items = items if isinstance(items, list | tuple) else [items]
        if returned is not None and not all(isinstance(item, Output) for item in items):
            raise InvalidArgumentError(f"{name} must return Outputs, but returned {returned!r:.100}.")
        target = building_graph(graph)
        return [] if returned is None else [target.store.capture(as_output(item, target)) for item in items]


def _find(name: str, folders: Iterable[str]) -> Callable[..., Any]:
    module_name, _, attributes = name.partition(":")
    if not (module_name and attributes):
        raise InvalidArgumentError(f"{name!r} is not of the form 'module:function'.")
    # Both transports see the working directory, as `python -c` does.
    sys.path[:0] = [folder for folder in (*filter(None, folders), os.getcwd()) if folder not in sys.path]
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise NotFoundError(
                f"{sys.executable} has no module {module_name!r}. Install it, or call Python.addModulePath."
            ) from None
        raise from_user_code(error) from None
    try:
        function: Callable[..., Any] = operator.attrgetter(attributes)(module)
    except AttributeError:
        raise NotFoundError(f"{module_name} has no {attributes!r}.{suggestion(attributes, dir(module))}") from None
    return function
