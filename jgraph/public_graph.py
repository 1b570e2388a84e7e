"""The Graph that users hold. Each method hands its work to the package that does it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, final

from jgraph.autodiff.gradients import add_gradients
from jgraph.control_flow import builders
from jgraph.control_flow.opening import explain_absence, node_around
from jgraph.errors import NotFoundError
from jgraph.formats.tensorflow.exporting import export_graph_def
from jgraph.formats.tensorflow.importing import import_graph_def
from jgraph.graph import BaseGraph, Operand, Operation, Output, ShapeAttr, Variable, require_type
from jgraph.graph.building import add_constant, apply
from jgraph.graph.names import spellings
from jgraph.graph.op_builder import OperationBuilder
from jgraph.graph.store import GraphStore
from jgraph.ops.variables import add_variable
from jgraph.program import DTypeLike, ShapeLike, dtypes, shapes
from jgraph.view.pictures import notebook_bundle


@final
class Graph(BaseGraph):
    """Operations, which can be added from several threads and from Java, and never removed."""

    def __init__(self) -> None:
        super().__init__()
        self.store = GraphStore(self)

    def close(self) -> None:
        """End the graph for Python and Java. Open Sessions can still repeat the runs that they have made."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self.store.closed:
            return "<Graph, closed>"
        count = len(self.store.by_name)
        signatures = f", with signatures {', '.join(map(repr, self.signatures))}" if self.signatures else ""
        return f"<Graph of {count:,} op{'s' * (count != 1)}{signatures}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return notebook_bundle(self)

    def operation(self, name: str) -> Operation | None:
        """The op of that name, if there is one. One inside a function call is named "call/op"."""
        op = super().operation(name) or node_around(self, name)
        return op if op is None or op.name in spellings(name) else None

    def output(self, name: str) -> Output:
        """The tensor named "op:index". A bare op name means its first output, and ONNX's names work as they are."""
        try:
            return super().output(name)
        except NotFoundError:
            explain_absence(self, name.partition(":")[0])
            raise

    def op_builder(self, op_type: str, name: str) -> OperationBuilder:
        self.store.require_open()
        require_type(op_type, str, "the name of an op type")
        return OperationBuilder(self, op_type, name)

    def placeholder(self, dtype: DTypeLike, shape: ShapeLike = None, *, name: str | None = None) -> Output:
        """An input. None is an unknown size or, for the whole shape, an unknown rank."""
        declared = ShapeAttr(shapes.as_shape(shape))
        return apply("Placeholder", graph=self.store.root, name=name, dtype=dtypes.as_dtype(dtype), shape=declared)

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
        return add_variable(self.store.root, value, dtype, name, trainable)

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
        return builders.while_loop(self, inputs, cond, body, name, maximum_iterations)

    def cond(
        self,
        predicate: Operand,
        if_true: Callable[["Graph"], Sequence[Operand]],
        if_false: Callable[["Graph"], Sequence[Operand]],
        *,
        name: str | None = None,
    ) -> list[Output]:
        """The results of one branch. The ops that the other builder adds do not run."""
        return builders.cond(self, predicate, if_true, if_false, name)

    def switch_case(
        self, index: Operand, branches: Sequence[Callable[["Graph"], Sequence[Operand]]], *, name: str | None = None
    ) -> list[Output]:
        """The results of the branch with that int32 index, or of the last if it is out of range."""
        return builders.switch_case(self, index, branches, name)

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
        return add_gradients(self, ys, xs, dx, prefix, unconnected)

    def import_graph_def(
        self, data: bytes | str, prefix: str = "", input_map: Mapping[str, Output] | None = None
    ) -> None:
        """Add the nodes of a binary or text GraphDef, as "prefix/name".

        `input_map` gives tensors of this graph to use in place of the named tensors of the GraphDef.
        """
        import_graph_def(self, data, prefix, input_map or {})

    def to_graph_def(self) -> bytes:
        """A binary GraphDef that TensorFlow can import. Its op "init", if any, sets up variables and tables."""
        return export_graph_def(self)


def public(graph: BaseGraph) -> Graph:
    """Every graph is a Graph, but the packages below this module cannot name that type."""
    assert isinstance(graph, Graph)
    return graph
