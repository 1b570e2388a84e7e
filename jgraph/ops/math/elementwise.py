"""Helpers for declaring element-wise ops and their gradients."""

from collections.abc import Callable

from jgraph.errors import UnimplementedError
from jgraph.graph import Operation, Output, Trait, define, gradient
from jgraph.ops.gradient_rules import Lazy, conj, unbroadcast
from jgraph.ops.math.complex_math import Parts, on_parts
from jgraph.program import DType, Value, dtypes, prims as p
from jgraph.program.primitive import Primitive

UNARY, BINARY = "x: T -> y: T", "x: T, y: T -> z: T"
BACKWARD = "y: T, dy: T -> z: T"

Formula = Callable[..., Value]
Slope = Callable[[Output, Output], Output]
Partial = Callable[[Output, Output, Output, Output], Output]  # of the inputs x and y, the result z, and its gradient dz


def _computed_in(wide: DType, narrow: tuple[DType, ...], formula: Formula) -> Formula:
    def lower(*operands: Value) -> Value:
        dtype = operands[0].dtype
        if dtype not in narrow or isinstance(formula, Primitive):
            return formula(*operands)
        return p.cast(formula(*(p.cast(x, wide) for x in operands)), dtype)

    return lower


def rounded_once(formula: Formula) -> Formula:
    """Wrap a formula so that it computes 16-bit floats in float32, and rounds only its result."""
    return _computed_in(dtypes.float32, dtypes.HALVES, formula)


def in_float64(formula: Formula) -> Formula:
    return _computed_in(dtypes.float64, dtypes.FLOATS, formula)


def real_or_complex(of_reals: Formula, of_complex: Callable[[Value, Value], Parts]) -> Formula:
    """A function of one tensor, from its formulas for real numbers and for the parts of complex ones."""
    return lambda x: on_parts(of_complex, x) if x.dtype.is_complex else rounded_once(of_reals)(x)


def derivative(op_type: str, slope: Slope) -> None:
    """Declare the gradient of a function of one tensor, from its slope at an input x with the output y."""

    @gradient(op_type)
    def chain_rule(op: Operation, grad: Output) -> list[Output]:
        return [grad * conj(slope(op.inputs[0], op.output()))]


def define_analytic(op_type: str, of_reals: Formula, of_complex: Callable[[Value, Value], Parts], slope: Slope) -> None:
    """Declare an element-wise function of one real or complex tensor, with its `derivative`."""
    define(op_type, UNARY, T=dtypes.INEXACT, traits=Trait.ELEMENTWISE)(real_or_complex(of_reals, of_complex))
    derivative(op_type, slope)


def binary_gradient(op_types: str, for_x: Partial, for_y: Partial) -> None:
    """Declare the gradient of functions of two broadcast tensors, from its two parts in the result's shape."""

    @gradient(op_types)
    def chain_rule(op: Operation, grad: Output) -> list[Lazy]:
        (x, y), z = op.inputs, op.output()
        return unbroadcast(x, y, lambda: for_x(x, y, z, grad), lambda: for_y(x, y, z, grad))


def unbroadcast_input(op: Operation, k: int, build: Lazy) -> Lazy:
    """The gradient of an input that was broadcast to the op's output, from one in the output's shape."""
    return unbroadcast(op.inputs[k], op.output(), build, build)[0]


def no_derivative(input_name: str) -> Lazy:
    """A gradient that raises if it is wanted. It is for a derivative that exists, but that no op computes."""

    def refuse() -> Output:
        raise UnimplementedError(
            f"There is no gradient by its input {input_name!r}. Wrap that input in `ops.stop_gradient`."
        )

    return refuse


def define_backward(op_types: str, formula: Formula) -> None:
    """Declare ops that give a function's gradient from its output y and the gradient dy of that."""

    @define(op_types, BACKWARD, T=dtypes.INEXACT)
    def lower(y: Value, dy: Value) -> Value:
        return rounded_once(formula)(y, p.same_shape(dy, y, "y and dy"))


def unless_zero(guard: Value, result: Value) -> Value:
    """`result`, or 0 where the guard is 0, even if the result is NaN there."""
    return p.select(p.equal(guard, 0), 0, result)


def scalar_or_like(x: Value, model: Value, what: str) -> Value:
    """`x`, checked to be a scalar or to have the model's shape."""
    if x.rank is None:
        kept = p.select(p.equal(p.rank(x), 0), 0, p.rank(model))
        return p.expect_shape(x, p.cut(p.shape(model), None, kept), f"{what} that is not a scalar")
    return x if x.rank == 0 else p.same_shape(x, model, f"{what} that is not a scalar")
