"""What the commands share: their common flags, and how they print."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from jgraph.errors import InvalidArgumentError

FAILED, CLOSED_PIPE = 1, 141  # Typer itself exits with 2 for a misused flag, and 130 for Ctrl-C.


def _expanded(text: str) -> Path:
    """A shell leaves the ~ of --flag=~/file as it is."""
    return Path(os.path.expanduser(text))


def path_option(*flags: str, help: str) -> Any:
    return typer.Option(*flags, parser=_expanded, metavar="PATH", help=help)


ModelPath = Annotated[
    Path,
    typer.Argument(
        parser=_expanded, metavar="MODEL", help="A .pb, .pbtxt, .meta or .jgm file, or a SavedModel folder."
    ),
]
Tags = Annotated[
    str | None, typer.Option("--tags", metavar="TAG,TAG", help="The tags of a SavedModel's graph, with commas.")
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
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _harmless(text: str) -> str:
    """Names come from files, so they must not be able to drive the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str, *, error: bool = False) -> None:
    try:
        typer.echo(_harmless(text), file=sys.stderr if error else None)
    except BrokenPipeError:
        # Python would flush the stream again as it ends, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if error else sys.stdout).fileno())
        sys.exit(CLOSED_PIPE)


def tell(report: Mapping[str, Any], lines: Iterable[str], *, as_json: bool) -> None:
    """The one result of a command, for a program or for a person."""
    say(json.dumps(report, indent=2, allow_nan=False) if as_json else "\n".join(lines))


@contextmanager
def progress(step: str) -> Iterator[Callable[[str], None]]:
    """On a terminal, shows the step and the time so far, and then erases them. Gives a function to name the next."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield lambda step: None
        return
    from rich.console import Console  # Only a terminal pays for the import.
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn("line"), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as shown:
        task = shown.add_task(_harmless(step), total=None)
        yield lambda step: shown.update(task, description=_harmless(step), refresh=True)


def written(path: Path) -> dict[str, Any]:
    return {"path": str(path), "bytes": path.stat().st_size}


def wrote_line(report: Mapping[str, Any]) -> str:
    return f"Wrote {report['path']} ({report['bytes']:,} bytes)"


def pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    if bare := [item for item in items or [] if "=" not in item]:
        raise InvalidArgumentError(f"{flag} {bare[0]} is not of the form KEY=VALUE.")
    found: dict[str, str] = {}
    for key, value in (item.split("=", 1) for item in items or []):
        if found.setdefault(key, value) != value:
            raise InvalidArgumentError(f"{flag} gives {key!r} two values. Give it one.")
    return found
