"""Variables: resource variables, and TF1's reference variables."""

from collections.abc import Callable
from typing import Any

from jgraph.control_flow.builders import cond
from jgraph.errors import InvalidArgumentError
from jgraph.graph import INDEX, Attr, ShapeAttr, Trait, add_op, apply, apply_op, require_type, upstream
from jgraph.graph.core import BaseGraph, Operand, Operation, Output, Variable
from jgraph.graph.definition import define, gradient, zero_gradient
from jgraph.graph.gradient_marks import NOT_TRAINABLE
from jgraph.graph.names import check_name
from jgraph.ops.basic import with_shape
from jgraph.program import DType, DTypeLike, Shape, Value, ValueType, dtypes, prims as p, tracing
from jgraph.program.primitives.cells import cell_is_set, named_cell, read_cell, write_cell

# TensorFlow gives this shared name to resources that share nothing.
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"


def shared_cell(container: str, shared_name: str) -> Value:
    """The cell in which the node being lowered keeps state between runs. It has the shared name, or else the node's."""
    name = shared_name if shared_name not in ("", _ANONYMOUS) else tracing.origin().node
    return named_cell(name=f"{container}:{name}" if container else name)


def advance_counter(amount: Value | int) -> Value:
    """Add to a counter that belongs to the node being lowered and lasts between runs. Returns its previous value."""
    cell = shared_cell("", "")
    (count,) = p.cond(cell_is_set(cell), lambda: [p.scalar(read_cell(cell, dtype=dtypes.int64))], lambda: [p.long(0)])
    write_cell(cell, count + amount)
    return count


def _holding(cell: Value, dtype: DType, shape: Shape, *, by_reference: bool) -> Value:
    cell.type = cell.type._replace(element=ValueType(dtypes.plain(dtype), shape), by_reference=by_reference)
    return cell


@define(
    "VarHandleOp", "-> resource: resource", container="", shared_name="", debug_name="", dtype=DType, shape=ShapeAttr,
    allowed_devices=Attr("list(string)", ()), stateful=True, traits=Trait.VARIABLE,
)  # fmt: skip
def _handle(*, container: str, shared_name: str, dtype: DType, shape: Shape) -> Value:
    return _holding(shared_cell(container, shared_name), dtype, shape, by_reference=False)


@define(
    "VariableV2", "-> ref: &dtype", shape=ShapeAttr, container="", shared_name="", stateful=True, traits=Trait.VARIABLE
)
def _reference(*, container: str, shared_name: str, dtype: DType, shape: Shape) -> Value:
    return _holding(shared_cell(container, shared_name), dtype, shape, by_reference=True)


@define(
    "Variable", "-> ref: &dtype", shape=ShapeAttr, container="", shared_name="", stateful=True, traits=Trait.VARIABLE
)
def _first_reference(*, container: str, shared_name: str, dtype: DType, shape: Shape) -> Value:
    # This op cannot tell a scalar from an unknown shape.
    return _holding(shared_cell(container, shared_name), dtype, shape or None, by_reference=True)


def load(variable: Value, dtype: DType) -> Value:
    """The value of a variable of either kind."""
    return read_cell(variable, dtype=dtypes.plain(dtype))


def store(variable: Value, value: Value) -> Value:
    """Assign a variable of either kind, and return it."""
    held = variable.type.element
    write_cell(variable, with_shape(value, held and held.shape, "the variable's new value"))
    return variable


@define("ReadVariableOp", "resource: resource -> value: dtype", stateful=True, traits=Trait.READ_ONLY)
def _read(variable: Value, *, dtype: DType) -> Value:
    return load(variable, dtype)


gradient("ReadVariableOp")(lambda op, grad: [grad])


def _updating(combine: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def lower(variable: Value, value: Value) -> Value:
        present = load(variable, value.dtype)
        return store(variable, combine(present, p.same_shape(value, present, "the update")))

    return lower


def _without_result(lower: Callable[[Value, Value], Value]) -> Callable[[Value, Value], None]:
    def lower_to_nothing(variable: Value, value: Value) -> None:
        lower(variable, value)

    return lower_to_nothing


_BY_HANDLE, _BY_REFERENCE = "resource: resource, value: dtype ->", "ref: &T, value: T -> output_ref: &T"
define("AssignVariableOp", _BY_HANDLE, validate_shape=False, stateful=True)(_without_result(store))
define("Assign", _BY_REFERENCE, validate_shape=True, use_locking=True, stateful=True)(store)
for _name, _combine in (("AssignAdd", p.add), ("AssignSub", p.subtract)):
    define(f"{_name}VariableOp", _BY_HANDLE, stateful=True)(_without_result(_updating(_combine)))
    define(_name, _BY_REFERENCE, T=dtypes.NUMBERS, use_locking=False, stateful=True)(_updating(_combine))


@define("VarIsInitializedOp", "resource: resource -> is_initialized: bool", stateful=True, traits=Trait.READ_ONLY)
@define("IsVariableInitialized", "ref: &dtype -> is_initialized: bool", stateful=True, traits=Trait.READ_ONLY)
def _is_initialized(variable: Value) -> Value:
    return cell_is_set(variable)


@define("VariableShape", "input: resource -> output: out_type", out_type=INDEX, stateful=True, traits=Trait.READ_ONLY)
def _variable_shape(variable: Value, *, out_type: DType) -> Value:
    if variable.type.element is None:
        raise InvalidArgumentError("Its input is not a variable.")
    return p.cast(p.shape(load(variable, variable.type.element.dtype)), out_type)


@define("DisableCopyOnRead", "resource: resource ->", stateful=True)
def _disable_copy_on_read(variable: Value) -> None:
    pass


zero_gradient("VariableShape")


def add_variable(graph: BaseGraph, value: Any, dtype: DTypeLike | None, name: str | None, trainable: bool) -> Variable:
    require_type(trainable, bool, "True or False for `trainable`")
    nodes = graph.store
    check_name(name or "Variable")
    with nodes.transaction(), nodes.lock, nodes.contexts.changed(body=None, controls=()):
        full_name = nodes.free_name(nodes.contexts.current().scope + (name or "Variable"))
        with nodes.contexts.changed(scope=f"{full_name}/"):
            if isinstance(value, Output):
                initial = _initial_value(graph, value)
            else:
                initial = graph.constant(value, dtype=dtype, name="initial_value")
            held = initial.dtype if dtype is None else dtypes.as_dtype(dtype)
            attrs = {"dtype": held, "shape": ShapeAttr(initial.shape), "shared_name": full_name}
            attrs |= {} if trainable else {NOT_TRAINABLE: True}
            variable = Variable(add_op("VarHandleOp", [], attrs, name=full_name, graph=graph, exact_name=True), 0)
            nodes.add_initializer(apply_op("AssignVariableOp", variable, initial, name="Assign", dtype=held))
    return variable


def _initial_value(graph: BaseGraph, value: Output) -> Output:
    """A copy of the value that first initializes any variables it reads, as TensorFlow runs init ops in any order."""
    if value.graph is not graph and value.graph.store.root is graph:
        raise InvalidArgumentError(
            f"{value.name!r} is inside a loop or a branch, so no variable can start from it. Make the variable outside."
        )
    graph.store.require_own(value.op)
    value = value.read() if isinstance(value, Variable) else value
    copies: dict[Operation, Operation] = {}
    for op in upstream([value.op], lambda op: () if op.record else [x.op for x in op.inputs]):
        if op.record:
            continue
        ready = [_ensure_initialized(assignment) for x in op.inputs if (assignment := _initializer(x.op))]
        if ready or any(x.op in copies for x in op.inputs):
            name = graph.store.contexts.current().scope + op.type
            copies[op] = copy = Operation(graph, name, op.type, op.stored_attrs)
            copy.source, copy.control_inputs = op.source, (*op.control_inputs, *ready)
            copy.inputs = tuple(copies.get(x.op, x.op).output_at(x.index) for x in op.inputs)
            graph.store.add(copy, rename=True)
    return copies.get(value.op, value.op).output_at(value.index)


def _initializer(op: Operation) -> Operation | None:
    assignments = op.graph.store.initializers if op.type == "VarHandleOp" else []
    return next((x for x in reversed(assignments) if x.type == "AssignVariableOp" and x.inputs[0].op is op), None)


def _ensure_initialized(assignment: Operation) -> Operation:
    """An op after which the variable has a value: its present one, or else its initial one."""

    def assign(_: BaseGraph) -> list[Operand]:
        apply_op("AssignVariableOp", *assignment.inputs)
        return [True]

    is_set = apply("VarIsInitializedOp", assignment.inputs[0])
    return cond(assignment.graph, is_set, lambda _: [True], assign, None)[0].op
