"""The jars that Spark needs. Its major versions are not binary compatible, so ours is compiled on first use."""

import hashlib
import importlib.util
import os
from pathlib import Path

import platformdirs

from jgraph import files
from jgraph.errors import FailedPreconditionError
from jgraph.jvm import libraries, machine

GET_SPARK = "Install it with `pip install pyspark`."


def spark_jars() -> list[Path]:
    """The core jar, and that of the Spark module, which is compiled on first use."""
    core, sources, folder = machine.jar_path(), libraries.sources("jgraph-spark"), _spark_libraries()
    version = [path.name for path in folder.glob("spark-sql_*.jar")]
    digest = hashlib.sha256(files.read_bytes(sources) + files.read_bytes(core) + repr(version).encode()).hexdigest()
    cache = Path(os.environ.get("JGRAPH_CACHE") or platformdirs.user_cache_dir("jgraph")).absolute()
    jar = cache / f"jgraph-spark-{digest[:16]}.jar"
    if not jar.is_file():
        _compile(folder, jar)
    return [core, jar]


def _spark_libraries() -> Path:
    found = importlib.util.find_spec("pyspark")
    homes = [os.environ.get("SPARK_HOME"), os.path.dirname(found.origin) if found and found.origin else None]
    for home in filter(None, homes):
        if any(Path(home, "jars").glob("spark-sql_*.jar")):
            return Path(home, "jars")
    raise FailedPreconditionError(f"Spark's jars are not in SPARK_HOME or in a pyspark package. {GET_SPARK}")


def _compile(spark_libraries: Path, jar: Path) -> None:
    if not libraries.javac():
        raise FailedPreconditionError(
            "jgraph compiles its Spark module on first use, and found no javac. Install a JDK, or copy the "
            f"second jar that `jgraph classpath --spark` prints on a machine that has one to {jar}."
        )
    content = libraries.compiled("jgraph-spark", str(spark_libraries / "*"), remedy="It needs Spark 3.5 or 4.")
    try:
        jar.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FailedPreconditionError(f"Cannot make {jar.parent}: {error.strerror}. Set JGRAPH_CACHE.") from None
    with files.replacing(jar) as stream:
        stream.write(content)
