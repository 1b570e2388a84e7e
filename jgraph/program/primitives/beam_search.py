"""The beam search of connectionist temporal classification. All probabilities are logarithms."""

import heapq
import itertools
import math
from typing import Protocol

import numpy as np

from jgraph.program import budget, shapes
from jgraph.program.dtypes import Array, float64, int64
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.values import Value, ValueType

_NEVER = -math.inf


class _Run(Protocol):
    def check_deadline(self) -> None: ...


class _Prefix:
    """A sequence of labels, as a node of the tree of all those that were in the beam."""

    def __init__(self, parent: "_Prefix | None", label: int) -> None:
        self.parent, self.label = parent, label
        self.children: dict[int, _Prefix] = {}
        # Of the alignments that end in a blank, of those that end in the label, and of both.
        self.in_blank = self.in_label = self.total = _NEVER
        self.old_in_blank = self.old_total = _NEVER  # before the present step
        self.is_in_beam = False

    def before(self, label: int) -> float:
        """Of the alignments that the label would extend. A repeat needs a blank between."""
        return self.old_in_blank if label == self.label else self.old_total

    def labels(self) -> list[int]:
        labels, node = [], self
        while node.parent is not None:
            labels.append(node.label)
            node = node.parent
        return labels[::-1]


def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == _NEVER else high + math.log1p(math.exp(low - high))


class _Search:
    """The search of one sequence. It prunes in the order that TensorFlow does."""

    def __init__(self, width: int, run: _Run) -> None:
        self._width, self._run, self._nodes = width, run, 0
        # A heap with the worst first. Of two that are equally likely, the earlier to arrive ranks higher.
        self._beam: list[tuple[float, int, _Prefix]] = []
        self._arrivals = itertools.count(0, -1)
        root = _Prefix(None, -1)
        root.in_blank = root.total = 0.0
        self._add(root)

    def ranked(self) -> list[_Prefix]:
        return [prefix for _, _, prefix in sorted(self._beam, reverse=True)]

    def advance(self, scores: Array) -> None:
        require((scores <= 0).all(), "The logits must give probabilities, but hold NaN or infinity.")
        previous, self._beam = self.ranked(), []
        for prefix in previous:
            prefix.old_in_blank, prefix.old_total = prefix.in_blank, prefix.total
        for prefix in previous:
            if prefix.parent is not None:
                entering = prefix.parent.before(prefix.label) if prefix.parent.is_in_beam else _NEVER
                prefix.in_label = _log_add(prefix.in_label, entering) + scores.item(prefix.label)
            prefix.in_blank = prefix.old_total + scores.item(-1)
            prefix.total = _log_add(prefix.in_blank, prefix.in_label)
            self._add(prefix)
        for prefix in previous:
            self._run.check_deadline()
            if prefix.old_total > self._floor():
                self._extend(prefix, scores)
                budget.admit_bytes(self._nodes * budget.ITEM_BYTES)

    def _extend(self, prefix: _Prefix, scores: Array) -> None:
        hopeful = np.flatnonzero(prefix.old_total + scores[:-1] > self._floor()).tolist()
        for label in sorted({*hopeful, *prefix.children}):
            total, child = prefix.before(label) + scores.item(label), prefix.children.get(label)
            if child is not None and child.is_in_beam:
                continue
            if total > self._floor():
                if child is None:
                    child = prefix.children[label] = _Prefix(prefix, label)
                    self._nodes += 1
                child.in_blank, child.in_label, child.total = _NEVER, total, total
                self._add(child)
            elif child is not None:
                # A child that has left the beam in this step, and cannot return, is not extended in its turn.
                child.old_total = _NEVER

    def _floor(self) -> float:
        """What a prefix must beat to join the beam."""
        return _NEVER if len(self._beam) < self._width else self._beam[0][0]

    def _add(self, prefix: _Prefix) -> None:
        if len(self._beam) == self._width:
            _, _, worst = heapq.heappop(self._beam)
            worst.is_in_beam = False
            # Most prefixes leave in the step that made them, and nothing refers to those.
            if worst.parent is not None and worst.old_total == _NEVER and not worst.children:
                del worst.parent.children[worst.label]
                self._nodes -= 1
        prefix.is_in_beam = True
        heapq.heappush(self._beam, (prefix.total, next(self._arrivals), prefix))


def _search_type(scores: Value, lengths: Value, *, width: int, paths: int) -> list[ValueType]:
    common_dtype(scores, among=[float64])
    common_dtype(lengths, among=[int64])
    require_rank(scores, "the scores", 3, 3)
    require(1 <= paths <= width, "The number of paths must be from 1 to the beam's width.")
    batch, steps, classes = scores.shape or (None, None, None)
    shapes.merge(lengths.shape, (batch,), "The numbers of lengths and of sequences")
    require(classes != 0, "There must be at least one class, the blank.")
    return [ValueType(int64, (batch, paths, steps)), ValueType(float64, (batch, paths))]


@primitive(_search_type, takes_run=True)
def ctc_beam_search(run: _Run, scores: Array, lengths: Array, *, width: int, paths: int) -> list[Array]:
    """The labels of each sequence's likeliest paths, padded with -1, and their probabilities.

    The scores are the probabilities of the classes, as [sequences, steps, classes]. The last class is the blank.
    """
    batch, steps, _ = scores.shape
    labels, totals = np.full((batch, paths, steps), -1, np.int64), np.zeros((batch, paths))
    for row, length in enumerate(lengths.tolist()):
        require(0 <= length <= steps, "A length must be from 0 to the number of steps.")
        search = _Search(width, run)
        for step in scores[row, :length]:
            search.advance(step)
        best = search.ranked()
        require(len(best) >= paths, f"Sequence {row} has only {len(best)} paths. Ask for fewer.")
        for k, prefix in enumerate(best[:paths]):
            found = prefix.labels()
            labels[row, k, : len(found)], totals[row, k] = found, prefix.total
    return [labels, totals]
