"""jgraph's Java libraries. The package holds the sources and POM of each, but only the core jar is compiled."""

import io
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from jgraph.errors import FailedPreconditionError
from jgraph.jvm import machine


def optional_modules() -> list[str]:
    """Their names, such as "spark" for the artifact jgraph-spark."""
    jars = machine.jar_path().parent.glob("jgraph-*-sources.jar")
    return sorted(jar.name.removeprefix("jgraph-").removesuffix("-sources.jar") for jar in jars)


def sources(artifact: str) -> Path:
    return machine.jar_path().with_name(f"{artifact}-sources.jar")


def pom(artifact: str) -> bytes:
    with zipfile.ZipFile(sources(artifact)) as archive:
        return archive.read(f"META-INF/maven/dev.jgraph/{artifact}/pom.xml")


def javac() -> str | None:
    return shutil.which("javac", path=str(machine.java_home() / "bin")) or shutil.which("javac")


def compiled(artifact: str, classpath: str, *, remedy: str) -> bytes:
    """The jar of an optional module. The class path has its dependencies, and the remedy is for when they misfit."""
    if not (compiler := javac()):
        raise FailedPreconditionError(f"{artifact} must be compiled, but there is no javac. Install a JDK.")
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(sources(artifact)) as archive:
        classes = Path(scratch, "classes")
        paths = [archive.extract(name, scratch) for name in archive.namelist() if name.endswith(".java")]
        command = [compiler, "--release", "17", "-encoding", "UTF-8", "-proc:none", "-J-XX:TieredStopAtLevel=1"]
        command += ["-cp", os.pathsep.join([str(machine.jar_path()), classpath]), "-d", str(classes)]
        finished = subprocess.run([*command, *paths], capture_output=True, text=True, check=False)
        if finished.returncode:
            raise FailedPreconditionError(f"{artifact} does not compile. {remedy}\n{finished.stderr}")
        entries = {name: archive.read(name) for name in archive.namelist() if not name.endswith(".java")}
        entries |= {
            path.relative_to(classes).as_posix(): path.read_bytes() for path in sorted(classes.rglob("*.class"))
        }
    with zipfile.ZipFile(content, "w") as jar:
        for name, entry in entries.items():
            jar.writestr(zipfile.ZipInfo(name), entry, zipfile.ZIP_DEFLATED)
    return content.getvalue()
