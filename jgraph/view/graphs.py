"""The diagram of a Graph, with the functions of its loops, branches and calls drawn in place."""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jgraph.control_flow.op_types import CASE_OPS, IF_OPS, WHILE_OPS, branches_of, loop_invariants
from jgraph.errors import Error
from jgraph.formats.tensorflow.fused import FUSED_OP, INFO, Embedded
from jgraph.graph import Trait, inference, reachable, upstream
from jgraph.graph.core import ARGUMENT, Code, Function, Operation, Output, Signature, edge
from jgraph.program.values import NOTHING, Value
from jgraph.rewrite.callees import extent
from jgraph.view.diagram import Kind, Node, Tensor, constant_of, side_name
from jgraph.view.shapes import InferredValues, outputs_of
from jgraph.view.tf1_frames import Placement, is_back_edge

_MOST_INLINED = 100_000  # Calls of calls can multiply without limit.
_UNNAMED_COPY = re.compile(r"(Identity|read|ReadVariableOp|switch_[tf]|pred_id|pivot_[tf])(_\d+)?")
# If all their inputs are constants, these ops only give the same weights in another form.
_WEIGHT_CONVERSIONS = (
    "Identity", "ReadVariableOp", "Cast", "Dequantize", "FakeQuant", "Reshape", "Transpose", "ExpandDims", "Squeeze",
    "Pack", "Range", "Fill", "ConcatV2",
)  # fmt: skip


@dataclass(eq=False)
class _Part:
    """The graph itself, or one use of a function."""

    box: Node
    ops: Sequence[Operation]
    given: Mapping[Output, Tensor]
    values: InferredValues
    within: Sequence[str] = ()  # the scope that TensorFlow repeats in the names of a loop's or a branch's nodes
    tensors: dict[Output, Tensor] = field(default_factory=dict)

    def tensor(self, x: Output) -> Tensor:
        if x not in self.tensors:
            self.tensors[x] = self.given.get(x) or Tensor(self.values[x].type)
        return self.tensors[x]


def graph_diagram(ends: Signature, targets: Sequence[Operation]) -> Node:
    """A diagram of the nodes that the outputs and targets need, back to the inputs."""
    root = Node(Kind.SCOPE, "", "")
    values = {edge(x): inference.value_of(edge(x)) for x in ends.inputs.values()}
    fed = {x: Tensor(value.type) for x, value in values.items()}
    outputs = {name: edge(x) for name, x in ends.outputs.items()}
    ops = _needed([*(x.op for x in outputs.values() if x not in fed), *targets], fed)
    part = _Part(root, ops, fed, InferredValues(ops, values))
    for name, x in ends.inputs.items():
        fed[edge(x)].node = _port(root, Kind.INPUT, name, fed[edge(x)])
    _Builder({x.op for x in outputs.values()}).add(part)
    for name, x in outputs.items():
        _port(root, Kind.OUTPUT, name, part.tensor(x)).inputs.append(part.tensor(x))
    return root


def _port(root: Node, kind: Kind, name: str, tensor: Tensor) -> Node:
    return root.add(kind, name.removesuffix(":0"), "" if tensor.type is NOTHING else str(tensor.type))


def _needed(roots: Sequence[Operation], fed: Mapping[Output, Tensor]) -> list[Operation]:
    ops = reachable(roots, lambda op: op.dependencies(fed))
    try:
        return upstream(ops, lambda op: [each for each in op.dependencies(fed) if not is_back_edge(each)])
    except Error:  # A graph with a cycle cannot run, which is a reason to look at it.
        return sorted(ops, key=lambda op: op.id)


class _Builder:
    def __init__(self, fetched: set[Operation]) -> None:
        self._fetched = fetched
        self._waiting: deque[_Part] = deque()
        self._inlined = 0

    def add(self, first: _Part) -> None:
        self._waiting.append(first)
        while self._waiting:
            part = self._waiting.popleft()
            placement = Placement(part.box, part.ops, part.within)
            used = {x.op for op in part.ops for x in op.inputs} | self._fetched
            for op in part.ops:
                if op.type != ARGUMENT:
                    self._add_op(part, placement, op, is_end=part is first and op not in used)

    def _add_op(self, part: _Part, placement: Placement, op: Operation, *, is_end: bool) -> None:
        inputs = list(map(part.tensor, op.inputs))
        results = [Tensor() if x in part.given else part.tensor(x) for x in outputs_of(op)]
        if not is_end and results and self._folded(part, op, inputs, results[0]):
            return
        box, label = placement.box_of(op)
        if placement.add_frame_op(op, box, label, inputs, results):
            return
        if self._add_box(part, op, box, label, inputs, results):
            return
        control_inputs = [part.tensor(control.output_at(0)) for control in op.control_inputs]
        if op.type == "NoOp" and not any(x.node for x in control_inputs):
            return
        if op.has_trait(Trait.MUST_BE_FED) and part.box.parent is None:
            node = _port(part.box, Kind.INPUT, op.name, part.tensor(op.output_at(0)))
        else:
            node = box.add(Kind.OP if op.definition else Kind.UNKNOWN, label, op.type, inputs)
            node.control_inputs = control_inputs
        for result in results or [part.tensor(op.output_at(0))]:
            result.node = node

    def _folded(self, part: _Part, op: Operation, inputs: list[Tensor], result: Tensor) -> bool:
        """If the op is a constant or only passes a tensor on, record that in `result` and return True."""
        if op.type == "Const" or op.has_trait(Trait.VARIABLE):
            result.constant = constant_of(op, part.values[op.output_at(0)])
            return True
        if op.type in ("Identity", "ReadVariableOp") and inputs:
            is_named = op not in self._fetched and not _UNNAMED_COPY.fullmatch(op.name.rpartition("/")[2])
            if not is_named or inputs[0].source().constant:
                result.same_as = inputs[0]
                return True
        held = [x.source().constant for x in inputs] if op.type.startswith(_WEIGHT_CONVERSIONS) else []
        if held and all(held):
            largest = max(filter(None, held), key=lambda each: each.size)
            result.constant = constant_of(largest.owner, part.values[op.output_at(0)])._replace(size=largest.size)
            return True
        return False

    def _add_box(
        self, part: _Part, op: Operation, box: Node, label: str, inputs: list[Tensor], results: list[Tensor]
    ) -> bool:
        """If the op runs other graphs, draw it as a box of their nodes and return True."""
        try:
            embedded = Embedded.read(op.get_attr(INFO), type(op.graph)()) if op.type == FUSED_OP else None
            functions = _functions(op)
            codes = [each.code for each in functions if extent(each)]
        except Error:
            return False
        values = [part.values[x] for x in op.inputs]
        if self._inlined > _MOST_INLINED or len(codes) < len(functions) or not (codes or embedded):
            return False
        if embedded or op.type not in WHILE_OPS + IF_OPS + CASE_OPS:
            box = box.box(label, Kind.FUSED if embedded else Kind.SCOPE)
            box.detail = embedded.executor if embedded else ""
            code = Code(embedded.graph, embedded.inputs, embedded.outputs) if embedded else codes[0]
            for result, inner in zip(results, self._inline(code, box, inputs, values), strict=False):
                result.same_as = inner
        elif op.type in WHILE_OPS:
            self._loop(part, op, box.box(label, Kind.LOOP), functions, inputs)
        else:
            box = box.box(label, Kind.BRANCH)
            box.add(Kind.CONDITION, "if" if op.type in IF_OPS else "case", inputs=inputs[:1])
            sides = [
                self._inline(code, box.box(side_name(k, boolean=op.type in IF_OPS), Kind.SIDE), inputs[1:], values[1:])
                for k, code in enumerate(codes)
            ]
            for k, (result, *options) in enumerate(zip(results, *sides, strict=False)):
                result.node = box.add(Kind.JOIN, f"result {k}", inputs=options)
        return True

    def _loop(self, part: _Part, op: Operation, box: Node, functions: list[Function], inputs: list[Tensor]) -> None:
        cond, body = functions
        variables = []
        for k, (x, start) in enumerate(zip(outputs_of(op), inputs, strict=False)):
            variables.append(variable := part.tensor(x))
            if k in loop_invariants(body):
                variable.same_as = start
            else:
                variable.node = box.add(Kind.JOIN, f"variable {k}", inputs=[start])
        values = [part.values[x] for x in outputs_of(op)]
        box.add(Kind.CONDITION, "while", inputs=self._inline(cond.code, box, variables, values))
        for variable, following in zip(variables, self._inline(body.code, box, variables, values), strict=False):
            if variable.node:
                variable.node.back_edges.append(following)

    def _inline(self, code: Code, box: Node, arguments: Sequence[Tensor], values: Sequence[Value]) -> list[Tensor]:
        given = dict(zip(code.inputs, arguments, strict=False))
        ops = _needed([*(x.op for x in code.outputs if x not in given), *code.effects], given)
        within = [(box.parent if box.parent and box.kind is Kind.SIDE else box).label]
        part = _Part(box, ops, given, InferredValues(ops, dict(zip(code.inputs, values, strict=False))), within)
        self._inlined += len(ops) + 1
        self._waiting.append(part)
        return list(map(part.tensor, code.outputs))


def _functions(op: Operation) -> list[Function]:
    found = [op.get_attr("cond"), op.get_attr("body")] if op.type in WHILE_OPS else branches_of(op)
    return found if all(isinstance(each, Function) for each in found) else []
