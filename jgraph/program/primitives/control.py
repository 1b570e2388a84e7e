"""Loops, branches and failures."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np

from jgraph.errors import Error, InternalError, InvalidArgumentError, error_for
from jgraph.program import dtypes, tracing
from jgraph.program.dtypes import Array
from jgraph.program.ir import Origin, Subgraph
from jgraph.program.primitive import Effect, Primitive, Trait, primitive
from jgraph.program.primitives import cells, lists
from jgraph.program.primitives.checks import common_dtype, require
from jgraph.program.primitives.shaping import broadcast_to
from jgraph.program.values import NOTHING, Value, ValueType, constant, join

Builder = Callable[..., Sequence[Value]]
_SHOWN_ELEMENTS = 10


def _shown(x: Array) -> str:
    items = [
        item.decode(errors="replace") if isinstance(item, bytes) else str(item)
        for item in x.reshape(-1)[:_SHOWN_ELEMENTS]
    ]
    return items[0] if x.ndim == 0 else f"[{', '.join(items)}{', ...' * (x.size > _SHOWN_ELEMENTS)}]"


def _check_type(condition: Value, *details: Value, message: str, code: int) -> list[ValueType]:
    common_dtype(condition, among=[dtypes.bool_])
    return []


def _if_it_holds(condition: Value, *details: Value, **attrs: Any) -> list[Value] | None:
    return [] if condition.constant is not None and condition.constant.all() else None


@primitive(_check_type, simplify=_if_it_holds, effect=Effect.WRITES, self_checking=True)
def check(condition: Array, *details: Array, message: str, code: int) -> list[Array]:
    """Fail with the status `code` unless every element is true. Each {} in the message shows a detail."""
    if not condition.all():
        pieces = message.split("{}", len(details))
        raise error_for(code, "".join(a + b for a, b in zip(pieces, [*map(_shown, details), ""], strict=False)))
    return []


def _by_the_engine(*operands: Any, **attrs: Any) -> NoReturn:
    raise InternalError("This primitive has no kernel of its own.")


# Its subgraphs are the condition and the body. Both take the loop variables, which start as the operands.
WHILE = Primitive[Any]("while", _by_the_engine, _by_the_engine)
# Runs the subgraph that its operand numbers, or the last one if there is no such subgraph.
CASE = Primitive[Any]("case", _by_the_engine, _by_the_engine)
# Stands for a value that cannot be had. It is dropped if nothing needs it, and else refused by the compiler.
MISSING = Primitive[Any]("missing", _by_the_engine, _by_the_engine, traits=Trait.BOOKKEEPING)


def _traced(build: Builder, types: Sequence[ValueType] = ()) -> tuple[Subgraph, bool]:
    """The subgraph, and whether it can finish. A misfit in code that may never run fails only if it does."""
    try:
        return tracing.subgraph(build, types), True
    except InvalidArgumentError as error:
        if not tracing.compiling():
            raise
        return tracing.subgraph(_failing(error), types), False


def _failing(error: Error) -> Builder:
    def fail(*parameters: Value) -> Sequence[Value]:
        check(False, message=str(error), code=error.code)
        return parameters

    return fail


class _Widening:
    """The types that a loop's variables came to, and the same for each loop in its body, in order.

    When a body is traced again with wider types, the loops in it go on from there. If they started afresh,
    the time would double with each level of nesting.
    """

    def __init__(self) -> None:
        self.types: list[ValueType] = []
        self.inner: dict[tuple[Origin, int], _Widening] = {}
        self.met: Counter[Origin] = Counter()

    def next_inner(self) -> "_Widening":
        origin = tracing.origin()
        self.met[origin] += 1
        return self.inner.setdefault((origin, self.met[origin]), _Widening())

    def resumed(self, types: list[ValueType]) -> list[ValueType]:
        is_same_loop = [each.dtype for each in types] == [each.dtype for each in self.types]
        return list(map(join, types, self.types)) if is_same_loop else types


_widening: ContextVar[_Widening | None] = ContextVar("widening", default=None)


def while_loop(condition: Callable[..., Value], body: Builder, initial: Sequence[Value]) -> list[Value]:
    """Run `body` while `condition` holds. Variables may change shape, and both may use outer values."""
    widening = (_widening.get() or _Widening()).next_inner()
    types, token = widening.resumed([value.type for value in initial]), _widening.set(widening)
    try:
        while True:
            widening.met.clear()
            step, _ = _traced(body, types)
            require(len(step.results) == len(types), f"The body gives {len(step.results)} values for {len(types)}.")
            widening.types = [join(each, result.type) for each, result in zip(types, step.results, strict=True)]
            if widening.types == types:
                test = tracing.subgraph(lambda *values: [condition(*values)], types)
                return WHILE.emit(initial, {}, types, [test, step])
            types = widening.types
    finally:
        _widening.reset(token)


def unused(dtype: dtypes.DType) -> Value:
    """A result of one branch that matters only when another is taken. Whatever uses it all the same gets a zero."""
    if dtype is dtypes.variant:
        (value,) = lists.list_new.emit([constant(-1), constant(0)], {}, [NOTHING])
    elif dtype is dtypes.resource:
        (value,) = cells.new_cell.emit([], {}, [NOTHING])
    else:
        (value,) = broadcast_to.emit([constant(dtypes.zeros((), dtype)), constant([])], {}, [NOTHING])
    value.dtype = dtype
    return value


def case(index: Value, branches: Sequence[Builder]) -> list[Value]:
    """Run one branch: the last if `index` is out of range. A boolean index is 0 or 1."""
    chosen = index.scalar()
    if chosen is not None and tracing.compiling():
        results = branches[chosen if 0 <= chosen < len(branches) else -1]()
        return [_filler(ValueType(value.dtype, None)) if value.type is NOTHING else value for value in results]
    traced = [_traced(branch) for branch in branches]
    finishing = [subgraph for subgraph, finishes in traced if finishes]
    if not finishing:
        return list(branches[0]())  # Raises the error again, since no branch can run.
    require(len({len(branch.results) for branch in finishing}) == 1, "Branches must give the same number of values.")
    types = [_joined(values) for values in zip(*(branch.results for branch in finishing), strict=True)]
    for branch, finishes in traced:
        with tracing.tracing(tracing.nested(branch.instructions)):
            branch.results = [
                branch.results[k] if finishes and branch.results[k].type is not NOTHING else _filler(value_type)
                for k, value_type in enumerate(types)
            ]
    return CASE.emit([index], {}, types, [branch for branch, _ in traced])


def _joined(values: Sequence[Value]) -> ValueType:
    result = functools.reduce(join, (value.type for value in values), NOTHING)
    return ValueType(values[0].dtype, None) if result is NOTHING else result


def _filler(value_type: ValueType) -> Value:
    """Any value of the type."""
    if value_type.dtype is dtypes.variant:
        return lists.list_new(-1, 0)
    if value_type.dtype is dtypes.resource:
        return cells.new_cell()
    sizes = np.array([size or 0 for size in value_type.shape or ()], np.int64)
    return broadcast_to(constant(dtypes.zeros((), value_type.dtype)), sizes)
