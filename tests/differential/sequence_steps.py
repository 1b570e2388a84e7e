"""Steps that read records of CSV and sequence examples, and that decode sequences."""

import numpy as np
from differential import samples
from differential.builder import RUNS, fixed, step

from jgraph.program.dtypes import float32, float64, int64, string
from jgraph.protos.example_pb2 import Feature, FeatureList, SequenceExample

_KINDS = [(b"s", "strings", string), (b"f", "floats", float32), (b"i", "integers", int64)]


@step(1)
def csv_records(b):
    fields = [b"", b"1.5", b"\xff b", b'"x,y"', b'"a""b"', b'"\n"', b'""', *[b"\ra", b'a"', b'"a'] * b.chance(0.2)]
    count, ignore_rest = b.randint(1, 3), b.chance()
    records = samples.among(*(b",".join(b.choices(fields, k=count + ignore_rest)) for _ in range(5)))
    x = b.fresh(string, b.dims(b.randrange(3), 9), records)
    b.keep(b.emit("split_csv", x, delimiter=ord(","), quotes=b.chance(0.9), count=count, ignore_rest=ignore_rest))


def _sequence_example(b):
    example = SequenceExample()
    for key, kind, dtype in b.choices(_KINDS, k=3):
        steps = [Feature() for _ in range(b.randrange(4))]
        for feature in steps[b.chance(0.2) :]:
            getattr(feature, kind).values.extend(samples.anything(b.numbers, dtype, (b.randrange(3),)).tolist())
        feature_list = FeatureList(features=[feature.SerializeToString() for feature in steps])
        example.feature_lists.entries.add(key=key, feature=feature_list.SerializeToString())
    return example.SerializeToString()


@step(1)
def sequence_examples(b):
    serialized = b.fresh(string, (b.dim(9),), samples.among(*(_sequence_example(b) for _ in range(4))))
    keys, types = b.number([b"s", b"f", b"i", b"absent"], string), (string, float32, int64, int64)
    b.keep(*b.emit("parse_feature_lists", serialized, keys, types=tuple(dtype.code for dtype in types)))


@step(1)
def beam_search(b):
    batch, steps, classes, width = b.randrange(3), b.randrange(7), b.randint(1, 5), b.choice([1, 2, 5, 30])
    scores = [np.log(b.numbers.dirichlet(np.ones(classes), (batch, steps))) for _ in range(RUNS)]
    lengths = b.fresh(int64, (fixed(batch),), samples.between(steps // 2, steps + 1))
    paths = min(width, b.choice([1, 1, 2]))
    labels, totals = b.emit("ctc_beam_search", b.given(scores, float64), lengths, width=width, paths=paths)
    b.keep(labels, totals)
