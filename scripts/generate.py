"""Writes the files that follow from the op registry and other sources. With --check, fails if any is stale."""

import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GENERATORS = ("ops_page.py", "ops_stub.py", "java_ops.py", "java_double_loops.py")


def generated() -> dict[Path, str]:
    files: dict[str, str] = {}
    for name in GENERATORS:
        files |= runpy.run_path(str(ROOT / "scripts" / name))["files"]()
    return {ROOT / path: text for path, text in files.items()}


if __name__ == "__main__":
    wanted = generated()
    stale = {path: text for path, text in wanted.items() if not path.exists() or path.read_text("utf-8") != text}
    surplus = [path for path in (ROOT / "java" / "src" / "generated").rglob("*.java") if path not in wanted]
    if "--check" in sys.argv and (stale or surplus):
        names = ", ".join(str(path.relative_to(ROOT)) for path in (*stale, *surplus))
        sys.exit(f"Out of date: {names}. Run `make generated`.")
    for path in surplus:
        path.unlink()
    for path, text in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
