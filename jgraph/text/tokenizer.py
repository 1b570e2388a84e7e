"""The tokenizer that users load and call."""

import json
from collections.abc import Callable
from numbers import Integral
from typing import Self

import numpy as np

from jgraph import files
from jgraph.errors import InvalidArgumentError, UnimplementedError, errors_within
from jgraph.graph import Operand, Output
from jgraph.graph.building import adding_ops, apply_all
from jgraph.program.dtypes import Array
from jgraph.program.primitives.tokenizing import NO_MAXIMUM
from jgraph.program.tokenizer.pipeline import MOST_STEPS
from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import added_tokens, models, normalizers, pre_tokenizers, templates
from jgraph.text.components import MOST_ID, Component

_VERSIONS = dict.fromkeys(("1.0", "2.0"))
_STRATEGIES = {"LongestFirst": "longest_first", "OnlyFirst": "only_first", "OnlySecond": "only_second"}
_IS_LEFT = {"Left": True, "Right": False}
_PAD_TOKENS = ("[PAD]", "<pad>")
_OUTPUTS = ("input_ids", "attention_mask", "token_type_ids")


class Tokenizer:
    """A Hugging Face tokenizer, which turns texts into ids inside a graph. `Tokenizer.load` makes one.

    Its attributes start as the file states them. A change to one applies to later calls.
    """

    max_length: int | None
    """The most ids in a row, special tokens included, or None if texts are not truncated."""

    pad_id: int
    """The id that fills short rows. If the file states none, it is that of "[PAD]" or "<pad>", or else 0."""

    pad_left: bool
    """Whether the padding comes before a row's ids, rather than after them."""

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Read a `tokenizer.json`. A component that jgraph lacks raises `UnimplementedError`, which names it."""
        content = files.read_bytes(path)
        with errors_within(str(path)):
            try:
                fields = json.loads(content, parse_float=models.score)
            except (ValueError, RecursionError) as error:
                raise InvalidArgumentError(f"It is not valid JSON ({error}). Give a whole tokenizer.json.") from None
            if not isinstance(fields, dict) or not isinstance(fields.get("model"), dict):
                raise InvalidArgumentError("It has no model, so it is not a tokenizer. Give the file tokenizer.json.")
            try:
                return cls(Component("tokenizer", fields))
            except UnicodeEncodeError:
                raise InvalidArgumentError("It has a lone surrogate in a string. Save the tokenizer again.") from None

    def __init__(self, file: Component) -> None:
        if not isinstance(file, Component):
            raise InvalidArgumentError("To make a Tokenizer, call Tokenizer.load with the path of a tokenizer.json.")
        file.choice("version", _VERSIONS, "1.0")
        splitters = file.members("pre_tokenizer", "pretokenizers")
        byte_levels = [member for member in splitters if member.get("type", str) == "ByteLevel"]
        if byte_levels and byte_levels != splitters[-1:]:
            byte_levels[0].lacking("with another pre-tokenizer after it")
        model = models.translated(file.child("model"), is_byte_level=bool(byte_levels))
        added = added_tokens.read(file, model)
        self._compiled = _compiled(file, splitters, model, added)
        self._templates = templates.read(file)

        truncation = Component("truncation", file.get("truncation", dict, {}))
        self.max_length = truncation.get("max_length", int) if file.has("truncation") else None
        self._strategy = truncation.choice("strategy", _STRATEGIES, "LongestFirst")
        self._truncate_left = truncation.choice("direction", _IS_LEFT, "Right")

        padding = Component("padding", file.get("padding", dict, {}))
        usual = [added[name].id for name in _PAD_TOKENS if name in added]
        usual += [model.ids[name] for name in _PAD_TOKENS if name in model.ids]
        self.pad_id = padding.get("pad_id", int, usual[0] if usual else 0)
        self.pad_left = padding.choice("direction", _IS_LEFT, "Right")
        self._pad_type_id = padding.get("pad_type_id", int, 0)

    def __call__(
        self, texts: Operand, pairs: Operand | None = None, max_length: int | None = None
    ) -> dict[str, Output]:
        """Add a node that tokenizes the strings, and return its "input_ids", "attention_mask" and "token_type_ids".

        Each is an int64 tensor with the shape of `texts` and one more axis, which is padded to the longest row. `pairs`
        holds a second text for each, and the two are broadcast to one shape. `max_length` overrides the attribute.
        """
        max_length = self.max_length if max_length is None else max_length
        if max_length is not None and (
            isinstance(max_length, bool) or not isinstance(max_length, Integral) or max_length < 0
        ):
            raise InvalidArgumentError(f"max_length must be a number of tokens or None, but it is {max_length!r}.")
        template = self._templates.single if pairs is None else self._templates.pair
        strings = [texts] if pairs is None else [texts, pairs]
        with adding_ops(*strings) as graph:
            outputs = apply_all(
                "JGraphTokenIds",
                self._compiled,
                strings,
                graph=graph,
                template=[entry for entry, _ in template],
                type_ids=[type_id for _, type_id in template],
                # Some configurations state a huge length to mean none.
                max_length=NO_MAXIMUM if max_length is None or max_length > MOST_ID else int(max_length),
                strategy=self._strategy,
                truncate_left=self._truncate_left,
                pad_id=self.pad_id,
                pad_type_id=self._pad_type_id,
                pad_left=self.pad_left,
            )
        return dict(zip(_OUTPUTS, outputs, strict=True))


def _compiled(
    file: Component, splitters: list[Component], model: models.Model, added: dict[str, added_tokens.AddedToken]
) -> Array:
    normalizing = _steps(file.members("normalizer", "normalizers"), normalizers.steps)
    marking = _steps(file.members("piece_normalizer", "normalizers"), pre_tokenizers.piece_steps)
    splitting = _steps(splitters, pre_tokenizers.steps)
    model.pipeline.steps.extend([*added_tokens.around(normalizing, added), *marking, *splitting])
    _require_few(len(model.pipeline.steps))
    return np.frombuffer(model.pipeline.SerializeToString(), np.uint8)


def _steps(components: list[Component], translate: Callable[[Component], list[pb.Step]]) -> list[pb.Step]:
    _require_few(len(components))
    return [step for component in components for step in translate(component)]


def _require_few(steps: int) -> None:
    if steps > MOST_STEPS:
        raise UnimplementedError(f"jgraph lacks tokenizers whose components come to more than {MOST_STEPS} steps.")
