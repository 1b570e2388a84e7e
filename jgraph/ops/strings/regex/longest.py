"""Tells whether a pattern's first match is also its longest, which is the one that POSIX asks for."""

from itertools import pairwise

from jgraph.ops.strings.regex.compiler import Compiled
from jgraph.program.primitives import regex as machine


def prefers_longest(pattern: Compiled) -> bool:
    """True if each character can be matched in only one way, and matching it is always tried before stopping."""
    steps, edges = pattern.steps.tolist(), pattern.edges.tolist()
    if any(kind == machine.BYTE for kind, *_ in steps):
        return False
    for start in {len(steps) - 1, *(following for kind, following, *_ in steps if kind == machine.CHARACTER)}:
        pending, seen, may_stop = [start], set(), False
        ranges: list[tuple[int, int]] = []
        while pending:
            row = pending.pop()
            if (row, may_stop) in seen:
                continue
            seen.add((row, may_stop))
            kind, following, a, b = steps[row]
            if kind == machine.ACCEPT:
                may_stop = True
            elif kind != machine.CHARACTER:
                pending += [a, following] if kind == machine.FORK else [following]
            elif may_stop:
                return False
            else:
                ranges += zip(edges[a:b:2], edges[a + 1 : b : 2], strict=True)
        if any(first < stop for (_, stop), (first, _) in pairwise(sorted(ranges))):
            return False
    return True
