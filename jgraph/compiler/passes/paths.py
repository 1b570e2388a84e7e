"""Keeps the folders of the author's machine out of a compiled model."""

import re

from jgraph.program import Program
from jgraph.program.primitives import cells

# TensorFlow names a table after the file that it is filled from.
_TABLE_WITH_PATH = re.compile(r"hash_table_[^#]*[/\\].*?(?=#keys$|#values$|$)", re.DOTALL)


def remove_paths(program: Program) -> None:
    """Give each table whose name holds a path a number for a name."""
    numbers: dict[str, int] = {}

    def numbered(match: re.Match[str]) -> str:
        return f"hash_table<{numbers.setdefault(match[0], len(numbers))}>"

    for step in program.walk():
        if step.primitive is cells.named_cell:
            step.attrs = {"name": _TABLE_WITH_PATH.sub(numbered, step.attrs["name"])}
