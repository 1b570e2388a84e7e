"""Times case folders on jgraph and its peers, checks every result, and prints the ratios as Markdown.

    python benchmarks/speed.py CASE_FOLDER... --threads 1 2 --json speed.json

In a case folder, case.json names a TensorFlow or ONNX `model`, its `feeds` and its `fetches`. feeds.npz has in0, in1
and so on, and expected.npz has out0 and so on. A result must be within the case's `tolerance`, or reach its `cosine`.
XLA takes functional.pb where there is one. An ONNX model's only peer is ONNX Runtime.
Install the peers with `pip install -e '.[bench]'`. Gradle fetches those of Java on first use.

Each contender has a process of its own, which on Linux is pinned to as many cores as it may have threads. After a
warm-up they take turns, while the others are suspended. A time is the median over the turns of the mean in a turn,
which in Java is one iteration of JMH. Results are checked before and after. A peer that cannot run a case is listed
with its reason. The exit status is 1 if jgraph fails or is wrong.
"""

import argparse
import contextlib
import json
import platform
import queue
import signal
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import contenders
import preparing
from cases import Case
from contenders import Contender
from preparing import UnavailableError
from workers import CAN_PIN, CORES, Worker, installed_jdks

_WARMING_TURN = 0.5
_QUIET_JIT = 0.1  # the share of a turn that it may still work for
_LONGEST_WARM_UP = 4  # times the least
_BASES = {
    "fastest peer from Python": lambda row: row["runtime"] != "jgraph" and row["language"] == "Python",
    "fastest peer": lambda row: row["runtime"] != "jgraph",
    "TensorFlow Session": lambda row: row["contender"] == "tensorflow",
}


@dataclass
class Trial:
    """One contender on one case."""

    contender: Contender
    case: Case
    worker: Worker | None = None
    turns: list[float] = field(default_factory=list)
    failure: str | None = None
    fault: str | None = None
    is_warm: bool = False

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self.failure = str(error)

    def check(self, when: str) -> None:
        if not self.fault and (fault := self.case.fault(self.worker.results())):
            self.fault = f"{when}, {fault}"

    def warm_up(self, least: float) -> None:
        start, compiled = time.monotonic(), 0.0
        while not self.is_warm and (before := time.monotonic()) - start < least * _LONGEST_WARM_UP:
            _, compiling = self.worker.time(_WARMING_TURN)
            now = time.monotonic()
            # Where there is no JIT, the first runs are all that it takes.
            is_quiet = now - start >= least and compiling - compiled < _QUIET_JIT * (now - before)
            self.is_warm, compiled = is_quiet or not compiling, compiling

    def row(self, threads: int) -> dict[str, Any]:
        who = self.contender
        return {
            "case": self.case.name,
            "threads": threads,
            "contender": who.key,
            "runtime": who.runtime,
            "language": who.language,
            "variant": who.variant,
            "title": who.title,
            "seconds": None if self.failure else statistics.median(self.turns),
            "turns": self.turns,
            "warm": self.is_warm,
            "failure": self.failure,
            "fault": self.fault,
        }


def get_ready(trials: list[Trial], threads: int, flags: argparse.Namespace) -> None:
    """Nothing is timed yet, so every core is put to use."""
    free: queue.SimpleQueue[list[int]] = queue.SimpleQueue()
    for first in range(len(CORES)):
        free.put((CORES * 2)[first : first + threads])

    def start(trial: Trial) -> None:
        cores = free.get()
        try:
            with trial.attempt():
                trial.worker = trial.contender.start(trial.case, flags.work, cores)
                trial.check("in the first run")
                trial.warm_up(flags.warm_up if trial.contender.runtime == "jgraph" else flags.warm_up / 2)
                trial.worker.pin(CORES[-threads:])
        finally:
            free.put(cores)

    with ThreadPoolExecutor(len(CORES)) as pool:
        list(pool.map(start, reversed(trials)))  # the slowest to warm go first


def compare(case: Case, everyone: list[Contender], threads: int, flags: argparse.Namespace) -> list[dict[str, Any]]:
    trials = [Trial(contender, case) for contender in everyone if contender.takes(case)]
    try:
        get_ready(trials, threads, flags)
        for _ in range(flags.rounds):
            for trial in (each for each in trials if not each.failure):
                with trial.attempt():
                    trial.turns.append(trial.worker.time(flags.turn)[0])
        for trial in (each for each in trials if not each.failure):
            with trial.attempt():
                trial.check("in the last run")
    finally:
        for trial in trials:
            if trial.worker:
                trial.worker.close()
    rows = [trial.row(threads) for trial in trials]
    timed = [row for row in rows if row["seconds"]]
    bases = {name: [row["seconds"] for row in timed if is_base(row)] for name, is_base in _BASES.items()}
    for row in rows:
        row["ratios"] = {name: row["seconds"] / min(times) for name, times in bases.items() if times and row["seconds"]}
    return rows


def table(rows: list[dict[str, Any]]) -> str:
    heading = f"{rows[0]['case']}, {rows[0]['threads']} thread{'s' * (rows[0]['threads'] > 1)}"
    lines = [[heading, "µs", "Spread", *(f"Over {name}" for name in _BASES)], ["---", *["--:"] * (2 + len(_BASES))]]
    notes = []
    for row in rows:
        if row["failure"]:
            notes.append(f"- {row['title']} did not run: {row['failure']}")
            continue
        if row["fault"]:
            notes.append(f"- {row['title']} is WRONG: {row['fault']}.")
        if not row["warm"]:
            notes.append(f"- {row['title']} was still compiling when its warm-up ended.")
        low, high = statistics.quantiles(row["turns"], method="inclusive")[::2] if row["turns"][1:] else (0, 0)
        ratios = [f"{row['ratios'][name]:.3g}" if name in row["ratios"] else "" for name in _BASES]
        title = row["title"] + " (WRONG)" * bool(row["fault"])
        lines.append([title, f"{row['seconds'] * 1e6:,.1f}", f"{(high - low) / row['seconds']:.0%}", *ratios])
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", *notes, *[""] * bool(notes)])


def setting(flags: argparse.Namespace) -> dict[str, Any]:
    versions = {each.name: each.version for each in metadata.distributions()}
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": len(CORES),
        "pinned": CAN_PIN,
        "versions": {k: v for k, v in versions.items() if k.startswith(("jgraph", "tensorflow", "onnxruntime"))},
        **{name: getattr(flags, name) for name in ("warm_up", "rounds", "turn", "java_option")},
    }


def parsed_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("cases", nargs="+", type=Path, metavar="CASE_FOLDER")
    add("--threads", nargs="+", type=int, default=[1], choices=range(1, len(CORES) + 1), metavar="N", help="default: 1")
    add(
        "--contenders",
        nargs="+",
        choices=[*contenders.KEYS, contenders.FUSED],
        default=contenders.KEYS,
        help="default: all but the last",
    )
    add("--variants", nargs="+", choices=contenders.VARIANTS, default=contenders.VARIANTS, help="of jgraph-java")
    add("--jdk", action="append", type=Path, help="repeatable; the first is the main one (default: all, newest first)")
    add("--java-option", action="append", default=[], help="for jgraph's JVMs, as --java-option=-Xmx2g")
    add("--warm-up", type=float, default=3, metavar="SECONDS", help="of jgraph; longer while the JIT is busy (3)")
    add("--rounds", type=int, default=7, help="the turns of each contender (7)")
    add("--turn", type=float, default=0.2, metavar="SECONDS", help="the length of a turn (0.2)")
    add("--json", type=Path, metavar="FILE", help="also write the results here, for chart.py")
    add("--work", type=Path, default=preparing.WORK, metavar="FOLDER", help="keeps converted models")
    add("--prepare", action="store_true", help="only build and convert")
    flags = parser.parse_args()
    if min(flags.warm_up, flags.rounds, flags.turn) <= 0:
        parser.error("--warm-up, --rounds and --turn must be positive")
    if strays := [folder for folder in flags.cases if not (folder / "case.json").is_file()]:
        parser.error(f"{strays[0]} has no case.json")
    return flags


def main() -> int:
    flags = parsed_flags()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no suspended contender is left behind
    cases = [Case(folder) for folder in flags.cases]
    everyone = contenders.chosen(flags.contenders, flags.variants, flags.jdk or installed_jdks(), flags.java_option)
    if any(contender.language == "Java" for contender in everyone):
        preparing.jmh_class_path()
    for case in cases:
        preparing.case_folder(case, flags.work)
        for contender in (each for each in everyone if each.takes(case)):
            with contextlib.suppress(UnavailableError):  # Its trial will say so.
                contender.model(case, flags.work)
    rows = []
    for threads in () if flags.prepare else flags.threads:
        for case in (case for case in cases if any(each.takes(case) for each in everyone)):
            rows += (latest := compare(case, everyone, threads, flags))
            print(table(latest), flush=True)
            if flags.json:
                flags.json.write_text(json.dumps({"setting": setting(flags), "results": rows}, indent=1) + "\n")
    return int(any(row["failure"] or row["fault"] for row in rows if row["runtime"] == "jgraph"))


if __name__ == "__main__":
    sys.exit(main())
