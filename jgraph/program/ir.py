"""The structure of a program: entry points, made of subgraphs, made of instructions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from jgraph.errors import NotFoundError
from jgraph.program.dtypes import Array
from jgraph.program.values import Value

if TYPE_CHECKING:
    from jgraph.program.primitive import Primitive

DEFAULT_ENTRY = "serving_default"


class Origin(NamedTuple):
    """The graph node that an instruction came from."""

    node: str
    op_type: str
    note: str = ""  # the user's line, and the forward op of a gradient

    def __str__(self) -> str:
        return f"Node {self.node!r} ({', '.join(filter(None, (self.op_type, self.note)))})"


@dataclass(slots=True, eq=False)
class Instruction:
    primitive: "Primitive[Any]"
    operands: tuple[Value, ...]
    results: tuple[Value, ...]
    attrs: Mapping[str, Any]
    origin: Origin
    subgraphs: tuple["Subgraph", ...] = ()
    needed_by: tuple[int, ...] = ()  # if it has an effect: the positions of the entry's outputs that need it to run

    def walk(self) -> Iterator["Instruction"]:
        """This instruction, and every one nested in it."""
        yield self
        for nested in self.subgraphs:
            yield from nested.walk()


@dataclass(slots=True, eq=False)
class Subgraph:
    """Instructions in the order they run. They may use any value defined before them, also outside."""

    parameters: list[Value]
    instructions: list[Instruction]
    results: list[Value]

    def walk(self) -> Iterator[Instruction]:
        """Every instruction, nested ones included."""
        for instruction in self.instructions:
            yield instruction
            for nested in instruction.subgraphs:
                yield from nested.walk()


@dataclass(slots=True, eq=False)
class Entry:
    name: str
    inputs: list[str]
    outputs: list[str]
    body: Subgraph
    records_effects: bool = False  # whether the instructions of its body have `needed_by`
    defaults: dict[str, Array] = field(default_factory=dict)  # the values of the inputs that a run may leave out


@dataclass(slots=True, eq=False)
class Program:
    entries: list[Entry]
    initializers: list[Entry] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    source: dict[str, str] = field(default_factory=dict)  # identifies the SavedModel that it serves

    def walk(self) -> Iterator[Instruction]:
        """Every instruction of every entry point and initializer."""
        return (instruction for entry in self.entries + self.initializers for instruction in entry.body.walk())

    def entry(self, name: str | None) -> Entry:
        """The entry point of that name. The default is the only one, or else "serving_default"."""
        wanted = DEFAULT_ENTRY if name is None else name
        for entry in self.entries:
            if entry.name == wanted or (name is None and len(self.entries) == 1):
                return entry
        names = ", ".join(entry.name for entry in self.entries)
        raise NotFoundError(f"The model has no entry point {wanted!r}. Choose one of: {names}.")
