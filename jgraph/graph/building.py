"""Adds one checked op to a graph. Typed op functions and the op builder both end here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from jgraph.errors import Error, InvalidArgumentError, NotFoundError, suggestion
from jgraph.graph import attrs as attributes, inference
from jgraph.graph.calls import current_call
from jgraph.graph.core import BaseGraph, Context, Operation, Output, Variable, edge
from jgraph.graph.definition import DEFINITIONS, Arg, OpDefinition
from jgraph.graph.names import check_name
from jgraph.graph.source import current_source
from jgraph.program import Array, DType, Value, ValueType, dtypes

# These ops go to the graph that the caller names, even while a loop's body is being built.
_SOURCE_OPS = frozenset(("Const", "Placeholder", "PlaceholderV2", "VarHandleOp", "Variable", "VariableV2"))
_ONLY_OUTPUTS = frozenset([Output])


def apply(
    op_type: str, /, *operands: Any, name: str | None = None, graph: BaseGraph | None = None, **attrs: Any
) -> Output:
    """Add an op and return its first output. See `add_op`."""
    return add_op(op_type, operands, attrs, name=name, graph=graph).output_at(0)


def apply_all(
    op_type: str, /, *operands: Any, name: str | None = None, graph: BaseGraph | None = None, **attrs: Any
) -> list[Output]:
    """Add an op and return all its outputs."""
    return list(add_op(op_type, operands, attrs, name=name, graph=graph).outputs)


def apply_op(
    op_type: str, /, *operands: Any, name: str | None = None, graph: BaseGraph | None = None, **attrs: Any
) -> Operation:
    """Add an op and return it."""
    return add_op(op_type, operands, attrs, name=name, graph=graph)


def graph_of(*operands: Any) -> BaseGraph:
    """The graph in which an op on these operands is built."""
    return building_graph(_innermost_graph(operands))


@contextmanager
def adding_ops(*operands: Any, graph: BaseGraph | None = None) -> Iterator[BaseGraph]:
    """A block that adds several ops on these operands, or none if it fails. It gives the graph that they go to."""
    graph = graph_of(*operands) if graph is None else building_graph(graph)
    with graph.store.transaction():
        yield graph


def _innermost_graph(operands: Sequence[Any]) -> BaseGraph:
    innermost, depth = None, -1
    stack = list(operands)
    while stack:
        operand = stack.pop()
        if isinstance(operand, Output):
            graph = operand.op.graph
            if graph is not innermost and graph.store.depth > depth:
                innermost, depth = graph, graph.store.depth
        elif isinstance(operand, (list, tuple)):
            stack += operand
    if innermost is None:
        raise InvalidArgumentError(
            "An op finds its graph through its operands, but none is an Output. Wrap one in `graph.constant(...)`."
        )
    return innermost


def building_graph(graph: BaseGraph) -> BaseGraph:
    """The graph that gets new ops: the loop body or branch that this thread is building, if any, or else `graph`."""
    return _target_graph(graph, graph.store.contexts.current())


def _target_graph(graph: BaseGraph, context: Context) -> BaseGraph:
    body = context.body
    return body if body is not None and body.store.depth >= graph.store.depth else graph


def as_output(value: Any, graph: BaseGraph, dtype: DType | None = None) -> Output:
    """An operand as a tensor. Python numbers and lists take `dtype`; arrays keep their own."""
    if isinstance(value, Output):
        return value.read() if isinstance(value, Variable) else edge(value)
    if isinstance(value, (list, tuple)) and _holds_output(value):
        return apply("Pack", value, graph=graph)
    array = dtypes.as_array(value, None if isinstance(value, np.ndarray) else dtype)
    held = dtypes.dtype_of(array)
    quantized = dtype is not None and dtype is not held and dtypes.plain(dtype) is held
    return add_constant(graph, array, dtype if dtype and quantized else held)


def as_outputs(values: Sequence[Any], graph: BaseGraph) -> list[Output]:
    """Several operands as tensors. Python numbers and lists take the dtype of the first that is an Output."""
    dtype = next((x.dtype for x in values if isinstance(x, Output)), None)
    return [as_output(x, graph, dtype) for x in values]


def add_constant(graph: BaseGraph, array: Array, dtype: DType, name: str | None = None) -> Output:
    """Add a Const whose array already has the dtype. It bypasses `add_op` for speed, as constants are so common."""
    graph.store.require_building()
    context = graph.store.contexts.current()
    if name is not None:
        check_name(name)
    array = attributes.frozen(array)
    op = Operation(graph, context.scope + (name or "Const"), "Const", {"value": array, "dtype": dtype})
    op.source, op.dtypes = context.source or current_source(context.forward), [dtype]
    if not context.unchecked:
        op.inferred = [Value(ValueType(dtypes.dtype_of(array), array.shape), array)]
    graph.store.add(op, rename=True)
    return op.output_at(0)


def _holds_output(items: Sequence[Any]) -> bool:
    return any(isinstance(x, Output) or (isinstance(x, list | tuple) and _holds_output(x)) for x in items)


def definition_of(op_type: str) -> OpDefinition:
    if op_type not in DEFINITIONS:
        raise NotFoundError(f"There is no op type {op_type!r}.{suggestion(op_type, DEFINITIONS)}")
    return DEFINITIONS[op_type]


def add_op(
    op_type: str,
    operands: Sequence[Any],
    attrs: Mapping[str, Any],
    *,
    name: str | None = None,
    graph: BaseGraph | None = None,
    controls: Iterable[Operation] = (),
    device: str = "",
    exact_name: bool = False,
    like: Operation | None = None,
) -> Operation:
    """Add an op, with one operand for each input in its signature: a list for a list input.

    Types and lengths that the operands decide need no attribute, and an attribute of None is left out.
    Operands that are not Outputs become constants. If anything fails, nothing is added. With `like`, the new op
    takes its source line and its control inputs from that op, and ignores the current control dependencies.
    """
    definition = definition_of(op_type)
    stays = graph is not None and op_type in _SOURCE_OPS
    graph = _innermost_graph(operands) if graph is None else graph
    context = graph.store.contexts.current()
    if context.body is not None and not stays:
        graph = _target_graph(graph, context)
    graph.store.require_building()
    if name is not None:
        check_name(name)
    op = Operation(graph, name if name and exact_name else context.scope + (name or op_type), op_type, {}, device)
    op.source = like.source if like else context.source or current_source(context.forward)
    ordering = None if like else (*controls, *(() if op_type in _SOURCE_OPS else context.controls))
    op.control_inputs = like.control_inputs if like else ()
    try:
        # Only constants and captured tensors would need undoing, so an op that adds neither needs no transaction.
        if graph.store.depth == 0 and _ONLY_OUTPUTS.issuperset(map(type, operands)):
            _complete(op, definition, operands, attrs, ordering, context, exact_name)
        else:
            with graph.store.transaction():
                _complete(op, definition, operands, attrs, ordering, context, exact_name)
    except Error as error:
        call = current_call()
        raise type(error)(f"{op.origin()}: {error}{call and f' It was being added by {call}.'}") from None
    return op


def _complete(
    op: Operation,
    definition: OpDefinition,
    operands: Sequence[Any],
    given: Mapping[str, Any],
    controls: Iterable[Operation] | None,
    context: Context,
    exact_name: bool,
) -> None:
    graph = op.graph
    attrs: dict[str, Any] = {}
    op.stored_attrs = attrs
    for key, value in given.items():
        if value is not None:
            attrs[key] = attributes.converted(key, value, _declaration(definition, key))
    op.inputs = tuple(map(graph.store.capture, _bind_inputs(definition, operands, attrs, graph)))
    for key in definition.required_attrs:
        if key not in attrs:
            definition.attr(attrs, key)  # This raises the error for a missing attribute.
    if controls is not None:
        op.control_inputs = graph.store.controls_for(op, controls)
    if not context.unchecked:
        inference.check(op)
    graph.store.add(op, rename=not exact_name)


def _declaration(definition: OpDefinition, key: str) -> attributes.Attr | None:
    if key not in definition.attrs and not key.startswith("_"):
        raise InvalidArgumentError(f"It has no attribute {key!r}.{suggestion(key, definition.attrs)}")
    return definition.attrs.get(key)


def _bind_inputs(
    definition: OpDefinition, operands: Sequence[Any], attrs: dict[str, Any], graph: BaseGraph
) -> list[Output]:
    """The op's flat inputs. Fills in the attributes that they decide."""
    if len(operands) != len(definition.inputs):
        names = ", ".join(arg.name for arg in definition.inputs)
        raise InvalidArgumentError(f"It takes {len(definition.inputs)} inputs ({names}), but has {len(operands)}.")
    args = definition.inputs
    if definition.has_list_input:
        args, operands = _flattened(definition, operands, attrs, graph)
    # Outputs go first, and then arrays, so that Python numbers can take their types.
    inputs, others = list(operands), []
    for k, operand in enumerate(operands):
        if isinstance(operand, Output):
            inputs[k] = _bind_input(definition, attrs, args[k], operand, graph)
        else:
            others.append(k)
    if len(others) > 1:
        others.sort(key=lambda k: _is_untyped(operands[k]))
    for k in others:
        inputs[k] = _bind_input(definition, attrs, args[k], operands[k], graph)
    return inputs


def _flattened(
    definition: OpDefinition, operands: Sequence[Any], attrs: dict[str, Any], graph: BaseGraph
) -> tuple[tuple[Arg, ...], list[Any]]:
    """Each tensor's argument, and each tensor. Fills in the lengths and types of lists."""
    slots: list[tuple[Arg, Any]] = []
    for arg, operand in zip(definition.inputs, operands, strict=True):
        if not arg.is_list:
            slots.append((arg, operand))
            continue
        if not isinstance(operand, list | tuple):
            raise InvalidArgumentError(f"Its input {arg.name!r} must be a list, but is {operand!r:.80}.")
        if arg.is_type_list:
            assert arg.type_attr is not None
            operand = [as_output(item, graph) for item in operand]
            _infer_attr(definition, attrs, arg.type_attr, tuple(item.dtype for item in operand), arg)
        else:
            assert arg.count_attr is not None
            _infer_attr(definition, attrs, arg.count_attr, len(operand), arg)
        slots += [(arg, item) for item in operand]
    return tuple(arg for arg, _ in slots), [item for _, item in slots]


def _is_untyped(operand: Any) -> bool:
    """Whether an operand other than an Output is plain Python data, which can take the type that the op needs."""
    return not (isinstance(operand, np.ndarray) or (isinstance(operand, list | tuple) and _holds_output(operand)))


def _bind_input(definition: OpDefinition, attrs: dict[str, Any], arg: Arg, operand: Any, graph: BaseGraph) -> Output:
    if arg.is_type_list:
        return as_output(operand, graph)
    expected: DType | None = arg.dtype or attrs.get(arg.type_attr or "")
    if type(operand) is Output:
        output = operand
    elif isinstance(operand, Variable) and expected is dtypes.resource:
        output = edge(operand)
    else:
        output = as_output(operand, graph, expected or _default_dtype(definition, arg, operand))
    dtype = output.dtype
    if expected is None:
        _infer_attr(definition, attrs, arg.type_attr or "", dtype, arg)
    elif dtype is not expected:
        raise InvalidArgumentError(
            f"Its input {arg.name!r} must be {expected}, but {output.name!r} is {dtype}. "
            "Types never promote: convert one with `ops.cast`."
        )
    return output


def _default_dtype(definition: OpDefinition, arg: Arg, operand: Any) -> DType | None:
    """The type for a Python value whose own type the input does not allow, such as [] for axes."""
    attr = definition.attrs[arg.type_attr or ""]
    if isinstance(operand, Output) or attr.allowed is None or not _is_untyped(operand):
        return None
    if dtypes.dtype_of(dtypes.as_array(operand)) in attr.allowed:
        return None
    preferred = (attr.default, dtypes.float32, dtypes.int32, *attr.allowed)
    return next(dtype for dtype in preferred if dtype in attr.allowed)


def _infer_attr(definition: OpDefinition, attrs: dict[str, Any], key: str, value: Any, arg: Arg) -> None:
    if (decided := attrs.setdefault(key, value)) is not value and decided != value:
        raise InvalidArgumentError(f"Its attribute {key!r} is {decided}, but its input {arg.name!r} has {value}.")
    if allowed := definition.allowed_types.get(key):
        for item in value if arg.is_type_list else (value,):
            if item not in allowed:
                names = ", ".join(map(str, definition.attrs[key].allowed or ()))
                raise InvalidArgumentError(f"Its input {arg.name!r} cannot be {item}. Cast it to one of: {names}.")
