import contextlib
import itertools
import os
import sys
import tracemalloc

import numpy as np
import pytest
from google.protobuf import text_format
from processes import JAR, run

import jgraph as jg
from jgraph import ops
from jgraph.graph.building import apply
from jgraph.protos.graph_pb2 import GraphDef

MILLION = 10**6


@pytest.fixture(autouse=True)
def usual_limits():
    frames = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    yield
    jg.limits.configure(**dict.fromkeys(jg.limits.Limits._fields))
    sys.setrecursionlimit(frames)


@contextlib.contextmanager
def refused(limit, also=""):
    """By name, and with little allocated."""
    tracemalloc.start()
    try:
        with pytest.raises(jg.ResourceExhaustedError, match=f"the limit '{limit}' of{also}"):
            yield
        assert tracemalloc.get_traced_memory()[1] < 30 * MILLION
    finally:
        tracemalloc.stop()


def imported(data):
    g = jg.Graph()
    g.import_graph_def(data)
    return g


def test_limits_are_read_and_set():
    jg.limits.configure(rank=3)
    assert jg.limits.current() == jg.limits.Limits(rank=3)
    for wrong in ({"rank": 0}, {"rank": 2.0}, {"nodes": 1, "ranks": 2}):
        with pytest.raises(jg.InvalidArgumentError, match="rank"):
            jg.limits.configure(**wrong)
    jg.limits.configure(rank=None)
    assert jg.limits.current() == jg.limits.Limits()


def test_the_environment_sets_limits(monkeypatch):
    monkeypatch.setenv("JGRAPH_MAX_NODES", " 007")
    monkeypatch.setenv("JGRAPH_MAX_RANK", "5")
    jg.limits.configure(rank=3)
    assert jg.limits.current() == jg.limits.Limits(nodes=7, rank=3)
    monkeypatch.setenv("JGRAPH_MAX_NODES", "1e6")
    jg.limits.configure()
    with pytest.raises(jg.InvalidArgumentError, match="JGRAPH_MAX_NODES must be a positive whole number"):
        jg.limits.current()


def test_java_has_the_same_defaults():
    java = jg.jvm.machine.java_class("dev.jgraph.engine.core.Limits").configured()
    assert java.equals(jg.runtime.engines.jvm_engine._java_limits())


def test_a_small_constant_that_claims_a_huge_size(engine):
    tensor = "dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } float_val: [1, 2]"
    attrs = (
        f'attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }}'
    )
    data = text_format.Parse(f'node {{ name: "c" op: "Const" {attrs} }}', GraphDef()).SerializeToString()
    assert len(data) < 100
    session = jg.Session(imported(data), engine=engine)
    with refused("tensor_bytes"):
        session.run("c")


HUGE = {
    "fill": lambda n, row: ops.fill([n, n], 1.0),
    "fill of a known shape": lambda n, row: ops.fill([MILLION, MILLION], row[0]),
    "broadcast": lambda n, row: ops.broadcast_to(row, [n, n]),
    "outer sum": lambda n, row: row[:, None] + row,
    "outer comparison": lambda n, row: row[:, None] < row,
    "outer choice": lambda n, row: ops.where(row[:, None] > 0.0, row, 0.0),
    "outer product": lambda n, row: row[:, None] @ row[None],
    "padding": lambda n, row: ops.pad(row[None], [[n, 0], [0, 0]]),
    "gather": lambda n, row: ops.gather(row[None], ops.zeros_like(ops.cast(row, "int32"))),
    "unset items": lambda n, row: apply(
        "TensorListStack",
        apply("TensorListReserve", [MILLION], n // 100, element_dtype="float32"),
        [MILLION],
        element_dtype="float32",
    ),
}


@pytest.mark.parametrize("build", HUGE.values(), ids=HUGE)
def test_a_huge_tensor_at_run_time(engine, build):
    g = jg.Graph()
    n, row = g.placeholder("int32", []), g.placeholder("float32", [None])
    session, y, feeds = jg.Session(g, engine=engine), build(n, row), {n: MILLION, row: np.ones(MILLION, "float32")}
    with refused("tensor_bytes", also=r"|the limit of \d+ elements" * (engine == "jvm")):
        session.run(y, feeds)
    assert session.run(n + 1, {n: 1}) == 2


def test_a_static_size_beyond_java_is_not_called_damage(engine):
    g = jg.Graph()
    x = g.placeholder("float32", [])
    with pytest.raises(jg.ResourceExhaustedError, match="limit"):
        jg.Session(g, engine=engine).run(ops.fill(np.array([10**12]), x), {x: 1})


def for_ever(g, start, step):
    return g.while_loop([start, 0], lambda _, v: v[1] >= 0, lambda _, v: [step(v[0], v[1]), v[1] + 1])[0]


def test_a_string_that_grows_for_ever(engine):
    jg.limits.configure(tensor_bytes=MILLION)
    g = jg.Graph()
    session, y = jg.Session(g, engine=engine), for_ever(g, g.constant("ab"), lambda text, _: text + text)
    with refused("tensor_bytes"):
        session.run(y)


@pytest.mark.parametrize("size", [1, 10_000])
def test_a_list_that_grows_for_ever(engine, size):
    jg.limits.configure(run_bytes=200_000)
    g = jg.Graph()
    empty = apply("EmptyTensorList", -1, -1, graph=g, element_dtype="int32")
    items = for_ever(g, empty, lambda items, k: apply("TensorListPushBack", items, np.arange(size, dtype="int32") + k))
    session, y = jg.Session(g, engine=engine), apply("TensorListLength", items)
    with refused("run_bytes"):
        session.run(y, timeout=20)


def test_weights_and_what_a_run_has_dropped_do_not_count(engine):
    jg.limits.configure(run_bytes=100_000)
    g = jg.Graph()
    x, weights = g.placeholder("float32", [1, 300]), np.eye(300, dtype="float32")
    _, y = g.while_loop([0, x], lambda _, v: v[0] < 500, lambda _, v: [v[0] + 1, v[1] @ weights + 1.0])
    assert (jg.Session(g, engine=engine).run(y, {x: np.zeros((1, 300))}) == 500).all()


def chain(count):
    g = jg.Graph()
    y = g.placeholder("float32", [1, 1, 1], name="x")
    for _ in range(count):
        y = ops.tanh(y)
    return g, y


@pytest.mark.parametrize("limit", [{"instructions": 9}, {"rank": 2}], ids=str)
def test_a_program_is_held_to_the_limits(engine, limit, tmp_path):
    g, y = chain(10)
    model = jg.compile(g, feeds=["x"], fetches=[y])
    model.save(tmp_path / "m.jgm")
    session = jg.Session(g, engine=engine)
    jg.limits.configure(**limit)
    for attempt in (
        lambda: session.run(y, {"x": [[[1]]]}),
        lambda: jg.Model.load(tmp_path / "m.jgm", engine=engine),
        lambda: model.save(tmp_path / "other.jgm"),
    ):
        with refused(*limit):
            attempt()


def test_too_many_nodes():
    g, y = chain(10)
    data = g.to_graph_def()
    jg.limits.configure(nodes=11)
    assert len(imported(data).operations()) == 11
    with refused("nodes"):
        y + 1.0
    assert len(g.operations()) == 11
    jg.limits.configure(nodes=10)
    with refused("nodes"):
        imported(data)


def calling(callees):
    """Function k makes the calls `callees[k]`, each on the result of the one before."""
    message, floats = GraphDef(), {"list": {"type": [1]}}

    def call(name, k, source):
        attrs = {"f": {"func": {"name": f"f{k}"}}, "Tin": floats, "Tout": floats}
        return {"name": name, "op": "PartitionedCall", "input": [source], "attr": attrs}

    for k, called in enumerate(callees):
        sources = ["a", *(f"n{j}:output:0" for j in range(len(called)))]
        message.library.function.add(
            signature={
                "name": f"f{k}",
                "input_arg": [{"name": "a", "type": 1}],
                "output_arg": [{"name": "r", "type": 1}],
            },
            node_def=[call(f"n{j}", callee, sources[j]) for j, callee in enumerate(called)],
            ret={"r": sources[-1]},
        )
    message.node.add(name="x", op="Placeholder", attr={"dtype": {"type": 1}})
    message.node.add(**call("y", 0, "x"))
    return imported(message.SerializeToString())


CALLS = {
    "recursive": ([[0]], "nesting"),
    "recursive by turns": ([[1, 1], [0, 0]], "nesting"),
    "one too deep": ([*([k + 1] for k in range(100)), []], "nesting"),
    "far too deep": ([*([k + 1] for k in range(1200)), []], "nesting"),
    "each twice": ([*([k + 1] * 2 for k in range(60)), []], "nodes"),
}


@pytest.mark.parametrize(("callees", "limit"), CALLS.values(), ids=CALLS)
def test_calls_without_end(callees, limit):
    g = calling(callees)
    x, y = g.output("x"), g.output("y")
    assert y.shape is None
    for attempt in (lambda: jg.compile(g, feeds=[x], fetches=[y]), lambda: g.add_gradients([y], [x])):
        with refused(limit):
            attempt()
    assert imported(jg.optimize(g, feeds=[x], fetches=[y]).to_graph_def()).output("y").dtype == "float32"


def test_a_cycle():
    node = 'node {{ name: "{}" op: "Neg" input: "{}" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}'
    g = imported(node.format("a", "b") + node.format("b", "a"))
    with pytest.raises(jg.InvalidArgumentError, match="cycle"):
        jg.compile(g, fetches=["a"])


def nest(depth, kinds):
    """Twice x, from the inside of so many loops and branches."""
    g, kinds = jg.Graph(), list(itertools.islice(itertools.cycle(kinds), depth))

    def level(x, k):
        if k == depth:
            return x * 2.0
        if kinds[k] == "branch":
            return g.cond(x > 0.0, lambda _: [level(x, k + 1)], lambda _: [x])[0]
        return g.while_loop([x], lambda _, v: v[0] < 2.0, lambda _, v: [level(v[0], k + 1)])[0]

    ops.identity(level(g.placeholder("float32", [], name="x"), 0), name="y")
    return g


def check_everywhere(g, fetches, expected):
    model = jg.compile(imported(g.to_graph_def()), feeds=["x"], fetches=fetches)
    data = b"".join(jg.program.writer.write(model.program))
    for engine in ("numpy", "jvm"):
        sys.setrecursionlimit(1000)
        assert list(jg.Model.load(data, engine=engine).run({"x": 1.5}).values()) == expected


def test_calls_nest_as_deeply_as_the_limit():
    g = calling([*([k + 1] for k in range(99)), []])
    (slope,) = g.add_gradients([g.output("y")], [g.output("x")])
    check_everywhere(jg.optimize(g, feeds=["x"], fetches=["y", slope]), ["y", slope.name], [1.5, 1])


@pytest.mark.slow
def test_loops_and_branches_nest_as_deeply_as_the_limit():
    g = nest(100, ["loop", "branch"])
    sys.setrecursionlimit(1000)
    check_everywhere(jg.optimize(g, feeds=["x"], fetches=["y"]), ["y"], [3])
    g = imported(g.to_graph_def())
    sys.setrecursionlimit(1000)
    (slope,) = g.add_gradients([g.output("y")], [g.output("x")])
    check_everywhere(g, ["y", slope.name], [3, 2])


def test_the_tapes_of_nested_loops_do_not_double_the_work_at_each_level():
    g = nest(34, ["loop"])
    (slope,) = g.add_gradients([g.output("y")], [g.output("x")])
    assert jg.Session(g, engine="numpy").run(slope, {"x": 1.5}) == 2


def test_one_level_too_many(engine):
    g = nest(4, ["loop", "branch"])
    data = b"".join(jg.program.writer.write(jg.compile(g, feeds=["x"], fetches=["y"]).program))
    session = jg.Session(nest(4, ["loop", "branch"]), engine=engine)
    jg.limits.configure(nesting=3)
    for attempt in (
        lambda: nest(4, ["loop"]),
        lambda: session.run("y", {"x": 1}),
        lambda: jg.Model.load(data, engine=engine),
    ):
        with refused("nesting"):
            attempt()


def nested_messages(repeats):
    """Text, and bytes, that nest 3 + 3 * repeats deep."""
    opening, closing = 'func { attr { key: "}#" value { # }\n' * repeats, "}}}" * repeats
    text = f'node {{ name: "n" op: "Other" attr {{ key: "k" value {{ {opening} i: 1 {closing} }} }} }}'

    def field(number, content):
        size = bytes([len(content) & 0x7F | 0x80, len(content) >> 7 & 0x7F | 0x80, len(content) >> 14])
        return bytes([number << 3 | 2]) + size + content

    value = b"\x18\x01"
    for _ in range(repeats):
        value = field(10, field(2, field(2, value)))
    return text, field(1, field(1, b"n") + field(5, field(2, value)))


@pytest.mark.parametrize("form", [0, 1], ids=["text", "binary"])
def test_nested_messages(form):
    assert imported(nested_messages(32)[form]).operation("n")
    for repeats in (33, 2000):
        with refused("message_nesting"):
            imported(nested_messages(repeats)[form])
    jg.limits.configure(message_nesting=9)
    assert imported(nested_messages(2)[form]).operation("n")
    with refused("message_nesting"):
        imported(nested_messages(3)[form])


def test_a_graph_def_over_2_gib():
    g = jg.Graph()
    for k in range(3):
        value = np.array(k, "float32")
        value.flags.writeable = False
        g.constant(np.broadcast_to(value, [1 << 14, 1 << 14]))
    with pytest.raises(jg.ResourceExhaustedError, match="too large for a GraphDef, whose limit is 2 GiB"):
        g.to_graph_def()
    with pytest.raises(jg.ResourceExhaustedError, match="limit of 2 GiB"):
        jg.Graph().import_graph_def(bytes(2**31))


LARGE_IN_PYTHON = """
import sys, jgraph as jg
jg.jvm.start(options=["-Xmx5500m"])
print(int(jg.Model.load("large.jgm", engine=sys.argv[1]).run({"k": (1 << 27) - 1})["y"]))
"""
LARGE_IN_JAVA = """
import dev.jgraph.*;
public class Main {
  public static void main(String[] args) {
    Model model = Model.load(java.nio.file.Path.of("large.jgm"));
    System.out.println((int) model.run(java.util.Map.of("k", Tensor.create((1 << 27) - 1))).get("y").floatValue());
  }
}
"""


@pytest.mark.long
def test_weights_over_2_gib(tmp_path):
    if os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") < 12 << 30:
        pytest.skip("It needs 12 GiB of memory")
    g = jg.Graph()
    y, k = 0.0, g.placeholder("int32", [], name="k")
    for last, size in ((1, 1 << 27), (20, 1 << 27), (300, 1 << 27), (4000, 1 << 27), (50_000, 1000)):
        weights = np.zeros(size, "float32")
        weights[-1], weights.flags.writeable = last, False
        y += ops.gather(weights, ops.minimum(k, size - 1))
    try:
        jg.compile(g, feeds={"k": k}, fetches={"y": y}).save(tmp_path / "large.jgm")
        assert (tmp_path / "large.jgm").stat().st_size > 2**31
        (tmp_path / "Main.java").write_text(LARGE_IN_JAVA)
        for command in (
            [sys.executable, "-c", LARGE_IN_PYTHON, "numpy"],
            [sys.executable, "-c", LARGE_IN_PYTHON, "jvm"],
            ["java", "-Xmx3g", "-cp", JAR, "Main.java"],
        ):
            assert run(*command, cwd=tmp_path).stdout.split() == ["54321"]
    finally:
        (tmp_path / "large.jgm").unlink(missing_ok=True)
