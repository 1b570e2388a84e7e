import contextlib
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import run

import jgraph as jg
from jgraph.bridge import messages
from jgraph.formats.tensorflow.checkpoint import Checkpoint
from jgraph.formats.tensorflow.sorted_table import read_table
from jgraph.formats.tensorflow.source import source_record
from jgraph.program import reader
from jgraph.program.values import PRIMITIVES
from jgraph.runtime.engines.jvm_engine import JvmEngine
from jgraph.runtime.restoring import _Files

HERE = Path(__file__).parent
FUZZ = (sys.executable, HERE / "fuzz.py")
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(HERE)
    import fuzz_others as tables
    import fuzz_programs as programs


@pytest.mark.slow
def test_no_mutated_input_is_a_fault():
    lines = [line.split() for line in run(*FUZZ, "--count", 300).stdout.splitlines()]
    assert [words[0] for words in lines] == ["jgm:", "binary:", "text:", "onnx:", "checkpoint:", "pipeline:", "frames:"]
    assert all(int(words[1]) > 20 and int(words[3]) > 20 and words[5] == "0" for words in lines)


def test_the_seeds_have_every_primitive():
    entries = [entry for data in programs.seeds() for entry in reader.read(data).entries]
    assert {s.primitive.name for entry in entries for s in entry.body.walk()} == set(PRIMITIVES) - programs.LEFT_OUT
    for data in programs.seeds()[4:]:
        programs.check(data)


def load_in_java(data):
    with contextlib.closing(JvmEngine(1)) as engine:
        engine.load_file([data])


def refusal(load, data):
    try:
        load(data)
    except jg.Error as error:
        return error
    return None


@pytest.mark.slow
def test_both_readers_refuse_the_same_files(tmp_path):
    run(*FUZZ, "jgm", "--count", 1000, "--write", tmp_path / "inputs")
    verdicts = []
    with (tmp_path / "inputs").open("rb") as stream:
        while size := stream.read(4):
            data = stream.read(int.from_bytes(size, "big"))
            if b"calls" not in data:  # That model has initializers, which Java's loader also runs.
                ours, theirs = refusal(reader.read, data), refusal(load_in_java, data)
                assert (ours is None) == (theirs is None), ours or theirs
                verdicts.append(ours is None)
    assert 200 < sum(verdicts) < len(verdicts) - 200


def changed(primitive, change):
    """The seed that starts with that primitive, with a change to its header or to that instruction."""
    message, section = next(
        opened
        for opened in map(programs.opened, programs.seeds()[4:])
        if opened[0].entries[0].subgraphs[0].instructions[0].primitive == primitive
    )
    change(message, message.entries[0].subgraphs[0].instructions[0])
    return programs.sealed(message.SerializeToString(), section)


MISREAD = {
    "weights that overlap": lambda m, step: setattr(m.weights[1], "offset", m.weights[0].offset),
    "weights out of order": lambda m, step: setattr(m.weights[0], "offset", m.weights[1].offset + 8),
    "a missing attribute": lambda m, step: step.attributes.pop(),
    "an attribute of another kind": lambda m, step: setattr(step.attributes[0], "real", 1),
    "a size below -1": lambda m, step: m.entries[0].values[-1].shape.append(-2),
    "a size beyond 32 bits": lambda m, step: m.entries[0].values[-1].shape.append(2**31),
    "a number of the wrong wire type": lambda m, step: step.MergeFromString(b"\x35\0\0\0\0"),
    "an origin beyond 32 bits": lambda m, step: setattr(step, "origin", 2**32),
    "an operand beyond 32 bits": lambda m, step: step.operands.__setitem__(0, 2**32 + step.operands[0]),
    "a group": lambda m, step: step.MergeFromString(b"\x7b\x7c"),
}


@pytest.mark.parametrize("change", MISREAD.values(), ids=MISREAD)
@pytest.mark.parametrize("load", [reader.read, load_in_java])
def test_damage_that_a_checksum_does_not_show(load, change):
    with pytest.raises(jg.DataLossError, match="damaged"):
        load(changed("reduce", change))


@pytest.mark.parametrize("load", [reader.read, load_in_java])
def test_a_field_from_a_later_version_is_skipped(load):
    assert refusal(load, changed("reduce", lambda m, step: step.MergeFromString(b"\x78\x01"))) is None


MISFITS = {
    "too many operands": ("negate", lambda m, step: step.operands.append(0)),
    "too few operands": ("reduce", lambda m, step: step.operands.pop()),
    "a float for an axis": ("reduce", lambda m, step: step.operands.__setitem__(1, 0)),
    "a tensor for a list": ("negate", lambda m, step: setattr(step, "primitive", "list_zeros")),
    "a result of another type": ("negate", lambda m, step: setattr(m.entries[0].values[-1], "dtype", 3)),
    "an unknown way to combine": ("reduce", lambda m, step: setattr(step.attributes[0], "text", "mix")),
}


@pytest.mark.parametrize(("primitive", "change"), MISFITS.values(), ids=MISFITS)
def test_the_numpy_engine_checks_types_at_load(primitive, change):
    with pytest.raises(jg.InvalidArgumentError, match="is faulty"):
        jg.Model.load(changed(primitive, change), engine="numpy")


def test_a_compiled_pattern_cannot_match_past_the_end():
    steps, text = np.array([[0, 0, 0, 0], [1, 0, 0, 2]], "int32"), np.array(b"", object)
    with pytest.raises(jg.InvalidArgumentError, match="not valid"):
        PRIMITIVES["regex_replace"].compute(text, text, steps, np.int32([-1, 9]), np.ones(256, bool), groups=0, every=1)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ('op: "_Arg" attr { key: "T" value { type: DT_FLOAT } }', "Feed 'y:0'"),
        ('op: "AddN" attr { key: "T" value { type: DT_FLOAT } } attr { key: "N" value { i: 0 } }', "is empty"),
        ('op: "Const" attr { key: "dtype" value { s: "float32" } }', "must be of kind type"),
        ('op: "Pack" attr { key: "T" value { type: 1 } } attr { key: "axis" value { i: 2000000000 } }', "limit 'rank'"),
    ],
)
def test_faulty_nodes(nodes, message):
    g = jg.Graph()
    g.import_graph_def(f'node {{ name: "y" {nodes} }}')
    with pytest.raises(jg.InvalidArgumentError, match=message):
        jg.compile(g, fetches=["y"])


def test_a_stand_by_value_can_be_fetched(engine):
    g = jg.Graph()
    assert jg.Session(g, engine=engine).run(jg.control_flow.builders.dummy_result(g, jg.program.dtypes.int32)) == 0


def test_a_checkpoint_entry_that_claims_a_huge_size(tmp_path):
    entries = [(b"w", tables.entry(1, [10**6, 10**6], size=4).SerializeToString())]
    (tmp_path / "c.index").write_bytes(tables.table(tables.block(entries)))
    with pytest.raises(jg.ResourceExhaustedError, match=r"'w'.*limit 'tensor_bytes'"):
        Checkpoint(tmp_path / "c", tmp_path).tensor("w")


def test_an_index_that_would_swell():
    with pytest.raises(jg.DataLossError, match="claims 4,000,000,000"):
        read_table(tables.table(tables.varint(4 * 10**9) + b"\0a", is_compressed=True))
    repeats = b"".join(tables.varint(10**5) + b"\2\0" + struct.pack("<H", k) for k in range(20_000))
    with pytest.raises(jg.DataLossError, match="does not fit"):
        read_table(tables.table(tables.block([(bytes(10**5), b"")])[:-8] + repeats + tables.block([])))


@pytest.mark.parametrize(
    "data", [b"", b"X", b"NN", b"A\xff\xff\xff\x7f", b"B\xfb\xff\xff\xff", b"S\1\0\0\0\xff", b"TN"]
)
def test_a_damaged_message(data):
    with pytest.raises(jg.DataLossError):
        messages.decode(data)


@pytest.fixture
def model(tmp_path):
    """A model's folder in a cache, and beside the cache a file that is none of its business."""
    folder = tmp_path / "models--someone--words" / "snapshots" / "0123"
    (folder / "assets").mkdir(parents=True)
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "words").write_bytes(b"private")
    return folder


def test_links_within_a_model_or_its_cache_are_followed(model, tmp_path):
    (model.parents[1] / "blobs").mkdir()
    (model.parents[1] / "blobs" / "abc").write_bytes(b"cached")
    (model / "assets" / "own").write_bytes(b"own")
    (model / "assets" / "a").symlink_to("own")
    (model / "assets" / "b").symlink_to("../../../blobs/abc")
    (tmp_path / "latest").symlink_to(model)
    for folder in (model, tmp_path / "latest"):
        assert [_Files(folder, None).asset(name) for name in "ab"] == [b"own", b"cached"]


@pytest.mark.parametrize("way", ["file", "folder", "blobs"])
def test_links_that_lead_out_are_refused(model, tmp_path, way):
    if way == "folder":
        (model / "assets").rmdir()
        (model / "assets").symlink_to(tmp_path / "private")
    else:
        (model.parents[1] / "blobs").symlink_to(tmp_path / "private")
        (model / "assets" / "words").symlink_to(tmp_path / "private/words" if way == "file" else "../../../blobs/words")
    assert (model / "assets" / "words").read_bytes() == b"private"
    read = {str(model / "assets" / "words"): (model / "assets" / "words").stat()}
    for attempt in (lambda: _Files(model, None).asset("words"), lambda: source_record(model, None, read)):
        with pytest.raises(jg.PermissionDeniedError, match="outside its folder"):
            attempt()


def test_an_asset_cannot_be_a_file_that_only_lies_beside_the_model(model):
    (model / "notes").write_bytes(b"private")
    (model / "assets" / "words").symlink_to("../notes")
    for name in ("words", "../notes", str(model / "notes")):
        with pytest.raises(jg.PermissionDeniedError, match="outside its folder"):
            _Files(model, None).asset(name)


def test_a_checkpoint_stays_in_the_folder(model, tmp_path):
    (model / "c.index").symlink_to(tmp_path / "private" / "words")
    for prefix in (model / "c", model / "../../../private/c"):
        with pytest.raises(jg.PermissionDeniedError, match="outside its folder"):
            Checkpoint(prefix, model)


def test_links_in_a_circle_do_not_hold_up_the_checksum(model):
    before = source_record(model, None, {})
    for name in "ab":
        (model / "assets" / name).symlink_to(".")
    assert source_record(model, None, {}) == before
