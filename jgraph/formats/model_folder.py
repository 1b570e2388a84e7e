"""Keeps the files that a model names inside its folder."""

import os
from pathlib import Path

from jgraph import files
from jgraph.errors import InvalidArgumentError, PermissionDeniedError


def read_inside(folder: Path, path: files.PathLike, part: str = "") -> bytes:
    require_plain_file(folder, path, part)
    return files.read_bytes(path)


def require_plain_file(folder: Path, path: files.PathLike, part: str = "") -> None:
    require_inside(folder, path, part)
    if os.path.exists(path) and not os.path.isfile(path):
        raise InvalidArgumentError(f"The model names {str(path)!r}, which is not a plain file. Get the model again.")


def require_inside(folder: Path, path: files.PathLike, part: str = "") -> None:
    """Refuse a path outside the folder, or outside its subfolder `part`. The targets of links are checked too."""
    if "\0" in str(path) or not Path(os.path.abspath(path)).is_relative_to(os.path.abspath(folder / part)):
        raise PermissionDeniedError(f"The model names {str(path)!r}, outside its folder. Move the file into it.")
    target = Path(os.path.realpath(path))
    if not any(map(target.is_relative_to, _homes(Path(os.path.realpath(folder)), part))):
        raise PermissionDeniedError(
            f"The model names {str(path)!r}, a link that leads outside its folder. Put the file itself there."
        )


def _homes(folder: Path, part: str) -> list[Path]:
    """In a Hugging Face cache, the files of models--NAME/snapshots/REVISION are links into models--NAME/blobs."""
    snapshots = (each for each in folder.parents if each.name == "snapshots" and "--" in each.parent.name)
    return [folder / part, *(each.with_name("blobs") for each in snapshots)]
