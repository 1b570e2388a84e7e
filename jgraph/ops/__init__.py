"""Functions that add ops, under TensorFlow's names: `ops.matmul`, `ops.reduce_mean`, `ops.conv2d`.

An op goes to the graph of its operands. Python numbers and arrays among them become constants.
"""

from jgraph.ops import reductions  # isort: skip
from jgraph.ops import (
    arrays,
    basic,
    control_flow,
    frames,
    functions,
    images,
    linalg,
    lists,
    math,
    nn,
    quantization,
    random,
    restoring,
    signal,
    sparse,
    strings,
    tables,
    tensor_arrays,
    training,
    variables,
)

# Type checkers and editors read the generated stub beside this file. Star imports here would have Jedi offer every
# helper of the families too.
_FAMILIES = (
    arrays, basic, functions, images, linalg, lists, math, nn, quantization, random, reductions, signal, sparse,
    strings, tables, training,
)  # fmt: skip
_FUNCTIONS = {name: getattr(family, name) for family in _FAMILIES for name in family.__all__}
globals().update(_FUNCTIONS)
__all__ = list(_FUNCTIONS)
