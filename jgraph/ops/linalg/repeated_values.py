"""Guards the gradients of singular vectors and eigenvectors, which divide by the gaps between the values."""

import numpy as np

from jgraph.graph import Output, apply
from jgraph.ops.basic import assert_
from jgraph.ops.gradient_rules import cast_to, shape_of, sum_all
from jgraph.ops.linalg.matrices import adjoint
from jgraph.ops.math import components
from jgraph.program import dtypes

_EPSILON_64, _EPSILON_32 = float(np.finfo(np.float64).eps), float(np.finfo(np.float32).eps)
_AMBIGUOUS = (
    "The matrix has a repeated eigenvalue or singular value, so the gradient would depend on an arbitrary choice of "
    "vectors. Add a little noise to the matrix, or use only its values or only its vectors."
)


def gaps(values: Output, for_values: Output | None, within: Output, for_vectors: list[Output]) -> Output:
    """The differences of the values, for the gradient to divide by. Zero marks a pair that is to be left out.

    `within` is the gradient of the vectors in their own basis. Its antisymmetric part is what will be divided.

    Between values that are equal to within rounding, the quotient is noise over noise. Its limit is zero if the
    function reads only the space that their vectors span. If it also weighs each vector by its value, as a matrix's
    square root does, the limit is not zero and cannot be found from first derivatives. Those do not even show
    whether it reads a pair, whose weight may just be zero here. So the run fails if it reads both values and vectors.
    """
    differences, sizes = values[..., None, :] - values[..., None], _sizes(values)
    rounding = _EPSILON_64 if values.dtype in (dtypes.float64, dtypes.complex128) else _EPSILON_32
    of_algorithm = _largest(sizes[..., None]) * cast_to(shape_of(values)[-1], dtypes.float64) * _EPSILON_64
    is_repeated = _sizes(differences) <= 2.0 * ((sizes[..., None] + sizes[..., None, :]) * rounding + of_algorithm)
    scale = apply("AddN", [_largest(_sizes(each)) for each in for_vectors])
    is_noise = _sizes(within - adjoint(within)) <= scale * rounding**0.5
    checks = []
    if for_values is not None:
        flags = apply("Cast", is_repeated, DstT=dtypes.int32)
        of_pairs = sum_all(flags - apply("MatrixBandPart", flags, 0, 0))
        checks.append(assert_(of_pairs < 1, [_AMBIGUOUS]))
    with values.graph.control_dependencies(checks):
        return apply("SelectV2", is_repeated & is_noise, apply("ZerosLike", differences), differences)


def _sizes(x: Output) -> Output:
    return cast_to(components.abs(x), dtypes.float64)


def _largest(matrix: Output) -> Output:
    return apply("Max", matrix, [-2, -1], keep_dims=True)
