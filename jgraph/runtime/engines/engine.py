"""What Sessions and Models ask of an engine."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

from jgraph.program import Array, Program

# Runs an entry point on arrays of the right types and shapes, with a timeout in seconds.
Executable = Callable[[Sequence[Array], float | None], list[Array]]


class Engine(Protocol):
    """Holds the named cells of one Session or Model, and runs programs on them."""

    name: str

    def load(self, program: Program) -> Mapping[str, Executable]:
        """Run the program's initializers that have not run yet, and return its entry points by name."""

    def initialized(self) -> Collection[str]:
        """The names of the initializers that have run."""

    def snapshot(self, is_wanted: Callable[[str], bool]) -> dict[str, Array]:
        """The values of the wanted cells by their names, all as the last finished run left them."""

    def restore(self, values: Mapping[str, Array], kept: Collection[str] | None) -> None:
        """In one step, give cells these values, and empty the rest unless their owners are `kept`. None keeps all."""

    def close(self) -> None: ...
