"""Op types of our own that compute on 8-bit weights and leave them in bytes."""

from jgraph.graph import Trait, define
from jgraph.program import DType, Value, prims as p
from jgraph.program.dtypes import INTEGERS, float32, float64, int8, int32, uint8
from jgraph.program.primitives.conversion import cast
from jgraph.program.primitives.products import integer_matmul
from jgraph.program.values import ValueType

_MOST_FOLDED = 4096  # elements; a table of scales or zero points is not worth widening on every run


@define(
    "JGraphIntegerMatMul",
    "a: Ta, b: Tb, a_zero: Ta, b_zero: Tb -> product: int32",
    Ta=(int8, uint8),
    Tb=(int8, uint8),
    traits=Trait.PRODUCT,
)
def _integer_matmul(a: Value, b: Value, a_zero: Value, b_zero: Value) -> Value:
    return integer_matmul(a, b, a_zero, b_zero, dtype=int32)


@define("JGraphWiden", "x: SrcT -> y: DstT", SrcT=INTEGERS, DstT=(float32, float64))
def widen(x: Value, *, DstT: DType) -> Value:
    """A cast that is not folded if that would make a large constant larger."""
    if x.constant is None or x.constant.size <= _MOST_FOLDED or x.constant.itemsize >= DstT.dtype.itemsize:
        return p.cast(x, DstT)
    return cast.emit([x], {"dtype": DstT}, [ValueType(DstT, x.shape)])[0]
