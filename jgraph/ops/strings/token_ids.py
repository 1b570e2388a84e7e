"""The op that `jgraph.text.Tokenizer` adds. The primitive `tokenize` describes its inputs and attributes."""

from jgraph.graph import Attr, choice, define
from jgraph.program import Value, prims as p
from jgraph.program.primitives.tokenizing import NO_MAXIMUM, STRATEGIES, tokenize


@define(
    "JGraphTokenIds",
    "tokenizer: uint8, texts: N*string -> input_ids: int64, attention_mask: int64, token_type_ids: int64",
    template=Attr("list(int)"),
    type_ids=Attr("list(int)"),
    max_length=NO_MAXIMUM,
    strategy=choice(*STRATEGIES, default="longest_first"),
    truncate_left=False,
    pad_id=0,
    pad_type_id=0,
    pad_left=False,
)
def _tokenize(
    tokenizer: Value,
    texts: list[Value],
    *,
    template: tuple[int, ...],
    type_ids: tuple[int, ...],
    max_length: int,
    strategy: str,
    truncate_left: bool,
    pad_id: int,
    pad_type_id: int,
    pad_left: bool,
) -> list[Value]:
    if len(texts) == 2:
        both = p.shape(p.equal(*texts))
        texts = [p.broadcast_to(each, both) for each in texts]
    return tokenize(
        tokenizer,
        *texts,
        template=tuple(template),
        type_ids=tuple(type_ids),
        max_length=max_length,
        strategy=strategy,
        truncate_left=truncate_left,
        pad_id=pad_id,
        pad_type_id=pad_type_id,
        pad_left=pad_left,
    )
