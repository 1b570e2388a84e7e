"""The random program of a seed, and the inputs to run it on."""

from dataclasses import dataclass

import numpy as np
from differential import (  # noqa: F401 (they declare the steps)
    control_steps,
    elementwise_steps,
    image_steps,
    model_steps,
    numeric_steps,
    product_steps,
    scalar_steps,
    sequence_steps,
    shaping_steps,
    state_steps,
    text_steps,
)
from differential.builder import RUNS, Builder

from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.program import tracing
from jgraph.program.ir import Entry, Origin, Program, Subgraph

# The JVM engine compiles a loop of scalars once it has made about a million trips, over all its runs.
_HOT_TRIPS, _TRIPS_IN_A_RUN = 1_100_000, 60


@dataclass
class Trial:
    seed: int
    program: Program
    inputs: list  # for each run, the arrays to feed
    tolerances: list  # for each output
    threads: int
    idle_rounds: int  # how often a JVM runs all the inputs between the two rounds that are checked

    @property
    def body(self):
        return self.program.entries[0].body


def trial(seed):
    b = Builder(seed)
    is_hot = seed % 20 == 19
    with tracing.tracing(tracing.Trace(Origin("", ""), compiling=False)) as trace, np.errstate(all="ignore"):
        if is_hot:
            for _ in range(3):
                scalar_steps.scalar_loop(b, _TRIPS_IN_A_RUN)
        else:
            b.add_steps(b.randint(3, 20))
    observed = b.observations()
    body = Subgraph([feed.value for feed in b.feeds], trace.instructions, [x.value for x, _ in observed])
    if b.chance():  # A file need not be free of it.
        remove_dead_code(body)
    for k, instruction in enumerate(body.walk()):
        instruction.origin = Origin(f"n{k}", instruction.primitive.name)
    names = [[f"{letter}{k}" for k in range(len(ports))] for letter, ports in (("x", b.feeds), ("y", observed))]
    inputs = [[feed.arrays[run] for feed in b.feeds] for run in range(RUNS)]
    if not is_hot:
        inputs[1:1] = [_spoiled(b, inputs[0]) for _ in range(5 if b.is_vague else 1)]
    idle_rounds = _HOT_TRIPS // (RUNS * _TRIPS_IN_A_RUN) if is_hot else 0
    tolerances = [tolerance for _, tolerance in observed]
    return Trial(seed, Program([Entry("main", *names, body)]), inputs, tolerances, b.choice([1, 2]), idle_rounds)


def _spoiled(b, arrays):
    """With one array changed in a way that its declared type allows, but that the program may well refuse."""
    arrays = list(arrays)
    options = [(k, spoil) for k, feed in enumerate(b.feeds) if feed.may_be_spoiled for spoil in _faults(b, feed)]
    for k, spoil in b.sample(options, min(len(options), 1)):
        arrays[k] = np.array(spoil(arrays[k]), arrays[k].dtype)
    return arrays


def _faults(b, feed):
    array, declared = feed.arrays[0], feed.value.shape
    if declared is None:
        yield lambda x: x[None]
        if array.ndim and len(array):
            yield lambda x: x[0]
    for axis, size in enumerate(array.shape):
        if size and (declared is None or declared[axis] is None):
            kept = np.arange(b.choice([0, 1, size - 1, size + 1])) % size
            yield lambda x, kept=kept, axis=axis: np.take(x, kept, axis)
    if array.dtype.kind == "i" and 0 < array.size < 30:
        change = np.zeros(array.shape, array.dtype)
        change.flat[b.randrange(array.size)] = b.choice([-5, -1, 1, 3])
        yield lambda x: np.add(x, change)
