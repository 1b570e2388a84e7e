"""The fused LSTM and GRU cells that old models hold. They have no gradients."""

from collections.abc import Callable, Sequence
from typing import Any

from jgraph.graph import define
from jgraph.program import Value, dtypes, prims as p
from jgraph.program.primitives import lists

_LSTM = "x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T"
_LSTM_ATTRS: dict[str, Any] = {"T": (dtypes.float16, dtypes.float32), "use_peephole": False}
_RESULT_COUNT, _CELL_STATE, _OUTPUT = 7, 1, 6

Step = Callable[[Value, Value, Value], list[Value]]


def _shaped(x: Value, name: str, *sizes: Value | None) -> Value:
    return p.widened(p.expect_shape(x, sizes, name))


def _lstm(
    x: Value, cs_prev: Value, h_prev: Value, weights: Sequence[Value], gate_order: str, attrs: dict[str, Any]
) -> tuple[Step, Value, Value]:
    """The function from an input and the two states to a step's results, and the checked initial states."""
    batch, width = p.dim(x, -2), p.dim(x, -1)
    cs_prev = _shaped(cs_prev, "cs_prev", batch, None)
    cells = p.dim(cs_prev, 1)
    w, *peepholes, b = weights
    w, b = _shaped(w, "w", width + cells, cells * 4), _shaped(b, "b", cells * 4)
    watching = zip("ifo", peepholes, strict=True) if attrs["use_peephole"] else ()
    peephole = {gate: _shaped(vector, f"wc{gate}", cells) for gate, vector in watching}

    def step(x: Value, cs: Value, h: Value) -> list[Value]:
        sums = p.matmul(p.concat([x, h], 1), w) + b
        gates = dict(zip(gate_order, p.split(sums, p.vector(*[cells] * 4), 1, 4), strict=True))
        if attrs.get("forget_bias"):
            gates["f"] = gates["f"] + attrs["forget_bias"]

        def opened(gate: str, state: Value) -> Value:
            return p.sigmoid(gates[gate] + state * peephole[gate] if peephole else gates[gate])

        i, f, ci = opened("i", cs), opened("f", cs), p.tanh(gates["c"])
        cs = i * ci + f * cs
        if attrs["cell_clip"] > 0:
            cs = p.minimum(p.maximum(cs, -attrs["cell_clip"]), attrs["cell_clip"])
        o, co = opened("o", cs), p.tanh(cs)
        return [i, cs, f, o, ci, co, o * co]

    return step, cs_prev, _shaped(h_prev, "h_prev", batch, cells)


@define("LSTMBlockCell", _LSTM, forget_bias=1.0, cell_clip=3.0, **_LSTM_ATTRS)
def _lstm_cell(x: Value, cs_prev: Value, h_prev: Value, *weights: Value, **attrs: Any) -> list[Value]:
    wide = _shaped(x, "x", None, None)
    step, cs, h = _lstm(wide, cs_prev, h_prev, weights, "icfo", attrs)
    return [p.cast(result, x.dtype) for result in step(wide, cs, h)]


@define("BlockLSTM", "seq_len_max: int64, " + _LSTM, forget_bias=1.0, cell_clip=3.0, **_LSTM_ATTRS)
@define("BlockLSTMV2", "seq_len_max: int64, " + _LSTM, cell_clip=0.0, **_LSTM_ATTRS)
def _lstm_sequence(
    length: Value, x: Value, cs_prev: Value, h_prev: Value, *weights: Value, **attrs: Any
) -> list[Value]:
    """The steps from `length` on are zeros."""
    wide, length = _shaped(x, "x", None, None, None), p.expect_rank(length, 0, "seq_len_max")
    steps = p.dim(wide, 0)
    p.require((length >= 0) & (length <= steps), "seq_len_max is {}, but x has {} steps.", length, steps)
    # The second version, which has no forget bias, also orders its gates differently.
    step, cs, h = _lstm(wide, cs_prev, h_prev, weights, "icfo" if "forget_bias" in attrs else "ifco", attrs)
    sizes = p.shape(cs)

    def advance(t: Value, cs: Value, h: Value, *histories: Value) -> list[Value]:
        results = step(p.gather(wide, t), cs, h)
        kept = [lists.list_set(items, t, result, grow=False) for items, result in zip(histories, results, strict=True)]
        return [results[_CELL_STATE], results[_OUTPUT], *kept]

    histories = p.repeat(length, advance, [cs, h, *(lists.list_new(sizes, steps) for _ in range(_RESULT_COUNT))])[2:]
    stacked = (lists.list_gather(items, p.iota(steps), sizes, dtype=wide.dtype) for items in histories)
    return [p.cast(p.expect_shape(result, p.vector(steps, sizes), "a result"), x.dtype) for result in stacked]


@define(
    "GRUBlockCell", "x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T -> r: T, u: T, c: T, h: T", T=(dtypes.float32,)
)
def _gru_cell(x: Value, h_prev: Value, w_ru: Value, w_c: Value, b_ru: Value, b_c: Value) -> list[Value]:
    x = _shaped(x, "x", None, None)
    h_prev = _shaped(h_prev, "h_prev", p.dim(x, 0), None)
    cells = p.dim(h_prev, 1)
    rows = p.dim(x, 1) + cells
    sums = p.matmul(p.concat([x, h_prev], 1), _shaped(w_ru, "w_ru", rows, cells * 2))
    gates = sums + _shaped(b_ru, "b_ru", cells * 2)
    r, u = p.split(p.sigmoid(gates), p.vector(cells, cells), 1, 2)
    c = p.tanh(p.matmul(p.concat([x, h_prev * r], 1), _shaped(w_c, "w_c", rows, cells)) + _shaped(b_c, "b_c", cells))
    return [r, u, c, u * (h_prev - c) + c]
