"""Identifies a SavedModel, so that Java can tell whether a `.jgm` in its folder was compiled from it."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from jgraph.errors import FailedPreconditionError
from jgraph.formats.model_folder import read_inside

SAVED_MODEL_NAMES = ("saved_model.pb", "saved_model.pbtxt")
_CHECKPOINT_FILE = re.compile(r"variables\.(index|data-[0-9]+-of-[0-9]+)")


def source_record(folder: Path, tags: str | None, loaded: Mapping[str, os.stat_result]) -> dict[str, str]:
    """As docs/file-format.md defines it. `loaded` has the files that the model was read from, as they were then."""
    read = (Path(os.path.relpath(name, folder)) for name in loaded)
    assets = sorted({path.as_posix() for path in read if path.parts[0] == "assets"})
    checkpoint = [
        f"variables/{path.name}" for path in folder.glob("variables/*") if _CHECKPOINT_FILE.fullmatch(path.name)
    ]
    whole = hashlib.sha256()
    for name in sorted([*SAVED_MODEL_NAMES, *checkpoint, *assets], key=os.fsencode):
        if (folder / name).is_file():
            whole.update(os.fsencode(name) + b"\0" + hashlib.sha256(read_inside(folder, folder / name)).digest())
    for name, then in loaded.items():
        if not os.path.exists(name) or os.stat(name).st_mtime_ns != then.st_mtime_ns:
            raise FailedPreconditionError(f"{name} changed while the model was being read. Compile it again.")
    return {"sha256": whole.hexdigest(), "tags": tags or "", "assets": "\0".join(assets)}
