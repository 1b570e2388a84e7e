"""The Graph."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

from jgraph.errors import InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph.arguments import require_type
from jgraph.graph.attrs import ShapeAttr
from jgraph.graph.building import add_constant, apply
from jgraph.graph.gradient_marks import NOT_TRAINABLE
from jgraph.graph.nodes import Contexts, Nodes, check_name
from jgraph.graph.op_builder import OperationBuilder
from jgraph.graph.operation import Operand, Operation, Output, Variable, control_ops
from jgraph.graph.seam import upper
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import DTypeLike
from jgraph.program.shapes import ShapeLike

_serial_numbers = itertools.count(1)


def new_handle() -> int:
    """A number that is never used again, and that no other running process makes."""
    return (os.getpid() & 0x7FFFFF) << 40 | next(_serial_numbers)


def is_own_handle(handle: int) -> bool:
    return handle >> 40 == new_handle() >> 40


class Signature(NamedTuple):
    """A SavedModel's own names for the tensors that one of its entry points takes and gives."""

    inputs: Mapping[str, Output]
    outputs: Mapping[str, Output]


class Graph:
    """Operations, which can be added from several threads and from Java, and never removed."""

    _depth = 0  # how many loop bodies and branches lie around it

    def __init__(self) -> None:
        self._nodes = Nodes(Contexts())
        self._root = self
        self.handle = new_handle()
        self.signatures: dict[str, Signature] = {}

    def close(self) -> None:
        """End the graph for Python and Java. Open Sessions can still repeat the runs that they have made."""
        self._nodes.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self._nodes.closed:
            return "<Graph, closed>"
        count = len(self._nodes.by_name)
        signatures = f", with signatures {', '.join(map(repr, self.signatures))}" if self.signatures else ""
        return f"<Graph of {count:,} op{'s' * (count != 1)}{signatures}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return upper.notebook_bundle(self)

    def operation(self, name: str) -> Operation | None:
        self._nodes.require_open()
        require_type(name, str, "a node's name")
        return self._nodes.by_name.get(name)

    def operations(self) -> list[Operation]:
        """Every op, in the order added."""
        with self._nodes.lock:
            self._nodes.require_open()
            return list(self._nodes.by_name.values())

    def output(self, name: str) -> Output:
        """The tensor named "op:index". A bare op name means its first output."""
        require_type(name, str, "a tensor's name")
        op_name, _, index = name.rpartition(":")
        if not (op_name and index.isascii() and index.isdigit()):
            op_name, index = name, "0"
        return self._required(op_name).output(int(index))

    def variables(self) -> list[Variable]:
        """The resource variables, built or imported."""
        return [Variable(op, 0) for op in self.operations() if op.type == "VarHandleOp"]

    def op_builder(self, op_type: str, name: str) -> OperationBuilder:
        self._nodes.require_open()
        require_type(op_type, str, "the name of an op type")
        return OperationBuilder(self, op_type, name)

    def placeholder(self, dtype: DTypeLike, shape: ShapeLike = None, *, name: str | None = None) -> Output:
        """An input. None is an unknown size or, for the whole shape, an unknown rank."""
        declared = ShapeAttr(shapes.as_shape(shape))
        return apply("Placeholder", graph=self._root, name=name, dtype=dtypes.as_dtype(dtype), shape=declared)

    def constant(self, value: Any, *, dtype: DTypeLike | None = None, name: str | None = None) -> Output:
        """A copy of the value. An array keeps its dtype, and Python numbers are float32 or int32."""
        wanted = None if dtype is None else dtypes.as_dtype(dtype)
        array = dtypes.as_array(value, wanted)
        return add_constant(self, array, wanted or dtypes.dtype_of(array), name)

    def variable(
        self, value: Any, *, dtype: DTypeLike | None = None, name: str | None = None, trainable: bool = True
    ) -> Variable:
        """A variable that every Session starts at `value`, which may be an Output.

        `jgraph.train.minimize` changes one that is not `trainable` only if it is listed in `variables`.
        """
        require_type(trainable, bool, "True or False for `trainable`")
        with self._root._nodes.lock:
            variable: Variable = upper.variables.create(self._root, value, dtype, name)
            if not trainable:
                variable.op._attrs = {**variable.op._attrs, NOT_TRAINABLE: True}
        return variable

    @contextmanager
    def name_scope(self, name: str) -> Iterator[None]:
        """Put "name/" before the names of the ops that this thread adds."""
        check_name(name)
        contexts = self._nodes.contexts
        with contexts.changed(scope=f"{contexts.current().scope}{name.rstrip('/')}/"):
            yield

    @contextmanager
    def control_dependencies(self, controls: Iterable[Operation | Output]) -> Iterator[None]:
        """Make the ops that this thread adds run after the given ones."""
        contexts = self._nodes.contexts
        with contexts.changed(controls=contexts.current().controls + control_ops(controls)):
            yield

    def while_loop(
        self,
        inputs: Sequence[Operand],
        cond: Callable[["Graph", list[Output]], Output],
        body: Callable[["Graph", list[Output]], Sequence[Operand]],
        name: str | None = None,
        *,
        maximum_iterations: Operand | None = None,
    ) -> list[Output]:
        """Repeat `body` while `cond` holds, and return the last values of the loop variables.

        Each builder is given a subgraph and the loop variables, and may use outer tensors. A variable keeps
        its dtype, but may change shape: the builders are then called again, with the shape that always holds.
        """
        results: list[Output] = upper.flow.while_loop(self, inputs, cond, body, name, maximum_iterations)
        return results

    def cond(
        self,
        predicate: Operand,
        if_true: Callable[["Graph"], Sequence[Operand]],
        if_false: Callable[["Graph"], Sequence[Operand]],
        *,
        name: str | None = None,
    ) -> list[Output]:
        """The results of one branch. The ops that the other builder adds do not run."""
        results: list[Output] = upper.flow.cond(self, predicate, if_true, if_false, name)
        return results

    def switch_case(
        self, index: Operand, branches: Sequence[Callable[["Graph"], Sequence[Operand]]], *, name: str | None = None
    ) -> list[Output]:
        """The results of the branch with that int32 index, or of the last if it is out of range."""
        results: list[Output] = upper.flow.switch_case(self, index, branches, name)
        return results

    def add_gradients(
        self,
        ys: Output | Sequence[Output],
        xs: Output | Sequence[Output],
        dx: Sequence[Operand] | None = None,
        prefix: str | None = None,
        *,
        unconnected: str = "error",
    ) -> list[Output]:
        """The derivative of the sum of `ys`, each weighted by its `dx`, by each of `xs`.

        An x that no y depends on is an error, or has zeros with `unconnected="zeros"`.
        """
        gradients: list[Output] = upper.add_gradients(self, ys, xs, dx, prefix, unconnected)
        return gradients

    def import_graph_def(
        self, data: bytes | str, prefix: str = "", input_map: Mapping[str, Output] | None = None
    ) -> None:
        """Add the nodes of a binary or text GraphDef, as "prefix/name".

        `input_map` gives tensors of this graph to use in place of the named tensors of the GraphDef.
        """
        upper.import_graph_def(self, data, prefix, input_map or {})

    def to_graph_def(self) -> bytes:
        """A binary GraphDef that TensorFlow can import. Its op "init", if any, sets up variables and tables."""
        data: bytes = upper.export_graph_def(self)
        return data

    def _required(self, name: str) -> Operation:
        op = self.operation(name)
        if op is None:
            hint = suggestion(name, list(self._nodes.by_name)) or " `jgraph inspect` lists a model's names."
            raise NotFoundError(f"The graph has no node named {name!r}.{hint}")
        return op

    def _require_building(self) -> None:
        self._nodes.require_open()

    def _capture(self, output: Output) -> Output:
        """The tensor of this graph that stands for `output`."""
        self._require_own(output.op)
        return output

    def _controls_for(self, op: Operation, controls: Iterable[Operation]) -> tuple[Operation, ...]:
        """The control inputs of a new op that is to follow `controls`."""
        unique = tuple(dict.fromkeys(controls)) if controls else ()
        for control in unique:
            self._require_own(control)
        return unique

    def _require_own(self, op: Operation) -> None:
        if op.graph is self and op._id >= 0:
            return
        op.graph._nodes.require_open()
        if op.graph is self:
            cause = "was added by a change that failed, and is gone. Build it again"
        elif op.graph._root is self._root:
            cause = "is inside a loop or a branch. Return it from there to use it here"
        else:
            cause = "belongs to another graph. Move it with `to_graph_def` and `import_graph_def`"
        raise InvalidArgumentError(f"{op.name!r} {cause}.")
