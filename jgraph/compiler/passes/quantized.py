"""Saves work around quantized weights, which stay in bytes and so are not folded.

- Rows that are gathered from a dequantized table are gathered first, and dequantized afterwards.
- An integer product that is cast to float32 gives float32 itself.
"""

from jgraph.compiler.passes.peephole import Makers, Uses, apply_rule
from jgraph.program import Instruction, Subgraph, Value, dtypes, prims as p, shapes
from jgraph.program.primitive import Trait
from jgraph.program.primitives.conversion import cast
from jgraph.program.primitives.indexing import gather
from jgraph.program.primitives.products import integer_matmul

_MOST_STEPS = 4  # that dequantize a table: a cast, a shift, a scale and another cast


def simplify_quantized(body: Subgraph) -> None:
    if not any(step.primitive is integer_matmul or _widens_constant(step) for step in body.walk()):
        return
    uses = Uses(body)

    def rule(step: Instruction, makers: Makers) -> Value | None:
        if not step.operands or (x := step.operands[0]) not in makers:
            return None
        if step.primitive is gather and not step.attrs["batch_dims"] and step.operands[2].ints() == [0]:
            return _gathered_first(x, step.operands[1], makers, _MOST_STEPS)
        is_cast = step.primitive is cast and step.attrs["dtype"] is dtypes.float32
        if is_cast and makers[x].primitive is integer_matmul and uses.readers[x] == [step] and x not in uses.results:
            product = makers[x]
            product.attrs, product.results = step.attrs, (Value(x.type._replace(dtype=dtypes.float32)),)
            return product.results[0]
        return None

    apply_rule(body, rule)


def _widens_constant(step: Instruction) -> bool:
    return step.primitive is cast and step.operands[0].constant is not None


def _gathered_first(table: Value, indices: Value, makers: Makers, steps: int) -> Value | None:
    """The table's rows, if element-wise steps make the table from a constant, which is always their first operand."""
    maker, shape = makers.get(table), shapes.known(table.shape)
    if not (maker and steps and shape and maker.primitive.has_trait(Trait.ELEMENTWISE)):
        return None
    source, *others = maker.operands
    if source.shape != shape:
        return None
    if _widens_constant(maker):
        return maker.primitive(p.gather(source, indices), **maker.attrs)  # type: ignore[no-any-return]
    rows = _gathered_first(source, indices, makers, steps - 1)
    if rows is None or any(shapes.known(x.shape) is None for x in others):
        return None
    result: Value = maker.primitive(rows, *(_for_rows(x, indices, len(shape)) for x in others), **maker.attrs)
    return result


def _for_rows(x: Value, indices: Value, rank: int) -> Value:
    """An operand that broadcasts to a table of that rank, made to broadcast to the gathered rows."""
    if not x.shape or len(x.shape) < rank:
        return x
    return p.squeeze(x, 0) if x.shape[0] == 1 else p.gather(x, indices)
