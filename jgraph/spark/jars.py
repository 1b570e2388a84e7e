"""The jars that Spark needs. Its major versions are not binary compatible, so ours is compiled on first use."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import platformdirs

from jgraph import files
from jgraph.errors import FailedPreconditionError
from jgraph.jvm import machine

GET_SPARK = 'Install it with `pip install ".[spark]"` in a clone of jgraph.'


def spark_jars() -> list[Path]:
    """The core jar, and that of the Spark module, which is compiled on first use."""
    core, libraries = machine.jar_path(), _spark_libraries()
    sources = core.with_name("jgraph-spark-sources.jar")
    version = [path.name for path in libraries.glob("spark-sql_*.jar")]
    digest = hashlib.sha256(files.read_bytes(sources) + files.read_bytes(core) + repr(version).encode()).hexdigest()
    cache = Path(os.environ.get("JGRAPH_CACHE") or platformdirs.user_cache_dir("jgraph")).absolute()
    jar = cache / f"jgraph-spark-{digest[:16]}.jar"
    if not jar.is_file():
        _compile(sources, os.pathsep.join([str(core), str(libraries / "*")]), jar)
    return [core, jar]


def _spark_libraries() -> Path:
    found = importlib.util.find_spec("pyspark")
    homes = [os.environ.get("SPARK_HOME"), os.path.dirname(found.origin) if found and found.origin else None]
    for home in filter(None, homes):
        if any(Path(home, "jars").glob("spark-sql_*.jar")):
            return Path(home, "jars")
    raise FailedPreconditionError(f"Spark's jars are not in SPARK_HOME or in a pyspark package. {GET_SPARK}")


def _compile(sources: Path, classpath: str, jar: Path) -> None:
    javac = shutil.which("javac", path=str(machine.java_home() / "bin")) or shutil.which("javac")
    if not javac:
        raise FailedPreconditionError(
            "jgraph compiles its Spark module on first use, and found no javac. Install a JDK, or copy the "
            f"second jar that `jgraph classpath --spark` prints on a machine that has one to {jar}."
        )
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(sources) as archive:
        classes = Path(scratch, "classes")
        paths = [archive.extract(name, scratch) for name in archive.namelist() if name.endswith(".java")]
        command = [javac, "--release", "17", "-encoding", "UTF-8", "-proc:none", "-cp", classpath, "-d", str(classes)]
        compiled = subprocess.run([*command, *paths], capture_output=True, text=True, check=False)
        if compiled.returncode:
            raise FailedPreconditionError(
                f"jgraph's Spark module does not compile for this Spark. It needs 3.5 or 4.\n{compiled.stderr}"
            )
        try:
            jar.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FailedPreconditionError(f"Cannot make {jar.parent}: {error.strerror}. Set JGRAPH_CACHE.") from None
        with files.replacing(jar) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as packed:
            for path in sorted(classes.rglob("*.class")):
                packed.write(path, path.relative_to(classes))
