"""The core jar stays small, and holds nothing but jgraph."""

import zipfile
from pathlib import Path

from processes import JAR


def test_the_jar_is_small_and_all_our_own():
    assert Path(JAR).stat().st_size < 1_500_000
    with zipfile.ZipFile(JAR) as jar:
        classes = [name for name in jar.namelist() if name.endswith(".class")]
    assert [name for name in classes if not name.startswith("dev/jgraph/")] == ["module-info.class"]
