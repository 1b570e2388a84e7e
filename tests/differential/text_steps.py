"""Steps on strings, and on the formats that they carry."""

import io
import wave

from differential import samples
from differential.builder import RUNS, step
from differential.elementwise_steps import without_nan
from text.seeded_texts import seeded_texts
from text.small_tokenizers import small_tokenizers

from jgraph.ops.strings.regex.compiler import compiled
from jgraph.program.dtypes import FLOATS, INTEGERS, float32, int64, string, uint8
from jgraph.program.primitives.numerals import PARSED_TYPES
from jgraph.program.primitives.tokenizing import FIRST, SECOND
from jgraph.protos.example_pb2 import Example, Feature

_PATTERNS = ["a*", r"(\w+),(\w*)", r"\s+", "^.|.$", "(?i)ss|é", r"[^a-c]{2,3}?", r"\b"]


@step(3)
def text(b):
    x, kind = b.pick([string], range(3)), b.randrange(6)
    if kind == 0:
        b.keep(b.emit("fingerprint", x), b.emit("string_length", x), b.emit("string_bytes", x))
    elif kind == 1:
        b.keep(b.emit("change_case", x, upper=b.chance()))
    elif kind == 2:
        b.keep(b.emit("add", x, b.fresh(string, b.narrowed(x.dims))))
    elif kind == 3:
        separator = b.fresh(string, (), samples.among(b"", b",", b" ", b"xx"))
        b.keep(*b.emit("split_strings", x, separator, limit=b.choice([-1, -1, 0, 1, 2])))
    elif kind == 4:
        starts, stops = (b.fresh(int64, x.dims, samples.between(low, low + 5)) for low in (0, 4))
        b.keep(b.emit("cut_strings", b.fresh(uint8, (b.dim(40, 8),)), starts, stops))
    else:
        b.emit("print", b.fresh(string, (), samples.among(b"")), to_stdout=False)


@step(1)
def regex(b):
    *tables, groups = compiled(b.choice(_PATTERNS), whole=b.chance(0.2))
    tables = [b.given([table] * RUNS, may_be_spoiled=False) for table in tables]
    x = b.fresh(string, b.dims(b.randrange(3), 30))
    rewrite = b.fresh(string, (), samples.among(b"", b"-", rb"<\0>", rb"\2\1"))
    b.keep(*b.emit("regex_replace", x, rewrite, *tables, groups=groups, every=b.chance()))


@step(2)
def numerals(b):
    x = b.fresh(b.choice([*FLOATS, *INTEGERS]), b.dims(b.randrange(3), 50))
    b.keep(b.emit("format_number", without_nan(b, x), style=b.choice("efg"), precision=b.choice([0, 2, 6, 20])))
    dtype = b.choice(list(PARSED_TYPES))
    floats = [b"1e-3", b"-.5", b"inf", b"nan", b"0x1.8p1", b"1e400", b"16777217.0000000001", b"-0"]
    texts = samples.among(b"0", b" 12 ", b"+7", b"2147483647", *(floats if dtype.is_floating else []))
    b.keep(b.emit("parse_number", b.fresh(string, x.dims, texts), dtype=dtype))


def _example(b):
    example = Example()
    for key, kind, dtype in b.choices(
        [(b"s", "strings", string), (b"f", "floats", float32), (b"i", "integers", int64)], k=3
    ):
        feature = Feature()
        getattr(feature, kind).values.extend(samples.anything(b.numbers, dtype, (b.randrange(4),)).tolist())
        example.features.entries.add(key=key, feature=feature.SerializeToString())
    return example.SerializeToString()


@step(1)
def examples(b):
    serialized = b.fresh(string, (b.dim(9),), samples.among(*(_example(b) for _ in range(4))))
    keys = b.number([b"s", b"f", b"i", b"absent"], string)
    b.keep(*b.emit("parse_features", serialized, keys, types=tuple(t.code for t in (string, float32, int64, int64))))


def _sound(b):
    stream, channels = io.BytesIO(), b.randint(1, 3)
    with wave.open(stream, "wb") as sound:
        sound.setparams((channels, 2, b.choice([8000, 44100]), 0, "NONE", ""))
        sound.writeframes(b.randbytes(2 * channels * b.randrange(20)))
    return stream.getvalue()


@step(1)
def sound(b):
    b.keep(*b.emit("decode_wav", b.fresh(string, (), samples.among(_sound(b), _sound(b)))))


@step(1)
def tokenizer(b):
    count = b.choice([1, 2])
    template = (5, FIRST, 6, SECOND, 7)[: 1 + 2 * count]
    compiled_tokenizer = b.given([b.choice(small_tokenizers())] * RUNS, may_be_spoiled=False)
    dims, texts = b.dims(b.randrange(3), 5), samples.among(*(text.encode() for text in seeded_texts(30)))
    results = b.emit(
        "tokenize",
        compiled_tokenizer,
        *(b.fresh(string, dims, texts) for _ in range(count)),
        template=template,
        type_ids=tuple(b.randrange(2) for _ in template),
        max_length=b.choice([-1, 3, 8, 21]),
        strategy="longest_first",
        truncate_left=b.chance(),
        pad_id=b.randrange(3),
        pad_type_id=b.randrange(3),
        pad_left=b.chance(),
    )
    b.keep(*results)
