"""Describes the call of a function of `jgraph.ops` that is adding a node, for an error about that node.

Such a function may add several nodes, whose types and inputs its user has never seen.
"""

import inspect
import traceback
from types import FrameType

from jgraph.graph.core import Output
from jgraph.program import DType

_OPS = "jgraph.ops."
_UNSHOWN = ("graph", "name")


def current_call() -> str:
    """The function that the user's code called, with its arguments. Empty if it is not one of ops."""
    outermost = None
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if not frame.f_globals.get("__name__", "").startswith("jgraph."):
            break
        outermost = frame
    if outermost is None or not outermost.f_globals["__name__"].startswith(_OPS):
        return ""
    return f"ops.{outermost.f_code.co_name}({', '.join(_arguments(outermost))})"


def _arguments(frame: FrameType) -> list[str]:
    names, _, _, values = inspect.getargvalues(frame)
    shown = {name: _shown(values.get(name)) for name in names if name not in _UNSHOWN}
    return [f"{name}={text}" for name, text in shown.items() if text]


def _shown(value: object) -> str:
    if isinstance(value, Output):
        return repr(value)
    if isinstance(value, DType | str | int | float):
        return f"{value!r:.40}"
    return "" if value is None else f"<{dtype} array>" if (dtype := getattr(value, "dtype", None)) else "..."
