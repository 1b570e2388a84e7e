"""How a primitive is declared, and what happens when a lowering calls it."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

import numpy as np

from jgraph.errors import Error, InternalError
from jgraph.program import dtypes, shapes, tracing
from jgraph.program.ir import Instruction, Subgraph
from jgraph.program.values import MAX_HINT_SIZE, PRIMITIVES, UNKNOWN, Value, ValueType, constant

# Folding may always make a tensor of this many elements; a compiler may also match its operands' size.
_FOLD_BUDGET = 1024
_HINTED = frozenset((*dtypes.INDICES, dtypes.bool_))
_Result = TypeVar("_Result", covariant=True)


class Effect(enum.Enum):
    NONE = enum.auto()  # may be folded, merged or dropped
    READS = enum.auto()  # keeps its place in the order, but is dropped when unused
    WRITES = enum.auto()  # always runs


class Trait(enum.Flag):
    """A property of a primitive that passes and cost estimates may rely on."""

    NONE = 0
    ELEMENTWISE = enum.auto()  # Each element of the result follows from the same element of the broadcast operands.
    COMMUTATIVE = enum.auto()  # Swapping two numeric operands changes no bit of the result.
    INVOLUTION = enum.auto()  # Applied twice, it gives its operand back.
    IDEMPOTENT = enum.auto()  # Applied again, with any other operand the same, it changes nothing more.
    PRODUCT = enum.auto()  # It multiplies by its second operand, the weights, and can end with a bias and a clamp.
    VIEW = enum.auto()  # It gives the elements of its first operand in the same order, without copying them.
    BOOKKEEPING = enum.auto()  # It handles shapes, lists or cells, and its cost does not count.
    CANNOT_FAIL = enum.auto()  # It succeeds on any operands whose shapes fit each other.
    FAILS_ON_INTEGERS = enum.auto()  # CANNOT_FAIL holds for floats only, as it does for division.


@dataclass(frozen=True, eq=False)
class Primitive(Generic[_Result]):
    """One operation of the engines. Calling it emits an instruction, or folds it if it can.

    `infer(*values, **attrs)` gives the result's type, or a list of types, and raises if the operands do
    not fit. `compute(*arrays, **attrs)` is the NumPy kernel, and may count on `infer` having passed for
    those very arrays.
    """

    name: str
    infer: Callable[..., ValueType | list[ValueType]]
    compute: Callable[..., Any]
    effect: Effect = Effect.NONE
    # Takes what `infer` takes, and returns an equivalent that needs no such instruction, or None if there is none.
    simplify: Callable[..., Any] | None = None
    # The operands whose elements it only rearranges. If some of those are known, so are some of the result's.
    moves: slice | None = None
    # Python numbers among these operands take the dtype of the values among them.
    same_type: slice | None = None
    # The kernel checks its own operands, so that the NumPy engine need not call `infer` first.
    self_checking: bool = False
    # The kernel takes the NumPy engine's run as its first argument.
    takes_run: bool = False
    traits: Trait = Trait.NONE
    # As the second operand, this number leaves the first as it is. It is cast to the operands' type.
    identity: float | None = None
    # Counts an instruction's arithmetic, if that is more than one operation for each element.
    flops: Callable[[Instruction], int] | None = None
    # Takes the operands and attributes as a file is read, and refuses what Java's kernel refuses at load.
    verify: Callable[..., None] | None = None

    def __post_init__(self) -> None:
        if PRIMITIVES.setdefault(self.name, self) is not self:
            raise InternalError(f"The primitive {self.name} is declared twice.")

    def __call__(self, *arguments: Any, **attrs: Any) -> _Result:
        result: _Result = self._applied(arguments, attrs)
        return result

    def has_trait(self, trait: Trait) -> bool:
        return trait in self.traits

    def _applied(self, arguments: tuple[Any, ...], attrs: dict[str, Any]) -> Any:
        operands = self._operands(arguments)
        inferred = self.infer(*operands, **attrs)
        if self.simplify and (simpler := self.simplify(*operands, **attrs)) is not None:
            return simpler
        types = inferred if isinstance(inferred, list) else [inferred]
        results = self._folded(operands, attrs, types) or self.emit(operands, attrs, types)
        return results if types is inferred else results[0]

    def emit(
        self,
        operands: Sequence[Value],
        attrs: Mapping[str, Any],
        types: Sequence[ValueType],
        subgraphs: Sequence[Subgraph] = (),
    ) -> list[Value]:
        results = [Value(value_type) for value_type in types]
        if trace := tracing.active.get():
            instruction = Instruction(self, tuple(operands), tuple(results), attrs, trace.origin, tuple(subgraphs))
            trace.instructions.append(instruction)
        if any(v.hint is not None and v.constant is None for v in operands) and self.has_trait(Trait.ELEMENTWISE):
            self._compute_hint(operands, attrs, results)
        elif self.moves is not None:
            self._carry_hints(operands, attrs, results)
        return results

    def _operands(self, arguments: tuple[Any, ...]) -> tuple[Value, ...]:
        if all(type(argument) is Value for argument in arguments):
            return arguments
        alike = range(len(arguments))[self.same_type] if self.same_type else ()
        dtype = next((arguments[k].dtype for k in alike if isinstance(arguments[k], Value)), None)
        return tuple(
            argument if isinstance(argument, Value) else constant(argument, dtype if k in alike else None)
            for k, argument in enumerate(arguments)
        )

    def _folded(self, operands: Sequence[Value], attrs: Mapping[str, Any], types: list[ValueType]) -> list[Value]:
        total = 0
        for operand in operands:
            if operand.constant is None:
                return []
            total += operand.constant.size
        if self.effect is not Effect.NONE or self.takes_run or any(t.dtype not in dtypes.STORED for t in types):
            return []
        compiling = tracing.compiling()
        budget = max(_FOLD_BUDGET, total, tracing.foldable()) if compiling else _FOLD_BUDGET
        if sum(shapes.size(t.shape) or 0 for t in types) > budget or (total > budget and not compiling):
            return []
        return [constant(array) for array in self._try_compute([operand.constant for operand in operands], attrs)]

    def _try_compute(self, arrays: Sequence[Any], attrs: Mapping[str, Any]) -> list[dtypes.Array]:
        try:
            with np.errstate(all="ignore"):
                return as_results(self.compute(*arrays, **attrs))
        except (Error, ValueError, IndexError):
            return []  # It fails when it runs, which it may never do.

    def _carry_hints(self, operands: Sequence[Value], attrs: Mapping[str, Any], results: list[Value]) -> None:
        assert self.moves is not None
        moved = operands[self.moves]
        if all(operand.hint is None for operand in moved):
            return
        if not all(v.dtype in dtypes.INDICES and can_hint(v) for v in (*moved, *results)):
            return
        arrays = [operand.constant for operand in operands]
        arrays[self.moves] = [
            np.full(shapes.known(v.shape) or (), UNKNOWN, v.dtype.dtype) if v.hint is None else v.hint for v in moved
        ]
        if all(array is not None for array in arrays):
            for k, hint in enumerate(self._try_compute(arrays, attrs)):
                results[k] = with_hint(results[k], hint)

    def _compute_hint(self, operands: Sequence[Value], attrs: Mapping[str, Any], results: list[Value]) -> None:
        """An element of an element-wise result is known if it is known in every operand."""
        if not all(map(can_hint, (*operands, *results))):
            return
        hints = np.broadcast_arrays(*map(hint_of, operands))
        known = np.all([hint != UNKNOWN for hint in hints], axis=0)
        arrays = [hint[known].astype(v.dtype.dtype) for hint, v in zip(hints, operands, strict=True)]
        for computed in self._try_compute(arrays, attrs) if known.any() else ():
            hint = np.full(known.shape, UNKNOWN, np.int64)
            hint[known] = computed
            results[0] = with_hint(results[0], hint)


def can_hint(value: Value) -> bool:
    """Whether it is small, and of a type that shapes and tests on them have."""
    count = shapes.size(value.shape)
    return value.dtype in _HINTED and count is not None and count <= MAX_HINT_SIZE


def hint_of(value: Value) -> dtypes.Array:
    """The elements of a value that can have a hint, as int64."""
    hint = np.full(shapes.known(value.shape) or (), UNKNOWN) if value.hint is None else value.hint
    return hint.astype(np.int64)


def with_hint(value: Value, hint: dtypes.Array) -> Value:
    """The value with what is known of its elements, or a constant if that is all of them."""
    if not (hint == UNKNOWN).any():
        return constant(hint.astype(value.dtype.dtype))
    value.hint = hint if value.dtype is dtypes.bool_ else hint.astype(value.dtype.dtype)
    return value


def as_results(computed: Any) -> list[Any]:
    """A kernel's return value as a list, with NumPy's scalars turned into arrays."""
    return [_as_result(item) for item in computed] if isinstance(computed, list) else [_as_result(computed)]


def _as_result(item: Any) -> Any:
    if isinstance(item, bytes):
        return np.array(item, object)
    return np.asarray(item) if isinstance(item, np.generic) else item


@overload
def primitive(infer: Callable[..., ValueType], **options: Any) -> Callable[[Any], Primitive[Value]]: ...
@overload
def primitive(infer: Callable[..., list[ValueType]], **options: Any) -> Callable[[Any], Primitive[list[Value]]]: ...
def primitive(infer: Callable[..., Any], **options: Any) -> Callable[[Any], Primitive[Any]]:
    """Declare a primitive, named after the decorated NumPy kernel. See `Primitive` for the options."""
    return lambda compute: Primitive(compute.__name__.rstrip("_"), infer, compute, **options)
