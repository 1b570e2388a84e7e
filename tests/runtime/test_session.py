import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops


@pytest.fixture
def g():
    return jg.Graph()


def test_the_forms_of_fetches(g, engine):
    x = g.placeholder("int32", [], name="x")
    y = ops.identity(x + 1, name="y")
    nothing = ops.group(y, name="nothing")
    session = jg.Session(g, engine=engine)
    assert session.engine == engine
    assert isinstance(session.run("y", {"x": 1}), np.ndarray)
    assert session.run([y, "x:0", nothing, "nothing"], {x: 1}) == [2, 1, None, None]
    assert session.run({"a": y}, {x: 5}) == {"a": 6}
    assert session.run(y, {y.op.inputs[0]: 9}) == 9


@pytest.mark.parametrize(
    ("feeds", "error", "message"),
    [
        ({}, jg.InvalidArgumentError, "Feed 'x:0'"),
        ({"x": [1, 2, 3]}, jg.InvalidArgumentError, r"'x:0'.*\[3\], but must be \[2\]"),
        ({"x": [1.5, 2]}, jg.InvalidArgumentError, "exactly as int32"),
        ({"x": ["a", "b"]}, jg.InvalidArgumentError, "exactly as int32"),
        ({"xx": [1, 2]}, jg.NotFoundError, "Did you mean 'x'"),
        ({"x": [1, 2], "x:0": [1, 2]}, jg.InvalidArgumentError, "twice"),
        ({"x": [1, 0]}, jg.InvalidArgumentError, r"'FloorDiv'.*test_session.py.*division by zero"),
    ],
)
def test_bad_feeds(g, engine, feeds, error, message):
    y = 1 // g.placeholder("int32", [2], name="x")
    session = jg.Session(g, engine=engine)
    with pytest.raises(error, match=message):
        session.run(y, feeds)
    assert session.run(y, {"x": [1, 1]}).tolist() == [1, 1]


@pytest.mark.parametrize("dtype", [str(dtype) for dtype in jg.program.dtypes.NUMBERS] + ["bool"])
def test_every_type_crosses_unchanged(g, engine, dtype):
    x = g.placeholder(dtype)
    value = np.array([[0, 1, 100], [127, 5, -3]]).astype(x.dtype).T
    result = jg.Session(g, engine=engine).run(ops.transpose(x), {x: value})
    assert (result.dtype, result.tolist()) == (value.dtype, value.T.tolist())


def test_any_bytes_cross_unchanged(g, engine):
    texts = [b"", b"\0a\0", b"\xff\xfe", b"x" * 100_000]
    x = g.placeholder("string", [None])
    result = jg.Session(g, engine=engine).run(x + g.constant(texts), {x: texts})
    assert result.tolist() == [text * 2 for text in texts]


def test_variables_are_per_session_and_ready_when_added_later(g, engine):
    first, second = jg.Session(g, engine=engine), jg.Session(g, engine=engine)
    first.run(g.constant(0))
    v = g.variable([1.0, 2.0], name="v")
    doubled = g.variable(v * 2.0)
    bump = v.assign_add([1.0, 1.0])
    with g.control_dependencies([bump]):
        after = v * 10.0
    assert first.run(after).tolist() == [20, 30]
    assert [x.tolist() for x in first.run([v, doubled]) + second.run(["v"])] == [[2, 3], [2, 4], [1, 2]]
    assert first.run(v + 1.0, {v: [5.0, 5.0]}).tolist() == [6, 6]


def test_a_variable_keeps_neither_a_fed_array_nor_a_misfit(g, engine):
    v, x = g.variable([0.0]), g.placeholder("float32")
    session, value, assign = jg.Session(g, engine=engine), np.ones(1, "float32"), v.assign(x)
    session.run(assign, {x: value})
    value[0] = 7
    with pytest.raises(jg.InvalidArgumentError, match=r"must be \[1\]"):
        session.run(assign, {x: [1.0, 2.0]})
    assert session.run(v) == [1]


def test_threads_lose_no_update(g, engine):
    count = g.variable(0)
    bump, session = count.assign_add(1), jg.Session(g, engine=engine)
    threads = [threading.Thread(target=lambda: [session.run(bump) for _ in range(100)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert session.run(count) == 400


def test_unsupported_ops_matter_only_when_needed_and_are_all_listed(g, engine):
    g.import_graph_def("""
        node { name: "webp" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
        node { name: "pixels" op: "DecodeWebP" input: "webp" }
        node { name: "other" op: "Mystery" }
        node { name: "y" op: "Add" input: "pixels" input: "other" attr { key: "T" value { type: DT_UINT8 } } }
    """)
    session = jg.Session(g, engine=engine)
    with pytest.raises(jg.UnimplementedError, match=r"(?s)DecodeWebP, Mystery.*feed 'pixels:0'"):
        session.run("y", {"webp": b""})
    assert session.run("y", {"pixels": 1, "other": 2}) == 3


def test_a_closed_session_says_so(g, engine):
    x = g.constant(1)
    with jg.Session(g, engine=engine) as session:
        session.run(x)
    with pytest.raises(jg.FailedPreconditionError, match="close"):
        session.run(x)


def test_a_timeout_ends_an_endless_loop(g, engine):
    step = g.placeholder("int32", [])
    (y,) = g.while_loop([0], lambda _, v: v[0] < 3, lambda _, v: [v[0] + step])
    session = jg.Session(g, engine=engine)
    with pytest.raises(jg.DeadlineExceededError, match=r"timeout of 0\.05 s"):
        session.run(y, {step: 0}, timeout=0.05)
    assert session.run(y, {step: 1}, timeout=60) == 3


INTERRUPTED = """
import sys, jgraph as jg
g = jg.Graph()
step = g.placeholder("int32", [])
(y,) = g.while_loop([0], lambda _, v: v[0] < 3, lambda _, v: [v[0] + step])
session = jg.Session(g, engine=sys.argv[1])
session.run(y, {step: 1})
try:
    print("running", flush=True)
    session.run(y, {step: 0})
except KeyboardInterrupt:
    print("interrupted", session.run(y, {step: 1}), flush=True)
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_ends_an_endless_loop(engine):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-c", INTERRUPTED, engine]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=hear_interrupts) as child:
        try:
            assert child.stdout.readline() == "running\n"
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "interrupted 3\n"
            assert child.returncode == 0
        finally:
            child.kill()


def test_check_numerics_names_the_node_its_line_and_its_trip(g, engine):
    _, y = g.while_loop(
        [0, 20.0], lambda _, v: v[0] < 9, lambda _, v: [v[0] + 1, ops.log(v[1], name="shrink") * 1.0], "loop"
    )
    session = jg.Session(g, engine=engine)
    assert np.isnan(session.run(y))
    with pytest.raises(
        jg.InvalidArgumentError, match=r"'loop/shrink' \(Log, built at .*test_session.py:\d+\).*NaN.*trip 4 .*'loop'"
    ):
        session.run(y, check_numerics=True)


def test_check_numerics_names_a_gradients_forward_op(g, engine):
    x = g.placeholder("float32", [], name="x")
    (slope,) = g.add_gradients([ops.sqrt(ops.square(x, name="square"))], [x])
    session = jg.Session(g, engine=engine)
    with pytest.raises(
        jg.InvalidArgumentError, match=r"for the gradient of 'square' \(Square, .*test_session.py:\d+\)"
    ):
        session.run(slope, {x: 0.0}, check_numerics=True)
    with pytest.raises(jg.InvalidArgumentError, match=r"'x'.*was fed"):
        session.run(slope, {x: np.nan}, check_numerics=True)
    assert session.run(slope, {x: 1.0}, check_numerics=True) == 1


def test_weights_cross_to_the_jvm_once(g, monkeypatch):
    from jgraph.runtime.engines.jvm_engine import JvmEngine

    sizes, load_file = [], JvmEngine.load_file
    monkeypatch.setattr(
        JvmEngine,
        "load_file",
        lambda self, chunks, held: sizes.append(sum(map(len, chunks))) or load_file(self, chunks, held),
    )
    x = g.placeholder("float32", [])
    y = g.constant(np.arange(100_000, dtype="float32")) * x
    session = jg.Session(g, engine="jvm")
    assert session.run(y, {x: 2.0})[-1] == -session.run(-y, {x: 2.0})[-1] == 199_998
    assert sizes[0] > 400_000 > 100 * sizes[1]
