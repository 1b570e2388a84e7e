"""Random programs give the same on the NumPy engine, the plain Java kernels and the vector kernels of each width.

For a long run, on every JDK that is installed, name the seeds:

    JGRAPH_DIFFERENTIAL_SEEDS=0:5000 pytest -m slow -s tests/differential
"""

import os
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from differential import engines
from differential.comparison import EXACT, SAME_NUMBER, difference, ulps
from differential.programs import trial
from processes import JAR, jdks, run

from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.jvm.machine import java_home
from jgraph.program import dtypes, writer
from jgraph.program.values import PRIMITIVES

FIRST_SEEDS = 20
NEVER_GENERATED = {
    "call_function": "calls outside code",
    "call_pure_function": "calls outside code",
    "remote": "calls an outside executor",
    "missing": "is refused by the compiler, so no engine has it",
}


def checked_primitives(seed):
    body = trial(seed).body
    remove_dead_code(body)
    return {instruction.primitive.name for instruction in body.walk()}


def quick_seeds():
    """The first few, and then each that has a primitive which those before it lack."""
    seeds, lacking = [], set(PRIMITIVES) - set(NEVER_GENERATED)
    for seed in range(1000):
        names = checked_primitives(seed)
        if seed < FIRST_SEEDS or names & lacking:
            seeds.append(seed)
            lacking -= names
        if seed >= FIRST_SEEDS and not lacking:
            break
    return seeds


def test_the_quick_run_checks_a_result_of_every_primitive():
    assert set(PRIMITIVES).difference(*map(checked_primitives, quick_seeds())) == set(NEVER_GENERATED)


@pytest.mark.parametrize(
    ("got", "want", "tolerance"),
    [
        (-0.0, 0.0, EXACT),
        (1 + 2**-23, 1, SAME_NUMBER),
        (1 + 2**-19, 1, ulps(dtypes.float32, 8)),
        (np.nan, 1, ulps(dtypes.float32, 8)),
        (3e38, np.inf, ulps(dtypes.float32, 8)),
        ([1], 1, EXACT),
    ],
)
def test_a_difference_is_noticed(got, want, tolerance):
    got, want = np.array(got, np.float32), np.array(want, np.float32)
    assert difference(got, want, tolerance)
    assert difference(got, got, tolerance) is None


def faults(case, outcomes, expected):
    makers = {value: instruction.origin for instruction in case.body.walk() for value in instruction.results}
    for number, (got, want) in enumerate(zip(outcomes, expected, strict=True)):
        if isinstance(got, str) != isinstance(want, str):
            yield f"run {number}: " + (f"it alone fails: {got}" if isinstance(got, str) else f"NumPy fails: {want}")
        elif not isinstance(got, str):
            for value, *compared in zip(case.body.results, got, want, case.tolerances, strict=True):
                if words := difference(*compared):
                    yield f"run {number}: {makers.get(value, 'An operand')} gives {words}"


def started(stack, homes, classes):
    run(java_home() / "bin" / "javac", "-cp", JAR, "-d", classes, Path(__file__).with_name("RunPrograms.java"))
    jvms = {}
    for home in homes:
        for name, options in engines.CONFIGURATIONS.items():
            jvm = stack.enter_context(closing(engines.PlainJvm(home, options, classes)))
            assert ("Vector API kernels" in jvm.kernels) == bool(options), jvm.kernels
            jvms[f"{home.name}, {name}"] = jvm
    return jvms


@pytest.mark.slow
def test_all_kernels_agree(tmp_path):
    setting = os.environ.get("JGRAPH_DIFFERENTIAL_SEEDS")
    seeds = range(*map(int, setting.split(":"))) if setting else quick_seeds()
    path, found, counts = tmp_path / "model.jgm", [], Counter()
    with ExitStack() as stack:
        jvms = started(stack, jdks() if setting else [java_home()], tmp_path)
        for case in map(trial, seeds):
            path.write_bytes(b"".join(writer.write(case.program)))
            message = engines.request(case, path)
            for jvm in jvms.values():
                jvm.send(message)
            expected = engines.in_process("numpy", case, path)
            # Only Python's own JVM borrows the arrays that it is fed.
            outcomes = {"in process": engines.in_process("jvm", case, path)}
            outcomes |= {name: jvm.receive(case) for name, jvm in jvms.items()}
            wrong = {
                name: fault for name, got in outcomes.items() if (fault := next(faults(case, got, expected), None))
            }
            if wrong:
                found.append(f"Seed {case.seed}, {next(iter(wrong.values()))} [{'; '.join(wrong)}]")
                print(found[-1], flush=True)
            counts.update(programs=1, instructions=len(list(case.body.walk())), runs=len(expected))
            counts.update(refused=sum(isinstance(outcome, str) for outcome in expected))
    print(dict(counts), *(f"{name}: {jvm.kernels}" for name, jvm in jvms.items()), sep="\n")
    assert not found
    assert counts["refused"] < counts["runs"] / 3, "A run that fails compares no numbers."
