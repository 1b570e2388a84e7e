"""The module jgraph-langchain4j, in a plain JVM, on tiny models."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from processes import JAR, ROOT, run
from text_models import WIDTH, classifier, hidden_states, logits, modules, write

import jgraph as jg

pytestmark = pytest.mark.slow

TEXTS = ["a b c", "d", "b b a"]
EMBEDDING = {
    "modules.json": modules("Pooling"),
    "1_Pooling/config.json": {},
    "config_sentence_transformers.json": {"prompts": {"query": "find ", "passage": "store "}},
}


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder, jars = tmp_path_factory.mktemp("langchain4j"), ROOT / "build" / "langchain4j" / "jars"
    built = max((jar.stat().st_mtime for jar in jars.glob("jgraph-*.jar")), default=0)
    if any(source.stat().st_mtime > built for source in (ROOT / "java" / "langchain4j").rglob("*.*")):
        run(ROOT / "scripts" / "gradle", "--no-daemon", "--quiet", ":jgraph-langchain4j:jars", cwd=ROOT)
    reranker = classifier("x", sbert_ce_default_activation_function="torch.nn.Identity")
    for task, files in (("embedding", EMBEDDING), ("rerank", reranker)):
        jg.compile(jg.load(write(folder / task, files))).save(folder / f"{task}.jgm")
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", os.pathsep.join([JAR, str(jars / "*")])]
    lines = run(*java, Path(__file__).with_name("Probe.java"), *TEXTS, cwd=folder).stdout.splitlines()
    return dict(line.split(maxsplit=1) for line in lines)


def vectors(prompt=""):
    return [hidden_states(prompt + text).mean(0) for text in TEXTS]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dimension", WIDTH),
        ("one", vectors()[0]),
        ("all", vectors()),
        ("none", []),
        ("QUERY", vectors("find ")),
        ("DOCUMENT", vectors("store ")),
        ("score", logits("find a", TEXTS[0])[0]),
        ("scores", [logits("find a", text)[0] for text in TEXTS]),
        ("no_scores", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_results(printed, name, expected):
    np.testing.assert_allclose(np.float64(json.loads(printed[name])), np.float64(expected), atol=2e-6, strict=True)


def test_refusals(printed):
    assert "it takes [query, text] and gives [score]. Compile one with --task embedding." in printed["not_embedding"]
    assert "IllegalArgumentException: The model is not for the task rerank" in printed["not_rerank"]
    assert "UnsupportedFeatureException" in printed["dimensions"]
