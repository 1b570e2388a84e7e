"""Builds the core jar with javac alone, and packs each library's sources. `pip install` and `make jar` both run it.

The optional modules need other libraries to compile, so a wheel holds only their sources, and jgraph/jvm/libraries.py
compiles them when they are asked for.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).resolve().parent.parent
SOURCES = [ROOT / "java" / "src" / part / "java" for part in ("main", "generated")]
MODULES = sorted(path.parent for path in ROOT.glob("java/*/build.gradle"))
VERSION = re.findall(r'__version__ = "(.*)"', (ROOT / "jgraph" / "__init__.py").read_text("utf-8"))[0]
JAR = ROOT / "jgraph" / "jvm" / "jgraph.jar"
LEAST_JAVA = 17
GET_JDK = (
    f"Install a JDK of version {LEAST_JAVA} or later, and put it on PATH or in JAVA_HOME. "
    "A built wheel needs only a Java runtime."
)
# Maven's scope for each of Gradle's configurations.
SCOPES = {"api": "compile", "implementation": "runtime", "runtimeOnly": "runtime", "compileOnly": "provided"}
POM = """\
<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.jgraph</groupId>
  <artifactId>{artifact}</artifactId>
  <version>{version}</version>
  <name>{artifact}</name>
  <description>{description}</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>
  <dependencies>
{dependencies}  </dependencies>
</project>
"""
DEPENDENCY = """\
    <dependency>
      <groupId>{}</groupId>
      <artifactId>{}</artifactId>
      <version>{}</version>
      <scope>{}</scope>
    </dependency>
"""
# Not --release, which hides the incubating module's dependencies on some JDKs. Inline string
# concatenation spares every program the start-up cost of linking it.
OPTIONS = ["-source", "17", "-target", "17", "-encoding", "UTF-8", "-XDstringConcat=inline"]
OPTIONS += ["--add-modules=jdk.incubator.vector", "-Xlint:all,-options", "--module-version", VERSION]
OPTIONS += ["-J-XX:TieredStopAtLevel=1"]  # javac ends before its own optimizing compiler pays off.


class BuildError(Exception):
    pass


def find_javac() -> str:
    home = os.environ.get("JAVA_HOME")
    javac = (home and shutil.which("javac", path=str(Path(home, "bin")))) or shutil.which("javac")
    if not javac:
        raise BuildError(f"jgraph needs javac to build its Java engine, and found no JDK. {GET_JDK}")
    reported = subprocess.run([javac, "-version"], capture_output=True, text=True, check=False)
    version = re.search(r"javac (\d+)", reported.stdout + reported.stderr)
    if not version or int(version[1]) < LEAST_JAVA:
        raise BuildError(f"{javac} is too old or does not run. {GET_JDK}")
    return javac


def build(*, strict: bool = False) -> None:
    """With `strict`, any warning fails the build, in Javadoc too, but for javac's note of an incubating module."""
    with tempfile.TemporaryDirectory() as folder:
        classes, listing = Path(folder, "classes"), Path(folder, "sources")
        sources = sorted(path.relative_to(ROOT).as_posix() for each in SOURCES for path in each.rglob("*.java"))
        listing.write_text("\n".join(sources))
        command = [find_javac(), *OPTIONS, "-d", str(classes), f"@{listing}"]
        compiled = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        if compiled.returncode or (strict and re.search(r"warning: (?!.*incubating)", compiled.stderr)):
            raise BuildError(f"javac failed:\n{compiled.stdout}{compiled.stderr}")
        if strict:
            check_javadoc(classes, Path(folder, "checked"))
        core = meta_files("jgraph", ROOT)
        pack(JAR.with_name("jgraph-sources.jar"), core, *SOURCES)
        for module in MODULES:
            artifact, main = f"jgraph-{module.name}", module / "src" / "main"
            meta = meta_files(artifact, module, module_name=f"dev.jgraph.{module.name}")
            pack(JAR.with_name(f"{artifact}-sources.jar"), meta, main / "java", main / "resources")
        pack(JAR, core, classes)


def check_javadoc(classes: Path, scratch: Path) -> None:
    """Each public member of the hand-written API must describe its parameters and its result."""
    packages = re.findall(r"exports (\S+);", (SOURCES[0] / "module-info.java").read_text("utf-8"))
    sources = [str(path) for name in packages for path in SOURCES[0].joinpath(*name.split(".")).glob("*.java")]
    options = ["-Xdoclint:all/protected", "-Werror", "-encoding", "UTF-8", "-J-XX:TieredStopAtLevel=1"]
    command = [find_javac(), *options, "-cp", str(classes), "-d", str(scratch), *sources]
    checked = subprocess.run(command, capture_output=True, text=True, check=False)
    if checked.returncode:
        raise BuildError(f"The Javadoc is incomplete or malformed:\n{checked.stderr}")


def meta_files(artifact: str, project: Path, module_name: str | None = None) -> dict[str, str]:
    """A library's manifest, licence and POM. The module's name is for one that has no module-info.java."""
    manifest = ["Manifest-Version: 1.0", f"Implementation-Title: {artifact}", f"Implementation-Version: {VERSION}"]
    manifest += [f"Automatic-Module-Name: {module_name}"] if module_name else []
    return {
        "META-INF/MANIFEST.MF": "\r\n".join([*manifest, "", ""]),
        "META-INF/LICENSE": (ROOT / "LICENSE").read_text("utf-8"),
        f"META-INF/maven/dev.jgraph/{artifact}/pom.xml": pom(artifact, project / "build.gradle"),
    }


def pom(artifact: str, build_file: Path) -> str:
    """What Gradle's file says of a library, so that its dependencies are declared in one place."""
    text, dependencies = build_file.read_text("utf-8"), []
    for configuration, notation in re.findall(rf"^ +({'|'.join(SCOPES)})\b *(.*)", text, re.MULTILINE):
        notation = notation.replace("rootProject", f"'dev.jgraph:jgraph:{VERSION}'")
        if parts := re.fullmatch(r"'([^:']+):([^:']+):([^:']+)'", notation):
            dependencies.append(DEPENDENCY.format(*parts.groups(), SCOPES[configuration]))
        elif configuration != "compileOnly":  # Spark's version is the user's own.
            raise BuildError(f"{build_file}: write the dependency {notation} as 'group:artifact:version'.")
    _, description = re.findall(r"^description = (['\"])(.*)\1$", text, re.MULTILINE)[0]
    return POM.format(
        artifact=artifact, version=VERSION, description=escape(description), dependencies="".join(dependencies)
    )


def pack(target: Path, texts: Mapping[str, str], *folders: Path) -> None:
    partial = target.with_name(f".{os.getpid()}.jar")
    entries = {name: text.encode() for name, text in texts.items()}
    for folder in folders:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entries[path.relative_to(folder).as_posix()] = path.read_bytes()
    with zipfile.ZipFile(partial, "w") as jar:
        for name, content in entries.items():
            jar.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    partial.replace(target)


if __name__ == "__main__":
    try:
        build(strict="--strict" in sys.argv)
    except BuildError as error:
        sys.exit(str(error))
