"""examples/minilm, beside Hugging Face's tokenizer and the model's ONNX export."""

import json
import os
import shutil

import numpy as np
import pytest
from processes import JAR, ROOT, run

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "minilm"
SENTENCES = (EXAMPLE / "sentences.txt").read_text("utf-8").splitlines()
SHORT = [
    "",
    " \t\r\n ",
    "Crème BRÛLÉE, naïve Ångström, cafe\u0301, İstanbul, Straße, ΟΔΥΣΣΕΥΣ, Йошкар-Ола",
    "Don't—ever!—say «e.g.» ¿qué? $3.50+2^x<y|z~`a_b` ©2024 ±5° …",
    "東京タワーは高い。中文mixed字 한국어 \U00020000\uf900",
    "unaffable xqzjkwv hello🙂world 🙂 ☃ ##ing \U0001d400",
    "soft\u00adhyphen zero\u200bwidth no\u00a0break wide\u3000space a\x0bb c\x85d e\ufffdf g\u2028h \ue000i",
    "a [MASK] b[SEP]c [mask] [CLS [PAD] [UNK]",
]
LONG = ["a" * 100, "a" * 101, "word " * 254, "word " * 253 + "unaffable", " ".join(SENTENCES * 20)]
# Two batches, each with rows of many lengths.
TEXTS = [*SHORT, *SENTENCES, *(" ".join(SENTENCES)[:end] for end in range(1, 90, 5)), *LONG, "short"]


def download(model, name):
    from huggingface_hub import errors, hf_hub_download

    try:
        return hf_hub_download(model, name)
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"Hugging Face cannot be reached: {error}")


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Its folder and what it prints, after the commands at the top of its script."""
    download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("example") / "minilm")
    commands = (folder / "build.py").read_text().split('"""')[1].split("\n\n")[1]
    return folder, run(commands, cwd=folder).stdout


@pytest.fixture(scope="module")
def from_java(example):
    folder, _ = example
    (folder / "texts").write_bytes("\0".join(TEXTS).encode())
    shutil.copy(ROOT / "tests" / "project" / "MiniLmProbe.java", folder)
    script = (
        'javac -cp "$JAR:." MiniLmProbe.java; java --add-modules=jdk.incubator.vector -cp "$JAR:." MiniLmProbe texts'
    )
    ids, embeddings = map(json.loads, run(script, cwd=folder, JAR=JAR).stdout.splitlines())
    return ids, np.array(embeddings)


@pytest.fixture(scope="module")
def tokenizer():
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
    return tokenizer.compile()


@pytest.fixture(scope="module")
def reference(tokenizer):
    """Embeds one text, with no padding, so that a fault in the mask shows."""
    import onnxruntime

    session = onnxruntime.InferenceSession(download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))

    def embed(text):
        ids = np.array([tokenizer.encode(text).ids])
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(["last_hidden_state"], feeds)[0][0].mean(0, dtype="float64")
        return mean / np.linalg.norm(mean)

    return embed


def test_ids(from_java, tokenizer):
    assert dict(zip(TEXTS, from_java[0], strict=True)) == {text: tokenizer.encode(text).ids for text in TEXTS}


def test_embeddings(from_java, reference):
    np.testing.assert_allclose(from_java[1], [reference(text) for text in TEXTS], rtol=0, atol=1e-4)


def test_ranking(example, reference):
    query = reference("How do I bake bread?")
    expected = sorted(((reference(sentence) @ query, sentence) for sentence in SENTENCES), reverse=True)
    ranked = [line.split(maxsplit=1) for line in example[1].splitlines()]
    assert [sentence for _, sentence in ranked] == [sentence for _, sentence in expected]
    assert [float(score) for score, _ in ranked] == pytest.approx([score for score, _ in expected], abs=1e-4)
