"""Pairs the graphs and the checkpoints of a training folder.

A checkpoint is known by its prefix, such as model.ckpt-100, which its .index, .data and .meta files share. Prefixes
that differ only in the step form a series. A trainer may write the .meta file for just the first of a series.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from jgraph.errors import InvalidArgumentError, NotFoundError, errors_within
from jgraph.formats.model_folder import read_inside
from jgraph.formats.tensorflow.parsing import as_text, parse
from jgraph.protos.saved_model_pb2 import CheckpointState

_PART = re.compile(r"\.(index|data-\d+-of-\d+)$")
_STEP = re.compile(r"-\d+$")
_GIVE_PREFIX = "Give the prefix of the checkpoint that you want, which is its .index file's path without .index."


def has_weights(prefix: Path) -> bool:
    return os.path.exists(f"{prefix}.index")


def prefix_of(path: Path) -> Path:
    """The prefix of a checkpoint's .index or .data file. Any other path stays as it is."""
    return path.parent / _PART.sub("", path.name)


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """Hidden files are left out, since macOS puts a ._NAME beside each file that it copies."""
    return sorted(x for x in folder.glob("[!.]*") if x.suffix in suffixes and os.path.isfile(x))


def checkpoint_named(path: Path) -> Path | None:
    """The checkpoint that a prefix or one of its files names. The name of a series stands for its latest."""
    if _PART.search(path.name):
        return prefix_of(path) if os.path.isfile(path) else None
    if os.path.exists(path):
        return None
    if has_weights(path):
        return path
    if any(_series(prefix) == path.name for prefix in checkpoints_in(path.parent)):
        latest = latest_checkpoint(path.parent)
        if latest is None or _series(latest) != path.name:
            raise InvalidArgumentError(f"The latest checkpoint is {latest}, which is not one of {path}. {_GIVE_PREFIX}")
        return latest
    if _STEP.search(path.name) and os.path.isfile(f"{path}.meta"):
        raise NotFoundError(f"The checkpoint {path} has no .index file, so its weights are missing. {_GIVE_PREFIX}")
    return None


def latest_checkpoint(folder: Path) -> Path | None:
    """The one that the `checkpoint` file names or, without that file, the only one."""
    recorded = _recorded(folder)
    return _present(recorded) if recorded else _only(checkpoints_in(folder), folder)


def graph_for(checkpoint: Path, folder: Path) -> Path:
    graphs = _graphs_for(checkpoint, folder)
    if not graphs:
        raise NotFoundError(
            f"The checkpoint {checkpoint} holds only weights, and its folder has no .meta file or graph. "
            "Export the model from TensorFlow as a SavedModel."
        )
    if len(graphs) > 1:
        raise InvalidArgumentError(
            f"The checkpoint {checkpoint} has no .meta file of its own, and could belong to any of {_names(graphs)}. "
            f"Copy the right one to {checkpoint.name}.meta."
        )
    return graphs[0]


def checkpoint_for(meta: Path) -> Path | None:
    """The weights for a .meta file: the latest if it was written once for a whole series, and else its own."""
    folder, own = meta.parent, meta.with_suffix("")
    if own != meta:
        _require_current_format(own)
    latest = _recorded(folder)
    if latest is None:
        served = [each for each in checkpoints_in(folder) if each != own and meta in _graphs_for(each, folder)]
        return _only([own] * has_weights(own) + served, folder)
    graphs = _graphs_for(latest, folder)
    if not has_weights(own):
        if meta not in graphs and _STEP.search(own.name):
            raise NotFoundError(f"Its weights, {own.name}.index, are missing. For the latest ones, give the folder.")
        return _present(latest)
    if latest == own or meta not in graphs or (len(graphs) > 1 and not has_weights(latest)):
        return own
    if len(graphs) > 1 or _series(_present(latest)) != _series(own):
        raise InvalidArgumentError(
            f"Its weights could be {own.name}, or {latest.name}, which the `checkpoint` file names as the latest. "
            + _GIVE_PREFIX
        )
    return latest


def _series(prefix: Path) -> str:
    return _STEP.sub("", prefix.name)


def _names(paths: Iterable[Path]) -> str:
    return ", ".join(path.name for path in paths)


def checkpoints_in(folder: Path) -> list[Path]:
    """Other programs write .index files too, so each must have its data."""
    with_data = {_PART.sub("", shard.name) for shard in folder.glob("*.data-*-of-*")}
    return [index.with_suffix("") for index in files_in(folder, ".index") if index.stem in with_data]


def _only(checkpoints: list[Path], folder: Path) -> Path | None:
    if len(checkpoints) > 1:
        raise InvalidArgumentError(
            f"{folder} has no `checkpoint` file to say which of {_names(checkpoints)} is the latest. {_GIVE_PREFIX}"
        )
    return checkpoints[0] if checkpoints else None


def _graphs_for(checkpoint: Path, folder: Path) -> list[Path]:
    """The candidates: its own .meta file, those of its series, any others, or else the GraphDefs."""
    if os.path.isfile(own := Path(f"{checkpoint}.meta")):
        return [own]
    metas = files_in(folder, ".meta")
    related = [meta for meta in metas if _series(meta.with_suffix("")) == _series(checkpoint)]
    return related or metas or files_in(folder, ".pb", ".pbtxt")


def _recorded(folder: Path) -> Path | None:
    """The prefix that the `checkpoint` file names, whether or not its files are there."""
    record = folder / "checkpoint"
    if not os.path.isfile(record):
        return None
    content = read_inside(folder, record)
    with errors_within(str(record)):
        written = parse(as_text(content), CheckpointState).model_checkpoint_path
    # The folder has often been moved, perhaps from Windows, so any end of the path may be the part that lies in it.
    path = PureWindowsPath(written)
    parts = path.parts[bool(path.anchor) :]
    ends = [folder.joinpath(*parts[k:]) for k in range(len(parts)) if ".." not in parts[k:]]
    if not ends:
        raise InvalidArgumentError(f"{record} names no checkpoint. {_GIVE_PREFIX}")
    found = [end for end in ends if has_weights(end)]
    exact = [end for end in found if os.path.realpath(end) == os.path.realpath(folder / written)]
    if len(found) > 1 and not exact:
        raise InvalidArgumentError(
            f"{record} names {written!r}, which could be {found[0]} or {found[1]}. {_GIVE_PREFIX}"
        )
    return (exact or found or ends)[-1]


def _present(latest: Path) -> Path:
    _require_current_format(latest)
    if not has_weights(latest):
        raise NotFoundError(
            f"The `checkpoint` file names {latest.name!r} as the latest, but {latest}.index is missing. "
            f"Copy its files there. To load another instead: {_GIVE_PREFIX}"
        )
    return latest


def _require_current_format(prefix: Path) -> None:
    if os.path.isfile(prefix) and not has_weights(prefix):
        raise InvalidArgumentError(
            f"{prefix} is a checkpoint of the format before TensorFlow 0.12. Restore and save it once with TensorFlow."
        )
