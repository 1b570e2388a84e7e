"""A tokenizer survives each way in which a graph or a model is stored and rewritten."""

import pickle

import pytest
from processes import JAR, run
from text.seeded_texts import seeded_texts
from text.tokenizer_oracle import BERT_NORMALIZER, BERT_PROCESSING, oracle, saved, strings, tokenizing, word_piece

import jgraph as jg

pytest.importorskip("tokenizers")

TEXT = " ".join(seeded_texts(20))
JAVA = """
import dev.jgraph.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;

class Ids {
  public static void main(String[] arguments) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(Model.load(Path.of("model.jgm")));
    }
    Model model = (Model) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    String[] texts = {Files.readString(Path.of("text.txt"))};
    Tensor<?> ids = model.run(Map.of("text", Tensor.create(texts))).get("ids");
    System.out.println(Arrays.toString(ids.copyTo(new long[1][(int) ids.shape()[1]])[0]));
    try {
      Tensor.create(new String[] {"whole \\ud83d\\ude42", "cut \\ud83d"});
    } catch (IllegalArgumentException refused) {
      System.out.println(refused.getMessage());
    }
  }
}
"""


@pytest.fixture
def built(tmp_path):
    parts = {"normalizer": BERT_NORMALIZER, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    path = saved(tmp_path, word_piece(), **parts, post_processor=BERT_PROCESSING)
    g, outputs = tokenizing(path, max_length=99)
    jg.ops.identity(outputs["input_ids"], name="ids")
    return g, oracle(path, max_length=99).encode(TEXT).ids


def test_a_graph_def_and_the_optimizer(built, engine):
    g, expected = built
    copy = jg.Graph()
    copy.import_graph_def(g.to_graph_def())
    for graph in (copy, jg.optimize(copy, fetches=["ids"])):
        assert jg.Session(graph, engine=engine).run("ids", {"text": [TEXT]}).tolist() == [expected]


def test_a_compiled_file(built, engine, tmp_path):
    g, expected = built
    jg.compile(g, feeds=["text"], fetches=["ids"]).save(tmp_path / "model.jgm")
    model = jg.Model.load(tmp_path / "model.jgm", engine=engine)
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.run({"text": strings([TEXT])})["ids"].tolist() == [expected]


@pytest.mark.slow
def test_java_serializes_the_model_and_refuses_a_lone_surrogate(built, tmp_path):
    g, expected = built
    jg.compile(g, feeds=["text"], fetches=["ids"]).save(tmp_path / "model.jgm")
    (tmp_path / "text.txt").write_bytes(TEXT.encode())
    (tmp_path / "Ids.java").write_text(JAVA)
    ids, refusal = run("java", "-cp", JAR, "Ids.java", cwd=tmp_path).stdout.splitlines()
    assert ids == str(expected)
    assert "String 1 has a lone surrogate at index 4" in refusal
