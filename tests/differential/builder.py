"""Emits random instructions, knowing the shape that each value will have in each of a few runs.

Every tensor that later steps may use has the same bits on all engines, NaN's sign and payload aside. A result
that may be rounded differently is only ever observed, so errors never compound and no decision hangs on one.
"""

import math
import random
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np
from differential import samples
from differential.comparison import EXACT, SAME_NUMBER

from jgraph.errors import InvalidArgumentError
from jgraph.program import dtypes
from jgraph.program.dtypes import float32, int32, int64
from jgraph.program.values import PRIMITIVES, Value, ValueType, constant

RUNS = 3
_MOST_ELEMENTS = 70_000
# Around the widths of vectors, tiles and panels.
_SIZES = [
    *[1, 2, 3, 4, 5] * 3,
    6,
    7,
    8,
    9,
    11,
    12,
    13,
    15,
    16,
    17,
    24,
    31,
    32,
    33,
    48,
    64,
    65,
    100,
    129,
    520,
    1025,
    2050,
]

STEPS = {}


def step(weight):
    """Declares a function that adds some instructions to a Builder, and how often it is drawn."""

    def declare(function):
        STEPS[function] = weight
        return function

    return declare


class UnfitError(Exception):
    """The step is given up. What it has emitted stays, as dead code."""


def fixed(size):
    """A dim is the size of an axis in each run."""
    return (size,) * RUNS


ONE = fixed(1)


def shapes_of(dims):
    return [tuple(dim[run] for dim in dims) for run in range(RUNS)]


@dataclass(eq=False)
class Tensor:
    value: Value
    dims: tuple | None  # None if they depend on the elements
    arrays: list | None = None  # for each run, if it is fed or constant
    is_summable: bool = False

    @property
    def dtype(self):
        return self.value.dtype

    @property
    def rank(self):
        return len(self.dims)

    def in_run(self, run):
        if self.arrays is not None:
            return constant(self.arrays[run])
        shape = None if self.dims is None else shapes_of(self.dims)[run]
        return Value(self.value.type._replace(shape=shape))


@dataclass
class Feed:
    value: Value
    arrays: list
    may_be_spoiled: bool


@dataclass
class Scope:
    visible: list
    unused: dict = field(default_factory=dict)  # an ordered set
    observed: list = field(default_factory=list)  # of tensors, each with its tolerance


class Builder(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = np.random.default_rng(seed)
        self.feeds, self.scope, self.depth = [], Scope([]), 0
        self._constants = {}
        self.is_vague = self.chance(0.2)  # Then little is known before a run, and more can go wrong in one.
        self._variety = self.choice([0, 0.3, 0.6])
        self._float32_share = self.choice([0.3, 0.8, 1])
        # Each program has a few favourite steps, so that those meet each other.
        self._weights = [weight * self.choice([1, 1, 1, 8]) for weight in STEPS.values()]

    def chance(self, probability=0.5):
        return self.random() < probability

    def add_steps(self, count):
        for chosen in self.choices(list(STEPS), self._weights, k=count):
            self.attempt(chosen)

    def attempt(self, chosen):
        with suppress(UnfitError):
            chosen(self)

    @contextmanager
    def nested(self, *parameters):
        outer, self.scope = self.scope, Scope([*self.scope.visible, *parameters])
        self.depth += 1
        try:
            yield
        finally:
            self.scope = outer
            self.depth -= 1

    def observations(self):
        """All that the scope must hand on for its work to be checked."""
        return [*self.scope.observed, *((x, EXACT) for x in self.scope.unused)]

    def dtype(self, among):
        return float32 if float32 in among and self.chance(self._float32_share) else self.choice(among)

    def dim(self, most=2050, least=0):
        def size():
            return least if self.chance(0.03) else self.choice([n for n in _SIZES if least <= n <= most])

        return tuple(size() for _ in range(RUNS)) if self.chance(self._variety) else fixed(size())

    def dims(self, rank, room):
        dims = []
        for _ in range(rank):
            dims.append(self.dim(max(room, 1)))
            room //= max(*dims[-1], 1)
        return tuple(self.sample(dims, rank))

    def narrowed(self, dims):
        """Dims that broadcast to these, perhaps differently in each run."""
        options = [[dim, dim, dim, ONE, tuple(self.choice([1, size]) for size in dim)] for dim in dims]
        return tuple(map(self.choice, options))[self.choice([0, self.randint(0, len(dims))]) :]

    def given(self, arrays, dtype=None, *, may_be_spoiled=True):
        """A constant or a feed, with an array for each run."""
        arrays = [np.array(array, dtype and dtype.dtype) for array in arrays]
        dims, first = tuple(zip(*(array.shape for array in arrays), strict=True)), arrays[0]
        is_fixed = all(x.shape == first.shape and (x == first).all() for x in arrays)
        if is_fixed and self.chance(0.2 if self.is_vague else 0.8):
            return Tensor(constant(first), dims, arrays)
        shape = tuple(dim[0] if len(set(dim)) == 1 and self.chance(0.7) else None for dim in dims)
        value = Value(ValueType(dtypes.dtype_of(first), None if self.chance(0.9 if self.is_vague else 0.05) else shape))
        self.feeds.append(Feed(value, arrays, may_be_spoiled))
        return Tensor(value, dims, arrays)

    def ints(self, value):
        """Axes, sizes or indices that are the same in every run."""
        return self.given([value] * RUNS, self.choice([int32, int64]))

    def sizes(self, dims):
        return self.given(shapes_of(dims), self.choice([int32, int64]))

    def axis(self, position, rank):
        return self.ints(position - self.choice([0, rank]))

    def number(self, value, dtype):
        return self._constant(np.array(value, dtype.dtype))

    def _constant(self, array):
        return Tensor(constant(array), tuple(map(fixed, array.shape)), [array] * RUNS)

    def fresh(self, dtype, dims, sample=samples.anything):
        """A feed, a constant that may be shared, or something computed, which may lie in a reused buffer."""
        shapes = shapes_of(dims)
        if max(map(math.prod, shapes)) > _MOST_ELEMENTS:
            raise UnfitError
        if len(set(shapes)) == 1 and self.chance():
            key = (dtype, dims, sample)
            if key not in self._constants or self.chance(0.3):
                self._constants[key] = sample(self.numbers, dtype, shapes[0])
            x = self._constant(self._constants[key])
        else:
            x = self.given([sample(self.numbers, dtype, shape) for shape in shapes])
        if dtype is float32 and self.chance(0.35):
            x = self.emit("multiply", x, self.number(1, dtype))
        x.is_summable = sample in (samples.whole, samples.summable)
        return x

    def pick(self, among=dtypes.STORED, ranks=range(5), sample=samples.anything):
        """Mostly a recent tensor."""
        found = [x for x in self.scope.visible if x.dtype in among and x.rank in ranks]
        if found and self.chance(0.85):
            return self.choice(found[-2:] if self.chance(0.7) else found)
        room = _MOST_ELEMENTS if self.chance(0.15) else 6000  # Only large tensors are shared between threads.
        return self.fresh(self.dtype(among), self.dims(self.choice(ranks), room), sample)

    def like(self, dtype, dims, sample=samples.anything):
        found = [x for x in self.scope.visible if x.dtype is dtype and x.dims == dims]
        return self.choice(found) if found and self.chance(0.7) else self.fresh(dtype, dims, sample)

    def summable(self, x):
        """Floats as small integers, by steps that a chain can take in."""
        if x.is_summable or not (x.dtype.is_floating or x.dtype.is_complex):
            return x
        if x.dtype.is_complex:
            return self.fresh(x.dtype, x.dims, samples.whole)
        rounder = 1.5 * 2 ** ml_dtypes.finfo(x.dtype.dtype).nmant
        for name, number in (("maximum", -8), ("minimum", 8), ("add", rounder), ("subtract", rounder)):
            x = self.emit(name, x, self.number(number, x.dtype))
        x.is_summable = True
        return x

    def emit(self, name, /, *operands, **attrs):
        """The instruction as it is, neither folded nor simplified."""
        primitive, values = PRIMITIVES[name], [x.value for x in operands]
        try:
            declared = primitive.infer(*values, **attrs)
            actual = [_listed(primitive.infer(*(x.in_run(run) for x in operands), **attrs)) for run in range(RUNS)]
        except InvalidArgumentError:
            raise UnfitError from None
        dims = [_dims([each.shape for each in types]) for types in zip(*actual, strict=True)]
        for x in operands:
            self.scope.unused.pop(x, None)
        results = list(map(Tensor, primitive.emit(values, attrs, _listed(declared)), dims))
        if primitive.moves and name != "cast":
            for x in results:
                x.is_summable = name != "pad" and all(moved.is_summable for moved in operands[primitive.moves])
        return results if isinstance(declared, list) else results[0]

    def keep(self, *tensors):
        """Later steps may use these, which must be exact."""
        for x in tensors:
            if x.dims is not None:
                self.scope.visible.append(x)
            if x.dims is None or self.chance(0.1):
                self.observe(x)
            else:
                self.scope.unused[x] = None

    def keep_number(self, x):
        """The same, for a result whose zeros may have either sign. Adding zero settles that."""
        if not (x.dtype.is_floating or x.dtype.is_complex):
            self.keep(x)
        elif self.chance(0.2):
            self.observe(x, SAME_NUMBER)
        else:
            self.keep(self.emit("add", x, self.number(0, x.dtype)))

    def observe(self, x, tolerance=EXACT):
        self.scope.observed.append((x, tolerance))


def _listed(types):
    return types if isinstance(types, list) else [types]


def _dims(shapes):
    if any(shape is None or None in shape or len(shape) != len(shapes[0]) for shape in shapes):
        return None
    if max(map(math.prod, shapes)) > _MOST_ELEMENTS or len(shapes[0]) > 6:
        raise UnfitError
    return tuple(zip(*shapes, strict=True))
