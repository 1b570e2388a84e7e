"""Lists and trims the imported functions that a graph carries."""

from typing import Any

from jgraph.errors import Error
from jgraph.graph.core import BaseGraph, Function, functions_in
from jgraph.graph.ordering import reachable


def library_nodes(graph: BaseGraph) -> list[Any]:
    """The NodeDefs of all the functions."""
    return [node for function in graph.store.library.values() for node in function.record.node_def]


def drop_unused_functions(graph: BaseGraph) -> None:
    library = graph.store.library

    def called(code: BaseGraph) -> list[Function]:
        ops = code.operations()
        by_attribute = [
            f for op in ops if op.type != "Const" for value in op.stored_attrs.values() for f in functions_in(value)
        ]
        return [*by_attribute, *(library[op.type] for op in ops if op.type in library)]

    try:
        used = reachable(called(graph), lambda function: called(function.code.graph)) if library else {}
    except Error:
        return  # A function that cannot be read may call any other.
    graph.store.library = {name: function for name, function in library.items() if function in used}
