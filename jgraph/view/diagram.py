"""What there is to draw: nodes, the boxes that they lie in, and the tensors between them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from jgraph.program import Value, ValueType, dtypes, shapes

_MOST_SHOWN = 4  # elements of a constant
_DEEPEST_SCOPE = 32


class Kind(Enum):
    INPUT = auto()
    OUTPUT = auto()
    OP = auto()
    UNKNOWN = auto()  # an op that jgraph lacks
    JOIN = auto()  # a loop's variable, or the result of whichever branch ran
    CONDITION = auto()  # takes the condition of a loop or a branch
    SCOPE = auto()
    GROUP = auto()  # consecutive members of a box that has too many to draw
    LOOP = auto()
    BRANCH = auto()
    SIDE = auto()
    FUSED = auto()


class Constant(NamedTuple):
    """A weight or a small setting. It has no node of its own, and is written inside the nodes that use it."""

    owner: Hashable  # so that a shared weight counts once
    size: int  # 0 for a setting
    text: str


def constant_of(owner: Hashable, value: Value) -> Constant:
    held, array = value.type.element or value.type, value.constant
    if array is not None and array.size <= (1 if held.dtype.is_floating and array.ndim else _MOST_SHOWN):
        items = [f"{x:.4g}" if isinstance(x, float) else repr(x).removeprefix("b") for x in array.reshape(-1).tolist()]
        if array.ndim < 2:
            return Constant(owner, 0, f"[{', '.join(items)}]" if array.ndim else items[0])
    return Constant(owner, shapes.size(held.shape) or 0, sizes(held))


def sizes(of: ValueType) -> str:
    if not of.shape:
        return "?" if of.shape is None else "scalar"
    return "\N{MULTIPLICATION SIGN}".join("?" if size is None else str(size) for size in of.shape)


@dataclass(eq=False, slots=True)
class Tensor:
    """A node's output, a constant, or the same as another tensor if the op between them is not worth drawing."""

    type: ValueType | None = None
    node: "Node | None" = None
    constant: Constant | None = None
    same_as: "Tensor | None" = None

    def source(self) -> "Tensor":
        passed: dict[Tensor, None] = {}
        last = self
        while last.same_as is not None and last not in passed:
            passed[last] = None
            last = last.same_as
        for tensor in passed:
            tensor.same_as = None if tensor is last else last
        return last

    @property
    def is_data(self) -> bool:
        return self.type is not None and self.type.dtype not in (dtypes.resource, dtypes.variant)


@dataclass(eq=False, slots=True)
class Node:
    """An op, or a box of them."""

    kind: Kind
    label: str  # its name within its box
    name: str  # what a user opens it by
    detail: str = ""  # an op's type, or a fused box's executor
    parent: "Node | None" = None
    members: dict[Hashable, "Node"] = field(default_factory=dict)
    inputs: list[Tensor] = field(default_factory=list)
    back_edges: list[Tensor] = field(default_factory=list)  # a loop variable's value from the previous iteration
    control_inputs: list[Tensor] = field(default_factory=list)

    def box(self, label: str, kind: Kind = Kind.SCOPE, key: Hashable = None) -> "Node":
        """The box of this name inside it, which is made if need be."""
        if (found := self.members.get((label, kind, key))) is None:
            found = self.members[label, kind, key] = Node(kind, label, self._named(label), parent=self)
        return found

    def scope(self, parts: Sequence[str]) -> "Node":
        box = self
        for part in parts:
            box = box.box(part)
        return box

    def add(self, kind: Kind, label: str, detail: str = "", inputs: Sequence[Tensor] = ()) -> "Node":
        node = Node(kind, label, self._named(label), detail, self, inputs=list(inputs))
        self.members[node] = node
        return node

    def walk(self) -> Iterator["Node"]:
        """This node and all the nodes inside it, each box before its members."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.members.values())

    def ancestors(self) -> Iterator["Node"]:
        box = self.parent
        while box is not None:
            yield box
            box = box.parent

    def constants(self) -> list[Constant]:
        return [found for x in self.inputs if (found := x.source().constant)]

    def _named(self, label: str) -> str:
        return f"{self.name}/{label}" if self.name else label


def side_name(side: int, *, boolean: bool) -> str:
    return ("false", "true")[side] if boolean else f"case {side}"


def parts_of(name: str, within: Sequence[str] = ()) -> list[str]:
    """A node's scopes and its own name, less the scopes that it shares with `within`."""
    parts, shared = name.split("/", _DEEPEST_SCOPE), 0
    while shared < min(len(parts) - 1, len(within)) and parts[shared] == within[shared]:
        shared += 1
    return parts[shared:]
