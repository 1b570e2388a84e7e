"""The tables of docs/architecture.md are the layers that the code keeps to."""

import re
import tomllib

from processes import ROOT

JAVA = ROOT / "java" / "src" / "main" / "java" / "dev" / "jgraph"


def rows(heading):
    section = (ROOT / "docs" / "architecture.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return [re.findall(r"`([\w.]+)`", line.split("|")[1]) for line in section.splitlines() if line.startswith("| `")]


def test_import_linter_checks_the_python_table():
    contract, _ = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert [*rows("Python packages"), ["__main__"]] == [
        re.split(" [|:] ", layer) for layer in reversed(contract["layers"])
    ]


def test_java_imports_only_from_its_own_row_and_those_above():
    level = {name: k for k, row in enumerate(rows("Java packages")) for name in row}
    sources = [path for path in JAVA.rglob("*.java") if path.name != "package-info.java"]
    assert len(sources) > 100
    for path in sources:
        own, *imported = re.findall(
            r"^(?:package|import(?: static)?) (dev\.jgraph(?:\.[a-z]+)*)", path.read_text(), re.M
        )
        own, *imported = (re.sub(r"\.(op|kernels)\..*", r".\1", name) for name in (own, *imported))
        assert [name for name in imported if level[name] > level[own]] == [], path
        assert own in level, path
