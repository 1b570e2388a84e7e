"""Installs as users do, in new environments outside the checkout."""

import sys
import tarfile
import zipfile

import pytest
from processes import ROOT, run


@pytest.fixture
def pip(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    return tmp_path / "env" / "bin" / "pip"


def sources(pattern):
    return {path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)}


@pytest.mark.slow
def test_from_a_wheel_that_is_built_from_the_sdist(pip, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    (sdist,), (wheel,) = tmp_path.glob("jgraph-*.tar.gz"), tmp_path.glob("jgraph-*-py3-none-any.whl")
    package = sources("jgraph/**/*.py") | sources("jgraph/**/*.pyi") | sources("jgraph/**/*.json") | {"jgraph/py.typed"}
    with tarfile.open(sdist) as archive:
        in_sdist = {name.split("/", 1)[1] for name in archive.getnames()}
    assert in_sdist >= package | sources("java/*/src/main/**/*.java") | {"LICENSE", "README.md"}
    assert not [name for name in in_sdist if name.endswith((".jar", ".class", ".pyc"))]
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = {name for name in archive.namelist() if ".dist-info/" not in name}
    modules = {f"jgraph/jvm/jgraph-{path.parent.name}-sources.jar" for path in ROOT.glob("java/*/build.gradle")}
    assert in_wheel == package | modules | {"jgraph/jvm/jgraph.jar", "jgraph/jvm/jgraph-sources.jar"}

    run(pip, "install", wheel)
    assert "yield 5.6687%" in run(pip.with_name("jgraph"), "demo", cwd=tmp_path).stdout


@pytest.mark.long
def test_from_git(pip, tmp_path):
    run(pip, "install", f"git+{ROOT.as_uri()}")
    assert "yield 5.6687%" in run(pip.with_name("jgraph"), "demo", cwd=tmp_path).stdout


@pytest.mark.slow
def test_without_a_jdk(pip, tmp_path):
    failed = run(pip, "install", "--no-deps", ROOT, status=1, PATH=str(pip.parent), JAVA_HOME="")
    assert "found no JDK. Install a JDK of version 17 or later" in failed.stdout + failed.stderr
