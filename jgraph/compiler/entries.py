"""Compiles one entry point."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jgraph.compiler.dead_code import remove_dead_code
from jgraph.compiler.epilogues import fold_epilogues
from jgraph.compiler.repeats import merge_repeats
from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.graph.operation import Operation, Output
from jgraph.lowering.walker import lower_entry
from jgraph.program.dtypes import Array
from jgraph.program.ir import Entry, Instruction
from jgraph.program.primitives.control import MISSING

_SHOWN_NODES = 3


class Request(NamedTuple):
    """What an entry point takes, gives and does, under the names that its callers use."""

    name: str
    feeds: Mapping[str, Output]
    fetches: Sequence[tuple[str, Output]]
    targets: Sequence[Operation] = ()


def draft(request: Request, *, settled: Mapping[str, Array] | None = None, check_numerics: bool = False) -> Entry:
    """The instructions that the request needs, which may include some that stand for what is missing."""
    entry = lower_entry(*request, settled=settled, check_numerics=check_numerics)
    remove_dead_code(entry.body)
    return entry


def finish(entry: Entry) -> Entry:
    """The draft, tidied; or an error that lists all that it lacks."""
    require_complete(entry)
    merge_repeats(entry.body)
    fold_epilogues(entry.body)
    return entry


def unsupported(entry: Entry) -> list[Instruction]:
    return [step for step in entry.body.walk() if step.primitive is MISSING and "reason" in step.attrs]


def require_complete(entry: Entry) -> None:
    if lacking := unsupported(entry):
        raise UnimplementedError(_describe(lacking))
    unfed = dict.fromkeys(step.origin for step in entry.body.walk() if step.primitive is MISSING)
    if unfed:
        names = ", ".join(f"{origin.node}:0" for origin in unfed)
        raise InvalidArgumentError(f"{'; '.join(map(str, unfed))}: the run needs a value for it. Feed {names}.")


def _describe(lacking: Sequence[Instruction]) -> str:
    groups: dict[tuple[str, str], list[Instruction]] = defaultdict(list)
    for step in lacking:
        groups[step.origin.op_type, step.attrs["reason"]].append(step)
    lines = [f"The run needs ops that jgraph cannot run: {', '.join(sorted({op_type for op_type, _ in groups}))}."]
    for (op_type, reason), steps in sorted(groups.items()):
        nodes = list(dict.fromkeys(step.origin.node for step in steps))
        more = f" and {len(nodes) - _SHOWN_NODES} more" if len(nodes) > _SHOWN_NODES else ""
        remedy = f"Compute its result outside, and feed '{nodes[0]}:0' instead." if steps[0].attrs["outputs"] else ""
        listed = ", ".join(map(repr, nodes[:_SHOWN_NODES]))
        lines.append(" ".join(filter(None, (f"  {op_type}, at {listed}{more}.", reason, remedy))))
    return "\n".join(lines)
