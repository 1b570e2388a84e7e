"""Translates the normalizers of a tokenizer.json into steps."""

import functools
from collections.abc import Callable, Mapping

from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import characters, messages, precompiled
from jgraph.text.characters import CharacterSet
from jgraph.text.components import Component

# What BERT counts as Chinese characters.
_IDEOGRAPHS = CharacterSet(
    (0x3400, 0x4DC0, 0x4E00, 0xA000, 0xF900, 0xFB00, 0x20000, 0x2A6E0, 0x2A700,
     0x2B820, 0x2B920, 0x2CEB0, 0x2F800, 0x2FA20)
)  # fmt: skip
_NMT_CONTROLS = (
    CharacterSet.between("\x01", "\x08") | CharacterSet.between("\x0e", "\x1f") | CharacterSet.of("\v\x7f\x8f\x9f")
)
_NMT_SPACES = CharacterSet.between("\u200b", "\u200f") | CharacterSet.of("\t\n\f\r\u1680\u2028\u2029\u2581\ufeff\ufffd")


def replacing_sets(replacements: Mapping[CharacterSet, str], surrounds: bool = False) -> pb.Step:
    """A character that is in several of the sets gets the first one's replacement."""
    table, texts = messages.table_of_sets(*replacements), [text.encode() for text in replacements.values()]
    return pb.Step(
        character_map=pb.CharacterMap(table=table, replacements=messages.strings(texts), surrounds=surrounds)
    )


def stripping(left: bool, right: bool) -> pb.Step:
    return pb.Step(strip=pb.Strip(spaces=messages.table_of_sets(characters.named("space")), left=left, right=right))


def _replacing(replacements: Mapping[str, str]) -> pb.Step:
    table = messages.table_of_values({character: k for k, character in enumerate(replacements, 1)})
    texts = messages.strings([text.encode() for text in replacements.values()])
    return pb.Step(character_map=pb.CharacterMap(table=table, replacements=texts))


@functools.cache
def _normal_form(name: str) -> tuple[pb.Step, ...]:
    classes = messages.table_of_values(characters.combining_classes())
    steps = _replacing(characters.decompositions(compatible="K" in name)), pb.Step(reorder=classes)
    if name.endswith("D"):
        return steps
    pairs = [ord(each) for composite, pair in characters.compositions().items() for each in pair + composite]
    return *steps, pb.Step(compose=pb.Compose(combining_classes=classes, pairs=pairs))


def _bert(component: Component) -> list[pb.Step]:
    steps, lowercase = [], component.get("lowercase", bool)
    if component.get("clean_text", bool):
        other_spaces = ~(~characters.named("space") | CharacterSet.of(" "))
        steps.append(replacing_sets({characters.named("control"): "", other_spaces: " "}))
    if component.get("handle_chinese_chars", bool):
        steps.append(replacing_sets({_IDEOGRAPHS: " "}, surrounds=True))
    if component.get("strip_accents", bool, lowercase):
        steps += [*_normal_form("NFD"), replacing_sets({characters.named("nonspacing_mark"): ""})]
    if lowercase:
        steps.append(_replacing(characters.lowercase()))
    return steps


def _replace(component: Component) -> list[pb.Step]:
    return [pb.Step(replace=pb.Replace(pattern=component.pattern(), content=component.get("content", str).encode()))]


_TRANSLATIONS: dict[str, Callable[[Component], list[pb.Step]]] = {
    "Bert": _bert,
    "BertNormalizer": _bert,
    "Lowercase": lambda _: [_replacing(characters.lowercase())],
    **dict.fromkeys(("NFC", "NFD", "NFKC", "NFKD"), lambda given: list(_normal_form(given.get("type", str)))),
    "Nmt": lambda _: [replacing_sets({_NMT_CONTROLS: "", _NMT_SPACES: " "})],
    "Precompiled": precompiled.steps,
    "Prepend": lambda given: [pb.Step(prepend=pb.Prepend(prefix=given.get("prepend", str).encode()))],
    "Replace": _replace,
    "Strip": lambda given: [stripping(given.get("strip_left", bool), given.get("strip_right", bool))],
    "StripAccents": lambda _: [replacing_sets({characters.named("mark"): ""})],
}


def steps(normalizer: Component) -> list[pb.Step]:
    return normalizer.translated(_TRANSLATIONS)
