"""Orders nodes so that each follows those it depends on, without recursion."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from jgraph.errors import InvalidArgumentError
from jgraph.graph.core import Operation

_Node = TypeVar("_Node", bound=Hashable)


def reachable(roots: Iterable[_Node], neighbours: Callable[[_Node], Iterable[_Node]]) -> dict[_Node, list[_Node]]:
    """Each node that can be reached, with its neighbours."""
    found: dict[_Node, list[_Node]] = {}
    stack = list(roots)
    while stack:
        node = stack.pop()
        if node not in found:
            found[node] = following = list(neighbours(node))
            stack += following
    return found


def topological(
    roots: Iterable[_Node], dependencies: Callable[[_Node], Iterable[_Node]], key: Callable[[_Node], int]
) -> list[_Node]:
    """The roots and all that they depend on: in the order of `key`, as far as dependencies allow."""
    needs = reachable(roots, dependencies)
    done: dict[_Node, None] = {}
    entered: set[_Node] = set()
    stack = sorted(needs, key=key, reverse=True)
    while stack:
        node = stack[-1]
        waiting = [] if node in done else [other for other in needs[node] if other not in done]
        if not waiting:
            done[stack.pop()] = None
        elif node in entered:
            raise InvalidArgumentError(f"The graph has a cycle through {node!r} that is not a while loop.")
        else:
            entered.add(node)
            stack += sorted(waiting, key=key, reverse=True)
    return list(done)


def upstream(
    roots: Iterable[Operation], dependencies: Callable[[Operation], Iterable[Operation]] = Operation.dependencies
) -> list[Operation]:
    """The ops that the roots need, in the order in which they run: as added, where that is possible."""
    return topological(roots, dependencies, lambda op: op.id)
