"""The tokenizer as transformers and sentence-transformers set it up: tokenizer.json, amended by the other files."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jgraph import ops
from jgraph.converters.huggingface.exporting import converted_tokenizer
from jgraph.converters.huggingface.grouping import Tokens
from jgraph.converters.huggingface.repository import Repository
from jgraph.converters.huggingface.settings import Settings
from jgraph.errors import Error
from jgraph.graph import Output
from jgraph.text import Tokenizer

# These tokenizer classes take tokenizer.json as it is. The others apply some settings of tokenizer_config.json to it.
_GENERIC_CLASSES = ("PreTrainedTokenizerFast", "TokenizersBackend")
_BERT_NORMALIZER = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}
# These models number their positions from the padding token's id plus one, so they have room for fewer tokens.
_OFFSET_POSITIONS = ("camembert", "data2vec-text", "longformer", "mpnet", "roberta", "xlm-roberta", "xlm-roberta-xl")
_NO_LIMIT = 2**31  # transformers writes 10**30 for a tokenizer that has no limit.


@dataclass(frozen=True)
class Tokenizing:
    tokenizer: Tokenizer
    max_length: int | None
    special_ids: Sequence[int]
    gives_types: bool

    @staticmethod
    def of(repository: Repository, config: Settings, transformer: Settings) -> "Tokenizing":
        """`config` is config.json, and `transformer` is sentence_bert_config.json."""
        options = repository.settings("tokenizer_config.json", optional=True)
        options.require_unused("auto_map", "split_special_tokens", "fix_mistral_regex")
        if repository.has("tokenizer.json"):
            described = _amended(repository.settings("tokenizer.json"), options)
        else:
            described = converted_tokenizer(repository)
        max_length = _max_length(config, options, transformer)
        side = described.part("truncation").get("direction", str, "Right")
        side = options.choice("truncation_side", {"left": "Left", "right": "Right"}, side)
        truncation = {"direction": side, "max_length": max_length, "strategy": "LongestFirst", "stride": 0}
        values = {**described.values, "padding": None, "truncation": truncation if max_length else None}
        if transformer.get("do_lower_case", bool, False):
            values["normalizer"] = _lower_casing(described.part("normalizer"))
        tokenizer = _loaded(Settings(described.file, values))
        added = (Settings.of(described.file, token) for token in described.get("added_tokens", list, []))
        special_ids = [token.get("id", int, -1) for token in added if token.get("special", bool, False)]
        gives_types = "token_type_ids" in options.get("model_input_names", list, ["token_type_ids"])
        return Tokenizing(tokenizer, max_length, special_ids, gives_types)

    def __call__(self, texts: Output, pairs: Output | None = None) -> Tokens:
        tokens = self.tokenizer(texts, pairs)
        return tokens if self.gives_types else {**tokens, "token_type_ids": ops.zeros_like(tokens["input_ids"])}

    def prompt_length(self, prompt: Output) -> Output:
        """The tokens that a prompt puts before a text, as sentence-transformers counts them."""
        ids = self(prompt[None])["input_ids"][0]
        closing = ops.reduce_any(ops.equal(ids[-1:, None], prompt.graph.constant(self.special_ids, dtype="int64")))
        return ops.where(ops.equal(prompt, ""), 0, ops.size(ids) - ops.cast(closing, "int32"))


def _loaded(described: Settings) -> Tokenizer:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.json")
        path.write_text(json.dumps(described.values))
        try:
            return Tokenizer.load(path)
        except Error as error:
            raise type(error)(str(error).replace(str(path), described.file)) from None


def _amended(described: Settings, options: Settings) -> Settings:
    present = {Settings.of(described.file, x).get("content", str, "") for x in described.get("added_tokens", list, [])}
    added = options.part("added_tokens_decoder")
    for key in added.values:
        if added.part(key).get("content", str, "") not in present:
            added.refuse(key)
    values = dict(described.values)
    if options.get("tokenizer_class", str, "") not in _GENERIC_CLASSES:
        normalizer, splitter = described.part("normalizer").values, described.part("pre_tokenizer").values
        if normalizer.get("type") == "BertNormalizer":
            stated = {ours: options.values[key] for key, ours in _BERT_NORMALIZER.items() if key in options.values}
            values["normalizer"] = {**normalizer, **stated}
        if splitter.get("type") == "ByteLevel" and (adds := options.get("add_prefix_space", bool, None)) is not None:
            values["pre_tokenizer"] = {**splitter, "add_prefix_space": adds}
    return Settings(described.file, values)


def _lower_casing(normalizer: Settings) -> dict[str, Any]:
    steps = normalizer.get("normalizers", list, [normalizer.values] if normalizer.values else [])
    lower = {"type": "Lowercase"}
    return {"type": "Sequence", "normalizers": steps if lower in steps else [lower, *steps]}


def _max_length(config: Settings, options: Settings, transformer: Settings) -> int | None:
    """sentence-transformers' limit, or else the tokenizer's or the network's, whichever is smaller."""
    if stated := transformer.count("max_seq_length"):
        return stated
    written = options.values.get("model_max_length")
    stated = None if isinstance(written, int | float) and written >= _NO_LIMIT else options.count("model_max_length")
    positions = config.get("max_position_embeddings", int, config.get("n_positions", int, -1))
    if config.get("model_type", str, "") in _OFFSET_POSITIONS:
        positions -= config.get("pad_token_id", int, 1) + 1
    return min((limit for limit in (stated, positions) if limit and limit > 0), default=None)
