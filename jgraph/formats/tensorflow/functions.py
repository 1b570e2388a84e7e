"""FunctionDefs, to and from Functions."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from jgraph import limits
from jgraph.control_flow.lowering import lower_function
from jgraph.control_flow.planning import function_plan
from jgraph.errors import InvalidArgumentError, UnimplementedError, errors_within
from jgraph.formats.tensorflow.attr_values import ImportedAttrs, function_references
from jgraph.graph.core import ARGUMENT, BaseGraph, Code, Function, Operation, Output
from jgraph.graph.definition import Arg, OpDefinition
from jgraph.graph.gradient_marks import GRADIENT_COUNTS, GRADIENT_FUNCTION, GRADIENT_TARGETS, OVERRIDE, OWN_OVERRIDE
from jgraph.program import DType, Value, dtypes
from jgraph.protos.graph_pb2 import ArgDef, AttrValue, FunctionDef, GraphDef, NodeDef, OpDef

_MOST_DIGITS = 18


def import_library(message: GraphDef, graph: BaseGraph, unknown: Mapping[str, OpDef]) -> dict[str, Function]:
    """The message's functions, renamed in it where other functions already have their names.

    `unknown` has any declarations that the file gives of op types that jgraph lacks.
    """
    present = graph.store.library
    definitions = {definition.signature.name: definition for definition in message.library.function}
    clashes = [name for name in definitions if name in present]
    gradients = _gradient_names(message)
    if any((present[x].record, present[x].gradient) != (definitions[x], gradients.get(x, "")) for x in clashes):
        taken = {*present, *definitions}
        _rename(message, {name: _free_name(name, taken) for name in clashes})
        gradients = _gradient_names(message)
    library: dict[str, Function] = {}
    for definition in message.library.function:
        name = definition.signature.name
        read = partial(_read, definition, library, unknown, type(graph))
        library[name] = present.get(name) or Function(name, read, record=definition, gradient=gradients.get(name, ""))
    return library


def _gradient_names(message: GraphDef) -> dict[str, str]:
    return {pair.function_name: pair.gradient_func for pair in message.library.gradient}


def _free_name(name: str, taken: set[str]) -> str:
    free = next(candidate for k in itertools.count(1) if (candidate := f"{name}_{k}") not in taken)
    taken.add(free)
    return free


def _rename(message: GraphDef, names: Mapping[str, str]) -> None:
    for node in itertools.chain(message.node, *(definition.node_def for definition in message.library.function)):
        node.op = names.get(node.op, node.op)
        for reference in function_references(node):
            reference.name = names.get(reference.name, reference.name)
    for definition in message.library.function:
        definition.signature.name = names.get(definition.signature.name, definition.signature.name)
    for pair in message.library.gradient:
        pair.function_name = names.get(pair.function_name, pair.function_name)
        pair.gradient_func = names.get(pair.gradient_func, pair.gradient_func)


def imported_op(graph: BaseGraph, name: str, attrs: ImportedAttrs, library: Mapping[str, Function]) -> Operation:
    node = attrs.node
    op = Operation(graph, name, node.op, attrs, node.device)
    op.record = node
    if op.definition is None and op.type in library:
        op.definition = _as_op_type(library[op.type])
    return op


def _as_op_type(function: Function) -> OpDefinition | None:
    """A node may call a function by having its name as a type."""
    signature = function.record.signature
    if signature.attr:
        return None
    inputs, outputs = (
        tuple(Arg(arg.name, dtypes.from_code(arg.type), None, None, False, False) for arg in args)
        for args in (signature.input_arg, signature.output_arg)
    )

    def lower(*values: Value) -> list[Value]:
        return lower_function(function, values)

    return OpDefinition(
        function.name, inputs, outputs, {}, lower, signature.is_stateful, False, None, function=function
    )


def _argument_dtype(arg: ArgDef) -> DType:
    if not arg.type:
        raise UnimplementedError(f"Its argument {arg.name!r} has no fixed type, which is not supported.")
    return dtypes.from_code(arg.type)


def _read(
    definition: FunctionDef, library: Mapping[str, Function], unknown: Mapping[str, OpDef], graph_class: type[BaseGraph]
) -> Code:
    with errors_within(f"The function {definition.signature.name!r}"):
        code = _Reader(definition, library, unknown, graph_class()).code()
        gradient = library[definition.signature.name].gradient
        return _with_gradient(code, definition, gradient, library.get(gradient)) if gradient and code.outputs else code


def _with_gradient(code: Code, definition: FunctionDef, name: str, gradient: Function | None) -> Code:
    """Pass the results through a node that carries the function's gradient, so that it stays wherever they go."""
    results, arguments = [*map(_argument_dtype, definition.signature.output_arg)], [x.dtype for x in code.inputs]
    attrs: dict[str, Any] = {"T": (*results, *arguments), OVERRIDE: name}
    if gradient is not None:
        attrs |= {
            OVERRIDE: OWN_OVERRIDE,
            GRADIENT_FUNCTION: Function(name, partial(_gradients_first, gradient, results, arguments)),
            GRADIENT_COUNTS: (len(results), 0, 0),
            GRADIENT_TARGETS: tuple(range(len(results), len(attrs["T"]))),
        }
    marker = Operation(code.graph, "custom_gradient", "IdentityN", attrs)
    marker.inputs = (*code.outputs, *code.inputs)
    code.graph.store.add(marker, rename=True)
    return code._replace(outputs=marker.outputs[: len(results)])


def _gradients_first(gradient: Function, results: Sequence[DType], arguments: Sequence[DType]) -> Code:
    """A call of a Defun's gradient, which takes the Defun's arguments and then the gradients of its results."""
    graph = type(gradient.code.graph)()
    dys, xs = (
        [Operation(graph, "arg", ARGUMENT, {"T": t}).output_at(0) for t in side] for side in (results, arguments)
    )
    types = tuple(map(_argument_dtype, gradient.record.signature.output_arg))
    call = Operation(
        graph, "gradient", "StatefulPartitionedCall", {"Tin": (*arguments, *results), "Tout": types, "f": gradient}
    )
    call.inputs = (*xs, *dys)
    graph.store.add(*(x.op for x in call.inputs), call, rename=True)
    return Code(graph, [*dys, *xs], call.outputs)


class _Reader:
    def __init__(
        self, definition: FunctionDef, library: Mapping[str, Function], unknown: Mapping[str, OpDef], graph: BaseGraph
    ) -> None:
        self._message, self._unknown, self._graph = definition, unknown, graph
        self._arguments = {
            arg.name: Operation(self._graph, arg.name, ARGUMENT, {"T": _argument_dtype(arg)})
            for arg in definition.signature.input_arg
        }
        self._ops = {
            node.name: imported_op(self._graph, node.name, ImportedAttrs(node, library), library)
            for node in definition.node_def
        }
        self._unknown_outputs: dict[str, int] = {}

    def code(self) -> Code:
        for op in self._ops.values():
            references = op.record.input
            op.inputs = tuple(self._tensor(name) for name in references if not name.startswith("^"))
            op.control_inputs = tuple(self._op(name[1:]) for name in references if name.startswith("^"))
        self._graph.store.add(*self._ops.values(), *self._arguments.values(), rename=True)
        definition = self._message
        outputs = [self._tensor(definition.ret.get(arg.name, "")) for arg in definition.signature.output_arg]
        effects = [self._op(name) for name in sorted(definition.control_ret.values())]
        return Code(self._graph, [op.output_at(0) for op in self._arguments.values()], outputs, effects)

    def _op(self, name: str) -> Operation:
        op = self._ops.get(name) or self._arguments.get(name)
        if op is None:
            raise InvalidArgumentError(f"It refers to {name!r}, which it lacks.")
        return op

    def _tensor(self, reference: str) -> Output:
        """A tensor written "argument" or "node:output_name:position"."""
        name, *rest = reference.split(":")
        if name in self._arguments and len(rest) < 2:
            return self._arguments[name].output_at(0)
        op = self._op(name)
        if op.definition is None:
            declared = _declared_index(self._unknown.get(op.type), op.record, rest)
            # Without a declaration, outputs can only be numbered in the order of their first use.
            guess = self._unknown_outputs.setdefault(reference, len(op.outputs_by_index))
            return op.output_at(guess if declared is None else declared)
        for index, (arg, position) in enumerate(op.definition.slots(op.definition.outputs, op.stored_attrs)):
            if rest in ([arg.name, str(position)], [arg.name]):
                return op.output_at(index)
        raise InvalidArgumentError(f"It refers to {reference!r}, which {op.origin()} does not give.")


def _declared_index(declaration: OpDef | None, node: NodeDef, reference: Sequence[str]) -> int | None:
    """The number of the output that a function writes as a name and a position."""
    start = 0
    for arg in declaration.output_arg if declaration else ():
        if reference and reference[0] == arg.name:
            position = "".join(reference[1:]) or "0"
            if start < 0 or not (position.isascii() and position.isdigit() and len(position) < _MOST_DIGITS):
                return None
            limits.require("nodes", start + int(position), "The number of an output")
            return start + int(position)
        length = node.attr.get(arg.number_attr or arg.type_list_attr, AttrValue(i=1))
        start += len(length.list.type) if arg.type_list_attr else length.i
    return None


def write_function(
    function: Function, name: str, message: FunctionDef, write_node: Callable[[Operation, NodeDef], None]
) -> None:
    """Write a function that was built here. `write_node` writes all of a node but its inputs."""
    steps = function_plan(function)
    ops = [op for op in steps.ops if op.type != ARGUMENT]
    taken = {op.name for op in ops}
    arguments = {x.op: _free_name("input", taken) for x in steps.inputs}
    signature = message.signature
    signature.name, signature.is_stateful = name, function.has_effects

    def reference(output: Output) -> str:
        op, definition = output.op, output.op.definition
        if op in arguments:
            return arguments[op]
        if definition is None:
            raise UnimplementedError(f"{op.origin()} is of an unknown type, so a new function cannot hold it.")
        arg, position = list(definition.slots(definition.outputs, op.stored_attrs))[output.index]
        return f"{op.name}:{arg.name}:{position}"

    for x in steps.inputs:
        signature.input_arg.add(name=arguments[x.op], type=x.dtype.code)
    for op in ops:
        node = message.node_def.add()
        write_node(op, node)
        node.attr.pop("_class", None)
        node.input[:] = [*map(reference, op.inputs), *(f"^{c.name}" for c in op.control_inputs if c.type != ARGUMENT)]
    for x in steps.outputs:
        result = signature.output_arg.add(name=_free_name("output", taken), type=x.dtype.code)
        message.ret[result.name] = reference(x)
    for op in dict.fromkeys(steps.targets):
        signature.control_output.append(op.name)
        message.control_ret[op.name] = op.name
