"""The files that `jgraph run` writes."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from jgraph import files
from jgraph.cli import json_values
from jgraph.errors import InvalidArgumentError
from jgraph.program import Array, dtypes

SUFFIXES = (".npz", ".npy", ".json")


def write_results(path: Path, results: Mapping[str, Array]) -> None:
    """One array as .npy, or any number by name as .json or .npz."""
    if path.suffix == ".json":
        with files.replacing(path) as stream:
            stream.write(json.dumps({name: json_values.written(x) for name, x in results.items()}).encode() + b"\n")
        return
    if path.suffix == ".npy" and len(results) != 1:
        raise InvalidArgumentError(f"{path} can hold one array, but there are {len(results)}. Use a .npz file.")
    arrays = {name: _storable(name, array) for name, array in results.items()}
    with files.replacing(path) as stream:
        if path.suffix == ".npy":
            np.lib.format.write_array(stream, next(iter(arrays.values())))
            return
        with zipfile.ZipFile(stream, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array)


def _storable(name: str, array: Array) -> Array:
    """A form that NumPy loads without running code: fixed-width bytes for strings, and float32 for bfloat16."""
    if array.dtype.kind != "O":
        return array.astype(np.float32) if dtypes.dtype_of(array) is dtypes.bfloat16 else array
    if any(item.endswith(b"\0") for item in array.flat):
        raise InvalidArgumentError(
            f"A string of {name!r} ends in NUL, which a .npy file would drop. Run it from Python."
        )
    return array.astype(bytes)
