"""Tiny compiled tokenizers that have every kind of step and model between them, for random tests of the engines."""

import functools

import numpy as np

from jgraph.protos import tokenizer_pb2 as pb
from jgraph.text import messages, normalizers, patterns
from jgraph.text.characters import CharacterSet
from jgraph.text.pattern_syntax import parse


@functools.cache
def small_tokenizers():
    words = messages.vocabulary({token.encode(): k for k, token in enumerate(["a", "e", "é", "th", "the", "#a", "#e"])})
    classes = messages.table_of_values({"\u0301": 230, "\u0323": 220})
    spaces = messages.table_of_sets(CharacterSet.of(" \n"))
    added = messages.vocabulary({b"<s>": 20, b"[SEP]": 21})
    rules = {
        "keys": messages.vocabulary({b"A": 0, "o\u0301".encode(): 1}),
        "replacements": messages.strings([b"a", b""]),
    }
    steps = [
        pb.Step(added_tokens=pb.AddedTokens(tokens=added, flags=[7, 0], classes=spaces)),
        normalizers.replacing_sets({CharacterSet.between("0", "9"): " "}, surrounds=True),
        pb.Step(cluster_map=pb.ClusterMap(clusters=patterns.compiled(parse(".\u0301+")), **rules)),
        pb.Step(reorder=classes),
        pb.Step(compose=pb.Compose(combining_classes=classes, pairs=list(map(ord, "e\u0301é")))),
        pb.Step(replace=pb.Replace(pattern=patterns.compiled(parse(" {2,}")), content=b" ")),
        pb.Step(split=pb.Split(pattern=patterns.compiled(parse(" ")), behavior=pb.Split.MERGED_WITH_NEXT)),
        pb.Step(strip=pb.Strip(spaces=spaces, left=True, right=True)),
        pb.Step(prepend=pb.Prepend(prefix=b"a", unless_present=True, only_first=True)),
    ]
    scores = (-np.arange(7, dtype="<f8")).tobytes()
    models = {
        "word_piece": pb.WordPiece(vocabulary=words, unknown_id=9, prefix=b"#", max_characters=20),
        "byte_pairs": pb.BytePairs(byte_ids=range(-1, 255), merges=[96, 96, 300, 300, 96, 301], whole_words=words),
        "unigram": pb.Unigram(vocabulary=words, unknown_id=9, scores=scores, unknown_score=-20),
    }
    pipelines = (pb.Pipeline(steps=steps, **{kind: model}) for kind, model in models.items())
    return [np.frombuffer(pipeline.SerializeToString(), np.uint8) for pipeline in pipelines]
