"""A model's files, in a folder or on the Hugging Face Hub."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils.tqdm import tqdm

from jgraph import files
from jgraph.converters.huggingface.settings import Settings
from jgraph.errors import (
    DataLossError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
)
from jgraph.formats.model_folder import require_inside

_LFS_POINTER = b"version https://git-lfs"
_LOG_IN = "log in with `hf auth login`"


@dataclass(frozen=True)
class Repository:
    """The files in `subfolder`. Those on the Hub are downloaded to `root` when their paths are first asked for."""

    root: Path
    exists: Callable[[str], bool]
    download: Callable[[str], None] = lambda name: None
    source: str | None = None  # "OWNER/NAME@COMMIT"
    subfolder: PurePosixPath = PurePosixPath()  # noqa: RUF009 (it is immutable)

    @staticmethod
    def local(folder: Path) -> "Repository":
        if not os.path.isdir(folder):
            raise NotFoundError("It is not a folder. A task needs hf:OWNER/NAME, or the folder that holds config.json.")
        return Repository(folder, lambda name: os.path.isfile(folder / name))

    @staticmethod
    def on_hub(address: str) -> "Repository":
        """All its files are from one commit. `address` is "OWNER/NAME", or "OWNER/NAME@REVISION"."""
        repo, _, revision = address.partition("@")
        with _translated():
            root = Path(
                hub.snapshot_download(repo, revision=revision or None, allow_patterns="config.json", tqdm_class=_NoBar)
            )
            names = _file_names(repo, root)

        def download(name: str) -> None:
            with _translated():
                hub.hf_hub_download(repo, name, revision=root.name)

        return Repository(root, names.__contains__, download, f"{repo}@{root.name}")

    @property
    def folder(self) -> Path:
        return self.root / self.subfolder

    def within(self, subfolder: str) -> "Repository":
        require_inside(self.folder, self.folder / subfolder)
        return replace(self, subfolder=self.subfolder / subfolder)

    def name_of(self, name: str) -> str:
        return str(self.subfolder / name)

    def has(self, name: str) -> bool:
        return self.exists(self.name_of(name))

    def path(self, name: str) -> Path:
        if not self.has(name):
            raise NotFoundError(f"The model has no {self.name_of(name)}. Check that it is a whole Hugging Face model.")
        self.download(self.name_of(name))
        if files.read_bytes(self.folder / name, len(_LFS_POINTER)) == _LFS_POINTER:
            raise DataLossError(f"{self.name_of(name)} is a Git LFS pointer. Run `git lfs pull` to get the file.")
        return self.folder / name

    def json(self, name: str) -> Any:
        content = files.read_bytes(self.path(name))
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            raise DataLossError(f"{self.name_of(name)} is not valid JSON: {error}. Get the file again.") from None

    def settings(self, name: str, *, optional: bool = False) -> Settings:
        return Settings.of(self.name_of(name), {} if optional and not self.has(name) else self.json(name))


class _NoBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]


def _file_names(repo: str, snapshot: Path) -> set[str]:
    """The list is cached, so that a file that the cache lacks is not taken for one that the model lacks."""
    if cached_tree := getattr(hub, "get_cached_repo_tree", None):
        try:
            return {file.path for file in cached_tree(repo, revision=snapshot.name)}
        except hub_errors.CachedRepoTreeNotFoundError as error:
            raise _failure(error) from error
    # Before version 1.23, the library keeps no such list.
    listing = snapshot.parent.parent / f"files-{snapshot.name}.json"
    if not listing.exists():
        names = hub.list_repo_files(repo, revision=snapshot.name)
        with files.replacing(listing) as stream:
            stream.write(json.dumps(names).encode())
    return set(json.loads(files.read_bytes(listing)))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except hub_errors.HFValidationError:
        raise InvalidArgumentError("That is not a repository's name. Write it as hf:OWNER/NAME.") from None
    except hub_errors.GatedRepoError:
        raise PermissionDeniedError(
            f"The repository is gated. Accept its terms on its page at huggingface.co, and {_LOG_IN}."
        ) from None
    except hub_errors.RepositoryNotFoundError:
        raise NotFoundError(
            f"Hugging Face has no such repository. Check the name, or {_LOG_IN} if it is private."
        ) from None
    except hub_errors.RevisionNotFoundError:
        raise NotFoundError("The repository has no such revision. Name a branch, a tag or a commit after @.") from None
    except (hub_errors.HTTPError, OSError) as error:  # type: ignore[attr-defined]
        raise _failure(error) from error


def _failure(error: BaseException) -> Exception:
    """If the cache lacks a file too, the library raises that, and gives the Hub's answer as the cause."""
    answers = (each.response for each in (error, error.__cause__) if isinstance(each, hub_errors.HfHubHTTPError))
    if (answer := next((each for each in answers if each is not None), None)) is not None:
        return FailedPreconditionError(
            f"Hugging Face answered with status {answer.status_code}. "
            f"Check the repository's name, {_LOG_IN} if it is private, or try again later."
        )
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
        return FailedPreconditionError(f"Cannot cache the model: {error}. Set HF_HOME to another folder.")
    remedy = "Unset HF_HUB_OFFLINE" if hub.constants.HF_HUB_OFFLINE else "Check the network"
    return FailedPreconditionError(
        f"Hugging Face cannot be reached, and the model is not all in the cache. {remedy}, or load a local folder."
    )
