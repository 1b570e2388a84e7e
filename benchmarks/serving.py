"""Measures what matters in a server, in plain JVMs with only jgraph's jar, and prints it as Markdown.

    python benchmarks/serving.py --startup mlp_1 mobilenet_v2 --swap mlp_1 mobilenet_v2 \\
        --warm mlp_1 mobilenet_v2 --heap resnet50 --within CASES_FOLDER

Each flag takes case folders, which speed.py describes.

  --startup  The time from starting `java` to the first result, which is checked. Then the time of a run in the
             sixth second, over that in the last two. The Model has its default options.
  --swap     One caller sends batches of random sizes, while freshly loaded and warmed-up Models are swapped in.
             A batch is the case's feeds, repeated along the first axis.
  --warm     The bytes that a warm run allocates, the runs a second of one and two callers that share a Model of
             one thread, and the cores that a process keeps busy with `threads` at 1 and 2.
  --shapes   On a warm Model, the first run of a batch size that it has not seen, over a later run of that size.
             The sizes are the next 300 after the case's own, whose rows are repeated to fill them.
  --heap     The smallest -Xmx in which the model loads and runs, for one caller and for several that share it,
             over the size of the .jgm file, which is nearly all weights.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import preparing
from cases import Case, read_tensors, write_tensors
from workers import installed_jdks, java_version

from jgraph.jvm import machine

Row = dict[str, Any]
_PROGRAMS = ("Startup", "Serving", "Swapping", "NewShapes")
_NEW_SHAPES = 300
_STARTS = 10
_EARLY, _STEADY_SECONDS = (5, 6), 2
_OUT_OF_MEMORY = 3  # the exit status of -XX:+ExitOnOutOfMemoryError
_HEAP_PRECISION = 0.04
_MIB = 1 << 20


class Subject:
    """A compiled case, and the programs that measure it."""

    def __init__(self, case: Case, flags: argparse.Namespace) -> None:
        self.case, self.flags = case, flags
        self.model = preparing.model_file(case, flags.work, ".jgm")
        self.feeds = preparing.case_folder(case, flags.work) / "feeds"

    def command(self, program: str, *arguments: object, options: tuple[str, ...] = ()) -> list[str]:
        class_path = os.pathsep.join([str(machine.jar_path()), str(self.flags.work / "classes")])
        java = [
            self.flags.jdk / "bin" / "java",
            *machine.runtime_options(self.flags.jdk),
            *self.flags.java_option,
            *options,
        ]
        return list(map(str, [*java, "-cp", class_path, f"dev.jgraph.benchmarks.{program}", self.model, *arguments]))

    def lines(self, program: str, *arguments: object, options: tuple[str, ...] = ()) -> list[list[str]]:
        done = subprocess.run(self.command(program, *arguments, options=options), capture_output=True, text=True)
        if done.returncode == _OUT_OF_MEMORY:
            raise MemoryError
        if done.returncode:
            sys.exit(f"{program} failed on {self.case.name}:\n{done.stdout}{done.stderr}")
        return [line.split() for line in done.stdout.splitlines()]


def started(subject: Subject, seconds: float) -> tuple[float, np.ndarray]:
    """The seconds to the first result, and rows of the seconds since the start and the runs so far."""
    with tempfile.TemporaryDirectory() as results, tempfile.TemporaryFile("w+") as log:
        command, start = subject.command("Startup", subject.feeds, results, seconds), time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as java:
            java.stdout.readline()
            first = time.perf_counter() - start
            progress = [line.split() for line in java.stdout]
        if java.returncode:
            log.seek(0)
            sys.exit(f"Startup failed on {subject.case.name}:\n{log.read()}")
        if fault := subject.case.fault(read_tensors(Path(results))):
            sys.exit(f"The first result of {subject.case.name} is wrong: {fault}.")
    return first, np.array([(first, 0), *((first + int(nanos) / 1e9, int(runs)) for nanos, runs in progress)])


def startup(subject: Subject) -> Iterator[Row]:
    firsts = [started(subject, 0)[0] for _ in range(_STARTS)]
    moments, runs = started(subject, subject.flags.steady_after + _STEADY_SECONDS)[1].T

    def seconds_a_run(start: float, end: float) -> float:
        return (end - start) / np.diff(np.interp([start, end], moments, runs)).item()

    early, steady = seconds_a_run(*_EARLY), seconds_a_run(moments[-1] - _STEADY_SECONDS, moments[-1])
    yield {
        f"First result, s (median of {_STARTS})": statistics.median(firsts),
        "Slowest start, s": max(firsts),
        f"Run after {_EARLY[0]} s, µs": early * 1e6,
        "Steady run, µs": steady * 1e6,
        "Over steady": early / steady,
    }


def swap(subject: Subject) -> Iterator[Row]:
    flags, feeds = subject.flags, subject.case.feeds()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in flags.batches]
        for folder, size in zip(folders, flags.batches, strict=True):
            write_tensors(folder, {name: np.concatenate([x] * size) if x.ndim else x for name, x in feeds.items()})
        (swaps,), *lines = subject.lines("Swapping", flags.warm_up, flags.swap_seconds, *folders)
    if not int(swaps):
        sys.exit(f"No {subject.case.name} was swapped in within {flags.swap_seconds} s. Raise --swap-seconds.")
    for size, (count, median, p99) in zip(flags.batches, (map(int, line) for line in lines), strict=True):
        times = {"Median, µs": median / 1e3, "p99, µs": p99 / 1e3, "p99 over median": p99 / median} if count else {}
        yield {"Batch": size, "Swaps": int(swaps), "Runs": count, **times}


def warm(subject: Subject) -> Iterator[Row]:
    lines = subject.lines("Serving", subject.feeds, "warm", subject.flags.warm_up, subject.flags.seconds)
    found = {name: float(value) for name, value in lines}
    yield {
        "Bytes allocated by a run": round(found["allocated_bytes"]),
        "Bytes of outputs": round(found["output_bytes"]),
        "Runs a second, 1 caller": found["runs_a_second_1_caller"],
        "Runs a second, 2 callers": found["runs_a_second_2_callers"],
        "Cores used, threads=1": found["cores_used_1_thread"],
        "Cores used, threads=2": found["cores_used_2_threads"],
    }


def shapes(subject: Subject) -> Iterator[Row]:
    nanos = np.array(subject.lines("NewShapes", subject.feeds, subject.flags.warm_up, _NEW_SHAPES), float)
    first, again = nanos.T
    yield {
        "New shape, µs": np.median(first) / 1e3,
        "Known shape, µs": np.median(again) / 1e3,
        "Over known, median": np.median(first / again),
        "Over known, first 20": np.median((first / again)[:20]),
    }


def heap(subject: Subject) -> Iterator[Row]:
    weights = subject.model.stat().st_size / _MIB
    too_small = max(int(weights), 4)
    for callers in sorted(subject.flags.callers):
        # More callers need no less, so each search starts where the last one ended.
        enough, kept, step = None, 0.0, max(too_small * (_HEAP_PRECISION if callers > 1 else 1), 1)
        while enough is None or enough - too_small > max(enough * _HEAP_PRECISION, 1):
            size = int(too_small + step) if enough is None else (too_small + enough) // 2
            options = (f"-Xmx{size}m", "-XX:+ExitOnOutOfMemoryError")
            try:
                ((_, kept_bytes),) = subject.lines("Serving", subject.feeds, "fit", callers, options=options)
                enough, kept = size, float(kept_bytes) / _MIB
            except MemoryError:
                too_small, step = size, step * 2
        yield {
            "Callers": callers,
            "Weights, MiB": weights,
            "Smallest heap, MiB": enough,
            "Over weights": enough / weights,
            "Live between runs, MiB": kept,
        }


def table(name: str, rows: list[Row]) -> str:
    def shown(value: object) -> str:
        if isinstance(value, str):
            return value
        return f"{value:,.2f}" if isinstance(value, float) and value < 100 else f"{value:,.0f}"

    columns = list({column: None for row in rows for column in row})
    lines = [[name, *columns[1:]], ["---", *["--:"] * (len(columns) - 1)]]
    lines += [[shown(row.get(column, "")) for column in columns] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def compile_programs(flags: argparse.Namespace) -> None:
    sources = [preparing.JAVA_SOURCES / "dev" / "jgraph" / "benchmarks" / f"{name}.java" for name in _PROGRAMS]
    paths = ["-cp", machine.jar_path(), "-sourcepath", preparing.JAVA_SOURCES, "-d", flags.work / "classes"]
    subprocess.run([flags.jdk / "bin" / "javac", "--release", "17", "-Xlint:all", *paths, *sources], check=True)


def main() -> None:
    measures = {measure.__name__: measure for measure in (startup, swap, warm, shapes, heap)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    for name in measures:
        add(f"--{name}", nargs="+", type=Path, default=[], metavar="CASE")
    add("--within", type=Path, default=Path(), metavar="FOLDER", help="where the cases are")
    add("--jdk", type=Path, help="default: the newest")
    add("--java-option", action="append", default=[], help="repeatable, as --java-option=-XX:+UseSerialGC")
    add("--steady-after", type=float, default=10, metavar="SECONDS", help="for --startup (10)")
    add("--batches", nargs="+", type=int, default=[1, 2, 3, 4], metavar="N", help="for --swap (1 2 3 4)")
    add("--swap-seconds", type=float, default=10, metavar="SECONDS", help="for --swap (10)")
    add("--warm-up", type=float, default=4, metavar="SECONDS", help="for --swap, --warm and --shapes (4)")
    add("--seconds", type=float, default=1.5, help="of each measure of --warm (1.5)")
    add("--callers", nargs="+", type=int, default=[1, 4], metavar="N", help="for --heap (1 4)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add("--work", type=Path, default=preparing.WORK, metavar="FOLDER", help="keeps compiled models")
    flags = parser.parse_args()
    folders = {name: [flags.within / case for case in getattr(flags, name)] for name in measures}
    if not any(folders.values()):
        parser.error("name cases with --startup, --swap, --warm, --shapes or --heap")
    if strays := [folder for each in folders.values() for folder in each if not (folder / "case.json").is_file()]:
        parser.error(f"{strays[0]} has no case.json")
    if flags.steady_after < _EARLY[1]:
        parser.error(f"--steady-after must be at least {_EARLY[1]}")
    flags.jdk = flags.jdk or installed_jdks()[0]
    results: dict[str, Any] = {"jdk": java_version(flags.jdk), "java_options": flags.java_option}
    compile_programs(flags)
    try:
        subjects = {name: [Subject(Case(folder), flags) for folder in each] for name, each in folders.items() if each}
    except preparing.UnavailableError as error:
        sys.exit(str(error))
    for name, chosen in subjects.items():
        results[name] = [{"Case": subject.case.name, **row} for subject in chosen for row in measures[name](subject)]
        print(table(f"{name.capitalize()}, JDK {results['jdk']}", results[name]), flush=True)
        if flags.json:
            flags.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
