from pathlib import Path

import pytest
from processes import JAR, run

from jgraph.jvm.machine import java_home


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    """The Java classes of this folder, compiled, with Pipeline and Audit as services."""
    folder = tmp_path_factory.mktemp("classes")
    run(java_home() / "bin" / "javac", "-cp", JAR, "-d", folder, *Path(__file__).parent.glob("*.java"))
    (folder / "META-INF" / "services").mkdir(parents=True)
    (folder / "META-INF" / "services" / "dev.jgraph.NamedFunction").write_text("Pipeline\nAudit\n")
    return folder
