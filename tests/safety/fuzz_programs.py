"""Mutated `.jgm` files, from small programs that have every primitive between them."""

import functools
import io
import struct
import zlib
from pathlib import Path

import numpy as np
from mutations import NUMBERS, mutate, mutated_bytes
from PIL import Image

import jgraph as jg
from jgraph.ops.strings.regex.compiler import compiled
from jgraph.program import dtypes, ir, tracing, writer
from jgraph.program.primitives import control
from jgraph.program.values import PRIMITIVES, Value, constant
from jgraph.protos import program_pb2 as pb, tokenizer_pb2

# These call other code, or are never written.
LEFT_OUT = {"call_function", "call_pure_function", "remote", "missing"}
_WORDS = {"primitive": sorted(set(PRIMITIVES) - LEFT_OUT), "": ["", "x", "add", "mean", "replace", "dtype", "low", "e"]}
_CODES = [dtype.code for dtype in (*dtypes.STORED, dtypes.variant, dtypes.resource)]
_EXAMPLE = b"\n\x0c\n\n\n\x011\x12\x05\x1a\x03\n\x01\x07"
_SEQUENCE_EXAMPLE = b"\x12\x0e\n\x0c\n\x011\x12\x07\n\x05\x1a\x03\n\x01\x07"
_TOKENIZER = tokenizer_pb2.Pipeline(word_piece={"vocabulary": {"tokens": {"data": b"1", "lengths": [1]}, "ids": [3]}})
_LAYOUT = {
    "template": (5, -1), "type_ids": (0, 1), "max_length": 4, "strategy": "longest_first", "truncate_left": 0,
    "pad_id": 0, "pad_type_id": 0, "pad_left": 0,
}  # fmt: skip
_WAV = b"RIFF\0\0\0\0WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, 8, 16, 2, 16) + b"data\4\0\0\0abcd"


def emit(name, /, *operands, **attrs):
    """The instruction itself, neither folded nor simplified."""
    values = [x if isinstance(x, Value) else constant(x) for x in operands]
    types = PRIMITIVES[name].infer(*values, **attrs)
    return PRIMITIVES[name].emit(values, attrs, types if isinstance(types, list) else [types])


def _image_file(kind):
    stream = io.BytesIO()
    Image.new("RGB", (3, 2), "teal").save(stream, kind)
    return stream.getvalue()


def _calls():
    f32 = dtypes.float32
    m, i = np.array([[4, 1], [1, 3]], "float32"), np.array([1, 0])
    d, s, image = m.astype(float), np.array([b"1", b"2 3"], object), np.ones((1, 3, 3, 2), "float32")
    sweep, masks = {"strides": (1, 1), "dilations": (1, 1), "padding": (0, 1, 0, 0)}, {"masks": (0, 0, 0, 0, 0)}
    u, half, taps = np.array([1, 2], "uint64"), np.float32(0.5), np.ones((2, 2, 2, 1), "float32")
    q, k = m.astype("uint8"), i.astype("int32")
    yield from [
        ("reshape", [m, [-1]], {}), ("expand_dims", [m, 0], {}), ("squeeze", [image], {"axes": (0,)}),
        ("broadcast_to", [m, [3, 2, 2]], {}), ("transpose", [m, i], {}), ("concat", [0, m, m], {}), ("shape", [m], {}),
        ("split", [m, 0, [1, 1]], {"count": 2}), ("pad", [m, [[1, 0], [0, 1]], half], {}), ("iota", [3], {}),
        ("expect_shape", [m, [2, -1]], {"what": "x"}), ("check", [True, m], {"message": "{}", "code": 3}),
        ("cast", [m], {"dtype": dtypes.int32}), ("bitcast", [m], {"dtype": dtypes.uint8}), ("complex", [m, m], {}),
        ("real", [m + 1j], {}), ("imag", [m + 1j], {}), ("select", [m > 1, m, half], {}), ("add", [s, s], {}),
        ("select_boxes", [np.ones((1, 2, 4), "float32"), m[None], 2, half, half, half], {}),
        ("strided_slice", [m, [0], [1], [1]], masks), ("strided_update", [m, [0], [1], [1], m[:1]], masks),
        ("gather", [m, i, 1], {"batch_dims": 1}), ("scatter", [m, i, m], {"combine": "add"}), ("nonzero", [m > 1], {}),
        ("lu", [d], {}), ("cholesky", [d], {}), ("solve_triangular", [d, d], {"lower": 1, "unit": 0}),
        ("solve_tridiagonal", [np.ones((3, 2)), d], {"pivoting": 1}), ("fingerprint", [s], {}),
        ("qr", [d], {"full": 1}), ("svd", [d], {"vectors": 1}), ("eigh", [d], {"vectors": 1}),
        ("decode_jpeg", [_image_file("JPEG")], {"channels": 3, "recover": 1}),
        ("decode_png", [_image_file("PNG")], {"channels": 4, "dtype": dtypes.uint16}),
        ("decode_gif", [_image_file("GIF")], {"animated": 1}), ("jpeg_shape", [_image_file("JPEG")], {}),
        ("string_length", [s], {}), ("string_bytes", [s], {}), ("cut_strings", [np.ones(3, "uint8"), i, i + 1], {}),
        ("change_case", [s], {"upper": 1}), ("split_strings", [s, b" "], {"limit": -1}),
        ("print", [b""], {"to_stdout": 0}), ("find_keys", [s, s], {"keep_index": 1}),
        ("format_number", [m], {"style": "f", "precision": 2}), ("parse_number", [s[:1]], {"dtype": f32}),
        ("parse_features", [np.array([_EXAMPLE], object), s[:1]], {"types": (9,)}),
        ("parse_feature_lists", [np.array([_SEQUENCE_EXAMPLE], object), s[:1]], {"types": (9,)}),
        ("split_csv", [np.array([b'1,"a"""'], object)], {"delimiter": 44, "quotes": 1, "count": 2, "ignore_rest": 0}),
        ("ctc_beam_search", [-d[None], [2]], {"width": 3, "paths": 2}),
        ("matmul", [m, m, m[0]], {"transpose_a": 0, "transpose_b": 1, "low": 0.0, "high": 6.0}),
        ("integer_matmul", [q, q, q[:, :1], q[0]], {"dtype": f32}),
        ("quantized_matmul", [m, m.astype("int8"), m[0], m[1]], {"transpose_a": 0, "transpose_b": 1, "low": 0.0}),
        ("quantized_convolve", [image, taps.astype("int8"), m[0, :1], m[1, :1]], sweep),
        ("tree_ensemble", [m, k, k, m[0], np.int32([[1, -1], [-2, -1]]), i > 0, np.int32([0, 0, 2]), m[1], k, m],
         {"columns": 3, "combine": "add"}),
        ("philox", [u[:1], u, i], {}), ("entropy", [], {}), ("reduce", [m, [0]], {"combine": "add", "keep": 0}),
        ("accumulate", [m, 0], {"combine": "add"}), ("arg_extreme", [m, 0], {"largest": 1}),
        ("argsort", [m], {"descending": 1}), ("softmax", [m], {}), ("search_sorted", [m, m], {"after_equals": 0}),
        ("broadcast_axes", [[1, 2], [2, 2]], {}), ("fourier", [m], {"inverse": 0}), ("decode_wav", [_WAV], {}),
        ("regex_replace", [s, rb"\1\1", *compiled(r"(\d)+", whole=False)[:3]], {"groups": 1, "every": 1}),
        ("convolve", [image, taps], sweep), ("convolve_depthwise", [image, taps], sweep),
        ("pool", [image], {"window": (2, 2), "combine": "mean", **sweep}), ("patches", [image, half, [2, 2]], sweep),
        ("overlap_add", [np.ones((1, 3, 2, 4, 2), "float32"), [1, 3, 3, 2], [2, 2]], sweep),
        ("tokenize", [np.frombuffer(_TOKENIZER.SerializeToString(), "uint8"), s], _LAYOUT),
    ]  # fmt: skip
    for name, primitive in PRIMITIVES.items():
        if primitive.compute.__name__ in ("unary", "binary"):
            x = i + 1 if name.startswith(("bit_", "shift_")) else m
            yield name, [x] if primitive.compute.__name__ == "unary" else [x, x[:1]], {}


def _lists():
    row, floats = np.ones(2, "float32"), {"dtype": dtypes.float32}
    (holes,), (rows,) = emit("list_new", [2], 2), emit("list_unstack", np.ones((2, 2), "float32"), -1)
    (total,) = emit("list_add", *emit("list_set", holes, 0, row, grow=0), *emit("list_zeros", rows))
    rest, last = emit("list_pop", *emit("list_push", *emit("list_resize", total, 3), row), -1, **floats)
    read = [*emit("list_get", rest, 1, [2], **floats), *emit("list_gather", rest, [0, 2], [2], **floats)]
    sizes = [*emit("list_length", rest), *emit("list_element_shape", rest)]
    return [last, *read, *sizes, *emit("list_concat", rest, [2], [2], **floats)]


def _cells():
    (member,), (local,) = emit("cell_member", *emit("named_cell", name="v"), key="k"), emit("new_cell")
    emit("write_cell", member, 1.0)
    emit("write_cell", local, *emit("list_new", -1, 0))
    (items,) = emit("read_cell", local, dtype=dtypes.variant)
    return [*emit("read_cell", member, dtype=dtypes.float32), *emit("cell_is_set", local), *emit("list_length", items)]


def _flow():
    def step(k, x):
        return [k + 1, *control.case(k, [lambda: [x * 2], lambda: emit("concat", 0, x, x)])]

    return control.while_loop(lambda k, x: k < 3, step, [constant(0), constant([1.0])])


@functools.cache
def seeds():
    single = [functools.partial(emit, name, *operands, **attrs) for name, operands, attrs in _calls()]
    bodies = [tracing.subgraph(build) for build in (*single, *[_lists, _cells, _flow] * 8)]
    entries = [ir.Entry("run", [], [f"y{k}" for k in range(len(body.results))], body) for body in bodies]
    whole = (Path(__file__).parent.parent / "fixtures" / "format_1.jgm").read_bytes()
    return [whole] * 4 + [b"".join(writer.write(ir.Program([entry]))) for entry in entries]


def opened(data):
    end = 32 + struct.unpack_from("<Q", data, 16)[0]
    return pb.Program.FromString(data[32:end]), data[end + -end % 64 :]


def sealed(header, section):
    """A file whose sizes and checksum are right."""
    rest = header + bytes(-(32 + len(header)) % 64) + section
    body = struct.pack("<QQ", len(header), 32 + len(rest)) + rest
    return writer.START.pack(writer.MAGIC, 1, zlib.crc32(body)) + body


def _replace_constant(rng, message, section):
    """With one of another type, shape or content, and all that describes it changed to match."""
    constants = [x for entry in message.entries for x in entry.values if x.HasField("weight")]
    if not constants or (value := rng.choice(constants)).weight >= len(message.weights):
        return section
    dtype = dtypes.from_code(
        value.dtype if value.dtype in _CODES[:-2] and rng.random() < 0.7 else rng.choice(_CODES[:-2])
    )
    shape = [min(abs(size), 4) for size in value.shape[:4]]
    if rng.random() < 0.5:
        shape = [rng.choice((0, 1, 1, 2, 2, 3)) for _ in range(rng.choice((0, 1, 2, len(shape), len(shape) + 1)))]
    numbers = [rng.choice(NUMBERS[: rng.choice((3, 13, None))]) for _ in range(np.prod(shape, dtype=int))]
    if not numbers and len(shape) > 1:
        shape[shape.index(0) - 1] = rng.choice((1, 10**6, 2**31 - 1))
    with np.errstate(all="ignore"):
        array = (
            np.array([b"%d" % n for n in numbers], object)
            if dtype == "string"
            else np.array(numbers).astype(dtype.dtype)
        )
    data, section = bytes(jg.program.encoding.encode(array)), section + bytes(-len(section) % 64)
    value.dtype, value.shape[:], value.weight = dtype.code, shape, len(message.weights)
    message.weights.add(dtype=dtype.code, shape=shape, offset=len(section), size=len(data))
    return section + data


def _rewire(rng, message):
    steps = [(e, step) for e in message.entries for subgraph in e.subgraphs for step in subgraph.instructions]
    if not steps:
        return
    entry, step = rng.choice(steps)
    if step.attributes and rng.random() < 0.5:
        mutate(rng, rng.choice(step.attributes), _WORDS)
    elif step.operands and rng.random() < 0.6:
        step.operands[rng.randrange(len(step.operands))] = rng.randrange(len(entry.values) + 1)
    else:
        step.primitive = rng.choice(_WORDS["primitive"])


def make(rng):
    message, section = opened(rng.choice(seeds()))
    for _ in range(rng.choice((1, 1, 2, 3))):
        chance = rng.random()
        if chance < 0.4:
            section = _replace_constant(rng, message, section)
        elif chance < 0.6:
            _rewire(rng, message)
        elif chance < 0.93:
            mutate(rng, message, _WORDS)
        else:
            section = mutated_bytes(rng, section)
    header = message.SerializeToString(deterministic=True)
    data = sealed(mutated_bytes(rng, header) if rng.random() < 0.1 else header, section)
    return mutated_bytes(rng, data[:32]) + data[32:] if rng.random() < 0.02 else data


def check(data):
    with jg.Model.load(data, engine="numpy") as model:
        for name, (inputs, outputs) in model.entry_points.items():
            feeds = {key: ones(*spec) for key, spec in inputs.items()}
            for key, result in model.run(feeds, entry_point=name, timeout=0.05).items():
                assert dtypes.dtype_of(result) is outputs[key].dtype
                assert result.dtype != object or all(type(item) is bytes for item in result.flat[:100])


def ones(dtype, shape):
    """A feed, which fits unless the shape is a large one."""
    sizes = [2 if size is None else min(size, 9) for size in (shape or ())[:5]]
    return np.full(sizes, b"1", object) if dtype == "string" else np.ones(sizes, dtype.dtype)
