"""Reads case folders, checks results, and carries tensors to and from the contenders as files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

_TOLERANCES = {"float16": 1e-2, "float32": 2e-4, "complex64": 2e-4, "float64": 1e-9, "complex128": 1e-9}
_JAVA_TYPES = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE", "object": "STRING"}
_NUMPY_TYPES = {java: name for name, java in _JAVA_TYPES.items()}


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.name = self.folder.name
        self._spec = json.loads((folder / "case.json").read_text())
        self.model: Path = self.folder / self._spec["model"]
        self.feed_names: list[str] = self._spec["feeds"]
        self.fetches: list[str] = self._spec["fetches"]

    def feeds(self) -> dict[str, np.ndarray]:
        return dict(zip(self.feed_names, self._arrays("feeds.npz", "in", len(self.feed_names)), strict=True))

    def fault(self, results: Sequence[np.ndarray]) -> str | None:
        """How the results differ from the expected ones, if they do."""
        expected = self._arrays("expected.npz", "out", len(self.fetches))
        if len(results) != len(expected):
            return f"there are {len(results)} results, not {len(expected)}"
        for name, got, want in zip(self.fetches, results, expected, strict=True):
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                return f"{name} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
            if least := self._spec.get("cosine"):
                cosine = np.vdot(got, want) / np.linalg.norm(got) / np.linalg.norm(want)
                if not cosine >= least:
                    return f"{name} has a cosine of {cosine:.4f} with the expected value, which is below {least}"
            elif count := np.count_nonzero(~self._agrees(got, want)):
                return f"{count:,} of the {want.size:,} values of {name} differ"
        return None

    def _agrees(self, got: np.ndarray, want: np.ndarray) -> np.ndarray:
        if want.dtype.kind not in "fc":
            return np.asarray(got == want, bool)
        tolerance = max(self._spec.get("tolerance", 0), _TOLERANCES[want.dtype.name])
        sizes = np.abs(want[np.isfinite(want) & (want != 0)]).astype("f8")
        typical = np.median(sizes) if sizes.size else 0.0
        return np.isclose(got, want, rtol=tolerance, atol=tolerance * (typical + 0.005), equal_nan=True)

    def _arrays(self, file: str, prefix: str, count: int) -> list[np.ndarray]:
        with np.load(self.folder / file) as stored:
            arrays = [stored[f"{prefix}{k}"] for k in range(count)]
        return [array.astype(object) if array.dtype.kind == "S" else array for array in arrays]


def write_tensors(folder: Path, tensors: Mapping[str, np.ndarray]) -> None:
    """In the layout that StoredTensor.java describes."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for k, (name, array) in enumerate(tensors.items()):
        (folder / f"{k}.bin").write_bytes(_string_bytes(array) if array.dtype.hasobject else array.tobytes())
        kind = _JAVA_TYPES.get(array.dtype.name, array.dtype.name.upper())
        lines.append(f"{kind}\t{','.join(map(str, array.shape))}\t{name}\n")
    (folder / "index.txt").write_text("".join(lines))


def read_tensors(folder: Path) -> list[np.ndarray]:
    arrays = []
    for k, line in enumerate((folder / "index.txt").read_text().splitlines()):
        kind, sizes, _ = line.split("\t")
        shape, data = [int(size) for size in sizes.split(",") if size], (folder / f"{k}.bin").read_bytes()
        if kind == "STRING":
            arrays.append(_strings(data, int(np.prod(shape))).reshape(shape))
        else:
            arrays.append(np.frombuffer(data, _NUMPY_TYPES.get(kind, kind.lower())).reshape(shape))
    return arrays


def _string_bytes(array: np.ndarray) -> bytes:
    """As Java's Tensor takes them: an offset for each string, then each after its varint length."""
    offsets, content = [], bytearray()
    for item in array.flat:
        text = item.encode() if isinstance(item, str) else item
        offsets.append(len(content))
        length = len(text)
        while length >= 0x80:
            content.append(length & 0x7F | 0x80)
            length >>= 7
        content += bytes([length]) + text
    return np.array(offsets, "<i8").tobytes() + content


def _strings(data: bytes, count: int) -> np.ndarray:
    bounds = [*(np.frombuffer(data, "<i8", count) + 8 * count), len(data)]
    strings = np.empty(count, object)
    for k in range(count):
        length_end = next(at for at in range(bounds[k], bounds[k + 1]) if data[at] < 0x80)
        strings[k] = data[length_end + 1 : bounds[k + 1]]
    return strings
