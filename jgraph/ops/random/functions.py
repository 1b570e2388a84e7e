"""The Python functions that draw random numbers.

With a `seed`, every Session draws the same series, which is the one that TensorFlow's function draws for that seed.
"""

import operator
from collections.abc import Callable
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.graph import BaseGraph, Operand, Output, adding_ops, apply, as_output
from jgraph.program import DType, DTypeLike, dtypes

__all__ = [
    "categorical",
    "dropout",
    "random_gamma",
    "random_normal",
    "random_poisson",
    "random_shuffle",
    "random_uniform",
    "stateless_random_gamma",
    "stateless_random_normal",
    "stateless_random_poisson",
    "stateless_random_uniform",
    "truncated_normal",
]

# TensorFlow's first seed when only an op's is given. As it is not 0, neither is the pair, which would mean "unseeded".
_FIRST_SEED = 87654321
_SEED_LIMIT = 2**31 - 1


def _seeds(seed: int | None) -> dict[str, Any]:
    try:
        return {} if seed is None else {"seed": _FIRST_SEED, "seed2": operator.index(seed) % _SEED_LIMIT}
    except TypeError:
        raise InvalidArgumentError(
            f"The seed must be a Python int, but is {seed!r:.80}. The stateless_random functions take a tensor."
        ) from None


def _rescaled(standard: Output, scale: Operand, shift: Operand, name: str | None) -> Output:
    return apply("AddV2", apply("Mul", standard, scale), shift, name=name)


def _of_type(graph: BaseGraph, dtype: DType, **parameters: Operand) -> list[Output]:
    """The parameters of a distribution, which must have the type of its draws."""
    tensors = {name: as_output(value, graph, dtype) for name, value in parameters.items()}
    for name, x in tensors.items():
        if x.dtype is not dtype:
            raise InvalidArgumentError(
                f"{name} is {x.dtype}, but dtype is {dtype}. Pass dtype='{x.dtype}', or cast it."
            )
    return list(tensors.values())


def _normal(standard: Output, mean: Operand, stddev: Operand, name: str | None) -> Output:
    scale, shift = _of_type(standard.graph, standard.dtype, stddev=stddev, mean=mean)
    return _rescaled(standard, scale, shift, name)


def _uniform(
    graph: BaseGraph,
    add: Callable[..., Output],
    minval: Operand,
    maxval: Operand | None,
    dtype: DType,
    name: str | None,
) -> Output:
    """`add(suffix, *bounds, **attrs)` adds the op that draws."""
    if maxval is None and dtype.is_integer:
        raise InvalidArgumentError(f"Random {dtype} values need an upper bound. Give `maxval`.")
    low, high = _of_type(graph, dtype, minval=minval, maxval=1 if maxval is None else maxval)
    return (
        add("Int", low, high, name=name) if dtype.is_integer else _rescaled(add("", dtype=dtype), high - low, low, name)
    )


def random_uniform(
    shape: Operand,
    minval: Operand = 0,
    maxval: Operand | None = None,
    dtype: DTypeLike = "float32",
    *,
    seed: int | None = None,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """Values from `minval` up to `maxval`, which for floats is 1 by default. Each run draws anew."""

    def add(suffix: str, *bounds: Output, **attrs: Any) -> Output:
        return apply(f"RandomUniform{suffix}", shape, *bounds, graph=target, **attrs, **_seeds(seed))

    with adding_ops(shape, minval, maxval, graph=graph) as target:
        return _uniform(target, add, minval, maxval, dtypes.as_dtype(dtype), name)


def stateless_random_uniform(
    shape: Operand,
    seed: Operand,
    minval: Operand = 0,
    maxval: Operand | None = None,
    dtype: DTypeLike = "float32",
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """As `random_uniform`, but always the same for the same seed, which is a tensor of two integers."""

    def add(suffix: str, *bounds: Output, **attrs: Any) -> Output:
        return apply(f"StatelessRandomUniform{suffix}", shape, seed, *bounds, graph=target, **attrs)

    with adding_ops(shape, seed, minval, maxval, graph=graph) as target:
        return _uniform(target, add, minval, maxval, dtypes.as_dtype(dtype), name)


def random_normal(
    shape: Operand,
    mean: Operand = 0.0,
    stddev: Operand = 1.0,
    dtype: DTypeLike = "float32",
    *,
    seed: int | None = None,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """Normally distributed values. Each run draws anew."""
    with adding_ops(shape, mean, stddev, graph=graph) as target:
        standard = apply("RandomStandardNormal", shape, graph=target, dtype=dtype, **_seeds(seed))
        return _normal(standard, mean, stddev, name)


def stateless_random_normal(
    shape: Operand,
    seed: Operand,
    mean: Operand = 0.0,
    stddev: Operand = 1.0,
    dtype: DTypeLike = "float32",
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """As `random_normal`, but always the same for the same seed, which is a tensor of two integers."""
    with adding_ops(shape, seed, mean, stddev, graph=graph) as target:
        return _normal(apply("StatelessRandomNormal", shape, seed, graph=target, dtype=dtype), mean, stddev, name)


def truncated_normal(
    shape: Operand,
    mean: Operand = 0.0,
    stddev: Operand = 1.0,
    dtype: DTypeLike = "float32",
    *,
    seed: int | None = None,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """As `random_normal`, but a value two standard deviations or more from the mean is drawn again."""
    with adding_ops(shape, mean, stddev, graph=graph) as target:
        standard = apply("TruncatedNormal", shape, graph=target, dtype=dtype, **_seeds(seed))
        return _normal(standard, mean, stddev, name)


def _gamma(
    graph: BaseGraph,
    draw: Callable[[Output], Output],
    alpha: Operand,
    beta: Operand,
    dtype: DTypeLike,
    name: str | None,
) -> Output:
    """`draw(alpha)` adds the op that draws with a rate of 1."""
    kind = dtypes.as_dtype(dtype)
    shapes, rates = (as_output(parameter, graph, kind) for parameter in (alpha, beta))
    if not (kind.is_floating and shapes.dtype is rates.dtype is kind):
        raise InvalidArgumentError(
            f"alpha, beta and dtype must be of one float type, but are {shapes.dtype}, {rates.dtype} and {kind}."
        )
    sizes = apply("BroadcastArgs", apply("Shape", shapes), apply("Shape", rates))
    scaled = draw(apply("BroadcastTo", shapes, sizes)) / rates
    least = float(kind.limits.tiny)
    return apply("Maximum", scaled, least, name=name)


def random_gamma(
    shape: Operand,
    alpha: Operand,
    beta: Operand = 1.0,
    dtype: DTypeLike = "float32",
    *,
    seed: int | None = None,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """Gamma-distributed values of concentration `alpha` and rate `beta`, differentiable in both, and never 0.

    The result's shape is `shape` followed by the broadcast shape of the parameters. Each run draws anew.
    """
    with adding_ops(shape, alpha, beta, graph=graph) as target:
        return _gamma(target, lambda a: apply("RandomGamma", shape, a, **_seeds(seed)), alpha, beta, dtype, name)


def stateless_random_gamma(
    shape: Operand,
    seed: Operand,
    alpha: Operand,
    beta: Operand = 1.0,
    dtype: DTypeLike = "float32",
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """As `random_gamma`, but always the same for the same seed. `shape` is the whole result's."""
    with adding_ops(shape, seed, alpha, beta, graph=graph) as target:
        return _gamma(target, lambda a: apply("StatelessRandomGammaV2", shape, seed, a), alpha, beta, dtype, name)


def random_poisson(
    shape: Operand,
    lam: Operand,
    dtype: DTypeLike = "float32",
    *,
    seed: int | None = None,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """Poisson-distributed counts of mean `lam`, whose shape follows `shape` in the result. Each run draws anew."""
    with adding_ops(shape, lam, graph=graph) as target:
        return apply("RandomPoissonV2", shape, as_output(lam, target), name=name, dtype=dtype, **_seeds(seed))


def stateless_random_poisson(
    shape: Operand,
    seed: Operand,
    lam: Operand,
    dtype: DTypeLike = "int32",
    *,
    graph: BaseGraph | None = None,
    name: str | None = None,
) -> Output:
    """As `random_poisson`, but always the same for the same seed. `shape` is the whole result's."""
    with adding_ops(shape, seed, lam, graph=graph) as target:
        return apply("StatelessRandomPoisson", shape, seed, as_output(lam, target), name=name, dtype=dtype)


def random_shuffle(value: Operand, *, seed: int | None = None, name: str | None = None) -> Output:
    """The rows in a random order."""
    return apply("RandomShuffle", value, name=name, **_seeds(seed))


def categorical(
    logits: Operand,
    num_samples: Operand,
    dtype: DTypeLike = "int64",
    *,
    seed: int | None = None,
    name: str | None = None,
) -> Output:
    """For each row of logits, `num_samples` classes, drawn with the probabilities `softmax(logits)`."""
    return apply("Multinomial", logits, num_samples, name=name, output_dtype=dtype, **_seeds(seed))


def dropout(x: Operand, rate: Operand, *, seed: int | None = None, name: str | None = None) -> Output:
    """Zero each element with probability `rate`, and divide the rest by 1 - rate. Feed a rate of 0 to turn it off."""
    if not isinstance(rate, Output):
        given = dtypes.as_array(rate, dtypes.float64)
        if given.ndim or not 0 <= given < 1:
            raise InvalidArgumentError(f"The rate must be a number from 0 up to, but not including, 1. It is {given}.")
    with adding_ops(x, rate) as graph:
        x = as_output(x, graph)
        noise = apply("RandomUniform", apply("Shape", x), dtype=x.dtype, **_seeds(seed))
        rate = as_output(rate, graph, x.dtype)
        return apply("SelectV2", noise >= rate, x / (1 - rate), 0, name=name)
