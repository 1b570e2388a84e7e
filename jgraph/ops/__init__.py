"""Functions that add ops, under TensorFlow's names: `ops.matmul`, `ops.reduce_mean`, `ops.conv2d`.

An op goes to the graph of its operands. Python numbers and arrays among them become constants.
"""

import importlib
import pkgutil
import sys
from typing import Any


def _load_functions() -> dict[str, Any]:
    """Import every module below, which declares its op types, and collect the functions that its `__all__` names."""
    functions = {}
    for found in pkgutil.walk_packages(__path__, f"{__name__}."):
        module = importlib.import_module(found.name)
        exported = {name: getattr(module, name) for name in getattr(module, "__all__", ())}
        vars(sys.modules[found.name.rpartition(".")[0]]).update(exported)  # So `ops.nn.relu` works, as in TensorFlow.
        functions |= exported
    return functions


# Type checkers and editors cannot follow this, so they read the generated stub beside this file.
_FUNCTIONS = _load_functions()
globals().update(_FUNCTIONS)
__all__ = list(_FUNCTIONS)
