"""Groups chosen nodes into clusters that can each become one node."""

from collections.abc import Collection, Sequence

from jgraph.control_flow.tf1.scopes import NEXT
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, reachable
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.frames import scopes_of
from jgraph.rewrite.mutable_graph import forward_dependencies


def is_free_constant(op: Operation) -> bool:
    """Each cluster that uses such a constant gets its own copy, so the constant does not connect them."""
    return op.type == "Const" and not op.control_inputs


def clusters(editor: Editor, chosen: Collection[Operation]) -> list[list[Operation]]:
    """Connected groups in running order, each in one loop or branch, and with no path that leaves one and returns.

    A node's stage is the most times that a path to it leaves the chosen nodes. A cluster is connected nodes of a stage.
    """
    ops, scopes = editor.nodes(), scopes_of(editor)
    members = {op for op in chosen if not is_free_constant(op)}

    def may_join(a: Operation, b: Operation) -> bool:
        return a in members and b in members and scopes.get(a) == scopes.get(b)

    stages: dict[Operation, int] = {}
    for op in ops:
        sources = forward_dependencies(op)
        stages[op] = max((stages[x] + (x in members and not may_join(x, op)) for x in sources), default=0)
    # Work that only later clusters need, such as that on weights, waits for the first of them.
    for op in reversed(ops):
        users = editor.users(op) if op in members else ()
        if users and all(may_join(op, user) for user in users):
            stages[op] = min(stages[user] for user in users)

    def neighbours(op: Operation) -> list[Operation]:
        return [
            x for x in (*forward_dependencies(op), *editor.users(op)) if may_join(op, x) and stages[x] == stages[op]
        ]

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
    """Raises unless the nodes inside a border, which need not be connected, can become one node."""
    inside, scopes = {op for op in members if not is_free_constant(op)}, scopes_of(editor)
    if len({scopes.get(op) for op in inside}) > 1:
        raise InvalidArgumentError("The border crosses the edge of a loop or a branch. Keep it to one side.")
    after = reachable(inside, lambda op: [user for user in editor.users(op) if user.type not in NEXT])
    for op in members:
        for source in forward_dependencies(op):
            if source in after and source not in inside:
                raise InvalidArgumentError(
                    f"{op.origin()} needs {source.name!r}, which lies outside the border but follows from inside it. "
                    "That would form a cycle: move the border."
                )
