"""The nodes and edges of a graph."""

import numbers
from collections.abc import Container, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias, Union

import numpy as np

from jgraph.errors import Error, InvalidArgumentError, NotFoundError, UnimplementedError
from jgraph.graph import inference
from jgraph.graph.arguments import listed, require_type
from jgraph.graph.attrs import unwrapped
from jgraph.graph.definition import DEFINITIONS
from jgraph.graph.function import Function, functions_in
from jgraph.graph.seam import upper
from jgraph.program import dtypes, shapes
from jgraph.program.dtypes import Array, DType
from jgraph.program.ir import Origin
from jgraph.program.shapes import Shape
from jgraph.program.values import Value

if TYPE_CHECKING:
    from jgraph.graph.graph import Graph

_SHOWN_INPUTS = 4


class Source(NamedTuple):
    """Where a node was built."""

    file: str
    line: int
    forward: str | None = None  # the node whose gradient it belongs to, as "'name' (Type, place)"

    @property
    def forward_name(self) -> str | None:
        return self.forward and self.forward.partition(" ")[0].strip("'")

    def __str__(self) -> str:
        return f"built at {self.file}:{self.line}" + (f", for the gradient of {self.forward}" if self.forward else "")


class Operation:
    """A node of a graph. Graphs make them, and they never change."""

    __slots__ = (
        "_attrs", "_definition", "_dtypes", "_id", "_outputs", "_record", "_source", "_values",
        "control_inputs", "device", "graph", "inputs", "name", "type",
    )  # fmt: skip

    def __init__(self, graph: "Graph", name: str, op_type: str, attrs: Mapping[str, Any], device: str = "") -> None:
        self.graph = graph
        self.name = name
        self.type = op_type
        self.device = device
        self.inputs: tuple[Output, ...] = ()
        self.control_inputs: tuple[Operation, ...] = ()
        self._attrs = attrs
        self._definition = DEFINITIONS.get(op_type)
        self._id = -1  # its place in the graph; negative if it is not there
        self._outputs: dict[int, Output] = {}
        self._dtypes: list[DType] | None = None
        self._values: list[Value] | None = None
        self._source: Source | None = None
        self._record: Any = None  # what the importer needs to export it unchanged

    @property
    def attrs(self) -> Mapping[str, Any]:
        """The attributes that are set."""
        return MappingProxyType({name: unwrapped(value) for name, value in self._attrs.items()})

    def get_attr(self, name: str) -> Any:
        """An attribute's value, or its default."""
        definition = self._definition
        if name not in self._attrs and not (definition and name in definition.attrs):
            raise NotFoundError(f"{self._origin()} has no attribute {name!r}. It has: {', '.join(self._attrs)}.")
        return unwrapped(definition.attr(self._attrs, name) if definition else self._attrs[name])

    @property
    def outputs(self) -> tuple["Output", ...]:
        """For an op type that jgraph does not know, as many as have been asked for."""
        count = len(self._output_dtypes()) if self._definition else max(self._outputs, default=0) + 1
        return (self._output(0),) if count == 1 else tuple(map(self._output, range(count)))

    def output(self, index: int = 0) -> "Output":
        require_type(index, int | np.integer, "the number of an output")
        if index < 0 or (self._definition and index >= len(self._output_dtypes())):
            raise NotFoundError(f"{self._origin()} has {len(self.outputs)} outputs, so none numbered {index}.")
        return self._output(index)

    def __repr__(self) -> str:
        inputs = [x.name for x in self.inputs[:_SHOWN_INPUTS]] + ["..."] * (len(self.inputs) > _SHOWN_INPUTS)
        return f"<Operation {self.name!r} {self.type}({', '.join(inputs)})>"

    def _output(self, index: int) -> "Output":
        output = self._outputs.get(index)
        return self._outputs.setdefault(index, Output(self, index)) if output is None else output

    def _output_dtypes(self) -> list[DType]:
        if self._dtypes is None:
            assert self._definition is not None
            try:
                self._dtypes = self._definition.output_dtypes(self._attrs)
            except Error as error:
                raise error.within(str(self._origin())) from None
        return self._dtypes

    def _dependencies(self, fed: Container["Output"] = ()) -> list["Operation"]:
        """The ops that must run first, when the graph is cut at `fed`."""
        return [*(x.op for x in self.inputs if x not in fed), *self.control_inputs]

    def _functions(self) -> Iterator[Function]:
        """The functions that it runs."""
        for name, attr in self._definition.attrs.items() if self._definition else ():
            if "func" in attr.kind:
                yield from functions_in(self._attrs.get(name))

    def _has_effects(self) -> bool:
        if self._definition is None or self._definition.stateful:
            return True
        return self._definition.keeps_references and any(function.has_effects for function in self._functions())

    def _origin(self, prefix: str = "") -> Origin:
        return Origin(prefix + self.name, self.type, str(self._source or ""))


Operand: TypeAlias = Union["Output", Array, np.generic, bool, int, float, complex, str, bytes, Sequence[Any]]


class Output:
    """One result of an operation. Python's operators and slicing add ops.

    `==` and `!=` are element-wise too. Between two Outputs, their truth value tells whether they are the same one.
    """

    __slots__ = ("index", "op")
    __array_ufunc__ = None  # So that `array + output` comes here.

    def __init__(self, op: Operation, index: int) -> None:
        self.op = op
        self.index = index

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.index}"

    @property
    def graph(self) -> "Graph":
        return self.op.graph

    @property
    def dtype(self) -> DType:
        op = self.op
        if op._definition is None:
            return self._expected_dtype()
        declared = op._dtypes or op._output_dtypes()
        return declared[self.index] if self.index < len(declared) else op.output(self.index).dtype

    @property
    def shape(self) -> Shape:
        """Sizes, with None for those that only a run decides; or None if the rank is unknown too."""
        value = inference.value_of(self)
        return value.type.element.shape if value.type.by_reference and value.type.element else value.shape

    def _expected_dtype(self) -> DType:
        """An unknown op's output has the type that the ops which use it declare."""
        if (user := self.graph._nodes.known_reader(self)) and (definition := user._definition):
            slots = definition.slots(definition.inputs, user._attrs)
            for (arg, k), given in zip(slots, user.inputs, strict=False):
                if given is self:
                    return definition.slot_dtype(arg, k, user._attrs)
        raise UnimplementedError(
            f"The type of {self.name!r} is unknown: jgraph lacks the op {self.op.type}, and no known op uses it."
        )

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__} {self.name!r} {self.dtype}{shapes.show(self.shape)}>"
        except Error:
            return f"<{type(self).__name__} {self.name!r}>"

    def __bool__(self) -> NoReturn:
        raise InvalidArgumentError(
            f"{self.name!r} has no truth value until the graph runs. Use `graph.cond` or `ops.where` to choose, "
            "and `&`, `|` and `~` for logic."
        )

    def __iter__(self) -> Iterator["Output"]:
        shape = self.shape
        if not shape or shape[0] is None:
            raise InvalidArgumentError(f"Cannot iterate over {self!r}: its first size is not known. Use `ops.map_fn`.")
        return (self[k] for k in range(shape[0]))

    def __getitem__(self, subscript: Any) -> "Output":
        result: Output = upper.operators.subscript(self, subscript)
        return result

    def __add__(self, other: Operand) -> "Output":
        return _operate("AddV2", self, other)

    def __radd__(self, other: Operand) -> "Output":
        return _operate("AddV2", other, self)

    def __sub__(self, other: Operand) -> "Output":
        return _operate("Sub", self, other)

    def __rsub__(self, other: Operand) -> "Output":
        return _operate("Sub", other, self)

    def __mul__(self, other: Operand) -> "Output":
        return _operate("Mul", self, other)

    def __rmul__(self, other: Operand) -> "Output":
        return _operate("Mul", other, self)

    def __truediv__(self, other: Operand) -> "Output":
        return _operate("RealDiv", self, other)

    def __rtruediv__(self, other: Operand) -> "Output":
        return _operate("RealDiv", other, self)

    def __floordiv__(self, other: Operand) -> "Output":
        return _operate("FloorDiv", self, other)

    def __rfloordiv__(self, other: Operand) -> "Output":
        return _operate("FloorDiv", other, self)

    def __mod__(self, other: Operand) -> "Output":
        return _operate("FloorMod", self, other)

    def __rmod__(self, other: Operand) -> "Output":
        return _operate("FloorMod", other, self)

    def __pow__(self, other: Operand) -> "Output":
        return _operate("Pow", self, other)

    def __rpow__(self, other: Operand) -> "Output":
        return _operate("Pow", other, self)

    def __matmul__(self, other: Operand) -> "Output":
        return _operate("MatMul", self, other)

    def __rmatmul__(self, other: Operand) -> "Output":
        return _operate("MatMul", other, self)

    def __and__(self, other: Operand) -> "Output":
        return _operate("LogicalAnd", self, other)

    def __rand__(self, other: Operand) -> "Output":
        return _operate("LogicalAnd", other, self)

    def __or__(self, other: Operand) -> "Output":
        return _operate("LogicalOr", self, other)

    def __ror__(self, other: Operand) -> "Output":
        return _operate("LogicalOr", other, self)

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> "Output":  # type: ignore[override]
        return _compared("Equal", self, other)

    def __ne__(self, other: object) -> "Output":  # type: ignore[override]
        return _compared("NotEqual", self, other)

    def _is_same(self, other: object) -> bool:
        return other is self or (isinstance(other, Comparison) and other._result is self)

    def __lt__(self, other: Operand) -> "Output":
        return _operate("Less", self, other)

    def __le__(self, other: Operand) -> "Output":
        return _operate("LessEqual", self, other)

    def __gt__(self, other: Operand) -> "Output":
        return _operate("Greater", self, other)

    def __ge__(self, other: Operand) -> "Output":
        return _operate("GreaterEqual", self, other)

    def __neg__(self) -> "Output":
        return _operate("Neg", self)

    def __abs__(self) -> "Output":
        return _operate("Abs", self)

    def __invert__(self) -> "Output":
        return _operate("LogicalNot", self)


def _operate(op_type: str, *operands: Operand) -> Output:
    result: Output = upper.operators.operate(op_type, *operands)
    return result


def _compared(op_type: str, x: Output, other: Any) -> Output:
    if isinstance(other, Output):
        return Comparison(op_type, x, other)
    first = other
    while isinstance(first, list | tuple | range) and first:
        first = first[0]
    if isinstance(first, str | bytes):
        is_value = x.op._definition is not None and x.dtype is dtypes.string
    else:
        is_value = isinstance(first, numbers.Number) or hasattr(first, "__array__")
    if is_value:
        return _operate(op_type, x, other)
    # A list may hold names and other lists beside Outputs, so searching it must not fail.
    may_be_operand = isinstance(other, str | bytes | list | tuple)
    return Comparison(op_type, x, other) if may_be_operand else NotImplemented


class Comparison(Output):
    """`a == b` or `a != b`, where Python may only be looking for an Output in a list or a dict.

    Its truth value tells whether the two are the same Output. Its op is added once it is used as a tensor.
    """

    __slots__ = ("_context", "_graph", "_is_tested", "_operands", "_position", "_result", "_type")

    def __init__(self, op_type: str, x: Output, other: Operand) -> None:
        self.index = 0
        self._type, self._operands, self._graph = op_type, (x, other), x.graph
        self._context = self._graph._nodes.contexts.current()
        self._position = len((self._context.body or self._graph)._nodes.by_id)
        self._result: Output | None = None
        self._is_tested = False

    @property
    def op(self) -> Operation:  # type: ignore[override]
        if self._result is None or self._result.op._id < 0:  # A change that fails takes its ops away again.
            if self._is_tested:
                raise InvalidArgumentError(
                    f"{self!r} was used by `and`, `or` or `if`, which ask whether the two are the same Output, so it "
                    "cannot be a tensor too. Use `&`, `|` and `~` for logic."
                )
            self._require_unassigned()
            context = self._context
            with self._graph._nodes.contexts.changed(body=context.body, scope=context.scope, controls=context.controls):
                self._result = _operate(self._type, *self._operands)
        return self._result.op

    @property
    def graph(self) -> "Graph":
        return self._graph if self._result is None else self._result.graph

    def __bool__(self) -> bool:  # type: ignore[override]
        x, other = self._operands
        self._is_tested = True
        return x._is_same(other) == (self._type == "Equal")

    def __hash__(self) -> int:
        return hash(edge(self))

    def __repr__(self) -> str:
        x, other = self._operands
        return f"<{self._type} of {x!r} and {other!r:.80}>"

    def _is_same(self, other: object) -> bool:
        return other is self or (self._result is not None and self._result._is_same(other))

    def _require_unassigned(self) -> None:
        """A variable is read when the op is added, which must make no difference."""
        if not any(isinstance(x, Variable) for x in self._operands):
            return
        nodes = (self._context.body or self._graph)._nodes
        for op in filter(None, nodes.by_id[self._position :]):
            is_change = op.type != "ReadVariableOp" and op not in nodes.initializers
            if is_change and any(x.op._definition and x.dtype is dtypes.resource for x in op.inputs):
                raise InvalidArgumentError(
                    f"{op.name!r} may change a variable between its comparison by `==` or `!=` and the first use of "
                    "the result. Compare with `ops.equal` or `ops.not_equal`, which read it at once."
                )


class Variable(Output):
    """A value that lasts from run to run in each Session. Each op that uses it reads it afresh."""

    __slots__ = ()

    def _is_same(self, other: object) -> bool:
        return isinstance(other, Variable) and other.op is self.op

    def __hash__(self) -> int:
        return hash(self.op)

    @property
    def handle(self) -> Output:
        """The resource itself, for ops that take one."""
        return self.op._output(0)

    @property
    def dtype(self) -> DType:
        dtype: DType = self.op.get_attr("dtype")
        return dtype

    @property
    def shape(self) -> Shape:
        shape: Shape = self.op.get_attr("shape")
        return shape

    def read(self, *, name: str | None = None) -> Output:
        """The value at this point of the graph."""
        value: Output = upper.variables.read(self, name=name)
        return value

    def assign(self, value: Operand, *, name: str | None = None) -> Output:
        """Set the variable when the result, which is its new value, is fetched or used."""
        return self._update("AssignVariableOp", value, name)

    def assign_add(self, value: Operand, *, name: str | None = None) -> Output:
        return self._update("AssignAddVariableOp", value, name)

    def assign_sub(self, value: Operand, *, name: str | None = None) -> Output:
        return self._update("AssignSubVariableOp", value, name)

    def _update(self, op_type: str, value: Operand, name: str | None) -> Output:
        updated: Output = upper.variables.update(op_type, self, value, name=name)
        return updated


def control_ops(controls: Any) -> tuple[Operation, ...]:
    """The ops that a user names as ones to follow."""
    items = listed(controls, Operation | Output, "an Operation or an Output to run first")
    return tuple(item.op if isinstance(item, Output) else item for item in items)


def edge(output: Output) -> Output:
    """The graph's own object for an output: for a Variable, its handle."""
    return output if type(output) is Output else output.op._output(0)
