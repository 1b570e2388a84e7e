"""Programs: values, primitives, instructions and the `.jgm` file.

The types that most other packages need can be imported from here.
"""

from jgraph.program.dtypes import FLOATS, INDICES, Array, DType, DTypeLike
from jgraph.program.ir import Entry, Instruction, Origin, Program, Subgraph
from jgraph.program.shapes import Shape, ShapeLike
from jgraph.program.values import Value, ValueType, constant

__all__ = [
    "FLOATS", "INDICES", "Array", "DType", "DTypeLike", "Entry", "Instruction", "Origin", "Program", "Shape",
    "ShapeLike", "Subgraph", "Value", "ValueType", "constant",
]  # fmt: skip
