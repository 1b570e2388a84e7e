"""What the docs promise of all-MiniLM-L6-v2 in 8 bits."""

import os
from pathlib import Path

import numpy as np
import pytest
from optional import library
from processes import JAR, run

import jgraph as jg

pytestmark = pytest.mark.slow


def download(name):
    hub = library("huggingface_hub")
    try:
        return hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", name)
    except (hub.errors.LocalEntryNotFoundError, hub.errors.HfHubHTTPError) as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"Hugging Face cannot be reached: {error}")


def test_it_is_small_and_close_and_runs_in_a_small_heap(tmp_path):
    graph, vocabulary, file = jg.load(download("onnx/model.onnx")), download("vocab.txt"), tmp_path / "minilm.jgm"
    exact, rounded = jg.compile(graph), jg.compile(graph, quantize=True)
    rounded.save(file)
    assert file.stat().st_size < 30e6
    numbers = {word: k for k, word in enumerate(Path(vocabulary).read_text("utf-8").split("\n"))}
    for text in (
        "",
        "?",
        "hello",
        "how do i reset my password ?",
        "the tide rises twice a day because of the moon . " * 23,
    ):
        ids = np.array([[numbers[word] for word in ("[CLS]", *text.split(), "[SEP]")]])
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        a, b = (model.run(feeds)["last_hidden_state"][0].mean(0) for model in (exact, rounded))
        assert a @ b / np.linalg.norm(a) / np.linalg.norm(b) > 0.998
    run("javac", "-cp", JAR, "-d", tmp_path, Path(__file__).with_name("HeapProbe.java"))
    path = os.pathsep.join([JAR, str(tmp_path)])
    for flags in ([], ["--add-modules=jdk.incubator.vector"]):
        printed = run("java", "-Xmx96m", "-XX:+UseG1GC", *flags, "-cp", path, "HeapProbe", file, vocabulary).stdout
        print(printed)
        on_load, after_runs, _ = map(float, printed.split())
        assert max(on_load, after_runs) < 45  # The floats of the products alone would add 42.
