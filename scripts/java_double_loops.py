"""Derives the float64 loops of matrix products from the float32 ones, since Java has no generics for numbers."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "java/dev/jgraph/engine/simd"
CLASSES = ("Tiles", "RowLoops")


def files() -> dict[str, str]:
    return {f"java/src/generated/{PACKAGE}/Double{name}.java": _twin(f"Float{name}.java") for name in CLASSES}


def _twin(file: str) -> str:
    source = (ROOT / "java" / "src" / "main" / PACKAGE / file).read_text("utf-8")
    # The bounds of a clamp are floats for either type.
    twin = re.sub(r"\bfloat\b(?! low| high)", "double", source).replace("Float", "Double")
    return f"// Generated from {file} by scripts/generate.py. Do not edit.\n{twin}"
