"""Finds the line of the user's code that built a node."""

import functools
import os
from sys import _getframe
from types import FrameType
from typing import NamedTuple

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_BRIDGE = _PACKAGE + "bridge" + os.sep


class Source(NamedTuple):
    """Where a node was built."""

    file: str
    line: int
    forward: str | None = None  # the node whose gradient it belongs to, as "'name' (Type, place)"
    part_of: str | None = None  # for an imported node, which has no line, the node of the file that it translates

    @property
    def forward_name(self) -> str | None:
        return self.forward and self.forward.partition(" ")[0].strip("'")

    def __str__(self) -> str:
        place = f"part of {self.part_of}" if self.part_of else f"built at {self.file}:{self.line}"
        return place + (f", for the gradient of {self.forward}" if self.forward else "")


def current_source(forward: str | None) -> Source | None:
    """The line of the user's code that is adding an op."""
    frame: FrameType | None = _getframe(2)  # `inspect.currentframe` cannot skip frames, which slows every op.
    while frame is not None and _is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    return None if frame is None else _shared_source(frame.f_code.co_filename, frame.f_lineno, forward)


@functools.lru_cache(maxsize=1024)
def _is_own_file(file: str) -> bool:
    return file.startswith(_PACKAGE) and not file.startswith(_BRIDGE)


@functools.lru_cache(maxsize=1024)
def _shared_source(file: str, line: int, forward: str | None) -> Source | None:
    if file.startswith(_BRIDGE):
        return None  # The op comes from Java, so it has no Python line.
    # The folders are left out, because compiled files hold this and are shipped.
    return Source(os.path.basename(file), line, forward)
