"""Programs: values, primitives, instructions and the `.jgm` file.

The types that most other packages need can be imported from here.
"""

from jgraph.program.dtypes import COMPLEX, FLOATS, INDICES, INEXACT, INTEGERS, NUMBERS, REALS, Array, DType, DTypeLike
from jgraph.program.ir import DEFAULT_ENTRY, Entry, Instruction, Origin, Program, Subgraph
from jgraph.program.shapes import Shape, ShapeLike
from jgraph.program.values import NOTHING, Value, ValueType, constant

__all__ = [
    "COMPLEX", "DEFAULT_ENTRY", "FLOATS", "INDICES", "INEXACT", "INTEGERS", "NOTHING", "NUMBERS", "REALS", "Array",
    "DType", "DTypeLike", "Entry", "Instruction", "Origin", "Program", "Shape", "ShapeLike", "Subgraph", "Value",
    "ValueType", "constant",
]  # fmt: skip
