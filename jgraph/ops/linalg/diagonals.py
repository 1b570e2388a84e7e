"""Ops that read, write and mask the diagonals of matrices."""

from functools import partial
from typing import Any

from jgraph.graph import Operand, Operation, Output, apply, choice, define, gradient, types
from jgraph.ops.gradient_rules import Lazy
from jgraph.ops.linalg.matrices import batch_sizes, diagonal_matrices, diagonal_of, distances, flat_matrices
from jgraph.program import INDICES, NUMBERS, Value, dtypes, prims as p

__all__ = ["band_part", "diag", "diag_part", "set_diag"]

_ALIGN = choice("LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT", default="RIGHT_LEFT")


class _Band:
    """The diagonals from `lowest` to `highest`, counted up from the main one.

    Packed, they are the rows of a matrix, highest first, and each is aligned left or right: `align` names the
    side of those above the main diagonal, then of those below. A single diagonal is packed as a vector.
    """

    def __init__(self, k: Value, align: str) -> None:
        k = p.vector(k)
        p.require((p.size(k) >= 1) & (p.size(k) <= 2), "k must be one diagonal or a pair of them, but is {}.", k)
        self.lowest, self.highest = p.item(k, 0), p.item(k, -1)
        p.require(self.lowest <= self.highest, "k must name the lower diagonal first, but is {}.", k)
        self.count = self.highest - self.lowest + 1
        self.packed_rank = p.minimum(self.count, 2)
        self.align = align

    def require_within(self, rows: Value, columns: Value) -> None:
        k = p.vector(self.lowest, self.highest)
        inside = ((-rows < k) & (k < columns)) | p.equal(k, 0)
        p.require(inside, "The diagonals {} are out of range for {} rows and {} columns.", k, rows, columns)

    def longest(self, rows: Value, columns: Value) -> Value:
        return _length(rows, columns, self.highest, self.lowest)

    def packed_sizes(self, batch: Value, longest: Value) -> Value:
        return p.vector(batch, p.cut(p.vector(self.count, longest), -self.packed_rank, None))

    def indent(self, k: Value, rows: Value, columns: Value) -> Value:
        """Where each of the diagonals `k` starts in its packed row."""
        slack = self.longest(rows, columns) - _length(rows, columns, k, k)
        above, below = (slack if side == "RIGHT" else p.long(0) for side in self.align.split("_"))
        return p.select(k > 0, above, below)

    def unpacked(self, packed: Value, batch: Value, rows: Value, columns: Value, background: Value) -> Value:
        """Matrices with the packed diagonals in the band, and the background outside it."""
        longest = self.longest(rows, columns)
        packed = p.expect_shape(packed, self.packed_sizes(batch, longest), "the diagonals")
        k = distances(rows, columns)
        inside = (self.lowest <= k) & (k <= self.highest)
        places = (self.highest - k) * longest + self.indent(k, rows, columns) + p.iota(columns) - p.maximum(k, 0)
        # The zero in front gives the elements outside the band something to read, even if the band is empty.
        flat = p.reshape(packed, p.vector(batch, self.count * longest))
        flat = p.concat([p.zeros(p.vector(batch, 1), packed.dtype), flat], -1)
        return p.select(inside, p.gather(flat, p.select(inside, places + 1, 0), -1), background)


def _length(rows: Value, columns: Value, highest: Value, lowest: Value) -> Value:
    return p.minimum(rows + p.minimum(highest, 0), columns - p.maximum(lowest, 0))


def _diag(packed: Value, k: Value, rows: Value, columns: Value, padding: Value, *, align: str) -> Value:
    band = _Band(k, align)
    batch_sizes(packed, 1, "the diagonals")
    longest = p.dim(packed, -1)
    least = p.vector(longest - p.minimum(band.highest, 0), longest + p.maximum(band.lowest, 0))
    given = p.vector(p.expect_rank(rows, 0, "num_rows"), p.expect_rank(columns, 0, "num_cols"))
    is_open = p.equal(given, -1)
    sizes = p.select(is_open, p.select(p.reduce_min(is_open), p.reduce_max(least), least), given)
    fits = p.reduce_min(sizes >= least) & p.reduce_max(p.equal(sizes, least))
    p.require(fits, "These diagonals need rows and columns of at least {}, one of them exactly, not {}.", least, sizes)
    batch = p.cut(p.shape(packed), None, -band.packed_rank)
    return band.unpacked(packed, batch, p.item(sizes, 0), p.item(sizes, 1), p.scalar(padding))


def _diag_part(x: Value, k: Value, padding: Value, *, align: str) -> Value:
    band, batch, rows, columns = _Band(k, align), batch_sizes(x), p.dim(x, -2), p.dim(x, -1)
    band.require_within(rows, columns)
    longest = band.longest(rows, columns)
    k = p.expand_dims(band.highest - p.iota(band.count), 1)
    along = p.iota(longest) - band.indent(k, rows, columns)
    inside = (along >= 0) & (along < _length(rows, columns, k, k))
    places = (along - p.minimum(k, 0)) * columns + along + p.maximum(k, 0)
    packed = p.select(inside, p.gather(flat_matrices(x), p.select(inside, places, 0), -1), p.scalar(padding))
    return p.reshape(packed, band.packed_sizes(batch, longest))


def _set_diag(x: Value, packed: Value, k: Value, *, align: str) -> Value:
    band, batch, rows, columns = _Band(k, align), batch_sizes(x), p.dim(x, -2), p.dim(x, -1)
    band.require_within(rows, columns)
    return band.unpacked(packed, batch, rows, columns, x)


@define("MatrixDiag", "diagonal: T -> output: T")
def _main_diag(diagonal: Value) -> Value:
    batch_sizes(diagonal, 1, "the diagonal")
    return diagonal_matrices(diagonal)


define("MatrixDiagPart", "input: T -> diagonal: T")(
    lambda x: _diag_part(x, p.long(0), p.zeros([], x.dtype), align="LEFT_LEFT")
)
define("MatrixSetDiag", "input: T, diagonal: T -> output: T")(
    lambda x, diagonal: _set_diag(x, diagonal, p.long(0), align="LEFT_LEFT")
)

for _name, _signature, _lower in (
    ("MatrixDiag", "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> output: T", _diag),
    ("MatrixDiagPart", "input: T, k: int32, padding_value: T -> diagonal: T", _diag_part),
    ("MatrixSetDiag", "input: T, diagonal: T, k: int32 -> output: T", _set_diag),
):
    define(f"{_name}V2", _signature)(partial(_lower, align="LEFT_LEFT"))
    define(f"{_name}V3", _signature, align=_ALIGN)(_lower)


def _band_of(op: Operation) -> dict[str, Any]:
    """The op's `k` and `align`, whatever its version."""
    if not op.type.endswith(("V2", "V3")):
        return {}
    k = op.inputs[2 if op.type.startswith("MatrixSetDiag") else 1]
    return {"k": k, "align": op.get_attr("align") if op.type.endswith("V3") else "LEFT_LEFT"}


@gradient("MatrixDiag MatrixDiagV2 MatrixDiagV3")
def _diag_gradient(op: Operation, grad: Output) -> list[Output]:
    """As in TensorFlow, the padding gets none, here and in `diag_part`."""
    return [diag_part(grad, **_band_of(op))]


@gradient("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3")
def _diag_part_gradient(op: Operation, grad: Output) -> list[Output]:
    return [set_diag(apply("ZerosLike", op.inputs[0]), grad, **_band_of(op))]


@gradient("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def _set_diag_gradient(op: Operation, grad: Output) -> list[Lazy]:
    return [
        lambda: set_diag(grad, apply("ZerosLike", op.inputs[1]), **_band_of(op)),
        lambda: diag_part(grad, **_band_of(op)),
    ]


def diag(
    diagonal: Operand,
    *,
    k: Operand = 0,
    num_rows: Operand = -1,
    num_cols: Operand = -1,
    padding_value: Operand = 0,
    align: str = "RIGHT_LEFT",
    name: str | None = None,
) -> Output:
    """Matrices with the given diagonals, laid out as `diag_part` gives them. They are square unless told otherwise."""
    return apply("MatrixDiagV3", diagonal, k, num_rows, num_cols, padding_value, name=name, align=align)


def diag_part(
    input: Operand, *, k: Operand = 0, padding_value: Operand = 0, align: str = "RIGHT_LEFT", name: str | None = None
) -> Output:
    """The diagonal `k` above the main one of each matrix, or for a pair, those from `k[1]` down to `k[0]` as rows.

    Short ones are padded. `align` is the side that those above the main diagonal keep to, then those below.
    """
    return apply("MatrixDiagPartV3", input, k, padding_value, name=name, align=align)


def set_diag(
    input: Operand, diagonal: Operand, *, k: Operand = 0, align: str = "RIGHT_LEFT", name: str | None = None
) -> Output:
    """The matrices with new diagonals, laid out as `diag_part` gives them."""
    return apply("MatrixSetDiagV3", input, diagonal, k, name=name, align=align)


@define(
    "MatrixBandPart", "input: T, num_lower: Tindex, num_upper: Tindex -> band: T", Tindex=types(INDICES, dtypes.int64)
)
def _band_part(x: Value, below: Value, above: Value) -> Value:
    batch_sizes(x)
    rows, columns = p.dim(x, -2), p.dim(x, -1)
    below, above = p.long(p.expect_rank(below, 0, "num_lower")), p.long(p.expect_rank(above, 0, "num_upper"))
    p.require(below <= rows, "num_lower is {}, but there are only {} rows. Give -1 to keep them all.", below, rows)
    p.require(
        above <= columns, "num_upper is {}, but there are only {} columns. Give -1 to keep them all.", above, columns
    )
    k = distances(rows, columns)
    return p.select(((below < 0) | (-k <= below)) & ((above < 0) | (k <= above)), x, p.zeros([], x.dtype))


gradient("MatrixBandPart")(lambda op, grad: [band_part(grad, *op.inputs[1:])])


def band_part(input: Operand, num_lower: Operand, num_upper: Operand, *, name: str | None = None) -> Output:
    """Zero all but so many diagonals below and above the main one. A negative count keeps the whole triangle."""
    return apply("MatrixBandPart", input, num_lower, num_upper, name=name)


@define("Diag", "diagonal: T -> output: T", T=NUMBERS)
def _tensor_diag(x: Value) -> Value:
    batch_sizes(x, 1, "the diagonal")
    return p.reshape(diagonal_matrices(p.reshape(x, [-1])), p.vector(p.shape(x), p.shape(x)))


@define("DiagPart", "input: T -> diagonal: T", T=NUMBERS)
def _tensor_diag_part(x: Value) -> Value:
    half = p.cut(p.shape(x), None, p.rank(x) / 2)
    x = p.expect_shape(x, [half, half], "the input")
    order = p.reduce_prod(half)
    return p.reshape(diagonal_of(p.reshape(x, p.vector(order, order))), half)


gradient("Diag")(lambda op, grad: [apply("DiagPart", grad)])
gradient("DiagPart")(lambda op, grad: [apply("Diag", grad)])
