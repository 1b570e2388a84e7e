"""`jgraph install-jars`: puts the Java libraries into a Maven repository."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated
from xml.etree import ElementTree

import typer

from jgraph import files
from jgraph.cli.console import progress, tell
from jgraph.cli.flags import AsJson
from jgraph.errors import FailedPreconditionError, InvalidArgumentError
from jgraph.jvm import libraries, machine
from jgraph.spark.jars import spark_jars

_LIST_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"


def install_jars(
    modules: Annotated[
        list[str] | None, typer.Argument(metavar="[MODULE]...", help="Optional modules to add, such as spark.")
    ] = None,
    into: Annotated[
        Path | None, typer.Option("--into", metavar="FOLDER", help="Use this folder, not the local Maven repository.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Put the jar, its POM and its sources into the local Maven repository, where Maven and Gradle find them."""
    known = libraries.optional_modules()
    if unknown := [name for name in modules or () if name not in known]:
        raise InvalidArgumentError(f"There is no module {unknown[0]!r}. The modules are {', '.join(known)}.")
    repository = Path(os.path.expanduser(into) if into else _local_repository()).absolute()
    # Everything is compiled before anything is written, so that a failure leaves the repository as it was.
    jars = {"jgraph": files.read_bytes(machine.jar_path())}
    for name in dict.fromkeys(modules or ()):
        with progress(f"Compiling jgraph-{name}"):
            jars[f"jgraph-{name}"] = _module_jar(name)
    installed = [_install(repository, artifact, jar) for artifact, jar in jars.items()]
    lines = (f"Installed {coordinates} in {repository}" for coordinates in installed)
    tell({"repository": str(repository), "artifacts": installed}, lines, as_json=as_json)


def _local_repository() -> Path:
    """The folder that the user's settings.xml names, or else Maven's default."""
    settings, named = Path.home() / ".m2" / "settings.xml", ""
    if settings.is_file():
        try:
            named = ElementTree.fromstring(files.read_bytes(settings)).findtext("{*}localRepository", "").strip()
        except ElementTree.ParseError as error:
            raise InvalidArgumentError(f"Cannot read {settings}: {error}. Correct it, or use --into.") from None
    properties = {"user.home": str(Path.home())} | {f"env.{name}": value for name, value in os.environ.items()}
    if unknown := set(re.findall(r"\$\{(.*?)}", named)) - properties.keys():
        raise InvalidArgumentError(f"The localRepository of {settings} depends on {min(unknown)}. Use --into.")
    return Path(re.sub(r"\$\{(.*?)}", lambda found: properties[found[1]], named) or settings.with_name("repository"))


def _module_jar(name: str) -> bytes:
    if name == "spark":
        return files.read_bytes(spark_jars()[1])
    artifact = f"jgraph-{name}"
    return libraries.compiled(artifact, _dependencies(artifact), remedy="Check that Maven's downloads are whole.")


def _dependencies(artifact: str) -> str:
    """The class path of the other libraries that a module needs. Maven fetches them, with the user's own settings."""
    if not (maven := shutil.which("mvn")):
        raise FailedPreconditionError(f"Maven fetches what {artifact} is compiled against. Put `mvn` on PATH.")
    # The core jar is not in any repository yet.
    pom = re.sub(rb"(?s)<dependency>\s*<groupId>dev\.jgraph<.*?</dependency>", b"", libraries.pom(artifact))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "pom.xml").write_bytes(pom)
        command = [maven, "--batch-mode", "--quiet", _LIST_DEPENDENCIES, "-Dmdep.outputFile=classpath"]
        finished = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
        if finished.returncode:
            raise FailedPreconditionError(
                f"Maven could not fetch the dependencies of {artifact}. Check its settings and the network.\n"
                f"{finished.stdout}{finished.stderr}"
            )
        return Path(scratch, "classpath").read_text("utf-8")


def _install(repository: Path, artifact: str, jar: bytes) -> str:
    """Returns the library's coordinates."""
    pom = libraries.pom(artifact)
    version = ElementTree.fromstring(pom).findtext("{*}version", "")
    folder = repository / "dev" / "jgraph" / artifact / version
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidArgumentError(f"Cannot make {folder}: {error.strerror}. Choose a folder with --into.") from None
    parts = {".jar": jar, "-sources.jar": files.read_bytes(libraries.sources(artifact)), ".pom": pom}
    # Maven asks for checksums when the folder serves as a remote repository.
    parts |= {f"{suffix}.sha1": hashlib.sha1(content).hexdigest().encode() for suffix, content in parts.items()}
    for suffix, content in parts.items():
        with files.replacing(folder / f"{artifact}-{version}{suffix}") as stream:
            stream.write(content)
    return f"dev.jgraph:{artifact}:{version}"
