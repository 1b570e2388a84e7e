"""Copies a plan's ops with some variables turned into constants, inside functions too."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jgraph.control_flow.op_types import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS, branch_functions
from jgraph.control_flow.planning import Plan, function_plan
from jgraph.errors import UnimplementedError
from jgraph.graph import ARGUMENT, BaseGraph, Code, Function, Operation, Output, Trait, apply
from jgraph.graph.copying import NodeMap, clone, forwarding, replacement
from jgraph.graph.gradient_marks import OVERRIDE, override_of
from jgraph.program import Array, DType, dtypes

_FORWARDING = ("Identity", "RefIdentity", "ReadVariableOp")


class FoldedCopy(NodeMap):
    """The plan's ops in `graph`, on the given inputs, with a Const for each op in `constants`.

    Where a handle led to such a variable, the value itself now flows, so the ops on the way change type.
    """

    def __init__(self, steps: Plan, graph: BaseGraph, inputs: Sequence[Output], constants: Mapping[Operation, Array]):
        self._graph, self._constants = graph, constants
        super().__init__(dict(zip(steps.inputs, inputs, strict=True)))
        # A placeholder that is only waited for has been fed, and TensorFlow would ask for a value for its copy.
        read = {x.op for x in (*steps.outputs, *(x for op in steps.ops for x in op.inputs)) if x not in self.supplied}
        for op in steps.ops:
            if op.type != ARGUMENT and (op in read or not op.has_trait(Trait.MUST_BE_FED)):
                copy = self.ops[op] = self._rebuilt(op, self.outputs(op.inputs))
                copy.control_inputs = tuple(self.copied(op.control_inputs))
                graph.store.add(copy, rename=True)

    def _rebuilt(self, op: Operation, inputs: list[Output]) -> Operation:
        graph = self._graph
        if op in self._constants:
            return replacement(op, graph, "Const", {"dtype": op.get_attr("dtype"), "value": self._constants[op]})
        if op.type in ("IsVariableInitialized", "RefIdentity") and inputs[0].op.type == "Const":
            return self._without_handle(op, inputs)
        pairs = zip(op.inputs, inputs, strict=True)
        if any(old.op.definition and old.dtype is dtypes.resource is not new.dtype for old, new in pairs):
            return self._without_handle(op, inputs)
        copy = clone(op, graph)
        copy.inputs = tuple(inputs)
        return copy

    def _without_handle(self, op: Operation, inputs: list[Output]) -> Operation:
        graph, types = self._graph, tuple(x.dtype for x in inputs)
        attrs: dict[str, Any]
        if op.type in _FORWARDING:
            return forwarding(op, graph, inputs)
        if op.type == "IdentityN":
            attrs = {
                key: _retyped_captures(x, types) if isinstance(x, Function) else x for key, x in op.stored_attrs.items()
            }
            return replacement(op, graph, op.type, {**attrs, "T": types}, inputs)
        marks = {OVERRIDE: name} if (name := override_of(op)) else {}
        if op.type in WHILE_OPS:
            attrs = {key: _retyped(op.get_attr(key), types) for key in ("cond", "body")}
            return replacement(op, graph, op.type, {"T": types, **attrs, **marks}, inputs)
        if op.type in (*IF_OPS, *CASE_OPS, *CALL_OPS):
            return replacement(op, graph, op.type, _retyped_branches(op, types) | marks, inputs)
        match op.type:
            case "ResourceGather":
                batch_dims = op.get_attr("batch_dims")
                axis = apply(
                    "Const", graph=graph, name=f"{op.name}/axis", value=np.int32(batch_dims), dtype=dtypes.int32
                )
                attrs = {"Tparams": types[0], "Tindices": types[1], "Taxis": dtypes.int32, "batch_dims": batch_dims}
                return replacement(op, graph, "GatherV2", attrs, [*inputs, axis])
            case "ResourceGatherNd":
                return replacement(op, graph, "GatherNd", {"Tparams": types[0], "Tindices": types[1]}, inputs)
            case "VariableShape":
                return replacement(op, graph, "Shape", {"T": types[0], "out_type": op.get_attr("out_type")}, inputs)
            case "VarIsInitializedOp" | "IsVariableInitialized":
                return replacement(op, graph, "Const", {"dtype": dtypes.bool_, "value": np.array(True)})
            case "DisableCopyOnRead":
                return forwarding(op, graph, [])
        raise UnimplementedError(f"{op.origin()} takes a variable itself, so that variable cannot be frozen.")


def _retyped(function: Function, types: Sequence[DType]) -> Function:
    steps, graph = function_plan(function), type(function.code.graph)()
    arguments = [Operation(graph, "arg", ARGUMENT, {"T": dtype}) for dtype in types]
    inputs = [argument.output_at(0) for argument in arguments]
    copy = FoldedCopy(steps, graph, inputs, {})
    graph.store.add(*arguments, rename=True)
    code = Code(graph, inputs, copy.outputs(steps.outputs), copy.copied(steps.targets))
    return Function(function.name, code, scoped=function.scoped)


def _retyped_captures(gradient: Function, types: Sequence[DType]) -> Function:
    """A custom gradient, whose last arguments are the last inputs of its op."""
    old = [x.dtype for x in gradient.code.inputs]
    pairs = zip(old, types[len(types) - len(old) :], strict=True)
    return _retyped(gradient, [new if dtype is dtypes.resource else dtype for dtype, new in pairs])


def _retyped_branches(op: Operation, types: tuple[DType, ...]) -> dict[str, Any]:
    passed = types if op.type in CALL_OPS else types[1:]
    functions = [_retyped(function, passed) for function in branch_functions(op)]
    attrs: dict[str, Any] = {"Tin": passed, "Tout": tuple(x.dtype for x in functions[0].code.outputs)}
    if op.type in IF_OPS:
        return {**attrs, "Tcond": types[0], "else_branch": functions[0], "then_branch": functions[1]}
    return {**attrs, "branches": tuple(functions)} if op.type in CASE_OPS else {**attrs, "f": functions[0]}
