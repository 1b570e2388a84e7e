"""What a server meets: kills, full disks, races, failed runs, reloads and long hours."""

import os
import re
import resource
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from processes import JAR, ROOT, jdks, run

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import VECTOR_OPTION, java_home

JAVA = java_home() / "bin" / "java"
SAVING = "import sys, jgraph; m = jgraph.Model.load(sys.argv[1], engine='numpy')\nwhile True: m.save(sys.argv[2])"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    run(JAVA.with_name("javac"), "-cp", JAR, "-d", folder, *Path(__file__).parent.glob("*.java"))
    return folder


@pytest.fixture(params=["python", "java"])
def saving(request, classes, tmp_path):
    """A command that saves new.jgm over out/model.jgm for ever."""
    graph = jg.Graph()
    x = graph.placeholder("float32", [])
    jg.compile(graph, feeds=[x], fetches=[x + np.arange(5e6, dtype="f4")]).save(tmp_path / "new.jgm")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "model.jgm").write_bytes(b"the old file")
    in_java = [JAVA, "-cp", os.pathsep.join([JAR, str(classes)]), "Saving"]
    start = in_java if request.param == "java" else [sys.executable, "-c", SAVING]
    return [*start, tmp_path / "new.jgm", tmp_path / "out" / "model.jgm"]


@pytest.mark.slow
def test_a_kill_during_a_save_leaves_a_whole_file(saving):
    *_, new, target = saving
    with subprocess.Popen(saving) as process:
        while len(os.listdir(target.parent)) < 2 and process.poll() is None:
            time.sleep(0.0005)
        process.kill()
    assert process.returncode < 0
    assert target.read_bytes() in (b"the old file", new.read_bytes())


@pytest.mark.slow
def test_a_save_that_runs_out_of_room_leaves_the_old_file(saving):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    failed = subprocess.run(saving, preexec_fn=limit, capture_output=True, text=True, timeout=120, check=False)
    assert f"Cannot write {saving[-1]}: File too large" in failed.stderr
    assert [file.read_bytes() for file in saving[-1].parent.iterdir()] == [b"the old file"]


@pytest.mark.parametrize("kind", ["session", "model"])
def test_close_races_with_run(engine, kind):
    graph = jg.Graph()
    x, calls = graph.placeholder("float32", [None, 40], name="x"), graph.variable(0)
    with graph.control_dependencies([calls.assign_add(1)]):
        y = ops.relu(x @ graph.variable(np.eye(40, dtype="f4") * 2))
    rows = np.arange(400, dtype="f4").reshape(10, 40)
    content = b"".join(jg.program.writer.write(jg.compile(graph, feeds=[x], fetches={"y": y}).program))

    def until_closed(call, started):
        with pytest.raises(jg.FailedPreconditionError, match=r"close\(\) has been called"):
            while True:
                started.set()
                np.testing.assert_array_equal(call(), rows * 2)

    with ThreadPoolExecutor(3) as pool:
        for turn in range(25):
            opened = jg.Session(graph, engine=engine) if kind == "session" else jg.Model.load(content, engine=engine)
            arguments, started = ({"y": y}, {x: rows})[kind == "model" :], threading.Event()
            callers = [
                pool.submit(until_closed, lambda o=opened, a=arguments: o.run(*a)["y"], started) for _ in range(3)
            ]
            started.wait()
            time.sleep(turn / 2000)
            opened.close()
            for caller in callers:
                caller.result(timeout=60)


def test_a_failed_run_leaves_each_variable_whole_and_the_session_usable(engine):
    graph = jg.Graph()
    table, rows = graph.variable(np.zeros((4, 2), "f4")), graph.placeholder("int32", [None])
    update = graph.op_builder("ResourceScatterAdd", "update").add_input(table.handle).add_input(rows)
    update = update.add_input(graph.constant(1.0)).build()
    (endless,) = graph.while_loop(
        [0], lambda _, v: v[0] < 1, lambda _, v: [v[0] * ops.size(table.assign_add(np.ones((4, 2), "f4")))]
    )
    session = jg.Session(graph, engine=engine)
    with pytest.raises(jg.InvalidArgumentError, match="out of range"):
        session.run(update, {rows: [0, 1, 4, 2]})
    assert not session.run(table).any()
    session.run(update, {rows: [0, 1, 2, 3]})
    with pytest.raises(jg.DeadlineExceededError):
        session.run(endless, timeout=0.05)
    (value,) = np.unique(session.run(table))
    session.run(update, {rows: [3]})
    assert session.run(table).tolist() == [[value] * 2] * 3 + [[value + 1] * 2]


@pytest.mark.slow
@pytest.mark.parametrize("jdk", jdks(), ids=lambda home: home.name)
def test_a_class_loader_that_ran_a_model_can_be_unloaded(classes, tmp_path, jdk):
    graph = jg.Graph()
    x = graph.placeholder("float32", [None, None])
    (count,) = graph.while_loop([0], lambda _, v: v[0] < 3_000_000, lambda _, v: [v[0] + 1])
    jg.compile(graph, feeds={"x": x}, fetches={"y": ops.softmax(x @ x), "count": count}).save(tmp_path / "model.jgm")
    printed = run(jdk / "bin" / "java", VECTOR_OPTION, "-cp", classes, "Unloading", JAR, cwd=tmp_path).stdout
    assert printed.splitlines() == [
        "{y=FLOAT tensor with shape [300, 300], count=INT32 tensor with shape []}",
        "unloaded",
    ]


@pytest.mark.slow
def test_mutated_models_give_java_a_result_or_one_of_our_errors(classes, tmp_path):
    """FUZZ_COUNT=100000 makes it a long run."""
    count, mutants = os.environ.get("FUZZ_COUNT", "3000"), tmp_path / "mutants"
    run(sys.executable, ROOT / "tests" / "safety" / "fuzz.py", "jgm", "--count", count, "--write", mutants)
    limits = {"instructions": 20_000, "tensor_bytes": 1 << 20, "run_bytes": 16 << 20}
    command = [JAVA, "-Xmx256m", VECTOR_OPTION, *(f"-Djgraph.max_{name}={most}" for name, most in limits.items())]
    command += ["-cp", os.pathsep.join([JAR, str(classes)]), "FuzzModels"]
    with mutants.open("rb") as stream:
        report = subprocess.run(command, stdin=stream, capture_output=True, text=True, check=False).stdout
    print(report)
    results, errors = map(int, re.fullmatch(r"(\d+) results, (\d+) errors, 0 faults\n", report).groups())
    assert results + errors == int(count)
    assert min(results, errors) > int(count) / 10


def soaked_model(rng):
    def weights(*shape):
        return (rng.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))).astype("f4")

    graph = jg.Graph()
    x = graph.placeholder("float32", [None, 16, 16, 3], name="x")
    maps = ops.max_pool(ops.relu(ops.conv2d(x, weights(3, 3, 3, 32), 1, "SAME")), 2, 2, "VALID")
    hidden, recurrent = ops.tanh(ops.reshape(maps, [-1, 2048]) @ weights(2048, 256)), weights(256, 256)
    _, hidden = graph.while_loop(
        [0, hidden], lambda _, v: v[0] < 3, lambda _, v: [v[0] + 1, ops.tanh(v[1] @ recurrent)]
    )
    return graph, x, ops.softmax(hidden @ weights(256, 10))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_soak_leaves_memory_and_threads_level(classes, tmp_path):
    """SOAK_SECONDS=600 makes it a long one."""
    rng = np.random.default_rng(0)
    images = rng.normal(size=(24, 16, 16, 3)).astype("f4")
    images.tofile(tmp_path / "images")
    for version in range(3):
        graph, x, y = soaked_model(rng)
        jg.compile(graph, feeds={"x": x}, fetches={"y": y}).save(tmp_path / f"{version}.jgm")
        jg.Session(graph, engine="numpy").run(y, {x: images}).tofile(tmp_path / f"{version}.expected")
    heap = ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"]
    command = [JAVA, VECTOR_OPTION, *heap, "-cp", os.pathsep.join([JAR, str(classes)]), "Soak"]
    printed = subprocess.check_output([*command, os.environ.get("SOAK_SECONDS", "15")], cwd=tmp_path, text=True)
    print("runs loads heap resident threads\n" + printed)
    runs, loads, live, resident, threads = np.loadtxt(printed.splitlines()).T
    assert runs[-1] > loads[-1] > 10
    # One model is 2.4 MB, so a leak of each would pass these margins many times over.
    assert live[-3:].min() < live[:5].max() + 8e6
    assert resident[-3:].min() < resident[:5].max() + 32e6
    assert threads[-3:].min() <= threads[:5].max()
