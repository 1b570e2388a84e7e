"""The ONNX operators that are exactly one op. Importing reads the table one way, and exporting the other."""

from typing import NamedTuple

from jgraph.program import DType, dtypes


class Counterpart(NamedTuple):
    op_type: str
    primitive: str = ""  # the primitive that is exported as this operator, if any
    exported: tuple[DType, ...] = ()  # the types for which every provider of ONNX Runtime computes what jgraph does


_FLOAT, _NUMBERS, _BOOL = (dtypes.float32,), (dtypes.float32, *dtypes.INDICES), (dtypes.bool_,)
_ONLY_IMPORTED = "Acos Acosh Asin Asinh Atan Atanh BitwiseAnd BitwiseOr BitwiseXor Cosh Expm1 Greater Log1p Reciprocal"

COUNTERPARTS = {
    **{name: Counterpart(name) for name in (*_ONLY_IMPORTED.split(), "Sign", "Sinh", "Tan")},
    **{name: Counterpart(name, name.lower(), _FLOAT) for name in ("Ceil", "Cos", "Exp", "Floor", "Log", "Sin", "Sqrt")},
    "Abs": Counterpart("Abs", "absolute", _NUMBERS),
    "Add": Counterpart("AddV2", "add", _NUMBERS),
    "And": Counterpart("LogicalAnd", "bit_and", _BOOL),
    "BitwiseNot": Counterpart("Invert"),
    "Equal": Counterpart("Equal", "equal", (*_NUMBERS, *_BOOL)),
    "GreaterOrEqual": Counterpart("GreaterEqual"),
    "IsNaN": Counterpart("IsNan"),
    "Less": Counterpart("Less", "less", _NUMBERS),
    "LessOrEqual": Counterpart("LessEqual", "less_equal", _NUMBERS),
    "Mul": Counterpart("Mul", "multiply", _NUMBERS),
    "Neg": Counterpart("Neg", "negate", _NUMBERS),
    "Not": Counterpart("LogicalNot", "bit_not", _BOOL),
    "Or": Counterpart("LogicalOr", "bit_or", _BOOL),
    "Round": Counterpart("Round", "rint", _FLOAT),
    "Sub": Counterpart("Sub", "subtract", _NUMBERS),
    "Where": Counterpart("SelectV2", "select", _NUMBERS),
    "Xor": Counterpart("NotEqual", "bit_xor", _BOOL),
}
