"""Loops and branches over tensors. They give what their steps observe as results, mostly appended to logs."""

from differential import elementwise_steps as elementwise, product_steps as products, samples, shaping_steps as shaping
from differential.builder import Tensor, UnfitError, step

from jgraph.program import prims as p, tracing
from jgraph.program.dtypes import REALS, bool_, int32, int64
from jgraph.program.ir import Subgraph
from jgraph.program.primitives.control import CASE, WHILE
from jgraph.program.values import Value, ValueType, constant, join

_DEEPEST = 2
# Steps that the JVM engine can mostly fuse. Any other keeps it from planning a loop as a whole.
_FUSIBLE = [
    *[elementwise.chain, elementwise.function, elementwise.integer_arithmetic, elementwise.bits],
    *[elementwise.decision, elementwise.masks, elementwise.conversion, products.matmul, products.matmul],
    *[products.reduce, shaping.view, shaping.broadcast, shaping.transpose, shaping.concat, shaping.split],
    *[shaping.pad, shaping.slice_, shaping.gather],
]


def _block(b, parameters, models):
    """Instructions, values like the models, and the values to log by their dtype and tolerance."""
    with tracing.tracing(tracing.nested([])) as trace, b.nested(*parameters):
        b.add_steps(b.randint(0, 4))
        results = [_successor(b, x) for x in models]
        logged = {}
        for x, tolerance in b.observations():
            logged.setdefault((x.dtype, tolerance), []).append(p.flat(x.value))
    return trace.instructions, results, logged


def _successor(b, x):
    """It may be a parameter, a value from outside or a constant."""
    y = b.like(x.dtype, x.dims)
    if x.dtype.is_floating and b.chance():
        y = b.emit("subtract", y, b.like(x.dtype, x.dims))
    return y.value


def _log_type(dtype):
    return ValueType(dtype, (None,))


def _appended(instructions, log, entries):
    with tracing.tracing(tracing.nested(instructions)):
        return p.concat([log, *entries], 0)


def _hand_on(b, results, models, logs):
    b.keep(*(Tensor(value, x.dims) for value, x in zip(results, models, strict=False)))
    for value, (_, tolerance) in zip(results[len(models) :], logs, strict=True):
        b.observe(Tensor(value, None), tolerance)


def _models(b):
    if b.depth >= _DEEPEST:
        raise UnfitError
    return [b.pick() for _ in range(b.randint(1, 3))]


@step(4)
def loop(b):
    initial = _models(b)
    trips = b.fresh(int64, (), samples.between(0, 4)).value
    types = [x.value.type._replace(shape=None) if b.chance(0.2) else x.value.type for x in initial]
    variables = [Tensor(Value(each), x.dims) for each, x in zip(types, initial, strict=True)]
    instructions, results, logged = _block(b, variables, initial)
    logs, counter = [Value(_log_type(dtype)) for dtype, _ in logged], Value(ValueType(int64, ()))
    results += [_appended(instructions, log, entries) for log, entries in zip(logs, logged.values(), strict=True)]
    with tracing.tracing(tracing.nested(instructions)):
        results.append(counter + 1)
    parameters = [*(x.value for x in variables), *logs, counter]
    types = [parameter.type for parameter in parameters]
    blocks = [
        tracing.subgraph(lambda *values: [values[-1] < trips], types),
        Subgraph(parameters, instructions, results),
    ]
    operands = [*(x.value for x in initial), *(p.zeros([0], dtype) for dtype, _ in logged), constant(0)]
    _hand_on(b, WHILE.emit(operands, {}, types, blocks)[:-1], initial, logged)


@step(5)
def steady_loop(b):
    """No variable changes its shape, so there are no logs. Further variables show what the last trip observed."""
    initial = [b.pick([*REALS, bool_])]
    for _ in range(b.randrange(4)):  # Variables that are alike may swap, or become the same.
        initial.append(b.like(initial[-1].dtype, initial[-1].dims) if b.chance(0.7) else b.pick([*REALS, bool_]))
    trips, counter = b.fresh(int64, (), samples.between(0, 6)).value, Value(ValueType(int64, ()))
    variables = [Tensor(Value(x.value.type), x.dims) for x in initial]
    with tracing.tracing(tracing.nested([])) as trace, b.nested(*variables):
        for chosen in b.choices([*_FUSIBLE, check], k=b.randint(0, 4)):
            b.attempt(chosen)
        own = [x for x in b.scope.visible if x in variables or x in b.scope.unused]
        alike = [[y for y in own if y.dtype is x.dtype and y.dims == x.dims] for x in initial]
        results = [b.choice(some).value if b.chance() else _successor(b, some[-1]) for some in alike]
        shown = [(x, tolerance) for x, tolerance in b.observations() if x.dims is not None]
        results += [*(x.value for x, _ in shown), counter + 1]
    parameters = [*(x.value for x in variables), *(Value(ValueType(x.dtype, None)) for x, _ in shown), counter]
    types = [parameter.type for parameter in parameters]
    blocks = [
        tracing.subgraph(lambda *values: [values[-1] < trips], types),
        Subgraph(parameters, trace.instructions, results),
    ]
    operands = [*(x.value for x in initial), *(b.fresh(x.dtype, x.dims).value for x, _ in shown), constant(0)]
    _hand_on(b, WHILE.emit(operands, {}, types, blocks)[:-1], initial, shown)


@step(3)
def branch(b):
    models = _models(b)
    index = b.fresh(bool_, ()) if b.chance() else b.fresh(b.choice([int32, int64]), (), samples.between(-1, 4))
    blocks = [_block(b, [], models) for _ in range(b.randint(1, 3))]
    logs = list(dict.fromkeys(log for _, _, logged in blocks for log in logged))
    types = [x.value.type for x in models]
    for instructions, results, logged in blocks:
        types = [join(each, value.type) for each, value in zip(types, results, strict=True)]
        results.extend(_appended(instructions, p.zeros([0], log[0]), logged.get(log, [])) for log in logs)
    types += [_log_type(dtype) for dtype, _ in logs]
    branches = [Subgraph([], instructions, results) for instructions, results, _ in blocks]
    _hand_on(b, CASE.emit([index.value], {}, types, branches), models, logs)


@step(1)
def check(b):
    holds = b.fresh(bool_, b.dims(b.randrange(2), 3), samples.among(*[True] * 30, False))
    b.emit("check", holds, b.pick(), message="It failed on {}.", code=3)
