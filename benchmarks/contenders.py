"""jgraph's variants and its peers, and the command that starts each."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import preparing
from cases import Case
from workers import CORES, Worker, java_version

from jgraph.jvm import machine

KEYS = ("jgraph", "tensorflow", "xla", "onnxruntime", "jgraph-java", "tensorflow-java", "onnxruntime-java")
FUSED = "jgraph-fused"  # the model offloaded to ONNX Runtime, which runs only when it is asked for
VARIANTS = ("main", "other-jdks", "128-bit", "no-module")
_TITLES = {"jgraph": "jgraph", "tensorflow": "TensorFlow Session", "xla": "XLA", "onnxruntime": "ONNX Runtime"}
_FORMS = {"xla": ".pb", "onnxruntime": ".onnx", "jgraph-java": ".jgm", "tensorflow-java": ".pb"}


@dataclass(frozen=True)
class Contender:
    key: str
    jdk: Path
    java_options: tuple[str, ...]
    variant: str = "main"
    detail: str = ""

    @property
    def runtime(self) -> str:
        return self.key.partition("-")[0]

    @property
    def language(self) -> str:
        return "Java" if self.key.endswith("-java") else "Python"

    @property
    def title(self) -> str:
        jdk = f", JDK {java_version(self.jdk)}" if self.runtime == "jgraph" else ""
        return f"{_TITLES[self.runtime]} from {self.language}{jdk}{self.detail}"

    def takes(self, case: Case) -> bool:
        return case.model.suffix != ".onnx" or self.runtime not in ("tensorflow", "xla")

    def model(self, case: Case, work: Path) -> Path:
        form = _FORMS.get(self.key) or _FORMS.get(self.runtime)
        return preparing.model_file(case, work, form) if form else case.model

    def start(self, case: Case, work: Path, cores: Sequence[int]) -> Worker:
        arguments = ["fused" if self.key == FUSED else self.runtime, self.model(case, work), len(cores)]
        # On one core a JVM would choose another collector than it does for the machine's users.
        options = [f"-XX:ActiveProcessorCount={len(CORES)}", *self.java_options]
        if self.language == "Python":
            command = [sys.executable, preparing.HERE / "python_worker.py", *arguments, case.folder, *options]
        else:
            class_path = os.pathsep.join([str(machine.jar_path()), preparing.jmh_class_path()])
            command = [self.jdk / "bin" / "java", *options, "--enable-native-access=ALL-UNNAMED", "-cp", class_path]
            command += ["dev.jgraph.benchmarks.Turns", *arguments, preparing.case_folder(case, work) / "feeds"]
            command += case.fetches
        return Worker(command, {"JAVA_HOME": str(self.jdk), "OMP_NUM_THREADS": str(len(cores))}, cores)


def chosen(
    keys: Sequence[str], variants: Sequence[str], jdks: Sequence[Path], options: Sequence[str]
) -> list[Contender]:
    vector, key = (*machine.runtime_options(jdks[0]), *options), "jgraph-java"
    peers = [Contender(each, jdks[0], ()) for each in KEYS if not each.startswith("jgraph")]
    ours = [
        Contender(key, jdks[0], vector),
        *(Contender(key, jdk, vector, "other-jdks") for jdk in jdks[1:]),
        Contender(key, jdks[0], (*vector, "-XX:MaxVectorSize=16"), "128-bit", ", 128-bit vectors"),
        Contender(key, jdks[0], tuple(options), "no-module", ", no Vector API"),
    ]
    fused = Contender(FUSED, jdks[0], tuple(options), "fused", ", fused for ONNX Runtime")
    everyone = [
        *peers,
        fused,
        Contender("jgraph", jdks[0], tuple(options)),
        *(x for x in ours if x.variant in variants),
    ]
    return [each for each in everyone if each.key in keys]
