"""Published models, beside the libraries that define them.

transformers needs an older `tokenizers` than the other tests do, so `make test-all` gives the long tests an environment
of their own. After that, you can run just these:

    build/transformers/bin/python -m pytest -m long tests/converters/test_huggingface_oracles.py
"""

import json
import shutil

import numpy as np
import pytest
from optional import library
from processes import ROOT, run

import jgraph as jg

PASSAGES = (ROOT / "examples" / "semantic_search" / "passages.txt").read_text("utf-8").splitlines()
TEXTS = [
    "",
    "  Spaces around \t\r\n",
    "Crème BRÛLÉE, naïve Ångström, cafe\u0301, İstanbul, Straße, ΟΔΥΣΣΕΥΣ, Йошкар-Ола",
    "東京タワーは高い。中文mixed字 한국어 🙂 ﬁ ①",
    "a [MASK] b[SEP]c <s> </s> <mask> d",
    "What a dull, lifeless film.",
    *PASSAGES[:6],
    " ".join(PASSAGES * 5),  # It is past every model's maximum length.
]
SST_2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def compiled(source, task=None):
    return jg.compile(jg.load(source, task=task))


def assert_same_vectors(actual, expected):
    lengths = np.linalg.norm(actual, axis=1), np.linalg.norm(expected, axis=1)
    cosines = np.sum(actual.astype("float64") * expected, 1) / lengths[0] / lengths[1]
    print(f"least cosine {cosines.min():.8f}, greatest difference {np.abs(actual - expected).max():.1e}")
    assert cosines.min() >= 0.99999
    np.testing.assert_allclose(*lengths, rtol=1e-4)


@pytest.mark.slow
def test_a_repositorys_onnx_file():
    hub, onnxruntime, tokenizers = map(library, ("huggingface_hub", "onnxruntime", "tokenizers"))
    name = "Xenova/all-MiniLM-L6-v2"
    model = compiled(f"hf:{name}")
    tokenizer = tokenizers.Tokenizer.from_file(hub.hf_hub_download(name, "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=512)
    encode, session = (
        tokenizer.compile().encode,
        onnxruntime.InferenceSession(hub.hf_hub_download(name, "onnx/model.onnx")),
    )

    def embed(text):
        ids = np.array([encode(text).ids])
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(["last_hidden_state"], feeds)[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    assert_same_vectors(model.run({"text": TEXTS})["embedding"], np.array(list(map(embed, TEXTS))))
    fused = [op for _, op in model.context.profile({"text": ["a"]}, "serving_default") if "Softmax" in op]
    assert len(fused) == 6
    assert all("MatMul" in op for op in fused)


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "intfloat/e5-small-v2",
    ],
)
def test_embedding(name):
    original = library("sentence_transformers").SentenceTransformer(name, device="cpu")
    model = compiled(f"hf:{name}")
    assert_same_vectors(model.run({"text": TEXTS})["embedding"], original.encode(TEXTS, batch_size=1))
    weighing = [op for _, op in model.context.profile({"text": ["a"]}, "serving_default") if "Softmax" in op]
    assert weighing
    assert all("MatMul" in op for op in weighing)


@pytest.mark.long
def test_a_folder_that_sentence_transformers_saved(tmp_path):
    library_, torch = library("sentence_transformers"), library("torch")
    parts = library("sentence_transformers.sentence_transformer.modules")
    steps = [
        parts.Transformer("sentence-transformers/all-MiniLM-L6-v2", max_seq_length=40),
        parts.Pooling(384, ["weightedmean", "max", "cls"], include_prompt=False),
        parts.Dense(3 * 384, 32, activation_function=torch.nn.GELU()),
        parts.LayerNorm(32),
        parts.Normalize(),
    ]
    prompts = {"query": "Find this: ", "document": "A passage: "}
    options = {"prompts": prompts, "default_prompt_name": "document", "truncate_dim": 16, "device": "cpu"}
    original = library_.SentenceTransformer(modules=steps, **options)
    original.save(str(tmp_path), create_model_card=False)
    model = compiled(tmp_path)
    assert_same_vectors(model.run({"text": TEXTS})["embedding"], original.encode(TEXTS))
    queries = model.run({"text": TEXTS, "prompt": model.metadata["prompt.query"]}, entry_point="prompted")
    assert_same_vectors(queries["embedding"], original.encode_query(TEXTS))


@pytest.mark.long
def test_reranking():
    transformers = library("transformers")
    queries = ["How do I bake bread?"] * (len(TEXTS) - 2) + [TEXTS[-1]] * 2
    tokens = transformers.AutoTokenizer.from_pretrained(RERANKER)(
        queries, TEXTS, padding=True, truncation=True, return_tensors="pt"
    )
    with library("torch").no_grad():
        expected = transformers.AutoModelForSequenceClassification.from_pretrained(RERANKER)(**tokens).logits[:, 0]
    scores = compiled(f"hf:{RERANKER}").run({"query": queries, "text": TEXTS})["score"]
    print(f"greatest difference {np.abs(scores - expected.numpy()).max():.1e}")
    np.testing.assert_allclose(scores, expected.numpy(), rtol=0, atol=1e-4)


@pytest.mark.long
def test_classifying():
    expected = library("transformers").pipeline("text-classification", SST_2)(TEXTS, truncation=True, top_k=None)
    model = compiled(f"hf:{SST_2}")
    results, labels = model.run({"text": TEXTS}), json.loads(model.metadata["probabilities.labels"])
    assert [label.decode() for label in results["label"]] == [row[0]["label"] for row in expected]
    scores = [[{x["label"]: x["score"] for x in row}[label] for label in labels] for row in expected]
    print(f"greatest difference {np.abs(results['probabilities'] - scores).max():.1e}")
    np.testing.assert_allclose(results["probabilities"], scores, rtol=0, atol=1e-5)


@pytest.mark.long
def test_weights_that_are_missing_are_not_made_up(tmp_path):
    transformers = library("transformers")
    transformers.AutoTokenizer.from_pretrained(RERANKER).save_pretrained(tmp_path)
    config = transformers.BertConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
    transformers.BertModel(config).save_pretrained(tmp_path)
    config.architectures = ["BertForSequenceClassification"]
    config.save_pretrained(tmp_path)
    with pytest.raises(jg.DataLossError, match=r"lack classifier\.bias"):
        jg.load(tmp_path)


@pytest.mark.long
def test_the_search_example(tmp_path):
    encoder = library("sentence_transformers").CrossEncoder(RERANKER, device="cpu")
    folder = shutil.copytree(ROOT / "examples" / "semantic_search", tmp_path / "search")
    commands = (folder / "README.md").read_text().split("```")[1].removeprefix("sh")
    printed = run(commands.replace("gradle", f"{ROOT}/scripts/gradle --no-daemon"), cwd=folder).stdout
    found = [line.split(maxsplit=1) for line in printed.splitlines()[-3:]]
    best = encoder.rank("How do I bake bread?", PASSAGES, top_k=3, return_documents=True)
    assert [text for _, text in found] == [x["text"] for x in best]
    assert [float(score) for score, _ in found] == pytest.approx([x["score"] for x in best], abs=1e-3)
