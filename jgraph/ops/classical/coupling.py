"""Pairwise coupling, by which a support vector machine gives probabilities for many classes."""

from jgraph.graph import define
from jgraph.program import Value, prims as p
from jgraph.program.dtypes import float32, float64

_MOST_SWEEPS = 100
_TOLERANCE = 0.005  # divided by the number of classes


@define("JGraphCoupleProbabilities", "pairwise: T -> probabilities: T", T=(float32, float64))
def _couple(pairwise: Value) -> Value:
    """`pairwise[row, i, j]` is the probability of class i, given that it is i or j, and is zero if they are equal.

    This is the second method of Wu, Lin and Weng (2004), which minimizes `p Q p` by coordinate descent. It stops
    where LIBSVM does, well before it converges, so each row stops by itself.
    """
    pairwise = p.expect_rank(pairwise, 3, "the pairwise probabilities")
    classes, mirrored = p.dim(pairwise, 1), p.transpose(pairwise, [0, 2, 1])
    count, positions = p.cast(classes, pairwise.dtype), p.iota(classes)
    diagonal = p.reduce_sum(mirrored * mirrored, 2)
    q = p.select(p.equal(p.expand_dims(positions, 1), positions), p.expand_dims(diagonal, 2), -mirrored * pairwise)

    def residuals(estimate: Value) -> Value:
        product = p.reduce_sum(q * p.expand_dims(estimate, 1), 2)
        return product - p.reduce_sum(estimate * product, 1, keep=True)

    def is_unsettled(estimate: Value) -> Value:
        return p.reduce_max(p.absolute(residuals(estimate)), 1, keep=True) >= _TOLERANCE / count

    def improve_class(k: Value, estimate: Value) -> list[Value]:
        change = p.gather(-residuals(estimate) / diagonal, p.vector(k), 1)
        return [p.select(p.equal(positions, k), estimate + change, estimate) / (1 + change)]

    def sweep(done: Value, estimate: Value) -> list[Value]:
        (improved,) = p.repeat(classes, improve_class, [estimate])
        return [done + 1, p.select(is_unsettled(estimate), improved, estimate)]

    start = [p.long(0), p.broadcast_to(1 / count, p.shape(diagonal))]
    return p.while_loop(lambda done, x: (done < _MOST_SWEEPS) & p.reduce_max(is_unsettled(x)), sweep, start)[1]
