"""Writes the records that Java's `Model.predictor` binds to a model, for `jgraph inspect --java`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator

from jgraph.cli.report import Report
from jgraph.errors import UnimplementedError
from jgraph.program import DEFAULT_ENTRY, shapes

_ELEMENTS = {
    **dict.fromkeys(["float32", "float16", "bfloat16"], "float"),
    **dict.fromkeys(["int8", "int16", "int32", "uint8", "uint16"], "int"),
    **dict.fromkeys(["int64", "uint32", "uint64"], "long"),
    "float64": "double",
    "bool": "boolean",
    "string": "String",
}
_MOST_COMPONENTS = 254
# Java's keywords and literals, and the methods of Object that a component may not hide.
_RESERVED = re.compile(
    "abstract|assert|boolean|break|byte|case|catch|char|class|const|continue|default|do|double|else|enum|extends|final"
    "|finally|float|for|goto|if|implements|import|instanceof|int|interface|long|native|new|package|private|protected"
    "|public|return|short|static|strictfp|super|switch|synchronized|this|throw|throws|transient|try|void|volatile|while"
    "|true|false|null|clone|finalize|getClass|hashCode|notify|notifyAll|toString|wait"
)


def record_lines(report: Report, mixes_rows: Callable[[str], bool]) -> Iterator[str]:
    """Two records for each signature, after a comment with the call that binds them.

    `mixes_rows` tells whether the first axes of the signature of that name only look like a batch.
    """
    entries = report["signatures"] or {DEFAULT_ENTRY: report}
    prefixes = _distinct(["" if len(entries) == 1 or name == DEFAULT_ENTRY else _capitalized(name) for name in entries])
    for position, (name, entry) in enumerate(entries.items()):
        prefix, is_row = prefixes[position], _has_rows(entry) and not mixes_rows(name)
        chosen = f"{json.dumps(name)}, " if prefix else ""
        yield from [""] * bool(position)
        yield f"// model.predictor({chosen}{prefix}Row.class, {prefix}Answer.class)"
        yield from _record(f"{prefix}Row", entry["inputs"], is_row)
        yield from _record(f"{prefix}Answer", entry["outputs"], is_row)


def _may_be_batched(port: Report) -> bool:
    return port["shape"] is None or (len(port["shape"]) > 0 and port["shape"][0] in (None, 1))


def _has_rows(entry: Report) -> bool:
    """Whether the first axes look like a batch. From a batch of one, an unknown number of results is not one."""
    batch_sizes = {port["shape"] and port["shape"][0] for port in entry["inputs"] if _may_be_batched(port)}
    return bool(batch_sizes) and all(
        _may_be_batched(port) and (port["shape"] is None or port["shape"][0] in batch_sizes)
        for port in entry["outputs"]
    )


def _record(name: str, ports: list[Report], is_row: bool) -> Iterator[str]:
    spellings = Counter(_folded(port["name"]) for port in ports)
    components = _distinct([_component(port["name"]) for port in ports])
    if len(ports) > _MOST_COMPONENTS:
        raise UnimplementedError(
            f"{name} would have {len(ports)} components, and Java allows a record {_MOST_COMPONENTS}. "
            "Call `Model.run` in Java, or give the model fewer and wider tensors."
        )
    yield f"record {name}("
    for port, component in zip(ports, components, strict=True):
        if port["dtype"] not in _ELEMENTS:
            raise UnimplementedError(
                f"{port['name']!r} is of type {port['dtype'] or 'unknown'}, which no record can hold. "
                "Choose other tensors with --feed and --fetch, or call `Model.run` in Java."
            )
        is_plain = _folded(component) == _folded(port["name"]) and spellings[_folded(component)] == 1
        annotation = "" if is_plain else f"@dev.jgraph.TensorName({json.dumps(port['name'])}) "
        rank = 1 if port["shape"] is None else len(port["shape"]) - (is_row and _may_be_batched(port))
        comma = "," * (port is not ports[-1])
        note = f"{port['dtype']}{shapes.show(port['shape'])}" + "; the rank is a guess" * (port["shape"] is None)
        yield f"    {annotation}{_ELEMENTS[port['dtype']]}{'[]' * rank} {component}{comma} // {note}"
    yield ") {}"


def _folded(name: str) -> str:
    """What Java compares when it matches a component to a tensor."""
    return re.sub(r":0$|[\W_]", "", name).lower()


def _capitalized(name: str) -> str:
    words = re.findall("[A-Za-z0-9]+", name.removesuffix(":0")) or ["value"]
    joined = "".join(word.capitalize() if word.isupper() else word[0].upper() + word[1:] for word in words)
    return "_" * joined[0].isdigit() + joined


def _component(name: str) -> str:
    joined = _capitalized(name)
    component = joined[0].lower() + joined[1:]
    return component + "_" * bool(_RESERVED.fullmatch(component))


def _distinct(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}_{position}" for position, name in enumerate(names)]
