"""Transforms that replace ops by the older versions that old runtimes have."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from jgraph.control_flow.op_types import CALL_OPS, FUNCTION_CALLERS, WHILE_OPS, callees
from jgraph.control_flow.tf1.scopes import SWITCH
from jgraph.errors import UnimplementedError
from jgraph.graph import Function, Operation, Output, reachable
from jgraph.program import dtypes
from jgraph.rewrite import Editor, register
from jgraph.rewrite.callees import extent, is_rewritable
from jgraph.rewrite.function_editor import FunctionEditor
from jgraph.rewrite.functions import in_functions_too, ordinary_nodes, with_functions
from jgraph.transforms.node_attrs import OUTPUT_SHAPES, edit_attrs

_VERBS = ("Grad", "Write", "Read", "Gather", "Scatter", "Concat", "Split", "Size", "Close")
_V3 = frozenset(("TensorArrayV3", *(f"TensorArray{verb}V3" for verb in _VERBS)))
_PASS_THROUGH = frozenset(("Identity", "Enter", "Exit", "NextIteration", "Merge", *SWITCH))
_DROPPED_ATTRS = ("identical_element_shapes", OUTPUT_SHAPES, "_read_only_resource_inputs")


@register("backport_concatv2")
@in_functions_too
def backport_concatv2(editor: Editor) -> None:
    for op in editor.nodes("ConcatV2"):
        if not op.inputs:
            continue
        *values, axis = op.inputs
        if (dtype := op.get_attr("Tidx")) is not dtypes.int32:
            types = {"SrcT": dtype, "DstT": dtypes.int32}
            axis = editor.add("Cast", [axis], types, name=f"{op.name}/concat_dim", near=op).output_at(0)
        edit_attrs(editor, op, without=["Tidx"])
        editor.change(op, op_type="Concat", inputs=[axis, *values])


@register("backport_tensor_array_v3")
def backport_tensor_array_v3(editor: Editor) -> None:
    """The handles of version 2 are strings, so every node that passes a handle on changes its type too."""
    _TensorArrayConverter().convert(editor, set())


class _TensorArrayConverter:
    def __init__(self) -> None:
        self._done: dict[tuple[Function, tuple[int, ...]], tuple[Function, list[int]]] = {}

    def convert(self, editor: Editor, handles: set[Output]) -> None:
        """`handles` has the tensors that have become strings, and grows."""
        for op in ordinary_nodes(editor):
            slots = [k for k, x in enumerate(op.inputs) if x in handles]
            if op.type in _V3:
                if not slots and op.type != "TensorArrayV3":
                    raise _refusal(op, "its handle does not come straight from a TensorArrayV3")
                _convert_op(editor, op)
                outputs = [0] if op.type in ("TensorArrayV2", "TensorArrayGradV2") else []
            elif op.type in FUNCTION_CALLERS and (slots or any(map(_has_arrays, op.functions()))):
                outputs = self._convert_caller(editor, op, slots)
            elif not slots:
                continue
            elif op.type in _PASS_THROUGH:
                _retype(editor, op, op.type, {**op.stored_attrs, "T": dtypes.string})
                outputs = list(range(len(op.outputs))) if op.type in SWITCH else [0]
            elif op.type == "IdentityN":
                _retype(editor, op, op.type, {**op.stored_attrs, "T": _with_strings(op, "T", slots)})
                outputs = slots
            else:
                raise _refusal(op, "it takes the handle of a TensorArray, and has no form for version 2")
            handles.update(map(op.output_at, outputs))

    def _convert_caller(self, editor: Editor, op: Operation, slots: list[int]) -> list[int]:
        if not all(map(is_rewritable, op.functions())):
            raise _refusal(op, "its function has an op that jgraph does not know, or calls itself")
        passed = tuple(slots if op.type in (*WHILE_OPS, *CALL_OPS) else (k - 1 for k in slots))
        attrs = with_functions(op, lambda function: self._function(function, passed)[0])
        if op.type in WHILE_OPS:
            outputs, attrs["T"] = slots, _with_strings(op, "T", slots)
            results = [self._function(op.get_attr("body"), passed)[1]]
        else:
            results = [self._function(function, passed)[1] for function in op.functions()]
            outputs = results[0]
            attrs |= {"Tin": _with_strings(op, "Tin", passed), "Tout": _with_strings(op, "Tout", outputs)}
        if any(each != outputs for each in results):
            raise _refusal(op, "one of its results is the handle of a TensorArray on some runs only")
        _retype(editor, op, op.type, attrs)
        return outputs

    def _function(self, function: Function, passed: tuple[int, ...]) -> tuple[Function, list[int]]:
        """The new function, and which of its results are handles."""
        if (function, passed) not in self._done:
            body = FunctionEditor(function)
            handles = {body.feeds[k] for k in passed}
            for x in handles:
                body.change(x.op, attrs={"T": dtypes.string})
            self.convert(body, handles)
            results = [k for k, x in enumerate(body.results.inputs) if x in handles]
            self._done[function, passed] = body.to_function(), results
        return self._done[function, passed]


def _convert_op(editor: Editor, op: Operation) -> None:
    if op.type in ("TensorArrayV3", "TensorArrayGradV3"):
        flow = op.output_at(1)
        if flow in editor.values.fed or (editor.is_kept(op) and flow in editor.fetches):
            raise _refusal(op, "its flow is an input or an output, and version 2 has none")
        if editor.users(flow):
            # The control edge keeps the new flow in the op's frame and branch.
            op_type, inputs, attrs = "Identity", op.inputs[1:], dict[str, Any](T=dtypes.float32)
            if op.type == "TensorArrayV3":
                op_type, attrs = "Const", {"dtype": dtypes.float32, "value": np.zeros((), np.float32)}
            new = editor.add(op_type, inputs, attrs, name=f"{op.name}/flow", near=op, controls=[op])
            editor.redirect(flow, new.output_at(0))
    _retype(editor, op, op.type.replace("V3", "V2"), op.stored_attrs)


def _retype(editor: Editor, op: Operation, op_type: str, attrs: Mapping[str, Any]) -> None:
    editor.change(op, op_type=op_type, attrs={name: attrs[name] for name in attrs if name not in _DROPPED_ATTRS})
    op.record = None


def _with_strings(op: Operation, name: str, positions: Collection[int]) -> tuple[dtypes.DType, ...]:
    chosen = set(positions)
    return tuple(dtypes.string if k in chosen else dtype for k, dtype in enumerate(op.get_attr(name)))


def _has_arrays(function: Function) -> bool:
    def inner(outer: Function) -> list[Function]:
        return [callee for op in outer.code.graph.operations() for callee in callees(op)]

    functions = reachable([function], inner) if extent(function) else ()
    return any(op.type in _V3 for each in functions for op in each.code.graph.operations())


def _refusal(op: Operation, cause: str) -> UnimplementedError:
    return UnimplementedError(f"{op.origin()} cannot be backported: {cause}. Leave this transform out.")
