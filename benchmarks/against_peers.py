"""Times case folders on jgraph and its peers in one run, on one thread, and prints the ratios.

    python benchmarks/against_peers.py CASE_FOLDER... [--jdk HOME]...

A case is a frozen graph with float32 inputs: case.json names its model, feeds and fetches, feeds.npz has
in0, in1 and so on, and expected.npz has out0 and so on. It needs tensorflow-cpu, and for ONNX Runtime,
onnxruntime and tf2onnx. Each result is checked. The contenders take turns, and each time is a median.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import jgraph as jg
from jgraph.jvm import machine

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
ROUNDS, ROUND_SECONDS, WARM_UP_SECONDS = 9, 0.25, 4
Timer = Callable[[float], float]  # the median seconds of a run, over about that many seconds


class Case:
    def __init__(self, folder: Path) -> None:
        spec = json.loads((folder / "case.json").read_text())
        self.model, self.fetches = folder / spec["model"], spec["fetches"]
        self.feeds = dict(zip(spec["feeds"], np.load(folder / "feeds.npz").values(), strict=True))
        self.expected = list(np.load(folder / "expected.npz").values())

    def check(self, results: Any) -> None:
        for got, want in zip(results, self.expected, strict=True):
            np.testing.assert_allclose(np.reshape(got, want.shape), want, rtol=2e-4, atol=2e-4 * np.median(abs(want)))

    def timer(self, run: Callable[[Any, Any], Any]) -> Timer:
        fetches, feeds, clock = self.fetches, self.feeds, time.perf_counter
        self.check(run(fetches, feeds))

        def measure(seconds: float) -> float:
            times, end = [], clock() + seconds
            while (start := clock()) < end:
                run(fetches, feeds)
                times.append(clock() - start)
            return statistics.median(times)

        return measure


def tensorflow(case: Case) -> Timer:
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.GraphDef.FromString(case.model.read_bytes()), name="")
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    return case.timer(tf.Session(graph=graph, config=config).run)


def onnx_runtime(case: Case) -> Timer:
    import onnxruntime
    import tensorflow.compat.v1 as tf
    import tf2onnx

    graph_def = tf.GraphDef.FromString(case.model.read_bytes())
    model, _ = tf2onnx.convert.from_graph_def(graph_def, input_names=list(case.feeds), output_names=case.fetches)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return case.timer(onnxruntime.InferenceSession(model.SerializeToString(), options).run)


def from_python(case: Case) -> Timer:
    return case.timer(jg.Session(jg.load(case.model), engine="jvm", threads=1).run)


def from_java(case: Case, jdk: Path, options: list[str], folder: Path) -> Timer:
    jg.compile(jg.load(case.model), feeds=list(case.feeds), fetches=case.fetches).save(folder / "model.jgm")
    for k, array in enumerate(case.feeds.values()):
        array.tofile(folder / f"in{k}")
    shapes = [",".join(map(str, array.shape)) for array in case.feeds.values()]
    command = [
        jdk / "bin" / "java",
        *options,
        "-cp",
        machine.jar_path(),
        Path(__file__).with_name("TimeModel.java").resolve(),
        *shapes,
    ]
    java = subprocess.Popen(
        list(map(str, command)), cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )

    def measure(seconds: float) -> float:
        assert java.stdin and java.stdout
        print(seconds, file=java.stdin, flush=True)
        return float(java.stdout.readline())

    measure(0)
    case.check([np.fromfile(folder / f"out{k}", want.dtype) for k, want in enumerate(case.expected)])
    return measure


def compare(folder: Path, jdks: list[Path]) -> None:
    case, timers = Case(folder), {}
    with tempfile.TemporaryDirectory() as scratch:
        timers["TensorFlow Session"] = tensorflow(case)
        try:
            timers["ONNX Runtime"] = onnx_runtime(case)
        except ImportError as error:
            print(f"Leaving out ONNX Runtime: {error}")
        peers = list(timers)
        timers["jgraph Session, from Python"] = from_python(case)
        for jdk in jdks:
            timers[f"jgraph Model, {jdk.name}"] = from_java(case, jdk, [machine.VECTOR_OPTION], Path(scratch))
        timers[f"jgraph Model, {jdks[-1].name}, no Vector API"] = from_java(case, jdks[-1], [], Path(scratch))
    for measure in timers.values():
        measure(WARM_UP_SECONDS)
    rounds = [[measure(ROUND_SECONDS) for measure in timers.values()] for _ in range(ROUNDS)]
    times = dict(zip(timers, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    print(
        f"\n| {folder.name} | µs | "
        + " | ".join(f"Ratio to {peer}" for peer in peers)
        + " |\n"
        + "|---" * (2 + len(peers))
        + "|"
    )
    for name, seconds in times.items():
        print(
            f"| {name} | {seconds * 1e6:,.1f} | " + " | ".join(f"{seconds / times[peer]:.2f}" for peer in peers) + " |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--jdk", action="append", type=Path)
    arguments = parser.parse_args()
    for each in arguments.cases:
        compare(each, arguments.jdk or [machine.java_home()])
