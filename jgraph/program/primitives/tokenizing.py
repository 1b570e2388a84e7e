"""The primitive that turns texts into the ids that a language model reads."""

import weakref
from collections.abc import Sequence
from itertools import islice
from typing import Protocol, TypedDict, Unpack

import numpy as np

from jgraph.errors import InvalidArgumentError
from jgraph.program import budget, shapes
from jgraph.program.dtypes import Array, int64, string, uint8
from jgraph.program.primitive import primitive
from jgraph.program.primitives.checks import common_dtype, require, require_rank
from jgraph.program.tokenizer.pipeline import Pipeline
from jgraph.program.tokenizer.tables import Poll
from jgraph.program.values import Value, ValueType

STRATEGIES = ("longest_first", "only_first", "only_second")
# In a template, these stand for the ids of the text and of its pair.
FIRST, SECOND = -1, -2
NO_MAXIMUM = -1
_QUOTED_BYTES = 30

# A pipeline is cached under the identity of its array, for as long as that array lives.
_pipelines: dict[int, tuple[bytes, Pipeline]] = {}


class Layout(TypedDict):
    template: tuple[int, ...]
    type_ids: tuple[int, ...]
    max_length: int
    strategy: str
    truncate_left: bool
    pad_id: int
    pad_type_id: int
    pad_left: bool


class _Run(Protocol):
    def check_deadline(self) -> None: ...


def _tokenize_type(compiled: Value, *texts: Value, **layout: Unpack[Layout]) -> list[ValueType]:
    require(len(texts) in (1, 2), "A tokenizer takes texts, or pairs of them.")
    common_dtype(compiled, among=[uint8])
    common_dtype(*texts, among=[string])
    require_rank(compiled, "a compiled tokenizer", 1, 1)
    template, max_length = layout["template"], layout["max_length"]
    places = sorted((entry for entry in template if entry < 0), reverse=True)
    is_valid = places == [FIRST, SECOND][: len(texts)] and len(template) == len(layout["type_ids"])
    require(is_valid, "The template must hold each text once, and have a type id for each of its parts.")
    require(layout["strategy"] in STRATEGIES, f"Texts cannot be truncated by {layout['strategy']!r}.")
    special = len(template) - len(texts)
    is_enough = max_length == NO_MAXIMUM or max_length >= special
    require(is_enough, f"A maximum length of {max_length} is too short for the {special} special tokens.")
    shape = shapes.merge(texts[0].shape, texts[-1].shape, "The shapes of the texts and of their pairs")
    return [ValueType(int64, None if shape is None else (*shape, None))] * 3


def _verify(*operands: Value, **layout: Unpack[Layout]) -> None:
    require(operands, "A tokenizer takes texts, or pairs of them.")
    compiled = operands[0] if operands[0].constant is not None else Value(ValueType(uint8, None))
    _tokenize_type(compiled, *[Value(ValueType(string, None))] * (len(operands) - 1), **layout)
    if compiled.constant is not None:
        Pipeline(compiled.constant.tobytes())


def _pipeline(compiled: Array) -> Pipeline:
    content, key = compiled.tobytes(), id(compiled)
    known = _pipelines.get(key)
    # An array that was fed may have changed since.
    if known is None or known[0] != content:
        if known is None:
            weakref.finalize(compiled, _pipelines.pop, key, None)
        known = _pipelines[key] = content, Pipeline(content)
    return known[1]


def _decoded(text: bytes) -> str:
    """The error quotes the text. Its row would mislead, since a model may tokenize its batch in parts."""
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        before = text[max(error.start - _QUOTED_BYTES, 0) : error.start].decode(errors="ignore")
        raise InvalidArgumentError(
            f"A text is not valid UTF-8 at byte {error.start}, after '{before}'. "
            "Encode it as UTF-8, with no lone surrogates."
        ) from None


def _kept_lengths(lengths: Sequence[int], room: int, strategy: str) -> list[int]:
    """How many ids of each text stay, if they are too many for the room."""
    if room == 0:
        return [0] * len(lengths)
    if strategy != "longest_first":
        cut = 0 if strategy == "only_first" else 1
        left = room - sum(length for k, length in enumerate(lengths) if k != cut)
        require(cut < len(lengths) and left > 0, f"Truncating by '{strategy}' cannot reach the maximum length.")
        return [left if k == cut else length for k, length in enumerate(lengths)]
    if len(lengths) == 1:
        return [room]
    shorter = min(*lengths, room // 2)
    return [room - shorter, shorter] if lengths[0] > lengths[1] else [shorter, room - shorter]


def _truncated(pipeline: Pipeline, texts: Sequence[str], layout: Layout, poll: Poll) -> list[list[int]]:
    if layout["max_length"] == NO_MAXIMUM:
        return [list(pipeline.ids(text, poll)) for text in texts]
    room = layout["max_length"] - (len(layout["template"]) - len(texts))
    sources = [iter(pipeline.ids(text, poll)) for text in texts]
    # The rest of a long text need not be read.
    parts = [list(islice(source, None if layout["truncate_left"] else room + 1)) for source in sources]
    lengths = list(map(len, parts))
    if sum(lengths) <= room:
        return parts
    if len(parts) == 2 and min(lengths) > room and room % 2:
        # The longer text keeps the odd id.
        lengths[0] += sum(1 for _ in sources[0])
        lengths[1] += sum(1 for _ in islice(sources[1], max(lengths[0] - lengths[1], 0)))
    kept = zip(parts, _kept_lengths(lengths, room, layout["strategy"]), strict=True)
    return [ids[len(ids) - count :] if layout["truncate_left"] else ids[:count] for ids, count in kept]


@primitive(_tokenize_type, takes_run=True, verify=_verify)
def tokenize(run: _Run, compiled: Array, *texts: Array, **layout: Unpack[Layout]) -> list[Array]:
    """The ids of each text or pair of texts, their attention mask and their type ids, along a new last axis.

    `compiled` is a Pipeline of protos/tokenizer.proto. A row is the `template`, with the ids of the text in place of
    FIRST and those of its pair in place of SECOND. Each entry has one of the `type_ids`. The texts are truncated, so
    that a row has at most `max_length` ids, and the rows are padded to the longest. An empty batch is as wide as the
    special tokens, so that a model can still ask for a row's first id.
    """
    pipeline, rows = _pipeline(compiled), []
    for given in zip(*(each.flat for each in texts), strict=True):
        run.check_deadline()
        parts = _truncated(pipeline, list(map(_decoded, given)), layout, run.check_deadline)
        rows.append([parts[~entry] if entry < 0 else [entry] for entry in layout["template"]])
    width = max((sum(map(len, runs)) for runs in rows), default=len(layout["template"]) - len(texts))
    budget.admit((len(rows), width), int64.dtype)
    fillings = (layout["pad_id"], 0, layout["pad_type_id"])
    ids, mask, types = (np.full((len(rows), width), filling, np.int64) for filling in fillings)
    for row, runs in enumerate(rows):
        at = width - sum(map(len, runs)) if layout["pad_left"] else 0
        for run_ids, type_id in zip(runs, layout["type_ids"], strict=True):
            place = row, slice(at, at := at + len(run_ids))
            ids[place], mask[place], types[place] = run_ids, 1, type_id
    return [result.reshape(*texts[0].shape, width) for result in (ids, mask, types)]
