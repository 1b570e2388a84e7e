"""Translates the pre-tokenizers of a tokenizer.json into steps, and the piece normalizer of its version 2.0."""

from collections.abc import Callable

from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import characters, normalizers, patterns
from jgraph.text.characters import CharacterSet
from jgraph.text.components import Component
from jgraph.text.pattern_syntax import Choice, Node, Repeat, parse

_GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_BEHAVIORS = {
    "Isolated": pb.Split.ISOLATED,
    "Removed": pb.Split.REMOVED,
    "MergedWithPrevious": pb.Split.MERGED_WITH_PREVIOUS,
    "MergedWithNext": pb.Split.MERGED_WITH_NEXT,
    "Contiguous": pb.Split.CONTIGUOUS,
}
# What it comes to if a behavior applies to the text between the matches instead.
_INVERTED = {
    pb.Split.REMOVED: pb.Split.KEPT_ALONE,
    pb.Split.MERGED_WITH_PREVIOUS: pb.Split.MERGED_WITH_NEXT,
    pb.Split.MERGED_WITH_NEXT: pb.Split.MERGED_WITH_PREVIOUS,
}
_PREFIX_SPACE = pb.Step(prepend=pb.Prepend(prefix=b" ", unless_present=True))


def _splitting(node: Node, behavior: pb.Split.Behavior) -> list[pb.Step]:
    return [pb.Step(split=pb.Split(pattern=patterns.compiled(node), behavior=behavior))]


def _run_of(members: CharacterSet) -> Node:
    return Repeat(members, 1, None)


def _words(first: Node, members: CharacterSet) -> list[pb.Step]:
    """A word is a match of `first`, which takes the members, or a run of other characters that are not spaces."""
    others = _run_of(~(members | characters.named("space")))
    return _splitting(Choice([[first], [others]]), pb.Split.KEPT_ALONE)


def _punctuation(component: Component) -> list[pb.Step]:
    behavior = component.choice("behavior", _BEHAVIORS, "Isolated")
    # Hugging Face uses an older table for the behaviors that merge.
    name = "punctuation" if behavior in (pb.Split.ISOLATED, pb.Split.REMOVED) else "merged_punctuation"
    return _splitting(characters.named(name), behavior)


def _digits(component: Component) -> list[pb.Step]:
    behavior = pb.Split.ISOLATED if component.get("individual_digits", bool, False) else pb.Split.CONTIGUOUS
    return _splitting(characters.named("numeric"), behavior)


def _split(component: Component) -> list[pb.Step]:
    behavior = component.choice("behavior", _BEHAVIORS, "Isolated")
    if component.get("invert", bool, False):
        behavior = _INVERTED.get(behavior, behavior)
    return [pb.Step(split=pb.Split(pattern=component.pattern(), behavior=behavior))]


def _byte_level(component: Component) -> list[pb.Step]:
    """The model reads bytes itself, so they need not be turned into characters here."""
    prefix = [_PREFIX_SPACE] if component.get("add_prefix_space", bool, False) else []
    return prefix + (
        _splitting(parse(_GPT2_WORDS), pb.Split.ISOLATED) if component.get("use_regex", bool, True) else []
    )


def _prepending_mark(component: Component, field: str, default: str) -> list[pb.Step]:
    only_first = component.choice(field, {"always": False, "first": True, "never": None}, default)
    if only_first is None:
        return []
    mark = component.character("replacement").encode()
    return [pb.Step(prepend=pb.Prepend(prefix=mark, unless_present=True, only_first=only_first))]


def _metaspace(component: Component) -> list[pb.Step]:
    mark = component.character("replacement")
    scheme = "always" if component.get("add_prefix_space", bool, True) else "never"
    return [
        normalizers.replacing_sets({CharacterSet.of(" "): mark}),
        *_prepending_mark(component, "prepend_scheme", scheme),
        *(_splitting(CharacterSet.of(mark), pb.Split.MERGED_WITH_NEXT) if component.get("split", bool, True) else []),
    ]


def _metaspace_of_pieces(component: Component) -> list[pb.Step]:
    mark = component.character("replacement")
    if component.choice("whitespace_match", {"only_space": False, "any_unicode": True}, "only_space"):
        gap = patterns.compiled(Choice([[_run_of(characters.named("space")), Repeat(CharacterSet.of(mark), 0, 1)]]))
        marking = [normalizers.stripping(True, True), pb.Step(replace=pb.Replace(pattern=gap, content=mark.encode()))]
    else:
        marking = [normalizers.replacing_sets({CharacterSet.of(" "): mark})]
    return marking + _prepending_mark(component, "prepend", "always")


_PRE_TOKENIZERS: dict[str, Callable[[Component], list[pb.Step]]] = {
    "BertPreTokenizer": lambda _: _words(characters.named("punctuation"), characters.named("punctuation")),
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda given: _splitting(CharacterSet.of(given.character("delimiter")), pb.Split.REMOVED),
    "Digits": _digits,
    "Metaspace": _metaspace,
    "Punctuation": _punctuation,
    "Split": _split,
    "Whitespace": lambda _: _words(_run_of(characters.named("word")), characters.named("word")),
    "WhitespaceSplit": lambda _: _splitting(_run_of(characters.named("space")), pb.Split.REMOVED),
}
_PIECE_NORMALIZERS: dict[str, Callable[[Component], list[pb.Step]]] = {
    "Metaspace": _metaspace_of_pieces,
    "PrefixSpace": lambda _: [_PREFIX_SPACE],
}


def steps(pre_tokenizer: Component) -> list[pb.Step]:
    return pre_tokenizer.translated(_PRE_TOKENIZERS)


def piece_steps(piece_normalizer: Component) -> list[pb.Step]:
    return piece_normalizer.translated(_PIECE_NORMALIZERS)
