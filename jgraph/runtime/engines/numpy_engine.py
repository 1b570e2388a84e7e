"""The reference engine: it interprets instructions with each primitive's NumPy kernel."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from jgraph import limits
from jgraph.errors import (
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnimplementedError,
)
from jgraph.program import Array, DType, Entry, Instruction, Program, Subgraph, Value, ValueType, budget, dtypes, shapes
from jgraph.program.primitive import as_results
from jgraph.program.primitives.cells import Cell, owner_name, read_cell, write_cell
from jgraph.program.primitives.control import CASE, WHILE
from jgraph.program.primitives.lists import list_get, list_pop
from jgraph.program.tensor_list import TensorList
from jgraph.program.type_checks import check_types
from jgraph.runtime.engines.engine import Executable
from jgraph.runtime.engines.jvm_engine import call_java
from jgraph.runtime.engines.memory_use import held_bytes
from jgraph.runtime.engines.transaction import Transaction

_LOCK_POLL_SECONDS = 0.05
# These return a stored value, which takes no new memory, but may not be of the declared kind.
_FETCHING = frozenset((read_cell, list_get, list_pop))
_KINDS = {dtypes.variant: TensorList, dtypes.resource: Cell}


class NumpyEngine:
    name = "numpy"

    def __init__(self, state: Iterable[tuple[str, Array]] = (), initialized: Iterable[str] = ()) -> None:
        """It may take over another engine's cells, and the names of the initializers that have run there."""
        self._state: Mapping[str, Any] = dict(state)  # A run that writes replaces it whole.
        self._initialized = set(initialized)
        self._writing = threading.RLock()
        self._closed = False

    def load(self, program: Program) -> Mapping[str, Executable]:
        steps = list(program.walk())
        limits.require_instructions(len(steps))
        check_types(steps)
        for entry in program.initializers:
            with self._writing:
                if entry.name not in self._initialized:
                    self._executable(entry)([], None)
                    self._initialized.add(entry.name)
        return {entry.name: self._executable(entry) for entry in program.entries}

    def initialized(self) -> Collection[str]:
        return set(self._initialized)

    def snapshot(self, is_wanted: Callable[[str], bool]) -> dict[str, Array]:
        wanted = {name: value for name, value in self._state.items() if is_wanted(name)}
        self._require_open()
        for name, value in wanted.items():
            if not isinstance(value, np.ndarray):
                raise UnimplementedError(
                    f"{name!r} holds a list or a resource, which cannot be stored. Keep a tensor in it."
                )
        return wanted

    def restore(self, values: Mapping[str, Array], kept: Collection[str] | None) -> None:
        with self._writing:
            self._require_open()
            staying = {name: x for name, x in self._state.items() if kept is None or owner_name(name) in kept}
            self._state = {**staying, **values}

    def close(self) -> None:
        self._closed, self._state = True, {}

    def _require_open(self) -> None:
        if self._closed:
            raise FailedPreconditionError("close() has been called on the Session or Model. Open a new one.")

    def _executable(self, entry: Entry) -> Executable:
        written = (step.operands[0].type.cell for step in entry.body.walk() if step.primitive is write_cell)
        return partial(self._run, entry.body, _last_uses(entry.body), any(name != "" for name in written))

    def _run(
        self,
        body: Subgraph,
        last_uses: Mapping[Instruction, list[Value]],
        writes: bool,
        inputs: Sequence[Array],
        timeout: float | None,
    ) -> list[Array]:
        run = _Run(last_uses, timeout)
        # Runs that write take turns, so that no update is lost.
        while writes and not self._writing.acquire(timeout=_LOCK_POLL_SECONDS):
            run.check_deadline()
        token = budget.active.set(budget.Budget(partial(held_bytes, run.values.values(), body)))
        try:
            run.transaction = Transaction(self._state)
            self._require_open()
            with np.errstate(all="ignore"):
                results = _copies(run.subgraph(body, inputs))
            if writes and not self._closed:
                run.check_deadline()
                self._state = run.transaction.applied_to(self._state)
            return results
        except MemoryError:
            raise ResourceExhaustedError("There is not enough memory for the run. Use smaller batches.") from None
        finally:
            budget.active.reset(token)
            if writes:
                self._writing.release()


def _copies(results: Sequence[Array]) -> list[Array]:
    """Copy the results for the caller. The limit is checked first, since a broadcast takes no memory until then."""
    limits.require("run_bytes", sum(result.nbytes for result in results), "The bytes that the run holds")
    return [np.array(result, order="C") for result in results]


def _last_uses(body: Subgraph) -> dict[Instruction, list[Value]]:
    """For each instruction, the values that are not needed after it."""
    released: dict[Instruction, list[Value]] = {}

    def visit(subgraph: Subgraph) -> set[Value]:
        local = {*subgraph.parameters, *(result for step in subgraph.instructions for result in step.results)}
        needed = set(subgraph.results)
        for step in reversed(subgraph.instructions):
            touched = {*step.operands, *step.results}.union(*map(visit, step.subgraphs))
            released[step] = [value for value in touched if value in local and value not in needed]
            needed |= touched
        return needed - local

    visit(body)
    return released


class _Run:
    transaction: Transaction  # set once the run has its turn

    def __init__(self, last_uses: Mapping[Instruction, list[Value]], timeout: float | None) -> None:
        self._last_uses, self._timeout = last_uses, timeout
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self.values: dict[Value, Any] = {}

    def cell(self, name: str) -> Cell:
        return self.transaction.cell(name)

    call_java = staticmethod(call_java)

    def check_deadline(self) -> None:
        if self._deadline is not None and time.monotonic() > self._deadline:
            raise DeadlineExceededError(f"The run passed its timeout of {self._timeout:g} s.")

    def _read(self, values: Sequence[Value]) -> list[Any]:
        return [self.values[value] if value.constant is None else value.constant for value in values]

    def subgraph(self, subgraph: Subgraph, arguments: Sequence[Any]) -> list[Any]:
        values = self.values
        values.update(zip(subgraph.parameters, arguments, strict=True))
        self.check_deadline()
        for step in subgraph.instructions:
            operands = self._read(step.operands)
            if step.primitive is WHILE:
                values.update(zip(step.results, self._loop(step, operands), strict=True))
            elif step.primitive is CASE:
                index = _selector(step, operands[0])
                results = self.subgraph(step.subgraphs[index if 0 <= index < len(step.subgraphs) else -1], [])
                values.update(zip(step.results, results, strict=True))
            else:
                self._compute(step, operands)
            for value in self._last_uses[step]:
                del values[value]
        return self._read(subgraph.results)

    def _loop(self, step: Instruction, variables: list[Any]) -> list[Any]:
        condition, body = step.subgraphs
        trip = 0
        try:
            while _selector(step, self.subgraph(condition, variables)[0]):
                variables = self.subgraph(body, variables)
                trip += 1
        except Error as error:
            raise type(error)(f"{error} This was on trip {trip} (from 0) of the loop {step.origin.node!r}.") from None
        return variables

    def _compute(self, step: Instruction, operands: list[Any]) -> None:
        primitive = step.primitive
        self.check_deadline()
        try:
            if not primitive.self_checking:
                _admit(primitive.infer(*map(_described, step.operands, operands), **step.attrs))
            results = as_results(primitive.compute(*[self] * primitive.takes_run, *operands, **step.attrs))
            self.values.update(zip(step.results, results, strict=True))
            if primitive in _FETCHING:
                _require_kind(step.results[-1].dtype, results[-1])
            else:
                budget.note(results)
        except Error as error:
            raise error.within(str(step.origin)) from None
        except MemoryError:
            raise ResourceExhaustedError(f"{step.origin}: There is not enough memory for its result.") from None
        except (ValueError, IndexError, OverflowError) as error:
            shown = ", ".join(str(list(x.shape)) for x in operands if isinstance(x, np.ndarray))
            raise InvalidArgumentError(f"{step.origin}: Operands of shapes {shown} do not fit: {error}") from None


def _selector(step: Instruction, decision: Array) -> int:
    if decision.size != 1:
        raise InvalidArgumentError(f"{step.origin}: It must be decided by one value, but is by {list(decision.shape)}.")
    return int(decision.item())


def _admit(inferred: ValueType | list[ValueType]) -> None:
    """Check the inferred results against the limits. If a size is unknown, the kernel does that check itself."""
    for each in inferred if isinstance(inferred, list) else (inferred,):
        if sizes := shapes.known(each.shape):
            budget.admit(sizes, each.dtype.dtype)


def _require_kind(declared: DType, value: Any) -> None:
    if not isinstance(value, _KINDS.get(declared, np.ndarray)):
        raise InvalidArgumentError(f"What was stored is not of type {declared}.")


def _described(static: Value, actual: Any) -> Value:
    return Value(ValueType(static.dtype, actual.shape), actual) if isinstance(actual, np.ndarray) else static
