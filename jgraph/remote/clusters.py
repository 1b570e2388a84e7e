"""Groups chosen nodes into clusters that can each become one node."""

from collections.abc import Collection, Sequence

from jgraph.control_flow.tf1.scopes import NEXT, Scope, Scopes
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, reachable
from jgraph.rewrite.editor import Editor


def is_free_constant(op: Operation) -> bool:
    """Each cluster that uses it gets a copy, so it joins no two."""
    return op.type == "Const" and not op.control_inputs


def clusters(editor: Editor, chosen: Collection[Operation]) -> list[list[Operation]]:
    """Connected groups in running order, each in one loop or branch, and with no path that leaves one and returns.

    A node's stage counts the times that paths to it leave a group. Neighbours of one stage form a cluster.
    """
    ops, scopes = editor.nodes(), _scopes(editor)
    members = {op for op in chosen if not is_free_constant(op)}

    def may_join(a: Operation, b: Operation) -> bool:
        return a in members and b in members and scopes.get(a) == scopes.get(b)

    stages: dict[Operation, int] = {}
    for op in ops:
        stages[op] = max((stages[x] + (x in members and not may_join(x, op)) for x in _needs(op)), default=0)
    # Work that only later clusters need, such as that on weights, waits for the first of them.
    for op in reversed(ops):
        users = editor.users(op) if op in members else ()
        if users and all(may_join(op, user) for user in users):
            stages[op] = min(stages[user] for user in users)

    def neighbours(op: Operation) -> list[Operation]:
        return [x for x in (*_needs(op), *editor.users(op)) if may_join(op, x) and stages[x] == stages[op]]

    groups: dict[Operation, list[Operation]] = {}
    found: list[list[Operation]] = []
    for op in ops:
        if op in members and op not in groups:
            found.append([])
            groups.update(dict.fromkeys(reachable([op], neighbours), found[-1]))
        if op in members:
            groups[op].append(op)
    return found


def require_one_cluster(editor: Editor, members: Sequence[Operation]) -> None:
    """For a border, whose nodes need not be connected."""
    inside, scopes = {op for op in members if not is_free_constant(op)}, _scopes(editor)
    if len({scopes.get(op) for op in inside}) > 1:
        raise InvalidArgumentError("The border crosses the edge of a loop or a branch. Keep it to one side.")
    after = reachable(inside, lambda op: [user for user in editor.users(op) if user.type not in NEXT])
    for op in members:
        for source in _needs(op):
            if source in after and source not in inside:
                raise InvalidArgumentError(
                    f"{op.origin()} needs {source.name!r}, which lies outside the border but follows from inside it. "
                    "That would form a cycle: move the border."
                )


def _needs(op: Operation) -> list[Operation]:
    return [source for source in op.dependencies() if source.type not in NEXT]


def _scopes(editor: Editor) -> dict[Operation, Scope]:
    return Scopes(editor.nodes(), editor._fed).of if editor._has_frames else {}
