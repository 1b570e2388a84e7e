"""Measures what a Predictor adds to a call, and what Flight Recorder's events cost, in about half a minute.

    python benchmarks/predictor.py CASES_FOLDER/mlp_1

The case, which speed.py describes, must take and give one matrix of floats. Its first row is used.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import Case

import jgraph as jg
from jgraph.jvm import machine

PROGRAM = Path(__file__).parent / "jmh/src/main/java/dev/jgraph/benchmarks/PredictorCost.java"
RECORDER = {
    "Flight Recorder is absent": "--limit-modules=java.base,jdk.management,jdk.incubator.vector",
    "Flight Recorder is off": "--add-modules=jdk.jfr",
    "Flight Recorder records every run": "-XX:StartFlightRecording:maxsize=50m",
}


def main(case: Case) -> None:
    ((feed, rows),), (fetch,) = case.feeds().items(), case.fetches
    tools, jar = machine.java_home() / "bin", machine.jar_path()
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.jgm")
        jg.compile(jg.load(case.model), feeds={"x": feed}, fetches={"y": fetch}).save(model)
        subprocess.run([tools / "javac", "-cp", jar, "-d", folder, PROGRAM], check=True)
        for title, option in RECORDER.items():
            java = [str(tools / "java"), "--add-modules=jdk.incubator.vector", option, "-Xlog:jfr+startup=off"]
            program = ["-cp", os.pathsep.join([str(jar), folder]), "dev.jgraph.benchmarks.PredictorCost"]
            print(f"{title}:", flush=True)
            subprocess.run([*java, *program, model, *map(str, rows[0])], check=True, cwd=folder)


if __name__ == "__main__":
    main(Case(Path(sys.argv[1])))
