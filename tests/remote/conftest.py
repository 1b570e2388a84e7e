import os

import pytest
from processes import JAR, ROOT, run


@pytest.fixture(scope="session")
def class_path():
    """The core jar, the ONNX Runtime module and ONNX Runtime itself. `make test` has usually built them."""
    folder = ROOT / "build" / "onnxruntime" / "jars"
    built = max((jar.stat().st_mtime for jar in folder.glob("jgraph-*.jar")), default=0)
    if any(source.stat().st_mtime > built for source in (ROOT / "java" / "onnxruntime").rglob("*.java")):
        run(ROOT / "scripts" / "gradle", "--no-daemon", "--quiet", ":jgraph-onnxruntime:jars", cwd=ROOT)
    return os.pathsep.join([JAR, str(folder / "*")])
