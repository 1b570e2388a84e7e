"""Trims the imported functions that a graph carries."""

from jgraph.errors import Error
from jgraph.graph.function import Function, functions_in
from jgraph.graph.graph import Graph
from jgraph.graph.ordering import reachable


def drop_unused_functions(graph: Graph) -> None:
    library = graph._nodes.library

    def called(code: Graph) -> list[Function]:
        ops = code.operations()
        by_attribute = [
            f for op in ops if op.type != "Const" for value in op._attrs.values() for f in functions_in(value)
        ]
        return [*by_attribute, *(library[op.type] for op in ops if op.type in library)]

    try:
        used = reachable(called(graph), lambda function: called(function.code.graph)) if library else {}
    except Error:
        return  # A function that cannot be read may call any other.
    graph._nodes.library = {name: function for name, function in library.items() if function in used}
