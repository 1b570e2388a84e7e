"""The central types. A graph holds Operations, which read Outputs and may run Functions, which hold graphs in turn.

These types all refer to each other, so they share one module.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar, Union

import numpy as np

from jgraph import limits
from jgraph.errors import Error, FailedPreconditionError, InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph.arguments import listed, require_type
from jgraph.graph.attrs import FunctionAttr, unwrapped
from jgraph.graph.definition import DEFINITIONS, Trait
from jgraph.graph.names import Names, check_name, spellings, unescaped
from jgraph.graph.source import Source
from jgraph.graph.threads import PerThread, Transaction, UndoLog
from jgraph.handles import new_handle
from jgraph.program import Array, DType, DTypeLike, Origin, Shape, Value, ValueType, shapes

ARGUMENT = "_Arg"  # the type of the nodes that are a function's inputs
STANDS_FOR = "_stands_for"  # the attribute of a refused node with the type, name and result that its file gave it
BUILT_IN = "_built_in"  # the attribute of a node whose value an importer built into others, so that it cannot be fed
Operand: TypeAlias = Union["Output", Array, np.generic, bool, int, float, complex, str, bytes, Sequence[Any]]
_Result = TypeVar("_Result")
_SHOWN_INPUTS = 4


class Operation:
    """A node of a graph. It never changes once the graph has added it."""

    __slots__ = (
        "control_inputs", "definition", "device", "dtypes", "graph", "id", "inferred", "inputs", "name",
        "outputs_by_index", "record", "source", "stored_attrs", "type",
    )  # fmt: skip

    def __init__(self, graph: "BaseGraph", name: str, op_type: str, attrs: Mapping[str, Any], device: str = "") -> None:
        self.graph = graph
        self.name = name
        self.type = op_type
        self.device = device
        self.inputs: tuple[Output, ...] = ()
        self.control_inputs: tuple[Operation, ...] = ()
        # The rest are for jgraph's own packages.
        self.stored_attrs = attrs  # in the forms of `graph.attrs`, without defaults
        self.definition = DEFINITIONS.get(op_type)  # None if jgraph does not know the type
        self.id = -1  # its index in `NodeStore.by_id`, or -1 while it is not in the graph
        self.source: Source | None = None
        self.record: Any = None  # the NodeDef that it was imported from, so that it exports unchanged
        self.outputs_by_index: dict[int, Output] = {}  # made on first use, so that each has one object
        self.dtypes: list[DType] | None = None  # a cache for `output_dtypes`
        self.inferred: list[Value] | None = None  # a cache for `inference.value_of`

    @property
    def attrs(self) -> Mapping[str, Any]:
        """The attributes that are set."""
        return MappingProxyType({name: unwrapped(value) for name, value in self.stored_attrs.items()})

    def get_attr(self, name: str) -> Any:
        """An attribute's value, or its default."""
        definition, attrs = self.definition, self.stored_attrs
        if name not in attrs and not (definition and name in definition.attrs):
            raise NotFoundError(f"{self.origin()} has no attribute {name!r}. It has: {', '.join(attrs)}.")
        return unwrapped(definition.attr(attrs, name) if definition else attrs[name])

    @property
    def outputs(self) -> tuple["Output", ...]:
        """The op's results. If jgraph does not know the op's type, only those that have been used so far."""
        count = len(self.output_dtypes()) if self.definition else max(self.outputs_by_index, default=0) + 1
        return (self.output_at(0),) if count == 1 else tuple(map(self.output_at, range(count)))

    def output(self, index: int = 0) -> "Output":
        require_type(index, int | np.integer, "the number of an output")
        if index < 0 or (self.definition and index >= len(self.output_dtypes())):
            raise NotFoundError(f"{self.origin()} has {len(self.outputs)} outputs, so none numbered {index}.")
        return self.output_at(index)

    def __repr__(self) -> str:
        inputs = [x.name for x in self.inputs[:_SHOWN_INPUTS]] + ["..."] * (len(self.inputs) > _SHOWN_INPUTS)
        return f"<Operation {self.name!r} {self.type}({', '.join(inputs)})>"

    # The rest are for jgraph's own packages.

    def output_at(self, index: int) -> "Output":
        """The same as `output`, but the index is not checked."""
        output = self.outputs_by_index.get(index)
        return self.outputs_by_index.setdefault(index, Output(self, index)) if output is None else output

    def output_dtypes(self) -> list[DType]:
        if self.dtypes is None:
            assert self.definition is not None
            try:
                self.dtypes = self.definition.output_dtypes(self.stored_attrs)
            except Error as error:
                raise error.within(str(self.origin())) from None
        return self.dtypes

    def dependencies(self, fed: Container["Output"] = ()) -> list["Operation"]:
        """The ops that must run first, when the graph is cut at `fed`."""
        return [*(x.op for x in self.inputs if x not in fed), *self.control_inputs]

    def functions(self) -> Iterator["Function"]:
        """The functions in its attributes, which it runs."""
        for name, attr in self.definition.attrs.items() if self.definition else ():
            if "func" in attr.kind:
                yield from functions_in(self.stored_attrs.get(name))

    def has_trait(self, trait: Trait) -> bool:
        return self.definition is not None and trait in self.definition.traits

    def has_effects(self) -> bool:
        if self.definition is None or self.definition.stateful:
            return True
        return self.definition.keeps_references and any(function.has_effects for function in self.functions())

    def origin(self, prefix: str = "") -> Origin:
        """The op's name, type and source line, as error messages show them."""
        match self.stored_attrs.get(STANDS_FOR):
            case (op_type, name, _):
                return Origin(str(name), str(op_type))
        return Origin(prefix + self.name, self.type, str(self.source or ""))


_Operator = Callable[["Output", Operand], "Output"]


def _binary(op_type: str) -> _Operator:
    return lambda x, other: x.graph.store.add_operator(op_type, (x, other))


def _both_ways(op_type: str) -> tuple[_Operator, _Operator]:
    """The methods for `x + other` and for `other + x`."""
    return _binary(op_type), lambda x, other: x.graph.store.add_operator(op_type, (other, x))


class Output:
    """One result of an operation. Python's operators and slicing add ops.

    `==` and `!=` are element-wise too. Between two Outputs, their truth value tells whether they are the same one.
    """

    __slots__ = ("index", "op")
    __array_ufunc__ = None  # This makes NumPy leave `array + output` to `__radd__`.

    def __init__(self, op: Operation, index: int) -> None:
        self.op = op
        self.index = index

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.index}"

    @property
    def graph(self) -> "BaseGraph":
        return self.op.graph

    @property
    def dtype(self) -> DType:
        op = self.op
        if op.definition is None:
            return op.graph.store.dtype_from_consumer(self)
        declared = op.dtypes or op.output_dtypes()
        return declared[self.index] if self.index < len(declared) else op.output(self.index).dtype

    @property
    def shape(self) -> Shape:
        """Sizes, with None for those that only a run decides; or None if the rank is unknown too."""
        value = self.graph.store.infer(self)
        return value.type.element.shape if value.type.by_reference and value.type.element else value.shape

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
        return self.graph.store.add_operator("StridedSlice", [self, subscript])

    @property
    def T(self) -> "Output":  # noqa: N802 (NumPy's name)
        """The tensor with its axes in reverse order."""
        return self.graph.store.add_operator("Transpose", [self])

    __add__, __radd__ = _both_ways("AddV2")
    __sub__, __rsub__ = _both_ways("Sub")
    __mul__, __rmul__ = _both_ways("Mul")
    __truediv__, __rtruediv__ = _both_ways("RealDiv")
    __floordiv__, __rfloordiv__ = _both_ways("FloorDiv")
    __mod__, __rmod__ = _both_ways("FloorMod")
    __pow__, __rpow__ = _both_ways("Pow")
    __matmul__, __rmatmul__ = _both_ways("MatMul")
    __and__, __rand__ = _both_ways("LogicalAnd")
    __or__, __ror__ = _both_ways("LogicalOr")
    __lt__, __le__ = _binary("Less"), _binary("LessEqual")
    __gt__, __ge__ = _binary("Greater"), _binary("GreaterEqual")
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> "Output":  # type: ignore[override]
        return self.graph.store.add_operator("Equal", [self, other])

    def __ne__(self, other: object) -> "Output":  # type: ignore[override]
        return self.graph.store.add_operator("NotEqual", [self, other])

    def __neg__(self) -> "Output":
        return self.graph.store.add_operator("Neg", [self])

    def __abs__(self) -> "Output":
        return self.graph.store.add_operator("Abs", [self])

    def __invert__(self) -> "Output":
        return self.graph.store.add_operator("LogicalNot", [self])


class Variable(Output):
    """A value that lasts from run to run in each Session. Each op that uses it reads it afresh."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(self.op)

    @property
    def handle(self) -> Output:
        """The resource itself, for ops that take one."""
        return self.op.output_at(0)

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
        return self.graph.store.add_operator("ReadVariableOp", [self], name)

    def assign(self, value: Operand, *, name: str | None = None) -> Output:
        """Set the variable when the result, which is its new value, is fetched or used."""
        return self.graph.store.add_operator("AssignVariableOp", [self, value], name)

    def assign_add(self, value: Operand, *, name: str | None = None) -> Output:
        return self.graph.store.add_operator("AssignAddVariableOp", [self, value], name)

    def assign_sub(self, value: Operand, *, name: str | None = None) -> Output:
        return self.graph.store.add_operator("AssignSubVariableOp", [self, value], name)


def edge(output: Output) -> Output:
    """The plain Output that ops hold as an input. For a Variable, this is its handle."""
    return output if type(output) is Output else output.op.output_at(0)


def name_to_feed(output: Output) -> str:
    """The name that users know a tensor by, or nothing if it stands for one that they cannot feed."""
    match output.op.stored_attrs.get(STANDS_FOR):
        case (_, _, tensor):
            return str(tensor)
    return (output.index == 0 and unescaped(output.op.name)) or output.name


def control_ops(controls: Any) -> tuple[Operation, ...]:
    """The ops behind the control dependencies that a user gave, which may be Operations or Outputs."""
    items = listed(controls, Operation | Output, "an Operation or an Output to run first")
    return tuple(item.op if isinstance(item, Output) else item for item in items)


class Code(NamedTuple):
    """The contents of a Function."""

    graph: "BaseGraph"
    inputs: Sequence[Output]  # of ARGUMENT nodes
    outputs: Sequence[Output]
    effects: Sequence[Operation] = ()  # they run though no output needs them


class Function(FunctionAttr):
    """The body of a loop, a branch or a call: a graph with inputs and outputs. It never changes, so ops share it.

    An imported function is read on first use, and `record` is the FunctionDef that it came from.
    `gradient` names the imported function that the file pairs with it.
    """

    def __init__(
        self, name: str, code: Code | Callable[[], Code], *, record: Any = None, gradient: str = "", scoped: bool = True
    ) -> None:
        self.name = name
        self.record = record
        self.gradient = gradient
        self.scoped = scoped  # False if its nodes' names are already unique outside it
        self._code = code
        self._analyses: dict[str, Any] = {}

    def cached(self, analysis: str, compute: Callable[[], _Result]) -> _Result:
        """The result of an analysis of the function, computed once."""
        if analysis not in self._analyses:
            self._analyses[analysis] = compute()
        result: _Result = self._analyses[analysis]
        return result

    @cached_property
    def code(self) -> Code:
        return self._code() if callable(self._code) else self._code

    @cached_property
    def has_effects(self) -> bool:
        """Whether it, or any function that it calls, has a stateful op. Calls may nest deeply, or form a cycle."""
        pending, seen = [self], {self}
        while pending:
            for op in pending.pop().code.graph.operations():
                if op.definition is None or op.definition.stateful:
                    return True
                for callee in op.functions() if op.definition.keeps_references else ():
                    known = vars(callee).get("has_effects")
                    if known:
                        return True
                    if known is None and callee not in seen:
                        seen.add(callee)
                        pending.append(callee)
        return False

    def __repr__(self) -> str:
        return f"<Function {self.name!r}>"


def functions_in(attribute: Any) -> Iterator[Function]:
    items = attribute if isinstance(attribute, tuple) else (attribute,)
    return (item for item in items if isinstance(item, Function))


class Context(NamedTuple):
    """The settings for new ops, which enclosing `with` blocks and loop builders have made in one thread."""

    scope: str = ""
    controls: tuple[Operation, ...] = ()
    body: "BaseGraph | None" = None  # the innermost loop body or branch being built
    unchecked: bool = False  # defers shape inference, for ops that jgraph itself adds and knows to be valid
    forward: str | None = None  # describes the op whose gradient is being built
    gradient_pass: str | None = None  # a name for the `add_gradients` call in progress
    source: Source | None = None  # where new ops come from, if not from the user's code


class Substitute(NamedTuple):
    """A node that can do the work of another. See `control_flow.substitution`."""

    op: Operation
    outputs: tuple[Output, ...]  # one for each output of the other node
    is_twin: bool  # True for a gradient's extended copy of the node, False for the structured form of a TF1 node


class Opening(NamedTuple):
    """The nodes of a call's function, as nodes of the graph. See `control_flow.opening`."""

    nodes: Mapping[str, Operation]  # by their full names
    results: tuple[Output, ...]  # one for each output of the call
    controls: tuple[Operation, ...]  # what must have run when the call is done


class NodeStore(ABC):
    """A graph's ops, by name and by number. A top-level graph has a `GraphStore`, and a loop or a branch a `Body`."""

    def __init__(self, graph: "BaseGraph", outer: "NodeStore | None" = None) -> None:
        self.graph = graph
        self.root: BaseGraph = outer.root if outer else graph
        self.depth: int = outer.depth + 1 if outer else 0  # how many loop bodies and branches lie around it
        self.contexts: PerThread[Context] = outer.contexts if outer else PerThread(Context())
        self.undo: UndoLog = outer.undo if outer else UndoLog()
        self.lock = threading.RLock()
        self.differentiating = threading.RLock()  # held throughout `add_gradients`
        self.closed = False
        self._names = Names()
        self._clear()

    def _clear(self) -> None:
        self.by_name: dict[str, Operation] = {}
        self.by_id: list[Operation | None] = []
        self.initializers: list[Operation] = []
        self.library: dict[str, Function] = {}  # imported functions, which are exported even if unused
        self.record: Any = None  # the fields of imported GraphDefs other than their nodes, kept for export
        self.substitutes: dict[Operation, Substitute] = {}
        self.originals: dict[Operation, Operation] = {}  # for each twin, the op that the user built
        self.superseded: set[Operation] = set()  # the insides of TF1 loops and conds that have substitutes
        self.openings: dict[Operation, Opening] = {}
        self.callers: dict[Operation, Operation] = {}  # for each node of an opening, its call
        self.inferred_types: dict[Hashable, list[ValueType] | None] = {}  # a cache for `inference.check`
        self._first_consumers: dict[Output, Operation] = {}  # a cache that covers the first `_scanned` ops
        self._scanned = 0

    @abstractmethod
    def add_operator(self, op_type: str, operands: Sequence[Any], name: str | None = None) -> Output:
        """Add the op for one of an Output's operators, or for one of a Variable's methods."""

    @abstractmethod
    def infer(self, output: Output) -> Value:
        """What is known of an output before any run."""

    @abstractmethod
    def dtype_from_consumer(self, output: Output) -> DType:
        """The type of an output of an op that jgraph does not know, as declared by a known op that uses it."""

    def close(self) -> None:
        with self.lock:
            self.closed = True
            self._clear()

    def require_open(self) -> None:
        if self.closed:
            raise FailedPreconditionError("close() has been called on the Graph. Build or load a new one.")

    def require_building(self) -> None:
        """Raises unless ops may still be added."""
        self.require_open()

    def transaction(self) -> Transaction:
        """Undo what this thread adds inside the block, if the block fails."""
        return self.undo.transaction()

    def named(self, name: str) -> Operation:
        op = self.by_name.get(name) or self.graph.operation(name)
        if op is None:
            hint = suggestion(name, list(self.by_name)) or " `jgraph inspect` lists a model's names."
            raise NotFoundError(f"The graph has no node named {name!r}.{hint}")
        return op

    def free_name(self, name: str) -> str:
        """The name, with a number added if it is taken. The caller holds the lock until it uses it."""
        return self._names.free_name(name, self.by_name)

    def claim_scope(self, scope: str, *, exact: bool) -> str:
        """Reserve a name scope that no node uses. If `scope` is in use, add a number to it or, with `exact`, raise."""
        with self.lock:
            claimed = self._names.claim_scope(scope, self.by_id, exact=exact)
        self.undo.on_failure(lambda: self._names.claimed_scopes.discard(claimed))
        return claimed

    def add(self, *ops: Operation, rename: bool = False) -> None:
        """Add all the ops or none. A name that is taken is an error, unless `rename` allows a number to be added."""
        with self.lock:
            self.require_open()
            limits.require("nodes", len(self.by_name) + len(ops), "The graph's nodes")
            for op in () if rename else ops:
                if op.name in self.by_name:
                    raise InvalidArgumentError(f"The graph already has a node named {op.name!r}. Choose another name.")
            for op in ops:
                if rename and op.name in self.by_name:
                    op.name = self._names.free_name(op.name, self.by_name)
                op.id = len(self.by_id)
                self.by_name[op.name] = op
                self.by_id.append(op)
        self.undo.on_failure(lambda: self._remove(ops))

    def add_inside(self, call: Operation, ops: Iterable[Operation]) -> None:
        """Add the nodes of an opening. They have numbers, but are not listed. The caller holds the lock."""
        self.require_open()
        for op in ops:
            op.id, self.callers[op] = len(self.by_id), call
            self.by_id.append(op)

    def rename_last(self, name: str) -> None:
        """Rename the op that was added last. Only an importer may, while nothing else has the graph."""
        op = self.by_id[-1]
        assert op is not None
        if name in self.by_name:
            raise InvalidArgumentError(f"The graph already has a node named {name!r}.")
        self.by_name[name] = self.by_name.pop(op.name)
        op.name = name

    def _remove(self, ops: Iterable[Operation]) -> None:
        with self.lock:
            for op in () if self.closed else ops:
                del self.by_name[op.name]
                self.by_id[op.id], op.id = None, -1
            self._names.forget_searches()
            self._first_consumers, self._scanned = {}, 0

    def add_initializer(self, op: Operation) -> None:
        initializers = self.initializers  # `close` replaces the list.
        initializers.append(op)
        self.undo.on_failure(lambda: initializers.remove(op))

    def capture(self, output: Output) -> Output:
        """The tensor through which this graph's ops read `output`. Only a `Body` can read those of other graphs."""
        self.require_own(output.op)
        return output

    def controls_for(self, op: Operation, controls: Iterable[Operation]) -> tuple[Operation, ...]:
        """The control inputs of a new op that is to follow `controls`."""
        unique = tuple(dict.fromkeys(controls)) if controls else ()
        for control in unique:
            self.require_own(control)
        return unique

    def require_own(self, op: Operation) -> None:
        if op.graph is self.graph and op.id >= 0:
            return
        op.graph.store.require_open()
        if op.graph is self.graph:
            cause = "was added by a change that failed, and is gone. Build it again"
        elif op.graph.store.root is self.root:
            cause = "is inside a loop or a branch. Return it from there to use it here"
        else:
            cause = "belongs to another graph. Move it with `to_graph_def` and `import_graph_def`"
        raise InvalidArgumentError(f"{op.name!r} {cause}.")


class Signature(NamedTuple):
    """A SavedModel's own names for the tensors that one of its entry points takes and gives."""

    inputs: Mapping[str, Output]
    outputs: Mapping[str, Output]


class BaseGraph(ABC):
    """The part of `jgraph.Graph` that the packages below it use. They make another graph with `type(graph)()`."""

    store: NodeStore  # for jgraph's own packages

    def __init__(self) -> None:
        self.handle = new_handle()
        self.signatures: dict[str, Signature] = {}
        self.metadata: dict[str, str] = {}  # what an ONNX model says of itself, which a compiled model keeps

    def operation(self, name: str) -> Operation | None:
        self.store.require_open()
        require_type(name, str, "a node's name")
        return next(filter(None, map(self.store.by_name.get, spellings(name))), None)

    def operations(self) -> list[Operation]:
        """Every op, in the order added."""
        with self.store.lock:
            self.store.require_open()
            return list(self.store.by_name.values())

    def output(self, name: str) -> Output:
        """The tensor named "op:index". A bare op name means its first output, and ONNX's names work as they are."""
        require_type(name, str, "a tensor's name")
        if op := self.operation(name):
            return op.output(0)
        op_name, _, index = name.rpartition(":")
        if not (op_name and index.isascii() and index.isdigit()):
            op_name, index = name, "0"
        return self.store.named(op_name).output(int(index))

    def variables(self) -> list[Variable]:
        """The resource variables, built or imported."""
        return [Variable(op, 0) for op in self.operations() if op.type == "VarHandleOp"]

    @contextmanager
    def name_scope(self, name: str) -> Iterator[None]:
        """Put "name/" before the names of the ops that this thread adds."""
        check_name(name)
        contexts = self.store.contexts
        with contexts.changed(scope=f"{contexts.current().scope}{name.rstrip('/')}/"):
            yield

    @contextmanager
    def control_dependencies(self, controls: Iterable[Operation | Output]) -> Iterator[None]:
        """Make the ops that this thread adds run after the given ones."""
        contexts = self.store.contexts
        with contexts.changed(controls=contexts.current().controls + control_ops(controls)):
            yield

    @abstractmethod
    def constant(self, value: Any, *, dtype: DTypeLike | None = None, name: str | None = None) -> Output: ...
