"""The flags that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from jgraph.errors import InvalidArgumentError
from jgraph.runtime.model import is_compiled


def _expanded(text: str) -> Path:
    """A shell leaves the ~ of --flag=~/file as it is."""
    return Path(os.path.expanduser(text))


def path_option(*flags: str, help: str) -> Any:
    return typer.Option(*flags, parser=_expanded, metavar="PATH", help=help)


ModelPath = Annotated[
    Path,
    typer.Argument(
        parser=_expanded,
        metavar="MODEL",
        help="A .onnx, .pb, .pbtxt, .meta or .jgm file, a SavedModel or Hugging Face folder, or hf:OWNER/NAME.",
    ),
]
Tags = Annotated[
    str | None, typer.Option("--tags", metavar="TAG,TAG", help="The tags of a SavedModel's graph, with commas.")
]
Task = Annotated[
    str | None, typer.Option("--task", metavar="NAME", help="For a Hugging Face model: embedding, rerank or classify.")
]
Inputs = Annotated[list[str] | None, typer.Option("--feed", metavar="[NAME=]TENSOR", help="An input. Repeatable.")]
Fetches = Annotated[list[str] | None, typer.Option("--fetch", metavar="[NAME=]TENSOR", help="An output. Repeatable.")]
Signatures = Annotated[
    list[str] | None, typer.Option("--signature", metavar="NAME", help="A signature to keep. Repeatable. Default: all.")
]
Feeds = Annotated[
    list[str] | None,
    typer.Option(
        "--feed",
        metavar="[NAME=]VALUE",
        help="A .npy, .npz or JSON file, a JSON literal, or - for standard input. Repeatable. "
        "Without NAME: the only input, or the names that the file holds.",
    ),
]
OneSignature = Annotated[str | None, typer.Option("--signature", metavar="NAME", help="A signature or entry point.")]
EngineName = Annotated[str, typer.Option("--engine", metavar="NAME", help="auto, jvm or numpy.")]
Executors = Annotated[
    list[str] | None,
    typer.Option("--executor", metavar="NAME", help="Let a native executor, such as onnxruntime, run fused nodes."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def refuse_choices_if_compiled(model: Path, tags: str | None, task: str | None) -> None:
    for flag, value in (("--tags", tags), ("--task", task)):
        if value is not None and is_compiled(model):
            raise InvalidArgumentError(f"{model} is compiled already, so {flag} cannot change it. Drop {flag}.")


def pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    if bare := [item for item in items or [] if "=" not in item]:
        raise InvalidArgumentError(f"{flag} {bare[0]} is not of the form KEY=VALUE.")
    found: dict[str, str] = {}
    for key, value in (item.split("=", 1) for item in items or []):
        if found.setdefault(key, value) != value:
            raise InvalidArgumentError(f"{flag} gives {key!r} two values. Give it one.")
    return found
