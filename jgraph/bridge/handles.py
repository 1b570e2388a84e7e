"""The graphs that Java holds, and how their nodes are written in messages."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence

from jgraph.errors import FailedPreconditionError, InvalidArgumentError
from jgraph.graph import Operation, Output
from jgraph.handles import is_own_handle
from jgraph.public_graph import Graph, public


class Handles:
    """Keeps a graph alive until Java has released its handle as often as it was given it, or closed it."""

    def __init__(self) -> None:
        self._graphs: dict[int, Graph] = {}
        self._given: Counter[int] = Counter()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._graphs)

    def give(self, graph: Graph) -> int:
        with self._lock:
            self._graphs[graph.handle] = graph
            self._given[graph.handle] += 1
        return graph.handle

    def release(self, handles: Iterable[int]) -> None:
        with self._lock:
            for handle in handles:
                self._given[handle] -= 1
                if self._given[handle] <= 0:
                    del self._given[handle]
                    self._graphs.pop(handle, None)

    def close(self, handle: int) -> None:
        graph = self._graphs.get(handle)
        if graph is not None and graph.store.root is graph:
            graph.close()
            with self._lock:
                self._graphs.pop(handle, None)
                self._given.pop(handle, None)

    def graph(self, handle: int) -> Graph:
        graph = self._graphs.get(handle)
        if graph is None:
            if not is_own_handle(handle):
                raise InvalidArgumentError("An operand belongs to a graph of another Python process, which has ended.")
            raise FailedPreconditionError("close() has been called on the Graph. Build or load a new one.")
        graph.store.root.store.require_open()
        return graph

    def operation(self, reference: Sequence[int]) -> Operation:
        """The op for a reference, which is a graph's handle and the op's number in that graph."""
        op = self.graph(reference[0]).store.by_id[reference[1]]
        if op is None:
            raise InvalidArgumentError("The operation was added by a change that failed, and is gone. Build it again.")
        return op

    def output(self, reference: Sequence[int]) -> Output:
        return self.operation(reference).output(reference[2])

    def outputs(self, references: Iterable[Sequence[int]]) -> list[Output]:
        return [self.output(reference) for reference in references]

    def give_operation(self, op: Operation) -> list[int]:
        op.graph.store.require_own(op)
        return [self.give(public(op.graph)), op.id]

    def give_output(self, output: Output) -> list[int]:
        return [*self.give_operation(output.op), output.index]

    def give_outputs(self, outputs: Iterable[Output]) -> list[list[int]]:
        return [self.give_output(output) for output in outputs]
