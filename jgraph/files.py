"""Reading and writing whole files, with the system's failures as jgraph's errors."""

import errno
import io
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from jgraph import errors

PathLike = str | os.PathLike[str]

_ERRORS: dict[int | None, tuple[type[errors.Error], str]] = {
    errno.ENOENT: (errors.NotFoundError, "Check the path."),
    errno.EACCES: (errors.PermissionDeniedError, "Check its permissions."),
    errno.EROFS: (errors.PermissionDeniedError, "Choose another folder."),
    errno.ENOSPC: (errors.ResourceExhaustedError, "Free some space."),
    errno.EFBIG: (errors.ResourceExhaustedError, "Raise the limit on file sizes."),
}
_ACL = "system.posix_acl_access"
_inputs: ContextVar[dict[str, os.stat_result] | None] = ContextVar("inputs", default=None)


@contextmanager
def _translated(action: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except errors.Error:
        raise
    except ValueError as error:
        raise errors.InvalidArgumentError(f"Cannot {action} {str(path)!r}: {error}. Check the path.") from None
    except OSError as error:
        kind, remedy = _ERRORS.get(error.errno, (errors.InvalidArgumentError, "Check the path."))
        raise kind(f"Cannot {action} {path}: {error.strerror}. {remedy}") from error


@contextmanager
def keeping_inputs() -> Iterator[None]:
    """In this block, `replacing` refuses any file that has been read in it, under whatever name."""
    token = _inputs.set({})
    try:
        yield
    finally:
        _inputs.reset(token)


def inputs() -> dict[str, os.stat_result]:
    """The files read so far in `keeping_inputs`, as they were when first read."""
    return dict(_inputs.get() or {})


def _read(name: str, stream: BinaryIO, count: int) -> bytes:
    if (noted := _inputs.get()) is not None:
        with suppress(io.UnsupportedOperation):  # Standard input may have been replaced by a stream in memory.
            noted.setdefault(name, os.fstat(stream.fileno()))
    return stream.read(count)


def read_bytes(path: PathLike, count: int = -1) -> bytes:
    with _translated("read", path), Path(path).open("rb") as stream:
        return _read(str(path), stream, count)


def read_range(path: PathLike, offset: int, count: int) -> bytes:
    """It gives fewer bytes if the file ends first."""
    with _translated("read", path), Path(path).open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        stream.seek(min(offset, size))
        return _read(str(path), stream, max(0, min(count, size - offset)))


def read_standard_input() -> bytes:
    with _translated("read", "standard input"):
        return _read("standard input", sys.stdin.buffer, -1)


@contextmanager
def replacing(path: PathLike, *, like: PathLike | None = None) -> Iterator[BinaryIO]:
    """A stream whose content replaces the file once it is complete, or not at all.

    The file keeps its permissions, or takes those of the file `like`.
    """
    with _translated("write", path):
        old = _replaceable(path)
        old = old if like is None else os.stat(like)
        target = Path(os.path.realpath(path))
        partial = target.parent / f".jgraph-{secrets.token_hex(6)}.partial"
        mode = old.st_mode & 0o600 if old else 0o666
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                yield stream
                stream.flush()
                if old:
                    _copy_access(Path(like or target), old, stream.fileno())
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _replaceable(path: PathLike) -> os.stat_result | None:
    """The file that is there, if any. Renaming asks only the folder's permission, so the file's is checked here."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(old.st_mode):
        kind = "a folder" if stat.S_ISDIR(old.st_mode) else "a device, a pipe or a socket"
        raise errors.InvalidArgumentError(f"Cannot write {path}: it is {kind}. Give the name of a file.")
    for name, read in inputs().items():
        if os.path.samestat(old, read):
            raise errors.InvalidArgumentError(
                f"Cannot write {path}: it is an input of this command ({name}). Give the output another name."
            )
    if not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise errors.PermissionDeniedError(
            f"Cannot write {path}: it is read-only. Make it writable, or choose another name."
        )
    return old


def _copy_access(source: Path, old: os.stat_result, descriptor: int) -> None:
    """Give the open file the owner, group and permissions of the old one, as far as this user may."""
    if sys.platform == "win32":
        return
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    mode, keeps_group = old.st_mode & 0o777, os.fstat(descriptor).st_gid == old.st_gid
    if not keeps_group:  # Another group gets no more than everybody had.
        mode &= 0o707 | mode << 3 & 0o070
    if sys.platform == "linux":
        with suppress(OSError):  # There is none, unless the folder handed one down.
            os.removexattr(descriptor, _ACL)
        with suppress(OSError):
            if keeps_group:
                os.setxattr(descriptor, _ACL, os.getxattr(source, _ACL))
    with suppress(PermissionError):  # Some file systems, such as FAT, have one mode for all files.
        os.fchmod(descriptor, mode)
