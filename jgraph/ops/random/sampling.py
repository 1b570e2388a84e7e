"""Ops that draw random numbers: stateful ones, and those that are functions of a seed or of a key and a counter."""

from collections.abc import Callable

from jgraph.graph import INDEX, Operation, Output, apply, define, gradient, types, zero_gradient
from jgraph.ops.gradient_rules import cast_to, shape_of, summed_to
from jgraph.ops.random import distributions, rejection, streams
from jgraph.ops.random.distributions import RESERVE
from jgraph.ops.random.streams import Stream
from jgraph.program import FLOATS, INDICES, REALS, DType, Value, prims as p
from jgraph.program.dtypes import HALVES, float32, float64, int32, int64, uint32, uint64
from jgraph.program.primitives.shaping import described

_LONG = types(INDICES, int64)
_FLOAT = types(FLOATS, float32)
_RATES = (*FLOATS, *INDICES)
_KEYED = "shape: Tshape, key: uint64, counter: uint64, alg: int32"


def _sizes(shape: Value) -> Value:
    sizes = p.long(p.expect_rank(shape, 1, "the shape"))
    described(sizes)
    p.require(sizes >= 0, "Sizes cannot be negative, but the shape is {}.", sizes)
    return sizes


def _filled(shape: Value, draw: Callable[[Value], Value]) -> Value:
    """A tensor of that shape, from a function that draws a given number of elements."""
    sizes = _sizes(shape)
    return p.reshape(draw(p.reduce_prod(sizes)), sizes)


def _define_floats(stateful: str, stateless: str, draw: Callable[[Stream, Value, DType], Value]) -> None:
    @define(stateful, "shape: T -> output: dtype", seed=0, seed2=0, dtype=FLOATS, T=INDICES, stateful=True)
    def from_node(shape: Value, *, seed: int, seed2: int, dtype: DType) -> Value:
        return _filled(shape, lambda count: draw(streams.of_node(seed, seed2, count * RESERVE), count, dtype))

    @define(stateless, "shape: T, seed: Tseed -> output: dtype", dtype=_FLOAT, T=INDEX, Tseed=_LONG)
    def from_seed(shape: Value, seed: Value, *, dtype: DType) -> Value:
        return _filled(shape, lambda count: draw(streams.of_seed(seed), count, dtype))

    @define(f"{stateless}V2", f"{_KEYED} -> output: dtype", dtype=_FLOAT, Tshape=INDEX)
    def from_key(shape: Value, key: Value, counter: Value, algorithm: Value, *, dtype: DType) -> Value:
        return _filled(shape, lambda count: draw(streams.of_key(key, counter, algorithm), count, dtype))


_define_floats("RandomUniform", "StatelessRandomUniform", distributions.uniform)
_define_floats("RandomStandardNormal", "StatelessRandomNormal", distributions.normal)
_define_floats("TruncatedNormal", "StatelessTruncatedNormal", distributions.truncated_normal)


@define(
    "RandomUniformInt", "shape: T, minval: Tout, maxval: Tout -> output: Tout", seed=0, seed2=0, Tout=INDICES,
    T=INDICES, stateful=True,
)  # fmt: skip
def _integers(shape: Value, low: Value, high: Value, *, seed: int, seed2: int) -> Value:
    def draw(count: Value) -> Value:
        return distributions.integers(streams.of_node(seed, seed2, count * RESERVE), count, low, high)

    return _filled(shape, draw)


@define(
    "StatelessRandomUniformInt", "shape: T, seed: Tseed, minval: dtype, maxval: dtype -> output: dtype",
    dtype=INDICES, T=INDICES, Tseed=_LONG,
)  # fmt: skip
def _integers_from_seed(shape: Value, seed: Value, low: Value, high: Value) -> Value:
    return _filled(shape, lambda count: distributions.integers(streams.of_seed(seed), count, low, high))


@define(
    "StatelessRandomUniformIntV2", f"{_KEYED}, minval: dtype, maxval: dtype -> output: dtype",
    dtype=INDICES, Tshape=INDEX,
)  # fmt: skip
def _integers_from_key(shape: Value, key: Value, counter: Value, algorithm: Value, low: Value, high: Value) -> Value:
    stream = streams.of_key(key, counter, algorithm)
    return _filled(shape, lambda count: distributions.integers(stream, count, low, high))


@define(
    "StatelessRandomUniformFullIntV2", f"{_KEYED} -> output: dtype", dtype=types((*INDICES, uint32, uint64), uint64),
    Tshape=INDEX,
)  # fmt: skip
def _bits_from_key(shape: Value, key: Value, counter: Value, algorithm: Value, *, dtype: DType) -> Value:
    stream = streams.of_key(key, counter, algorithm)
    return _filled(shape, lambda count: p.cast(distributions.unsigned(stream, count, dtype), dtype))


@define("StatelessRandomGetKeyCounter", "seed: Tseed -> key: uint64, counter: uint64", Tseed=_LONG)
def _key_and_counter(seed: Value) -> Stream:
    return streams.of_seed(seed)


@define("StatelessRandomGetAlg", "-> alg: int32", stateful=True)
def _algorithm() -> Value:
    return p.constant(streams.PHILOX, int32)


@define("StatelessRandomGetKeyCounterAlg", "seed: Tseed -> key: uint64, counter: uint64, alg: int32", Tseed=_LONG)
def _key_counter_and_algorithm(seed: Value) -> list[Value]:
    return [*streams.of_seed(seed), _algorithm()]


def _classes(logits: Value, samples: Value, dtype: DType, stream_for: Callable[[Value], Stream]) -> Value:
    logits, samples = p.expect_rank(logits, 2, "the logits"), p.long(p.expect_rank(samples, 0, "num_samples"))
    p.require(samples >= 0, "num_samples cannot be negative, but is {}.", samples)
    rows = p.dim(logits, 0)
    drawn = distributions.classes(stream_for(rows * streams.blocks_for(samples) * (8 * RESERVE)), logits, samples)
    return p.cast(p.reshape(drawn, p.vector(rows, samples)), dtype)


@define(
    "Multinomial", "logits: T, num_samples: int32 -> output: output_dtype", seed=0, seed2=0, T=REALS,
    output_dtype=_LONG, stateful=True,
)  # fmt: skip
def _multinomial(logits: Value, samples: Value, *, seed: int, seed2: int, output_dtype: DType) -> Value:
    return _classes(logits, samples, output_dtype, lambda length: streams.of_node(seed, seed2, length))


@define(
    "StatelessMultinomial", "logits: T, num_samples: int32, seed: Tseed -> output: output_dtype", T=REALS,
    Tseed=_LONG, output_dtype=_LONG,
)  # fmt: skip
def _multinomial_from_seed(logits: Value, samples: Value, seed: Value, *, output_dtype: DType) -> Value:
    return _classes(logits, samples, output_dtype, lambda length: streams.of_seed(seed))


@define("RandomShuffle", "value: T -> output: T", seed=0, seed2=0, stateful=True)
def _shuffle(x: Value, *, seed: int, seed2: int) -> Value:
    def shuffled() -> list[Value]:
        rows = p.dim(x, 0)
        order = distributions.permutation(streams.of_node(seed, seed2, streams.blocks_for(rows - 1)), rows)
        return [p.reshape(p.gather(x, order), p.shape(x))]

    return x if x.rank == 0 else p.cond(p.size(x) > 1, shuffled, lambda: [x])[0]


_Sampler = Callable[[Stream, Value, DType], Value]


def _for_each_parameter(sampler: _Sampler, stream: Stream, sizes: Value, parameters: Value, dtype: DType) -> Value:
    """A tensor whose last axes are those of the parameters. One parameter's draws are neighbours in the stream."""
    count = p.size(parameters)
    each = p.reduce_prod(sizes) / p.maximum(count, 1)
    repeated = p.broadcast_to(p.reshape(p.cast(parameters, float64), p.vector(count, 1)), p.vector(count, each))
    drawn = p.reshape(sampler(stream, p.flat(repeated), dtype), p.vector(count, each))
    return p.reshape(p.transpose(drawn, [1, 0]), sizes)


def _from_node(sampler: _Sampler, shape: Value, parameters: Value, seed: int, seed2: int, dtype: DType) -> Value:
    sizes = p.vector(_sizes(shape), p.shape(parameters))
    stream = streams.of_node(seed, seed2, p.reduce_prod(sizes) * RESERVE)
    return _for_each_parameter(sampler, stream, sizes, parameters, dtype)


def _from_stream(sampler: _Sampler, stream: Stream, shape: Value, parameters: Value, dtype: DType) -> Value:
    sizes, own = _sizes(shape), p.shape(parameters)
    message = "The shape {} must end with that of the parameters, {}."
    p.require(p.size(sizes) >= p.size(own), message, sizes, own)
    p.require(p.equal(p.cut(sizes, p.size(sizes) - p.size(own), None), own), message, sizes, own)
    return _for_each_parameter(sampler, stream, sizes, parameters, dtype)


@define("RandomGamma", "shape: S, alpha: T -> output: T", seed=0, seed2=0, S=INDICES, T=FLOATS, stateful=True)
def _gamma(shape: Value, alpha: Value, *, seed: int, seed2: int) -> Value:
    return _from_node(rejection.gamma, shape, alpha, seed, seed2, alpha.dtype)


@define(
    "StatelessRandomGammaV2", "shape: T, seed: Tseed, alpha: dtype -> output: dtype", dtype=FLOATS, T=INDICES,
    Tseed=_LONG,
)  # fmt: skip
def _gamma_from_seed(shape: Value, seed: Value, alpha: Value) -> Value:
    return _from_stream(rejection.gamma, streams.of_seed(seed), shape, alpha, alpha.dtype)


@define(
    "StatelessRandomGammaV3",
    "shape: shape_dtype, key: uint64, counter: uint64, alg: int32, alpha: dtype -> output: dtype",
    dtype=FLOATS, shape_dtype=INDEX,
)  # fmt: skip
def _gamma_from_key(shape: Value, key: Value, counter: Value, algorithm: Value, alpha: Value) -> Value:
    return _from_stream(rejection.gamma, streams.of_key(key, counter, algorithm), shape, alpha, alpha.dtype)


@gradient("RandomGamma StatelessRandomGammaV2 StatelessRandomGammaV3")
def _gamma_gradient(op: Operation, grad: Output) -> list[Output | None]:
    alpha = op.inputs[-1]
    wide = float32 if alpha.dtype in HALVES else alpha.dtype
    slope = cast_to(apply("RandomGammaGrad", cast_to(alpha, wide), cast_to(op.output(), wide)), alpha.dtype)
    return [*[None] * (len(op.inputs) - 1), summed_to(shape_of(alpha), grad * slope)]


@define(
    "RandomPoisson", "shape: S, rate: dtype -> output: dtype", seed=0, seed2=0, S=INDICES, dtype=FLOATS, stateful=True,
    removed_in=25,
)  # fmt: skip
@define(
    "RandomPoissonV2", "shape: S, rate: R -> output: dtype", seed=0, seed2=0, S=INDICES, R=types(_RATES, float64),
    dtype=types(_RATES, int64), stateful=True,
)  # fmt: skip
def _poisson(shape: Value, rate: Value, *, seed: int, seed2: int, dtype: DType) -> Value:
    return _from_node(rejection.poisson, shape, rate, seed, seed2, dtype)


@define(
    "StatelessRandomPoisson", "shape: T, seed: Tseed, lam: Rtype -> output: dtype", Rtype=_RATES, dtype=_RATES,
    T=INDICES, Tseed=_LONG,
)  # fmt: skip
def _poisson_from_seed(shape: Value, seed: Value, rate: Value, *, dtype: DType) -> Value:
    return _from_stream(rejection.poisson, streams.of_seed(seed), shape, rate, dtype)


zero_gradient("RandomPoisson RandomPoissonV2 StatelessRandomPoisson")
