"""Steps that add up many terms: products, windows and reductions. Small integers make any order exact."""

from differential import samples
from differential.builder import ONE, fixed, step
from differential.comparison import ulps
from differential.shaping_steps import SOME_AXES

from jgraph.program.dtypes import FLOATS, NUMBERS, REALS, bool_, float32, int8, string


def _terms(b, dtype, dims):
    return b.summable(b.like(dtype, dims, samples.summable))


def _product(b, name, x, weights, columns, **attrs):
    bias = [_terms(b, float32, (columns,))] if x.dtype is float32 and b.chance() else []
    if x.dtype is float32 and b.chance(0.4):
        attrs |= b.choice([{"low": 0.0}, {"low": 0.0, "high": 6.0}, {"low": -20.5, "high": 31.0}, {"high": -1.0}])
    b.keep_number(b.emit(name, x, weights, *bias, **attrs))


@step(9)
def matmul(b):
    x = b.summable(b.pick(NUMBERS, [2, 2, 3, 4], samples.summable))
    flip_a, flip_b, depth = b.chance(0.25), b.chance(0.3), x.dims[-1]
    depth = x.dims[-2] if flip_a else depth
    columns = b.choice([depth, b.dim(), b.dim(129)])
    batch = b.choice([(), (), b.narrowed(x.dims[:-2]), (b.dim(3), *x.dims[:-2])])
    weights = _terms(b, x.dtype, (*batch, *((columns, depth) if flip_b else (depth, columns))))
    # The same weights are packed again for each layout and each bias.
    for _ in range(b.choice([1, 1, 2, 5])):
        _product(b, "matmul", x, weights, columns, transpose_a=flip_a, transpose_b=flip_b)
        flip_b ^= columns == depth
    if b.chance(0.15):
        b.keep(weights)


def _image(b, among):
    if b.chance(0.4):
        return b.pick(among, [3, 4, 4, 5], samples.summable)
    spatial = b.choice([1, 2, 2, 2, 3])
    dims = (b.dim(3), *(b.dim([40, 17, 5][spatial - 1]) for _ in range(spatial)), b.dim(65, 1))
    return b.fresh(b.dtype(among), dims, samples.summable)


def _window(b, x):
    """The window's dims, and its attributes."""
    axes = range(x.rank - 2)
    window = [3 for _ in axes] if b.chance(0.4) else [b.choice([1, 1, 2, 3, 4, 5]) for _ in axes]
    return tuple(map(fixed, window)), {
        "strides": tuple(b.choice([1, 1, 2, 2, 3]) for _ in axes),
        "dilations": tuple(b.choice([1, 1, 1, 2]) for _ in axes),
        "padding": b.choice([(), (), (0, 0) * len(axes), tuple(b.randrange(4) for _ in [*axes, *axes])]),
    }


@step(6)
def convolve(b):
    x = b.summable(_image(b, REALS))
    (window, geometry), channels = _window(b, x), x.dims[-1]
    groups = b.choice([1, *(n for n in (1, 2, 3, 4, 8) if all(size % n == 0 for size in channels))])
    columns = tuple(groups * size for size in b.dim(65 // groups))
    filters = _terms(b, x.dtype, (*window, tuple(size // groups for size in channels), columns))
    for _ in range(b.choice([1, 1, 2])):
        _product(b, "convolve", x, filters, columns, **geometry)


def _quantized_product(b, name, x, weights, columns, **attrs):
    scales = b.fresh(float32, columns, samples.among(1, -1, 2))
    attrs |= b.choice([{}, {"low": 0.0}, {"low": -20.5, "high": 31.0}])
    b.keep_number(b.emit(name, x, weights, _terms(b, float32, columns[-1:]), scales, **attrs))


@step(2)
def quantized_matmul(b):
    flip_a, flip_b, depth, columns = b.chance(0.25), b.chance(0.3), b.dim(129, 1), b.dim(129, 1)
    batch, rows = b.dims(b.randrange(2), 3), b.dim(33)
    x = b.fresh(float32, (*batch, *((depth, rows) if flip_a else (rows, depth))), samples.among(-2, -1, 0, 1, 3))
    stack = b.choice([(), (b.dim(3, 1), *[ONE] * len(batch))])
    weights = b.fresh(int8, (*stack, *((columns, depth) if flip_b else (depth, columns))))
    _quantized_product(b, "quantized_matmul", x, weights, (*stack, columns), transpose_a=flip_a, transpose_b=flip_b)
    if b.chance(0.15):
        b.keep(weights)


@step(2)
def quantized_convolve(b):
    groups, depth = b.choice([1, 1, 2, 3]), b.dim(17, 1)
    channels, columns = (tuple(groups * size for size in dim) for dim in (depth, b.dim(65, 1)))
    x = b.fresh(float32, (b.dim(3), b.dim(17), b.dim(17), channels), samples.among(-2, -1, 0, 1, 3))
    window, geometry = _window(b, x)
    _quantized_product(b, "quantized_convolve", x, b.fresh(int8, (*window, depth, columns)), (columns,), **geometry)


@step(2)
def convolve_by_winograd(b):
    channels, columns = (fixed(b.choice([32, 48, 80])) for _ in range(2))
    x = b.summable(
        b.fresh(float32, (b.dim(2), *(fixed(b.randrange(14, 20)) for _ in "hw"), channels), samples.summable)
    )
    filters = _terms(b, float32, (fixed(3), fixed(3), channels, columns))
    padding = b.choice([(), (0, 0, 0, 0), (2, 0, 1, 3)])
    _product(b, "convolve", x, filters, columns, strides=(1, 1), dilations=(1, 1), padding=padding)


@step(5)
def convolve_depthwise(b):
    x = b.summable(_image(b, REALS))
    (window, geometry), multiplier = _window(b, x), b.choice([1, 1, 1, 2, 3])
    filters = _terms(b, x.dtype, (*window, x.dims[-1], fixed(multiplier)))
    _product(b, "convolve_depthwise", x, filters, tuple(multiplier * size for size in x.dims[-1]), **geometry)


@step(4)
def pool(b):
    x, combine = _image(b, REALS), b.choice(["maximum", "mean"])
    if combine == "mean":
        x = b.summable(x) if x.dtype.is_floating else b.fresh(x.dtype, x.dims, samples.whole)
    window, geometry = _window(b, x)
    b.keep_number(b.emit("pool", x, window=tuple(dim[0] for dim in window), combine=combine, **geometry))


@step(2)
def patches(b):
    x = _image(b, NUMBERS)
    window, geometry = _window(b, x)
    parts = b.emit("patches", x, b.like(x.dtype, ()), b.sizes(window), **geometry)
    b.keep(parts)
    if b.chance():
        b.keep_number(b.emit("overlap_add", b.summable(parts), b.sizes(x.dims), b.sizes(window), **geometry))


@step(6)
def reduce(b):
    combine, is_running = b.choice(["add", "add", "add", "multiply", "maximum", "minimum"]), b.chance(0.25)
    x = b.pick(NUMBERS if combine in ("add", "multiply") else REALS if is_running else [*REALS, bool_], SOME_AXES)
    if combine == "add":
        x = b.summable(x)
    elif combine == "multiply" and not x.dtype.is_integer:
        x = b.fresh(x.dtype, x.dims, samples.factors)
    if is_running:
        b.keep_number(b.emit("accumulate", x, b.axis(b.randrange(x.rank), x.rank), combine=combine))
    else:
        axes = [k - b.choice([0, x.rank]) for k in b.sample(range(x.rank), b.choice([1, b.randint(0, x.rank)]))]
        b.keep_number(b.emit("reduce", x, b.ints(axes), combine=combine, keep=b.chance()))


@step(2)
def order(b):
    x = b.pick([*REALS, bool_, string], SOME_AXES)
    if x.dtype is string or b.chance(0.4):
        b.keep(b.emit("argsort", x, descending=b.chance()))
    else:
        b.keep(b.emit("arg_extreme", x, b.axis(b.randrange(x.rank), x.rank), largest=b.chance()))


@step(3)
def first_few(b):
    """A sort that only a slice uses may stop early."""
    x = b.pick(REALS, SOME_AXES)
    ranks = b.emit("argsort", x, descending=b.chance())
    begin, end, stride = b.choice([0, 0, 0, 1, -2]), b.choice([0, 1, 2, 5, 40, -1]), b.choice([1, 1, 1, 2, -1])
    bounds = (b.ints([0, bound]) for bound in (begin, end, stride))
    b.keep(b.emit("strided_slice", ranks, *bounds, masks=(b.choice([0, 2]), 0, 1, 0, b.choice([0, 0, 0, 2]))))


@step(4)
def softmax(b):
    x = b.pick(FLOATS, SOME_AXES)
    y = b.emit("softmax", x)
    if b.chance():  # Then it lies in a reused buffer.
        y = b.emit("multiply", y, b.fresh(y.dtype, (ONE,), samples.among(1, -1)))
    # Half a unit for each term of the sum, of which float32 adds at most 32 before it moves on to a double.
    terms = min(max(x.dims[-1]), 32) if x.dtype is float32 else max(x.dims[-1])
    b.observe(y, ulps(y.dtype, 16 + terms / 2))
