"""The steps that every conversion takes: finding the exporter, importing its model, and checking the result."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from jgraph.errors import FailedPreconditionError
from jgraph.program import Array, dtypes
from jgraph.program.ir import DEFAULT_ENTRY
from jgraph.public_graph import Graph
from jgraph.runtime.session import Session

# How far a result may be from the original's, as a share of its own size plus that of the typical result.
_TOLERANCE, _HALF_TOLERANCE = 1e-3, 5e-2


def required(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FailedPreconditionError(f"{error}. Install it with `pip install 'jgraph[{extra}]'`.") from None


def checked_graph(model: Any, inputs: Sequence[Array], expected: Sequence[Array], remedy: str) -> Graph:
    """The graph of an ONNX ModelProto, whose first outputs on the example must be those of the original."""
    from jgraph.formats.onnx.importing import import_model  # `onnx` is slow to import.

    graph = Graph()
    import_model(graph, model, None)
    require_agreement(graph, inputs, expected, remedy)
    return graph


def require_agreement(graph: Graph, inputs: Sequence[Array], expected: Sequence[Array], remedy: str) -> None:
    feeds, fetches = graph.signatures[DEFAULT_ENTRY]
    if len(feeds) != len(inputs) or len(fetches) < len(expected):
        raise FailedPreconditionError(
            f"The exported model takes {len(feeds)} tensors and gives {len(fetches)}, "
            f"but the original takes {len(inputs)} and gives {len(expected)}. {remedy}"
        )
    with Session(graph, engine="numpy") as session:
        results = session.run(fetches, dict(zip(feeds.values(), inputs, strict=True)))
    for (name, result), original in zip(results.items(), expected, strict=False):
        if difference := _difference(np.asarray(result), original):
            raise FailedPreconditionError(
                f"On the example, the graph's output {name!r} disagrees with the original: {difference}. {remedy}"
            )


def _difference(got: Array, want: Array) -> str | None:
    if got.squeeze().shape != want.squeeze().shape:  # Converters give a column where the original gives a vector.
        return f"its shape is {list(got.shape)}, not {list(want.shape)}"
    dtype, got = dtypes.dtype_of(got), got.reshape(want.shape)
    if dtype is dtypes.string:
        wrong = got != dtypes.as_array(want.astype(str))
    elif dtype.is_floating:
        got, want = got.astype(np.float64), want.astype(np.float64)
        tolerance = _HALF_TOLERANCE if dtype in dtypes.HALVES else _TOLERANCE
        sizes = np.abs(want[np.isfinite(want) & (want != 0)])
        typical = np.median(sizes) if sizes.size else tolerance
        wrong = ~np.isclose(got, want, rtol=tolerance, atol=tolerance * typical, equal_nan=True)
    else:
        wrong = got != want
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} values differ, such as {got[first]} for {want[first]} at {list(first)}"
