"""RNN, GRU and LSTM. The inputs of all steps meet their weights in one product, and a loop does the rest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.nn.activations import ACTIVATIONS
from jgraph.formats.onnx.operators.nn.shaping import (
    Size,
    cast,
    chosen,
    filled,
    positions,
    reshaped,
    size_of,
    sizes_of,
    vector,
    widened,
    with_rank,
)
from jgraph.graph import Output

_Function = Callable[[Output], Output]
# From the state, and the product of one step's input with its weights, to the next state.
_Step = Callable[[Sequence[Output], Output], list[Output]]
# A matrix times weights, which come from the input of this index, for the direction of this number.
Multiply = Callable[[Output, Output, int, int], Output]


class _Direction(NamedTuple):
    """The parameters of one direction."""

    recurrence: Output  # [hidden, gates * hidden]
    input_bias: Output
    recurrent_bias: Output
    peepholes: Output | None
    functions: Sequence[_Function]
    recall: _Function  # a state times `recurrence`


def _clipped(node: Node, x: Output) -> Output:
    bound = node.attr("clip")
    return x if bound is None else ops.clip_by_value(x, -bound, bound)


def _simple_cell(node: Node, d: _Direction) -> tuple[Output, _Step]:
    """The bias to add to the inputs' product, and the step."""
    (f,) = d.functions
    return d.input_bias + d.recurrent_bias, lambda state, x: [f(_clipped(node, x + d.recall(state[0])))]


def _gru_cell(node: Node, d: _Direction) -> tuple[Output, _Step]:
    f, g = d.functions
    gated = size_of(d.recurrence, 0) * 2
    gate_weights, new_weights = d.recurrence[:, :gated], d.recurrence[:, gated:]
    gate_bias, new_bias = d.recurrent_bias[:gated], d.recurrent_bias[gated:]

    def step(state: Sequence[Output], x: Output) -> list[Output]:
        (h,) = state
        update, reset = ops.split(f(_clipped(node, x[:, :gated] + (h @ gate_weights + gate_bias))), 2, axis=1)
        if node.attr("linear_before_reset"):
            recalled = reset * (h @ new_weights + new_bias)
        else:
            recalled = (reset * h) @ new_weights + new_bias
        return [(1 - update) * g(_clipped(node, x[:, gated:] + recalled)) + update * h]

    return d.input_bias, step


def _lstm_cell(node: Node, d: _Direction) -> tuple[Output, _Step]:
    f, g, squash = d.functions
    peepholes = None if d.peepholes is None else ops.split(d.peepholes, 3)

    def step(state: Sequence[Output], x: Output) -> list[Output]:
        h, c = state
        sums = ops.split(x + d.recall(h), 4, axis=1)  # of the input, output and forget gates, and of the cell

        def gate(k: int, cell: Output) -> Output:
            return f(_clipped(node, sums[k] if peepholes is None else sums[k] + peepholes[k] * cell))

        admitted = gate(0, c)
        c = (1 - admitted if node.attr("input_forget") else gate(2, c)) * c + admitted * g(_clipped(node, sums[3]))
        return [gate(1, c) * squash(c), c]

    return d.input_bias + d.recurrent_bias, step


_CELLS = {
    "RNN": (_simple_cell, ["Tanh"]),
    "GRU": (_gru_cell, ["Sigmoid", "Tanh"]),
    "LSTM": (_lstm_cell, ["Sigmoid", "Tanh", "Tanh"]),
}


def _functions(node: Node, names: Sequence[str]) -> list[_Function]:
    """Each activation that has an alpha or a beta takes the next one that is listed."""
    listed = {key: iter(node.attr(f"activation_{key}", [])) for key in ("alpha", "beta")}
    known = {name.lower(): activation for name, activation in ACTIVATIONS.items()}

    def bound(name: str) -> _Function:
        if name.lower() not in known:
            raise InvalidArgumentError(f"There is no activation {name!r}.")
        function, defaults = known[name.lower()]
        numbers = [next(listed.get(key, iter(())), value) for key, value in defaults.items()]
        return lambda x: function(x, *numbers)

    return [bound(name) for name in names]


def _run(step: _Step, inputs: Output, initial: list[Output], live: Output | None, *, reverse: bool) -> list[Output]:
    """The hidden state at each step, and then the last state. Past its length, a sequence keeps its state."""
    if live is None:
        states = ops.scan(step, inputs, initial, reverse=reverse)
    else:

        def masked(state: Sequence[Output], row: Sequence[Output]) -> list[Output]:
            return [ops.where(row[1], new, old) for new, old in zip(step(state, row[0]), state, strict=True)]

        states = ops.scan(masked, [inputs, live], initial, reverse=reverse)
    states = [reshaped(each, size_of(inputs, 0), *sizes_of(initial[0], 2)) for each in states]
    # The sum of at most one step is zeros for a sequence of none, as in ONNX Runtime.
    last = [ops.reduce_sum(each[:1] if reverse else each[-1:], 0) for each in states]
    if live is None:
        return [states[0], *last]
    return [ops.where(live, states[0], 0), *(ops.where(ops.reduce_any(live, 0), each, 0) for each in last)]


@translates("RNN GRU LSTM")
def _recurrent(node: Node) -> list[Output]:
    return recurrent(node, lambda x, weights, *_: x @ weights)


def recurrent(node: Node, multiply: Multiply) -> list[Output]:
    def given(index: int, rank: int) -> Output | None:
        x = node.optional(index)
        return None if x is None else widened(with_rank(x, rank))

    def time_major(x: Output) -> Output:
        return ops.transpose(x, [1, 0, 2]) if node.attr("layout") else x

    direction = chosen(node, "direction", "forward", "reverse", "bidirectional")
    reversals = [False, True] if direction == "bidirectional" else [direction == "reverse"]
    cell, defaults = _CELLS[node.op_type]
    functions = _functions(node, node.attr("activations") or defaults * len(reversals))
    x, weights, recurrence = (widened(with_rank(node.input(k), 3)) for k in range(3))
    x, biases, lengths, peepholes = time_major(x), given(3, 2), given(4, 1), given(7, 2)
    steps, batch, depth = sizes_of(x, 3)
    width: Size = size_of(recurrence, 1)
    hidden = node.attr("hidden_size") or size_of(recurrence, 2)
    starts = [given(k, 3) for k in ((5, 6) if node.op_type == "LSTM" else (5,))]
    live = None if lengths is None else (positions(node, steps, lengths.dtype)[:, None] < lengths)[..., None]
    results = []
    for k, reverse in enumerate(reversals):
        pair = [filled(node, [width], 0, x.dtype)] * 2 if biases is None else ops.split(biases[k], 2)
        own = functions[k * len(defaults) : (k + 1) * len(defaults)]
        matrix = ops.transpose(recurrence[k])

        def recall(h: Output, matrix: Output = matrix, k: int = k) -> Output:
            return multiply(h, matrix, 2, k)

        parameters = _Direction(matrix, pair[0], pair[1], None if peepholes is None else peepholes[k], own, recall)
        bias, step = cell(node, parameters)
        projected = multiply(reshaped(x, steps * batch, depth), ops.transpose(weights[k]), 1, k)
        inputs = reshaped(projected + bias, steps, batch, width)
        initial = [
            ops.broadcast_to(node.const(0, x.dtype) if start is None else time_major(start)[k], vector([batch, hidden]))
            for start in starts
        ]
        results.append(_run(step, inputs, initial, live, reverse=reverse))
    sequences, *finals = zip(*results, strict=True)
    y = ops.stack(list(sequences), 1)
    outputs = [
        ops.transpose(y, [2, 0, 1, 3]) if node.attr("layout") else y,
        *(time_major(ops.stack(list(each))) for each in finals),
    ]
    return [cast(each, node.input(0).dtype) for each in outputs]
