"""The diagram of a compiled entry point, in which the instructions that came from one node are one node again."""

from collections.abc import Sequence

from jgraph.program import Entry, Instruction, Subgraph, Value
from jgraph.program.primitives.control import WHILE
from jgraph.program.primitives.remote import BLOBS, REMOTE
from jgraph.view.diagram import Kind, Node, Tensor, constant_of, parts_of, side_name


class _Builder:
    def __init__(self) -> None:
        self._tensors: dict[Value, Tensor] = {}
        self._nodes: dict[tuple[Subgraph, str], Node] = {}
        self._waiting: list[tuple[Subgraph, Node, list[str]]] = []

    def tensors(self, values: Sequence[Value]) -> list[Tensor]:
        for x in values:
            if x not in self._tensors:
                self._tensors[x] = Tensor(x.type, constant=None if x.constant is None else constant_of(x, x))
        return [self._tensors[x] for x in values]

    def add(self, body: Subgraph, root: Node) -> None:
        self._waiting.append((body, root, []))
        while self._waiting:
            body, outer, within = self._waiting.pop()
            for step in body.instructions:
                *path, label = parts_of(step.origin.node or step.primitive.name, within)
                if step.subgraphs:
                    kind = Kind.LOOP if step.primitive is WHILE else Kind.BRANCH
                    self._add_box(step, outer.scope(path).box(label, kind, step))
                    continue
                if (node := self._nodes.get((body, step.origin.node))) is None:
                    node = outer.scope(path).add(Kind.OP, label, step.origin.op_type)
                    self._nodes[body, step.origin.node] = node
                if step.primitive is REMOTE:
                    node.kind, node.detail = Kind.FUSED, str(step.attrs["executor"])
                operands = step.operands[:-BLOBS] if step.primitive is REMOTE else step.operands
                for value, x in zip(operands, self.tensors(operands), strict=True):
                    # A primitive's integer settings are not those that the user gave the op.
                    if x.constant is None or x.constant.size or value.dtype.is_floating:
                        node.inputs.append(x)
                for result in self.tensors(step.results):
                    result.node = node

    def _add_box(self, step: Instruction, box: Node) -> None:
        within, results = parts_of(step.origin.node), self.tensors(step.results)
        if step.primitive is WHILE:
            test, body = step.subgraphs
            sides = map(self.tensors, (step.operands, body.results, test.parameters, body.parameters))
            for k, (result, start, following, *parameters) in enumerate(zip(results, *sides, strict=True)):
                result.node = box.add(Kind.JOIN, f"variable {k}", inputs=[start])
                result.node.back_edges.append(following)
                for parameter in parameters:
                    parameter.same_as = result
            box.add(Kind.CONDITION, "while", inputs=self.tensors(test.results))
            self._waiting += [(body, box, within), (test, box, within)]
            return
        boolean = step.operands[0].dtype == "bool" and len(step.subgraphs) == 2
        box.add(Kind.CONDITION, "if" if boolean else "case", inputs=self.tensors(step.operands))
        for k, branch in enumerate(step.subgraphs):
            self._waiting.append((branch, box.box(side_name(k, boolean=boolean), Kind.SIDE), within))
        for k, result in enumerate(results):
            result.node = box.add(Kind.JOIN, f"result {k}", inputs=self.tensors([s.results[k] for s in step.subgraphs]))


def entry_diagram(entry: Entry) -> Node:
    root, builder = Node(Kind.SCOPE, "", ""), _Builder()
    for name, tensor in zip(entry.inputs, builder.tensors(entry.body.parameters), strict=True):
        tensor.node = root.add(Kind.INPUT, name.removesuffix(":0"), str(tensor.type))
    builder.add(entry.body, root)
    for name, tensor in zip(entry.outputs, builder.tensors(entry.body.results), strict=True):
        root.add(Kind.OUTPUT, name.removesuffix(":0"), str(tensor.type), [tensor])
    return root
