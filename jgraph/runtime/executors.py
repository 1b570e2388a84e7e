"""What an executor is given and must do, and how one is found by name."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from typing import TypeVar

from jgraph.errors import FailedPreconditionError, InvalidArgumentError, from_user_code
from jgraph.graph import Operation
from jgraph.program import Array
from jgraph.public_graph import Graph

ENTRY_POINTS = "jgraph.executors"
ONNX_RUNTIME = "onnxruntime"  # It is known to be native even where it is not installed.


class FusedHere(str):
    """Text of a node that this process fused, and whose executor the caller has thus asked for.

    The mark is lost when the node is written to a file, so no file can claim it.
    """


@dataclass(frozen=True)
class Subgraph:
    """The work of one fused node. `inputs` and `outputs` are the names of tensors, in the node's order."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    graph_def: bytes = field(repr=False)  # A compiled model keeps it only if there are no parameters.
    parameters: bytes = field(default=b"", repr=False)  # what `Executor.translate` returned
    compiled: bytes = field(default=b"", repr=False)  # a .jgm model, unless it has ops that jgraph cannot run
    options: Mapping[str, str] = field(default_factory=dict)  # the `executor_options` of the Session or Model
    threads: int | None = None

    def graph(self) -> Graph:
        """A new Graph of the nodes, in which the inputs are placeholders."""
        if not self.graph_def:
            raise FailedPreconditionError("The model has this subgraph only as the executor's parameters. Use those.")
        graph = Graph()
        graph.import_graph_def(self.graph_def)
        return graph


class Executor:
    """Runs fused nodes. Each has an instance of its own in each Session or Model, which threads may share."""

    # Whether it hands the model's bytes to native code. If so, it runs a loaded file's nodes only when asked for.
    native: bool = False

    def supports(self, op: Operation) -> bool:
        """Whether `fuse_by_executor` should hand it this node."""
        return False

    def translate(self, subgraph: Subgraph) -> bytes:
        """Called when fusing. What it returns is stored in the node, and comes back as `subgraph.parameters`."""
        return b""

    def prepare(self, subgraph: Subgraph) -> None:
        """Called once, before the first run."""

    def run(self, inputs: Sequence[Array]) -> Sequence[Array]:
        raise NotImplementedError(f"{type(self).__name__} has no method `run`.")

    def close(self) -> None:
        """Called once, when the Session or Model is closed or collected."""


Factory = Callable[[], Executor | None]
_Factory = TypeVar("_Factory", bound=Factory)
_FACTORIES: dict[str, Factory] = {}


def check_executor_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name):
        raise InvalidArgumentError(f"{name!r:.80} cannot name an executor. Use letters, digits and _ . -")


def register(name: str) -> Callable[[_Factory], _Factory]:
    """A decorator that names an Executor class, or a function that makes one or gives None, for the whole process."""
    check_executor_name(name)

    def add(factory: _Factory) -> _Factory:
        _FACTORIES[name] = factory
        return factory

    return add


def python_executor(name: str) -> Executor | None:
    """A new instance, if one of that name is registered or installed."""
    try:
        if name not in _FACTORIES and name in (installed := metadata.entry_points(group=ENTRY_POINTS)).names:
            _FACTORIES[name] = installed[name].load()
        return _FACTORIES[name]() if name in _FACTORIES else None
    except Exception as error:
        raise from_user_code(error).within(f"The executor {name!r}") from error
