"""The largest values along an axis, and sorting."""

from jgraph.graph import INDEX, Operand, Operation, Output, adding_ops, define, gradient, types
from jgraph.graph.building import apply, apply_all, as_output
from jgraph.ops.gradient_rules import reshaped_like, shape_of
from jgraph.ops.math.real_math import is_finite
from jgraph.ops.nn.last_axis import along_last_axis
from jgraph.program import REALS, DType, DTypeLike, Value, dtypes, prims as p
from jgraph.program.primitives.checks import require

__all__ = ["argsort", "in_top_k", "sort", "top_k"]

_COUNT = types((dtypes.int16, *dtypes.INDICES), dtypes.int32)


def _leading(x: Value, count: Value, *, descending: bool) -> tuple[Value, Value]:
    """The first values of the sorted last axis, and their indices."""
    indices = p.cut(p.argsort(x, descending=descending), None, count, axis=-1)
    return p.gather(x, indices, -1, batch_dims=-1), indices


@define(
    "TopKV2", "input: T, k: Tk -> values: T, indices: index_type", sorted=True, T=REALS, Tk=_COUNT, index_type=_COUNT
)
def _top_k(x: Value, k: Value, *, index_type: DType) -> list[Value]:
    """The values come sorted even when they need not."""
    p.expect_least_rank(x, 1, "the input")
    k = p.long(p.expect_rank(k, 0, "k"))
    p.require(
        (k >= 0) & (k <= p.dim(x, -1)), "k is {}, but must be from 0 to the last axis's size, {}.", k, p.dim(x, -1)
    )
    if index_type is dtypes.int16:
        p.require(p.dim(x, -1) <= 2**15, "An 'index_type' of int16 cannot index {} values. Use int32.", p.dim(x, -1))
    values, indices = _leading(x, k, descending=True)
    if x.rank is not None:  # A slice of an unknown size has an unknown size, but this one has k values.
        sizes = [*[None] * (x.rank - 1), k.scalar()]
        values, indices = (p.expect_shape(result, sizes, "the result") for result in (values, indices))
    return [values, p.cast(indices, index_type)]


@define("TopK", "input: T -> values: T, indices: int32", removed_in=7, k=int, sorted=True, T=REALS)
def _top_k_v1(x: Value, *, k: int) -> list[Value]:
    return _top_k(x, p.long(k), index_type=dtypes.int32)


@gradient("TopK TopKV2")
def _top_k_gradient(op: Operation, grad: Output, _: None) -> list[Output]:
    x = op.inputs[0]
    rows = shape_of(x)[:-1]
    starts = apply("Reshape", apply("Range", 0, apply("Prod", rows, 0), 1), rows) * shape_of(x)[-1]
    places = apply("ExpandDims", starts, -1) + apply("Cast", op.output(1), DstT=dtypes.int32)
    return [reshaped_like(apply("UnsortedSegmentSum", grad, places, apply("Size", x)), x)]


def top_k(
    input: Operand, k: Operand = 1, *, sorted: bool = True, index_type: DTypeLike = "int32", name: str | None = None
) -> tuple[Output, Output]:
    """The `k` largest values along the last axis, and their indices. Of equal values, the earlier comes first."""
    values, indices = apply_all("TopKV2", input, k, sorted=sorted, index_type=index_type, name=name)
    return values, indices


def _sorted(values: Operand, axis: int, direction: str, name: str, *, as_indices: bool) -> Output:
    require(direction in ("ASCENDING", "DESCENDING"), f"`direction` is ASCENDING or DESCENDING, not {direction!r}.")

    def reversed_order(x: Output, name: str | None = None) -> Output:
        # Inverting the bits cannot overflow, and suits unsigned integers too.
        return apply(
            "Identity" if direction == "DESCENDING" else "Invert" if x.dtype.is_integer else "Neg", x, name=name
        )

    def build(x: Output, name: str | None) -> Output:
        keys, indices = top_k(reversed_order(x), shape_of(x)[-1])
        return apply("Identity", indices, name=name) if as_indices else reversed_order(keys, name)

    with adding_ops(values) as graph:
        return along_last_axis(as_output(values, graph), axis, build, name)


def sort(values: Operand, axis: int = -1, direction: str = "ASCENDING", *, name: str | None = None) -> Output:
    """`direction` is "ASCENDING" or "DESCENDING"."""
    return _sorted(values, axis, direction, name or "sort", as_indices=False)


def argsort(
    values: Operand, axis: int = -1, direction: str = "ASCENDING", *, stable: bool = False, name: str | None = None
) -> Output:
    """The int32 indices that sort an axis. Equal values keep their order, whatever `stable` is."""
    return _sorted(values, axis, direction, name or "argsort", as_indices=True)


@define("NthElement", "input: T, n: int32 -> values: T", reverse=False, T=REALS)
def _nth_element(x: Value, n: Value, *, reverse: bool) -> Value:
    p.expect_least_rank(x, 1, "the input")
    n = p.long(p.expect_rank(n, 0, "n"))
    p.require((n >= 0) & (n < p.dim(x, -1)), "n is {}, but the last axis has size {}.", n, p.dim(x, -1))
    return p.gather(_leading(x, n + 1, descending=reverse)[0], n, -1)


@gradient("NthElement")
def _nth_element_gradient(op: Operation, grad: Output) -> list[Output]:
    """Equal values share it."""
    chosen = apply("Cast", apply("Equal", apply("ExpandDims", op.output(), -1), op.inputs[0]), DstT=grad.dtype)
    return [chosen / apply("Sum", chosen, -1, keep_dims=True) * apply("ExpandDims", grad, -1)]


@define("InTopKV2", "predictions: float32, targets: T, k: T -> precision: bool", T=INDEX)
def _in_top_k(predictions: Value, targets: Value, k: Value) -> Value:
    """False for a target that is out of range, and for a row that is not all finite."""
    predictions = p.expect_rank(predictions, 2, "the predictions")
    targets = p.long(p.expect_shape(targets, [p.dim(predictions, 0)], "the targets, one for each row of predictions,"))
    is_target = p.equal(p.expand_dims(targets, 1), p.iota(p.dim(predictions, 1)))
    score = p.reduce_sum(p.select(is_target, predictions, 0), 1, keep=True)
    is_valid = p.reduce_max(is_target, 1) & p.reduce_min(is_finite(predictions), 1)
    return is_valid & (p.reduce_sum(p.long(predictions > score), 1) < p.long(p.expect_rank(k, 0, "k")))


@define("InTopK", "predictions: float32, targets: T -> precision: bool", k=int, T=INDEX)
def _in_top_k_v1(predictions: Value, targets: Value, *, k: int) -> Value:
    return _in_top_k(predictions, targets, p.long(k))


def in_top_k(targets: Operand, predictions: Operand, k: Operand, *, name: str | None = None) -> Output:
    """For each row of predictions, whether fewer than `k` classes score higher than its target."""
    return apply("InTopKV2", predictions, targets, k, name=name)
