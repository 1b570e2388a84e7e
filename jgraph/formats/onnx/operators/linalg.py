"""Matrix products, Einsum and determinants."""

from jgraph import ops
from jgraph.formats.onnx.node import Node, translates
from jgraph.formats.onnx.operators.sizes import filled, rank_of
from jgraph.graph import Output, apply
from jgraph.ops.gradient_rules import cast_to
from jgraph.ops.linalg import equations
from jgraph.program import dtypes


@translates("MatMul")
def _matmul(node: Node) -> Output:
    return matrix_product(node, *node.operands)


def matrix_product(node: Node, a: Output, b: Output) -> Output:
    """NumPy's `matmul`. A vector is a row on the left and a column on the right, and the result lacks that axis."""
    if a.shape is None or b.shape is None:
        return _product_of_any_ranks(node, a, b)
    is_row, is_column = len(a.shape) == 1, len(b.shape) == 1
    product = ops.matmul(ops.expand_dims(a, 0) if is_row else a, ops.expand_dims(b, 1) if is_column else b)
    added = [-2] * is_row + [-1] * is_column
    return ops.squeeze(product, added) if added else product


def _product_of_any_ranks(node: Node, a: Output, b: Output) -> Output:
    is_row, is_column = (ops.cast(ops.equal(rank_of(node, x), 1), "int64") for x in (a, b))
    left = ops.reshape(a, ops.concat([filled(node, is_row, 1), node.shape(a)], 0))
    right = ops.reshape(b, ops.concat([node.shape(b), filled(node, is_column, 1)], 0))
    product = ops.matmul(left, right)
    sizes = node.shape(product)
    return ops.reshape(product, ops.concat([sizes[:-2], sizes[-2:-1][is_row:], sizes[-1:][is_column:]], 0))


@translates("Gemm")
def _gemm(node: Node) -> Output:
    a, b, c = node.input(0), node.input(1), node.optional(2)
    alpha, beta = node.attr("alpha"), node.attr("beta")
    product = apply("MatMul", a, b, transpose_a=bool(node.attr("transA")), transpose_b=bool(node.attr("transB")))
    dtype = dtypes.float64 if a.dtype.is_integer and (alpha % 1 or beta % 1) else a.dtype

    def scaled(x: Output, factor: float) -> Output:
        return cast_to(x, dtype) if factor == 1 else cast_to(x, dtype) * factor

    result = scaled(product, alpha)
    return cast_to(result if c is None or beta == 0 else result + scaled(c, beta), a.dtype)


@translates("Einsum")
def _einsum(node: Node) -> Output:
    operands = node.operands
    terms, output = equations.parsed(equations.with_output("".join(node.attr("equation").split())), len(operands))
    # An axis of size 1 broadcasts against a longer one with the same label, which is the same as not having it.
    sizes = [
        {label: x.shape[equations.axis_of(label, term)] for label in equations.labels_of(term)} if x.shape else {}
        for x, term in zip(operands, terms, strict=True)
    ]
    longer = {label for own in sizes for label, size in own.items() if size != 1}
    for k, own in enumerate(sizes):
        for label in [label for label, size in own.items() if size == 1 and label in longer]:
            operands[k] = ops.squeeze(operands[k], equations.axis_of(label, terms[k]))
            terms[k] = terms[k].replace(label, "", 1)
    return ops.einsum(equations.written(terms, output), *operands)


@translates("Det")
def _det(node: Node) -> Output:
    return ops.det(node.input(0))
