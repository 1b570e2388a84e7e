import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import jgraph as jg
from jgraph import ops
from jgraph.program import writer
from jgraph.protos import program_pb2

FORMAT_1 = Path(__file__).parent.parent / "fixtures" / "format_1.jgm"


def load_in_java(data):
    """Java's own verifier, with no help from Python's."""
    with jg.jvm.machine.translated():
        jg.runtime.engines.jvm_engine.JvmEngine().load_file([data])


@pytest.fixture(params=[lambda data: jg.Model.load(data, engine="numpy"), load_in_java], ids=["python", "java"])
def load(request):
    return request.param


def test_format_1_still_opens(engine):
    model = jg.Model.load(FORMAT_1, engine=engine)
    assert model.metadata == {"about": "format 1 ✓"}
    assert list(model.entry_points) == ["serving_default", "greet", "count"]
    assert model.inputs == {"x": ("float32", (None, 2))}
    results = model.run({"x": [[1, 2], [3, 0]]})
    assert results["dense"].tolist() == [[5.5, 0, 0], [3.5, 0, 2]]
    assert results["running"].tolist() == [[1, 2], [4, 2]]
    assert [model.run({"name": "you"}, entry_point="greet") for _ in range(2)] == [
        {"greeting": b"Hello, you", "calls": calls} for calls in (11, 12)
    ]
    assert jg.Model.load(FORMAT_1, engine=engine).run({"name": ""}, entry_point="greet")["calls"] == 11
    with pytest.raises(jg.DeadlineExceededError):
        model.run({"step": 0}, entry_point="count", timeout=0.01)


def test_bad_calls_name_the_choices():
    model = jg.Model.load(FORMAT_1, engine="numpy")
    with pytest.raises(jg.InvalidArgumentError, match=r"no input 'y'\. It has: x"):
        model.run({"y": 1})
    with pytest.raises(jg.InvalidArgumentError, match="needs a value for: x"):
        model.run({})
    with pytest.raises(jg.NotFoundError, match="serving_default, greet, count"):
        model.run({}, entry_point="other")
    model.close()
    with pytest.raises(jg.FailedPreconditionError, match="close"):
        model.run({"x": [[1, 2]]})


def test_a_sessions_values_are_compiled_and_frozen(engine, tmp_path):
    g = jg.Graph()
    x, w = g.placeholder("float32", [], name="x"), g.variable(1.0)
    (y,) = g.while_loop(
        [x], lambda _, v: v[0] < 10.0, lambda _, v: g.cond(v[0] > 0.0, lambda _: [v[0] * w], lambda _: [w])
    )
    session = jg.Session(g, engine=engine)
    session.run(w.assign(3.0))
    model = jg.compile(session, feeds=[x], fetches={"y": y})
    assert not model.program.initializers
    model.save(tmp_path / "m.jgm")
    assert jg.Model.load(tmp_path / "m.jgm", engine=engine).run({"x:0": 2.0}) == {"y": 18}
    frozen = jg.freeze(session, fetches=[y])
    assert not frozen.variables()
    assert jg.Session(frozen, engine=engine).run(y.name, {"x": 2.0}) == 18


def test_entry_points_share_their_weights(tmp_path):
    g = jg.Graph()
    x = g.placeholder("float32", [None, 100])
    y = x @ np.random.default_rng(0).random((100, 100), "float32")
    signatures = {"a": jg.Signature({"x": x}, {"y": y}), "b": jg.Signature({"x": x}, {"y": ops.tanh(y)})}
    jg.compile(g, signatures=signatures).save(tmp_path / "m.jgm")
    assert 40_000 < (tmp_path / "m.jgm").stat().st_size < 42_000


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "m.jgm"
    path.write_bytes(b"old")

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(jg.ResourceExhaustedError, match=r"m\.jgm"):
        jg.Model.load(FORMAT_1, engine="numpy").save(path)
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("m.jgm", b"old")]


def test_any_changed_or_lost_byte_is_noticed(load):
    data = FORMAT_1.read_bytes()
    for at in [*range(40), *range(40, len(data), 23), len(data) - 1]:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]):
            with pytest.raises((jg.DataLossError, jg.InvalidArgumentError, jg.UnimplementedError)):
                load(damaged)


def test_a_newer_format_says_to_upgrade(load):
    data = FORMAT_1.read_bytes()
    with pytest.raises(jg.UnimplementedError, match=r"version 2.*Upgrade"):
        load(data[:8] + struct.pack("<I", 2) + data[12:])


def rewritten(change):
    """The fixture with its header changed, and a checksum that matches."""
    data = FORMAT_1.read_bytes()
    end = 32 + struct.unpack_from("<Q", data, 16)[0]
    message = program_pb2.Program.FromString(data[32:end])
    change(message, message.entries[2])
    header = message.SerializeToString()
    rest = header + bytes(-(32 + len(header)) % 64) + data[end + -end % 64 :]
    body = struct.pack("<QQ", len(header), 32 + len(rest)) + rest
    return writer.START.pack(writer.MAGIC, 1, zlib.crc32(body)) + body


def loop(entry):
    return entry.subgraphs[0].instructions[0]


FAULTS = {
    "a weight past the end": lambda m, e: setattr(m.weights[0], "offset", 2**63),
    "a weight of another size": lambda m, e: m.weights[0].shape.append(10**12),
    "a weight that is left out": lambda m, e: (
        setattr(m.weights[0], "held", True),
        setattr(m.weights[0], "digest", ""),
    ),
    "an operand that does not exist": lambda m, e: loop(e).operands.__setitem__(0, 999),
    "a use before the definition": lambda m, e: loop(e).operands.__setitem__(0, loop(e).results[0]),
    "a use outside its subgraph": lambda m, e: e.subgraphs[0].results.__setitem__(0, e.subgraphs[2].results[0]),
    "a second definition": lambda m, e: loop(e).results.__setitem__(0, e.subgraphs[0].parameters[0]),
    "a subgraph inside itself": lambda m, e: loop(e).subgraphs.__setitem__(0, 0),
    "a loop with one subgraph": lambda m, e: loop(e).subgraphs.pop(),
    "an origin that does not exist": lambda m, e: setattr(loop(e), "origin", 999),
    "an output with no value": lambda m, e: e.outputs.append("more"),
    "two entries of one name": lambda m, e: setattr(e, "name", "greet"),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_the_structure_is_verified(load, fault):
    load(rewritten(lambda message, entry: None))
    with pytest.raises(jg.DataLossError, match="damaged"):
        load(rewritten(fault))


def test_both_engines_have_every_primitive():
    create = jg.jvm.machine.java_class("dev.jgraph.engine.kernels.Kernels").create
    nothing = jg.jvm.machine.java_class("dev.jgraph.engine.kernels.Attributes")(
        jg.jvm.machine.java_class("java.util.Map").of()
    )

    def is_known(name):
        try:
            with jg.jvm.machine.translated():
                return create(name, nothing) is not None
        except jg.Error as error:
            return "lacks its attribute" in str(error)

    assert {name for name in jg.program.values.PRIMITIVES if not is_known(name)} == {
        "while",
        "case",
        "remote",
        "missing",
    }
