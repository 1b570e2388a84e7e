"""Makes the forms of a case's model that the contenders load, and keeps them in a work folder.

As a script, it writes one: preparing.py CASE_FOLDER FILE
"""

import functools
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cases import Case, write_tensors

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORK = ROOT / "build" / "benchmarks"
JAVA_SOURCES = HERE / "jmh" / "src" / "main" / "java"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


class UnavailableError(Exception):
    """Why a contender cannot run a case."""


def reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:240]}"


def is_fresh(made: Path, sources: Iterable[Path]) -> bool:
    return made.exists() and all(source.stat().st_mtime <= made.stat().st_mtime for source in sources)


def case_folder(case: Case, work: Path) -> Path:
    """Where the case's files are kept. Its feeds are there."""
    folder = work.resolve() / f"{case.name}-{hashlib.sha256(bytes(case.folder)).hexdigest()[:8]}"
    if not is_fresh(folder / "feeds" / "index.txt", case.folder.iterdir()):
        write_tensors(folder / "feeds", case.feeds())
    return folder


@functools.cache
def model_file(case: Case, work: Path, suffix: str) -> Path:
    """The model as a .jgm, a frozen .pb or an .onnx file. A converter's refusal is kept too."""
    if suffix == case.model.suffix:
        return case.model
    made = case_folder(case, work) / f"model{suffix}"
    refusal = made.with_name(f"refusal{suffix}.txt")
    sources = [*case.folder.rglob("*"), Path(__file__), *(ROOT.glob("jgraph/**/*.py") if suffix == ".jgm" else ())]
    if is_fresh(made, sources):
        return made
    if not is_fresh(refusal, sources):
        done = subprocess.run([sys.executable, __file__, case.folder, made], capture_output=True, text=True)
        if done.returncode == 0:
            return made
        why = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        if why.startswith(("ModuleNotFoundError", "ImportError")) or done.returncode < 0:
            raise UnavailableError(why)
        refusal.write_text(f"no {suffix} file: {why}")
    raise UnavailableError(refusal.read_text())


@functools.cache
def jmh_class_path() -> str:
    jars, stamp = ROOT / "build" / "jmh" / "jars", ROOT / "build" / "jmh" / "built"
    if not is_fresh(stamp, [*JAVA_SOURCES.rglob("*.java"), HERE / "jmh" / "build.gradle"]):
        gradle = [ROOT / "scripts" / "gradle", "--no-daemon", "--quiet", "-Pbenchmarks", ":jgraph-benchmarks:jars"]
        if subprocess.run(gradle, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit("Gradle could not build benchmarks/jmh. Fix that, or leave out Java with --contenders.")
        stamp.touch()
    return str(jars / "*")


def tensorflow_session(case: Case, config: Any = None) -> Any:
    import tensorflow.compat.v1 as tf
    from google.protobuf import text_format

    session = tf.Session(graph=tf.Graph(), config=config)
    with session.graph.as_default():
        if case.model.is_dir():
            tf.saved_model.loader.load(session, ["serve"], str(case.model))
        elif case.model.suffix == ".meta":
            saver = tf.train.import_meta_graph(str(case.model), clear_devices=True)
            saver.restore(session, str(case.model.with_suffix("")))
        elif case.model.suffix == ".pbtxt":
            tf.import_graph_def(text_format.Parse(case.model.read_text(), tf.GraphDef()), name="")
        else:
            tf.import_graph_def(tf.GraphDef.FromString(case.model.read_bytes()), name="")
    return session


def _frozen(case: Case) -> Any:
    import tensorflow.compat.v1 as tf

    if case.model.suffix == ".pb":
        return tf.GraphDef.FromString(case.model.read_bytes())
    session, kept = tensorflow_session(case), [name.partition(":")[0] for name in case.fetches + case.feed_names]
    graph_def = session.graph.as_graph_def()
    for node in graph_def.node:
        node.op = "VariableV2" if node.op == "Variable" else node.op  # The converter overlooks the older name.
    return tf.graph_util.convert_variables_to_constants(session, graph_def, kept)


def _write(case: Case, made: Path) -> None:
    partial = made.with_name(f"partial{made.suffix}")
    if made.suffix == ".jgm":
        import jgraph as jg

        jg.compile(jg.load(case.model), feeds=case.feed_names, fetches=case.fetches).save(partial)
    elif made.suffix == ".onnx":
        import tf2onnx

        model, _ = tf2onnx.convert.from_graph_def(_frozen(case), input_names=case.feed_names, output_names=case.fetches)
        partial.write_bytes(model.SerializeToString())
    else:
        partial.write_bytes(_frozen(case).SerializeToString())
    partial.replace(made)


if __name__ == "__main__":
    try:
        _write(Case(Path(sys.argv[1])), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(reason(error))
