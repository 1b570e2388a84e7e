"""Shape inference. It runs an op's lowering outside a trace, and the compiler runs the same lowering inside one."""

from collections.abc import Hashable, Sequence
from typing import Any

from jgraph.errors import Error, InternalError, InvalidArgumentError
from jgraph.graph import attrs as attributes
from jgraph.graph.core import Operation, Output
from jgraph.program import dtypes, tracing
from jgraph.program.primitives.cells import read_cell
from jgraph.program.values import MAX_HINT_SIZE, Value, ValueType

# A float constant up to this size may be a setting that a lowering checks, such as a rate. A larger one is a weight.
_MOST_SETTINGS = 4


def dereferenced(value: Value) -> Value:
    """Read the value if it is a reference to a TF1 variable, and otherwise return it as it is."""
    held = value.type.element
    return read_cell(value, dtype=held.dtype) if value.type.by_reference and held else value


def _all_dereferenced(given: Value | list[Value]) -> Value | list[Value]:
    return list(map(dereferenced, given)) if isinstance(given, list) else dereferenced(given)


def lowered(op: Operation, inputs: Sequence[Value]) -> list[Value]:
    """The values of the op's outputs."""
    definition, attrs = op.definition, op.stored_attrs
    assert definition is not None and definition.lower is not None
    if op.record is not None:
        _check_imported(op, inputs)
    arguments: Sequence[Any]
    if definition.is_flat and len(inputs) == len(definition.inputs) and not definition.keeps_references:
        arguments = list(map(dereferenced, inputs))
    else:
        arguments = definition.grouped(inputs, attrs)
        if not definition.keeps_references:
            arguments = [
                given if arg.is_reference else _all_dereferenced(given)
                for arg, given in zip(definition.inputs, arguments, strict=True)
            ]
    keywords = {name: attributes.unwrapped(definition.attr(attrs, name)) for name in definition.lowering_attrs}
    try:
        results = _flattened(definition.lower(*arguments, **keywords))
    except IndexError:
        if [] not in arguments:
            raise
        raise InvalidArgumentError("One of its lists of inputs is empty, but needs at least one tensor.") from None
    declared = op.output_dtypes()
    if len(results) != len(declared):
        raise InvalidArgumentError(f"It declares {len(declared)} outputs, but gives {len(results)}.")
    for result, dtype in zip(results, declared, strict=True):
        if result.dtype is not dtype and result.dtype not in (dtypes.resource, dtypes.plain(dtype)):
            kind = InvalidArgumentError if op.record is not None or definition.keeps_references else InternalError
            raise kind(f"It declares an output of {dtype}, but gives {result.dtype}.")
    return results


def _check_imported(op: Operation, inputs: Sequence[Value]) -> None:
    """Importing is lenient, so an imported node is checked when it is first needed."""
    definition, attrs = op.definition, op.stored_attrs
    assert definition is not None
    for name, attr in definition.attrs.items():
        if name in attrs and attr.kind != "tensor":
            attributes.converted(name, attrs[name], attr)
    for (arg, k), value in zip(definition.slots(definition.inputs, attrs), inputs, strict=False):
        expected = definition.slot_dtype(arg, k, attrs)
        if value.dtype is not expected and value.dtype not in (dtypes.resource, dtypes.plain(expected)):
            raise InvalidArgumentError(f"Its input {arg.name!r} must be {expected}, but is {value.dtype}.")


def _flattened(returned: Any) -> list[Value]:
    if isinstance(returned, Value):
        return [returned]
    return [value for item in returned or () for value in _flattened(item)]


def unknown(dtype: dtypes.DType) -> Value:
    return Value(ValueType(dtypes.plain(dtype), () if dtype in (dtypes.resource, dtypes.variant) else None))


def check(op: Operation) -> None:
    """Infer a new op's shapes, raising if its inputs do not fit."""
    assert op.definition is not None
    if op.definition.lower is None:
        return
    inputs = list(map(value_of, op.inputs))
    types = _cached_types(op, inputs) if op.definition.is_plain else None
    op.inferred = lowered_untraced(op, inputs) if types is None else list(map(Value, types))


def _cached_types(op: Operation, inputs: list[Value]) -> list[ValueType] | None:
    """The types of the op's results, from a cache. None if inference may also find some of their values.

    Models repeat their layers, so ops that differ only in their weights share one entry.
    """
    assert op.definition is not None
    key: list[Hashable] = [op.definition, *map(op.stored_attrs.get, op.definition.attrs)]
    folds = True
    for value in inputs:
        folds = folds and value.constant is not None
        if value.hint is None or _is_weight(value):
            key.append(value.type)
        elif value.hint.dtype.kind in "iub" and value.hint.size <= MAX_HINT_SIZE:
            key.append((value.type, value.constant is None, value.hint.tobytes()))
        else:
            return None
    if folds:
        return None
    known, cache_key = op.graph.store.root.store.inferred_types, tuple(key)
    try:
        return known[cache_key]
    except KeyError:
        pass
    general = [Value(value.type) if _is_weight(value) else value for value in inputs]
    results = lowered_untraced(op, general)
    only_types = all(result.hint is None and result not in general for result in results)
    types = known[cache_key] = [result.type for result in results] if only_types else None
    return types


def _is_weight(value: Value) -> bool:
    return value.constant is not None and value.dtype.is_floating and value.constant.size > _MOST_SETTINGS


def lowered_untraced(op: Operation, inputs: list[Value]) -> list[Value]:
    token = tracing.active.set(None)
    try:
        return lowered(op, inputs)
    finally:
        tracing.active.reset(token)


def value_of(output: Output) -> Value:
    """What is known of an output. Whatever cannot be inferred is unknown, not an error."""
    if output.op.inferred is None:
        _infer_upstream(output.op)
    return _inferred(output)


def _inferred(output: Output) -> Value:
    values = output.op.inferred
    return values[output.index] if values and output.index < len(values) else unknown(output.dtype)


def _infer_upstream(last: Operation) -> None:
    stack, entered = [last], set()
    while stack:
        op = stack[-1]
        if op not in entered:
            entered.add(op)
            stack += [x.op for x in op.inputs if x.op.inferred is None and x.op not in entered]
            continue
        stack.pop()
        if op.inferred is None:
            try:
                known = op.definition is not None and op.definition.lower is not None
                op.inferred = lowered_untraced(op, [_inferred(x) for x in op.inputs]) if known else []
            except Error:
                op.inferred = []
