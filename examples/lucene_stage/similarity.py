"""Lucene's English analyzer as a stage of a graph that ranks texts by the stems they share with a query.

gradle --quiet fetch
python similarity.py
"""

from pathlib import Path

import jpype

import jgraph as jg
from jgraph import ops

BUCKETS = 4096
TEXTS = {"foxes": "The foxes are jumping.", "dogs": "A dog's jump", "rates": "Interest rates rose"}

jg.jvm.start(classpath=list(Path("build/lib").glob("*.jar")))
analyzer = jpype.JClass("org.apache.lucene.analysis.en.EnglishAnalyzer")()
term_class = jpype.JClass("org.apache.lucene.analysis.tokenattributes.CharTermAttribute").class_


def stems(text):
    found = []
    with analyzer.tokenStream("", text.item().decode()) as stream:
        term = stream.addAttribute(term_class)
        stream.reset()
        while stream.incrementToken():
            found.append(str(term.toString()))
        stream.end()
    return found


def embed(text):
    terms = ops.py_function(stems, [text], "string", shapes=[None], pure=True)
    counts = ops.reduce_sum(ops.one_hot(ops.string_to_hash_bucket_fast(terms, BUCKETS), BUCKETS), 0)
    return ops.l2_normalize(counts)


graph = jg.Graph()
query, texts = graph.placeholder("string", []), graph.placeholder("string", [None])
scores = ops.reduce_sum(ops.map_fn(embed, texts) * embed(query), 1)

results = jg.Session(graph).run(scores, {query: "Fox jumps", texts: list(TEXTS.values())})
for name, score in zip(TEXTS, results, strict=True):
    print(name, score)
