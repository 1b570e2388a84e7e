"""Times text to vector from Java, beside LangChain4j's own all-MiniLM-L6-v2, and prints the result as Markdown.

    python benchmarks/text_embedding.py [--model FILE.jgm] [--jdk FOLDER]

Both are called through LangChain4j's EmbeddingModel, with their default threads, and take turns in one JVM. The peer
runs ONNX Runtime and a native tokenizer. It cuts texts off at 128 tokens, so the 64 passages are shorter than that.
The first run downloads the model, and the peer's jars with Gradle. After that, it takes about a minute and a half.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import jgraph as jg
from jgraph.jvm import machine

ROOT = Path(__file__).resolve().parent.parent
PROJECT = ROOT / "benchmarks" / "langchain4j"
JARS = PROJECT / "build" / "jars"
WORKLOADS = {"query": "A short query, ms", "passages": "64 mixed passages, ms"}
_STARTS = 3


def passages() -> list[str]:
    """Each has from 5 to 90 words."""
    words, chance = (
        (ROOT / "examples" / "semantic_search" / "passages.txt").read_text("utf-8").split(),
        random.Random(0),
    )
    starts = [chance.randrange(len(words)) for _ in range(64)]
    return [" ".join(words[(start + k) % len(words)] for k in range(chance.randint(5, 90))) for start in starts]


def class_path(*parts: Path) -> str:
    return os.pathsep.join(map(str, parts))


def build(work: Path, jdk: Path) -> dict[str, list[Path]]:
    """Compiles the benchmark into `work`, and returns the jars that each contender needs besides LangChain4j's core."""
    if not JARS.exists():
        subprocess.run([ROOT / "scripts" / "gradle", "--no-daemon", "--quiet", "fetch"], cwd=PROJECT, check=True)
    module, everything = work / "jgraph-langchain4j.jar", class_path(machine.jar_path(), *JARS.glob("*/*.jar"))
    sources = [*(ROOT / "java" / "langchain4j" / "src" / "main").rglob("*.java"), PROJECT / "TextEmbedding.java"]
    subprocess.run([jdk / "bin" / "javac", "-cp", everything, "-d", work, *sources], check=True)
    subprocess.run([jdk / "bin" / "jar", "cf", module, "-C", work, "dev"], check=True)
    return {"jgraph": [machine.jar_path(), module], "peer": sorted(JARS.glob("peer/*.jar"))}


def first_result(command: list[object]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as java:
        java.stdout.readline()
        seconds = time.perf_counter() - start
        log = java.stderr.read().decode()
    if java.returncode:
        sys.exit(log)
    return seconds


def measure(model: Path, work: Path, jdk: Path) -> None:
    jars = build(work, jdk)
    (work / "passages").write_text("\n".join(passages()), "utf-8")

    def java(*names: str) -> list[object]:
        path = class_path(work, *JARS.glob("shared/*.jar"), *(jar for name in names for jar in jars[name]))
        return [jdk / "bin" / "java", *machine.runtime_options(jdk), "-cp", path, "TextEmbedding"]

    turns = subprocess.run([*java(*jars), "turns", model, work / "passages"], stdout=subprocess.PIPE, check=True)
    found = defaultdict(list)
    for workload, name, value in map(str.split, turns.stdout.decode().splitlines()):
        found[workload, name].append(float(value))
    rows = {title: [statistics.median(found[key, name]) * 1e3 for name in jars] for key, title in WORKLOADS.items()}
    rows["From starting Java to the first result, s"] = [
        statistics.median(first_result([*java(name), "first", model, name]) for _ in range(_STARTS)) for name in jars
    ]
    ours, theirs = (sum(jar.stat().st_size for jar in each) / 1e6 for each in jars.values())
    bundled = sum(jar.stat().st_size for jar in jars["peer"] if "minilm" in jar.name) / 1e6
    rows["Jars without the model, MB"] = [ours, theirs - bundled]
    rows["Jars and the model, MB"] = [ours + model.stat().st_size / 1e6, theirs]
    print("| | jgraph | LangChain4j's own | Ratio |\n|---|---|---|---|")
    for title, (a, b) in rows.items():
        print(f"| {title} | {a:,.2f} | {b:,.2f} | {a / b:.2f} |")
    print(f"\nThe least cosine between their vectors is {min(min(found[key, 'cosine']) for key in WORKLOADS):.7f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=Path, help="Default: hf:Xenova/all-MiniLM-L6-v2, compiled now.")
    parser.add_argument("--jdk", type=Path, default=machine.java_home())
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = flags.model or Path(folder, "minilm.jgm")
        if not flags.model:
            jg.compile(jg.load("hf:Xenova/all-MiniLM-L6-v2")).save(model)
        measure(model, Path(folder), flags.jdk)


if __name__ == "__main__":
    main()
