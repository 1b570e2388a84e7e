"""Times a model with its weights as floats and in 8 bits, on the JVM engine.

    python benchmarks/quantized.py CASE_FOLDER...

A case is as speed.py describes it. The two models take turns in one JVM, after a warm-up, and a time is the median.
The cosine is the least, over the float results, between those of the two models.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import jgraph as jg

_RUNS_IN_A_TURN = 10  # Only the first finds the other model's weights in the cache.


def cosine(a: Any, b: Any) -> float:
    a, b = (np.ravel(x).astype(np.float64) for x in (a, b))
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def medians(models: list[jg.Model], feeds: dict[str, Any], seconds: float, clock: Callable[[], float]) -> list[float]:
    times: list[list[float]] = [[] for _ in models]
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for model, own in zip(models, times, strict=True):
            for _ in range(_RUNS_IN_A_TURN):
                start = clock()
                model.run(feeds)
                own.append(clock() - start)
    return [statistics.median(own) for own in times]


def compare(folder: Path, threads: int, seconds: float) -> str:
    case = json.loads((folder / "case.json").read_text())
    with np.load(folder / "feeds.npz") as stored:
        feeds = {name: stored[f"in{k}"] for k, name in enumerate(case["feeds"])}
    graph, models, sizes = jg.load(folder / case["model"]), [], []
    for quantize in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / "model.jgm"
            jg.compile(graph, feeds=case["feeds"], fetches=case["fetches"], quantize=quantize).save(file)
            sizes.append(file.stat().st_size / 1e6)
            models.append(jg.Model.load(file, engine="jvm", threads=threads))
    exact, rounded = (model.run(feeds) for model in models)
    least = min(cosine(exact[name], rounded[name]) for name in exact if exact[name].dtype.kind == "f")
    # One thread does all of the work, so its own clock leaves out whatever else the machine is doing.
    clock = time.thread_time if threads == 1 else time.perf_counter
    medians(models, feeds, seconds, clock)
    floats, eight_bits = (1000 * each for each in medians(models, feeds, seconds, clock))
    cells = f"{sizes[0]:.1f} | {sizes[1]:.1f} | {least:.5f} | {floats:.2f} | {eight_bits:.2f}"
    return f"| {folder.name} | {cells} | {eight_bits / floats:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=10, help="of warm-up, and again of timing")
    arguments = parser.parse_args()
    print("| Case | Float MB | 8-bit MB | Cosine | Float ms | 8-bit ms | Ratio |\n|---|---|---|---|---|---|---|")
    for folder in arguments.cases:
        print(compare(folder, arguments.threads, arguments.seconds), flush=True)


if __name__ == "__main__":
    main()
