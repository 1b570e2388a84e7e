"""What the docs promise of all-MiniLM-L6-v2 in 8 bits."""

import os
from pathlib import Path

import pytest
from processes import JAR, run

import jgraph as jg

pytestmark = pytest.mark.slow

# Rounding shows most in the shortest texts.
TEXTS = ["", "?", "yes", "How do I reset my password?", "The tide rises twice a day because of the moon. " * 30]


def test_it_is_small_and_close_and_runs_in_a_small_heap(tmp_path):
    graph, file = jg.load("hf:Xenova/all-MiniLM-L6-v2", task="embedding"), tmp_path / "minilm.jgm"
    exact, rounded = jg.compile(graph), jg.compile(graph, quantize=True)
    rounded.save(file)
    assert file.stat().st_size < 30e6
    a, b = (model.run({"text": TEXTS})["embedding"] for model in (exact, rounded))
    assert (a * b).sum(1).min() > 0.998
    run("javac", "-cp", JAR, "-d", tmp_path, Path(__file__).with_name("HeapProbe.java"))
    options = ["-Xmx96m", "-XX:+UseG1GC", "--add-modules=jdk.incubator.vector"]
    printed = run("java", *options, "-cp", os.pathsep.join([JAR, str(tmp_path)]), "HeapProbe", file, 1).stdout
    on_load, after_runs = map(float, printed.split())
    assert max(on_load, after_runs) < 45  # The floats of the products alone would add 42.
