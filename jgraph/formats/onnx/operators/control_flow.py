"""If, Loop and Scan."""

from collections.abc import Sequence

from jgraph import ops
from jgraph.control_flow.builders import cond
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.loops import item_at, moved, repeat
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.values import OnnxValue, packed, unpacked
from jgraph.graph import Output, apply
from jgraph.ops.lists.elements import ANY_SHAPE


def _tensors(values: Sequence[OnnxValue | None]) -> list[Output]:
    tensors = [value for value in values if isinstance(value, Output)]
    if len(tensors) < len(values):
        raise InvalidArgumentError("It has a sequence or an optional where a tensor must be.")
    return tensors


def _scalar(value: OnnxValue) -> Output:
    (tensor,) = _tensors([value])
    return tensor if tensor.shape == () else ops.reshape(tensor, [])


@translates("If")
def _if(node: Node) -> list[OnnxValue]:
    # Exporters branch on sizes, and the branch that does not apply to them may be invalid.
    if (known := node.constant(0)) is not None:
        return node.scope.subgraph(node.attr("then_branch" if known.item() else "else_branch"), [])
    first: list[OnnxValue] = []

    def branch(name: str) -> list[Output]:
        results = node.scope.subgraph(node.attr(name), [])
        first[:] = first or results
        return [x for value, like in zip(results, first, strict=True) for x in packed(value, like, node.graph)]

    predicate = _scalar(node.input(0))
    results = iter(cond(node.graph, predicate, lambda _: branch("then_branch"), lambda _: branch("else_branch"), "if"))
    return [unpacked(results, like) for like in first]


@translates("Loop")
def _loop(node: Node) -> list[OnnxValue]:
    body, count, going = node.attr("body"), node.optional(0), node.optional(1)
    initial = [value for value in node.values[2:] if value is not None]

    def as_declared(scalar: OnnxValue, index: int) -> Output:
        """Some exporters make the iteration's number and the condition vectors of one element."""
        return ops.reshape(_scalar(scalar), [1] * len(body.input[index].type.tensor_type.shape.dim))

    def step(number: Output, state: list[OnnxValue]) -> tuple[list[OnnxValue], list[Output]]:
        condition, *results = node.scope.subgraph(body, [as_declared(number, 0), as_declared(state[0], 1), *state[1:]])
        returned[:] = results[: len(initial)]
        return [_scalar(condition), *returned], _tensors(results[len(initial) :])

    returned: list[OnnxValue] = []
    first = [node.const(True) if going is None else _scalar(going), *initial]
    lists = len(body.output) - len(first)
    state, collected = repeat(node, None if count is None else _scalar(count), first, step, lists, conditional=True)
    # A value may enter as an optional, and leave the body as what the optional holds.
    final = [x if isinstance(x, type(y)) else getattr(x, "value", x) for x, y in zip(state[1:], returned, strict=True)]
    return [*final, *(each.stacked() for each in collected)]


def _scanned(node: Node, state: Sequence[Output], inputs: Sequence[Output]) -> tuple[list[Output], list[Output]]:
    """The last state, and the stacked outputs, after the body has taken each row of the inputs."""
    body, lists = node.attr("body"), [apply("TensorListFromTensor", x, ANY_SHAPE) for x in inputs]
    lengths = [node.shape(x)[0] for x in inputs]

    def step(number: Output, values: list[OnnxValue]) -> tuple[list[OnnxValue], list[Output]]:
        rows = [item_at(items, number, x.dtype) for items, x in zip(lists, inputs, strict=True)]
        results = node.scope.subgraph(body, [*values, *rows])
        return results[: len(state)], _tensors(results[len(state) :])

    # Inputs of unequal lengths are an error, which reading past the end of the shorter one gives.
    count = ops.reduce_max(ops.stack(lengths))
    final, collected = repeat(node, count, state, step, len(body.output) - len(state))
    return _tensors(final), [each.stacked() for each in collected]


def _directed(tensors: Sequence[Output], backwards: Sequence[int] | None) -> list[Output]:
    flags = backwards or [0] * len(tensors)
    return [ops.reverse(x, [0]) if flag else x for x, flag in zip(tensors, flags, strict=True)]


@translates("Scan")
def _scan(node: Node) -> list[Output]:
    count = node.attr("num_scan_inputs")
    if not 0 < count <= len(node.values):
        raise InvalidArgumentError(f"It cannot scan {count} inputs, since it has {len(node.values)}.")
    if node.opset < 9:
        return _batched_scan(node, count)
    state, inputs = node.operands[:-count], node.operands[-count:]
    inputs = [
        moved(node, x, axis, 0) for x, axis in zip(inputs, node.attr("scan_input_axes", [0] * count), strict=True)
    ]
    final, outputs = _scanned(node, state, _directed(inputs, node.attr("scan_input_directions")))
    outputs = _directed(outputs, node.attr("scan_output_directions"))
    axes = node.attr("scan_output_axes", [0] * len(outputs))
    return [*final, *(moved(node, x, 0, axis) for x, axis in zip(outputs, axes, strict=True))]


def _batched_scan(node: Node, count: int) -> list[Output]:
    """In opset 8, every tensor has a batch axis first, and each sequence of the batch may have its own length."""
    lengths, tensors = node.optional(0), _tensors(node.values[1:])
    longest = node.shape(tensors[-1])[1]

    def step(number: Output, _: list[OnnxValue]) -> tuple[list[OnnxValue], list[Output]]:
        rows = [ops.gather(x, number) for x in tensors]
        length = longest if lengths is None else ops.gather(lengths, number)
        inputs = _directed([x[:length] for x in rows[-count:]], node.attr("directions"))
        final, outputs = _scanned(node, rows[:-count], inputs)
        zero = node.const(0)
        padded = [ops.pad(x, [[zero, longest - length], *[[zero, zero]] * (node.rank(x) - 1)]) for x in outputs]
        return [], [*final, *padded]

    _, collected = repeat(node, node.shape(tensors[-1])[0], [], step, len(node.attr("body").output))
    return [each.stacked() for each in collected]
