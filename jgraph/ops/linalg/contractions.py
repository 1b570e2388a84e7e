"""Einsum, lowered to transposes, sums and one matrix product."""

import string
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operand, Operation, Output, Trait, adding_ops, apply, as_outputs, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, shape_of, summed_to
from jgraph.ops.linalg import equations
from jgraph.ops.linalg.equations import ELLIPSIS, axis_of, distinct, ellipsis_axes, labels_of
from jgraph.ops.linalg.matrices import batch_sizes, diagonal_matrices, diagonal_of
from jgraph.program import NUMBERS, Value, prims as p

__all__ = ["einsum"]

Sizes = dict[str, Value]


class _Labelled(NamedTuple):
    """A tensor with a label for each of its last axes. The ellipsis is in front, so its rank need not be known."""

    value: Value
    labels: str

    def arranged(self, labels: str) -> "_Labelled":
        """With its axes in the order of these labels."""
        if labels == self.labels:
            return self
        unused = dict(enumerate(self.labels))
        order = []
        for label in labels:
            order.append(next(k for k in unused if unused[k] == label))
            del unused[order[-1]]
        lead = p.rank(self.value) - len(labels)
        return _Labelled(p.transpose(self.value, p.vector(p.iota(lead), lead + p.long(order))), labels)

    def without(self, labels: str) -> str:
        return "".join(label for label in self.labels if label not in labels)


def _with_ellipsis_moved(x: Value, start: p.Index, stop: p.Index) -> Value:
    """`x` with the axes from `start` to `stop` moved to the front."""
    axes = p.iota(p.rank(x))
    parts = p.cut(axes, start, stop), p.cut(axes, None, start), p.cut(axes, stop, None)
    return p.transpose(x, p.vector(*parts))


def _labelled(x: Value, term: str, what: str, *, broadcasts: bool) -> _Labelled:
    labels = labels_of(term)
    if not (broadcasts and ELLIPSIS in term):
        return _Labelled(p.expect_rank(x, len(labels), what), labels)
    start, count = term.index(ELLIPSIS), p.size(batch_sizes(x, len(labels), what))
    return _Labelled(_with_ellipsis_moved(x, start, start + count) if start else x, labels)


def _regrouped(x: Value, count: int, sizes: Sequence[Value]) -> Value:
    """`x` with these sizes in place of its last `count` axes."""
    return p.reshape(x, p.vector(p.cut(p.shape(x), None, -count or None), *sizes))


def _narrowed(x: _Labelled, needed: str) -> _Labelled:
    """The diagonal of each repeated label, summed over the labels that are not needed."""
    for label in distinct(x.labels):
        while (count := x.labels.count(label)) > 1:
            x = x.arranged(x.without(label) + label * count)
            x = _Labelled(diagonal_of(x.value), x.labels[:-1])
    summed = x.without(needed)
    return _Labelled(p.reduce_sum(x.value, [x.labels.index(k) - len(x.labels) for k in summed]), x.without(summed))


def _product(a: _Labelled, b: _Labelled, output: str, sizes: Sizes) -> _Labelled:
    free_a, free_b = a.without(b.labels), b.without(a.labels)
    batch, summed = a.without(free_a + a.without(output)), a.without(output)

    def as_matrices(x: _Labelled, rows: str, columns: str) -> Value:
        value = x.arranged(batch + rows + columns).value
        if len(rows) == len(columns) == 1:
            return value
        totals = [p.reduce_prod(p.vector(*(sizes[label] for label in group))) for group in (rows, columns)]
        return _regrouped(value, len(rows + columns), totals)

    if not summed:
        result = as_matrices(a, free_a, "") * as_matrices(b, "", free_b)
    elif not (free_a or free_b):
        result = p.reduce_sum(as_matrices(a, "", summed) * as_matrices(b, "", summed), -1, keep=True)
    else:
        # Letting the product read an operand transposed saves moving it.
        flip_a, flip_b = not a.labels.endswith(summed), b.labels.endswith(summed)
        left = as_matrices(a, summed, free_a) if flip_a else as_matrices(a, free_a, summed)
        right = as_matrices(b, free_b, summed) if flip_b else as_matrices(b, summed, free_b)
        result = p.matmul(left, right, transpose_a=flip_a, transpose_b=flip_b)
    if not len(free_a) == len(free_b) == 1:
        result = _regrouped(result, 2, [sizes[label] for label in free_a + free_b])
    return _Labelled(result, batch + free_a + free_b)


def _as_output_term(x: _Labelled, term: str) -> Value:
    """A label that the output repeats goes on a diagonal."""
    for label in x.labels:
        while (count := x.labels.count(label)) < term.count(label):
            x = x.arranged(x.without(label) + label * count)
            x = _Labelled(diagonal_matrices(x.value), x.labels + label)
    value, before = x.arranged(labels_of(term)).value, term.find(ELLIPSIS)
    lead = p.rank(value) - len(x.labels)
    return _with_ellipsis_moved(value, lead, lead + before) if before > 0 else value


@define("Einsum", "inputs: N*T -> output: T", equation=str, T=NUMBERS, traits=Trait.PRODUCT)
def _einsum(inputs: list[Value], *, equation: str) -> Value:
    if len(inputs) not in (1, 2):
        raise InvalidArgumentError(f"It takes 1 or 2 inputs, but has {len(inputs)}. `ops.einsum` takes more.")
    terms, output = equations.parsed(equation, len(inputs))
    dtype = inputs[0].dtype
    names = [f"operand {k} of {equation!r}" for k in range(len(inputs))]
    operands = [
        _labelled(p.widened(x), term, name, broadcasts=ELLIPSIS in output)
        for x, term, name in zip(inputs, terms, names, strict=True)
    ]
    sizes: Sizes = {}
    for value, labels in operands:
        for axis, label in enumerate(labels, -len(labels)):
            if label not in sizes or sizes[label].constant is None:
                sizes[label] = p.dim(value, axis)
    for k, (value, labels) in enumerate(operands):
        expected = [p.cut(p.shape(value), None, -len(labels) or None), *(sizes[label] for label in labels)]
        needed = output + "".join(terms[:k] + terms[k + 1 :])
        operands[k] = _narrowed(_Labelled(p.expect_shape(value, expected, names[k]), labels), needed)
    result = _product(operands[0], operands[1], output, sizes) if len(operands) == 2 else operands[0]
    return p.cast(_as_output_term(result, output), dtype)


def _contracted(operands: Sequence[Output], terms: Sequence[str], output: str, name: str | None = None) -> Output:
    return apply("Einsum", list(operands), name=name, equation=equations.written(terms, output))


def _with_flat_ellipsis(x: Output, term: str) -> Output:
    sizes, axes = shape_of(x), ellipsis_axes(term)
    parts = [sizes[: axes.start], apply("Prod", sizes[axes], 0, keep_dims=True)]
    return apply("Reshape", x, apply("ConcatV2", [*parts, sizes[axes.stop :]] if axes.stop else parts, 0))


def _operand_gradient(op: Operation, grad: Output, k: int) -> Output:
    terms, output = equations.parsed(op.get_attr("equation"), len(op.inputs))
    x, term = op.inputs[k], terms[k]
    sources, source_terms = [grad], [output]
    if len(terms) == 2:
        sources, source_terms = [grad, conj(op.inputs[1 - k])], [output, terms[1 - k]]
    # The labels that only this operand has were summed over, so the gradient is the same all along them.
    own = distinct(label for label in labels_of(term) if label not in "".join(source_terms))
    shared = distinct(label for label in labels_of(term) if label not in own)
    if len(terms) == 2 and all(ELLIPSIS in source for source in source_terms):
        if ELLIPSIS in term:
            broadcast = _contracted(sources, source_terms, ELLIPSIS + shared)
            sizes = [shape_of(x)[ellipsis_axes(term)], _sizes_along(shared, x, term)]
            sources, source_terms = [summed_to(apply("ConcatV2", sizes, 0), broadcast)], [ELLIPSIS + shared]
        else:
            # Einsum sums over a label, but never over an ellipsis.
            spare = next(label for label in string.printable if label not in op.get_attr("equation"))
            sources = [_with_flat_ellipsis(*pair) for pair in zip(sources, source_terms, strict=True)]
            source_terms = [source.replace(ELLIPSIS, spare) for source in source_terms]
    if not own:
        return _contracted(sources, source_terms, term)
    common = ELLIPSIS * (ELLIPSIS in term) + shared
    ones = apply("Fill", _sizes_along(own, x, term), 1, T=x.dtype)
    return _contracted([_contracted(sources, source_terms, common), ones], [common, own], term)


def _sizes_along(labels: str, x: Output, term: str) -> Output:
    sizes = shape_of(x)
    return apply("Pack", [sizes[axis_of(label, term)] for label in labels]) if labels else sizes[:0]


@gradient("Einsum")
def _einsum_gradient(op: Operation, grad: Output) -> list[Lazy]:
    return [partial(_operand_gradient, op, grad, k) for k in range(len(op.inputs))]


def einsum(equation: str, *inputs: Operand, name: str | None = None) -> Output:
    """Sums of products, such as "bij,bjk->bik". More than two operands are combined from left to right."""
    terms, output = equations.parsed(equations.with_output("".join(equation.split())), len(inputs))
    with adding_ops(*inputs) as graph:
        operands = as_outputs(inputs, graph)
        while len(operands) > 2:
            needed = ELLIPSIS + output + "".join(terms[2:])
            kept = distinct(label for label in terms[0] + terms[1] if label in needed)
            operands[:2], terms[:2] = [_contracted(operands[:2], terms[:2], kept)], [kept]
        return _contracted(operands, terms, output, name)
