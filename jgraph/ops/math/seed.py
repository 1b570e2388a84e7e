"""First forms of the ops that the core's own tests need. Each belongs in a file of its family."""

from jgraph.graph.attrs import INDEX
from jgraph.graph.definition import define, gradient
from jgraph.program import dtypes
from jgraph.program import prims as p
from jgraph.program.dtypes import NUMBERS, REALS

for _name, _primitive in (("Less", p.less), ("LessEqual", p.less_equal)):
    define(_name, "x: T, y: T -> z: bool", T=REALS)(_primitive)
define("Greater", "x: T, y: T -> z: bool", T=REALS)(lambda x, y: x > y)
define("GreaterEqual", "x: T, y: T -> z: bool", T=REALS)(lambda x, y: x >= y)
define("Equal", "x: T, y: T -> z: bool", incompatible_shape_error=True)(p.equal)
define("LogicalAnd", "x: bool, y: bool -> z: bool")(p.bit_and)
define("Tanh", "x: T -> y: T", T=dtypes.FLOATS)(p.tanh)
gradient("Tanh")(lambda op, grad: [grad * (1.0 - op.output() * op.output())])
define("Sum", "input: T, reduction_indices: Tidx -> output: T", keep_dims=False, T=NUMBERS, Tidx=INDEX)(
    lambda x, axes, *, keep_dims: p.reduce_sum(x, axes, keep=keep_dims)
)
