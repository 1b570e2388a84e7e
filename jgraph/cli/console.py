"""How the commands print their results and their progress."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

FAILED, CLOSED_PIPE = 1, 141  # Typer itself exits with 2 for a misused flag, and 130 for Ctrl-C.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _escaped(text: str) -> str:
    """Escape control characters. Names come from files, and must not be able to drive the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str, *, error: bool = False) -> None:
    try:
        typer.echo(_escaped(text), file=sys.stderr if error else None)
    except BrokenPipeError:
        # Python would flush the stream again as it ends, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if error else sys.stdout).fileno())
        sys.exit(CLOSED_PIPE)


def tell(report: Mapping[str, Any], lines: Iterable[str], *, as_json: bool) -> None:
    """Print a command's result: `report` as JSON for a program, or else `lines` for a person."""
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
        task = shown.add_task(_escaped(step), total=None)
        yield lambda step: shown.update(task, description=_escaped(step), refresh=True)


def written(path: Path) -> dict[str, Any]:
    return {"path": str(path), "bytes": path.stat().st_size}


def wrote_line(report: Mapping[str, Any]) -> str:
    return f"Wrote {report['path']} ({report['bytes']:,} bytes)"
