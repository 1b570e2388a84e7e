"""Hugging Face folders, with a tiny network. test_huggingface_oracles.py has real models."""

import json
import sys

import numpy as np
import onnx
import pytest
import safetensors.numpy
from text_models import WIDTH, classifier, hidden_states, logits, modules, network, tokenizer, write

import jgraph as jg

TEXTS = ["a b c", "", "d", "b A c", "a a b b c c d d B", "c"]
MEAN = {"modules.json": modules("Pooling"), "1_Pooling/config.json": {"pooling_mode_mean_tokens": True}}
LIBRARY = "config_sentence_transformers.json"
DENSE = MEAN | {"modules.json": modules("Pooling", "Dense"), "2_Dense/config.json": {}}


@pytest.fixture
def compiled(tmp_path):
    def compile_folder(files=(), task=None, engine="numpy"):
        return jg.Model(jg.compile(jg.load(write(tmp_path, files), task=task)).program, engine=engine)

    return compile_folder


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-6)


def unit(x):
    return x / np.linalg.norm(x)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def test_each_text_of_a_large_batch_gets_the_result_that_it_has_alone(compiled, engine):
    model, random = compiled(engine=engine), np.random.default_rng(1)
    texts = [" ".join(random.choice(list("abcd"), random.choice([0, 3, 4, 9]))) for _ in range(600)] + ["a b " * 300]
    assert_close(model.run({"text": texts})["embedding"], [unit(hidden_states(text).mean(0)) for text in texts])
    assert model.run({"text": np.array([], object)})["embedding"].shape == (0, WIDTH)
    assert model.metadata == {"task": "embedding"}


def test_an_invalid_text_far_into_a_batch_is_quoted(compiled, engine):
    with pytest.raises(jg.InvalidArgumentError, match="A text is not valid UTF-8 at byte 5, after 'a caf'"):
        compiled(engine=engine).run({"text": [b"a"] * 600 + ["a café".encode("latin-1")]})


def test_an_added_token_need_not_state_its_id(compiled):
    model = compiled({"tokenizer.json": tokenizer() | {"added_tokens": [{"content": "[SEP]", "special": True}]}})
    assert_close(model.run({"text": ["a [SEP]"]})["embedding"], [unit(hidden_states("a [SEP]").mean(0))])


def test_dynamic_quantization_sees_one_text_at_a_time(compiled):
    rounded = """
        q, scale, zero = DynamicQuantizeLinear(sum)
        rounded = DequantizeLinear(q, scale, zero)
        last_hidden_state = Tanh(rounded)
    """
    model = compiled({"onnx/model.onnx": network(edit=lambda x: x.replace("last_hidden_state = Tanh(sum)", rounded))})
    alone = [model.run({"text": [text]})["embedding"][0] for text in "abcd"]
    assert_close(model.run({"text": list("abcd")})["embedding"], alone)


@pytest.mark.parametrize(
    "config",
    [
        {
            f"pooling_mode_{x}": True
            for x in [
                "lasttoken",
                "weightedmean_tokens",
                "mean_sqrt_len_tokens",
                "mean_tokens",
                "max_tokens",
                "cls_token",
            ]
        },
        {"pooling_mode": ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]},
    ],
)
def test_every_pooling_mode(compiled, config):
    def pooled(x):
        weighted = np.average(x, 0, np.arange(len(x)) + 1)
        return np.concatenate([x[0], x.max(0), x.mean(0), x.sum(0) / np.sqrt(len(x)), weighted, x[-1]])

    model = compiled(MEAN | {"1_Pooling/config.json": config})
    assert_close(model.run({"text": TEXTS})["embedding"], [pooled(hidden_states(text)) for text in TEXTS])


def test_the_steps_after_pooling(compiled):
    weight, bias, scale = np.split(np.random.default_rng(2).normal(size=(6, WIDTH)).astype("float32"), [4, 5])
    files = DENSE | {
        "modules.json": modules("Pooling", "Dense", "Dropout", "LayerNorm", "Normalize"),
        "2_Dense/model.safetensors": safetensors.numpy.save({"linear.weight": weight, "linear.bias": bias[0]}),
        "4_LayerNorm/model.safetensors": safetensors.numpy.save({"norm.weight": scale[0], "norm.bias": bias[0]}),
        LIBRARY: {"truncate_dim": 3},
    }
    dense = [np.tanh(weight @ hidden_states(text).mean(0) + bias[0]) for text in TEXTS]
    expected = [unit((x - x.mean()) / np.sqrt(x.var() + 1e-5) * scale[0] + bias[0])[:3] for x in dense]
    assert_close(compiled(files).run({"text": TEXTS})["embedding"], expected)


def test_an_onnx_model_may_do_its_own_pooling(compiled):
    model = compiled({"onnx/model.onnx": network(["last_hidden_state", "sentence_embedding"])})
    assert_close(model.run({"text": TEXTS})["embedding"], [hidden_states(text).max(0) for text in TEXTS])


def test_weights_beside_the_onnx_file(tmp_path):
    folder = write(tmp_path, {"onnx/model.onnx": None})
    onnx.save(network(), folder / "model.onnx", save_as_external_data=True, location="data", size_threshold=0)
    model = jg.Model(jg.compile(jg.load(folder)).program, engine="numpy")
    assert_close(model.run({"text": ["a"]})["embedding"], [unit(hidden_states("a").mean(0))])


@pytest.mark.parametrize("includes", [True, False])
def test_prompts(compiled, includes):
    library = {"prompts": {"query": "find a ", "document": "store ", "none": ""}, "default_prompt_name": "document"}
    model = compiled(MEAN | {LIBRARY: library, "1_Pooling/config.json": {"include_prompt": includes}})
    assert {key: x for key, x in model.metadata.items() if key.startswith("prompt")} == {
        "prompt.query": "find a ",
        "prompt.document": "store ",
    }

    def expected(prompt, length):
        return [hidden_states(prompt + text)[0 if includes else length :].mean(0) for text in TEXTS]

    assert_close(model.run({"text": TEXTS})["embedding"], expected("store ", 2))
    for prompt, length in (("find a ", 3), ("", 0)):
        given = model.run({"text": TEXTS, "prompt": prompt}, entry_point="prompted")
        assert_close(given["embedding"], expected(prompt, length))


@pytest.mark.parametrize(
    ("files", "seen"),
    [
        (
            {"sentence_bert_config.json": {"max_seq_length": 5}, "tokenizer_config.json": {"model_max_length": 3}},
            "A b c",
        ),
        ({"tokenizer_config.json": {"model_max_length": 5, "truncation_side": "left"}}, "c d B"),
        (
            {"tokenizer_config.json": {"model_max_length": 1e30}, "config.json": {"max_position_embeddings": 6}},
            "A b c d",
        ),
        ({"config.json": {"model_type": "roberta", "max_position_embeddings": 6, "pad_token_id": 1}}, "A b"),
        ({"sentence_bert_config.json": {"do_lower_case": True}}, "a b c d b"),
        ({"tokenizer_config.json": {"do_lower_case": True}}, "a b c d b"),
        ({"tokenizer_config.json": {"do_lower_case": True, "tokenizer_class": "PreTrainedTokenizerFast"}}, "A b c d B"),
        ({"tokenizer_config.json": '\ufeff{"model_max_length": 3}\r\n'.encode()}, "A"),
    ],
)
def test_what_the_network_sees_of_a_text(compiled, files, seen):
    assert_close(compiled(MEAN | files).run({"text": ["A b c d B"]})["embedding"], [hidden_states(seen).mean(0)])


def test_reranking(compiled, engine):
    model, queries = compiled(classifier("LABEL_0"), engine=engine), TEXTS[::-1]
    expected = [sigmoid(logits(*pair)[0]) for pair in zip(queries, TEXTS, strict=True)]
    assert_close(model.run({"query": queries, "text": TEXTS})["score"], expected)
    assert_close(model.run({"query": ["a"], "text": TEXTS})["score"], [sigmoid(logits("a", x)[0]) for x in TEXTS])
    with pytest.raises(jg.InvalidArgumentError, match="Give one query, or one for each text"):
        model.run({"query": ["a", "b"], "text": TEXTS})


@pytest.mark.parametrize(
    "files",
    [
        classifier("x", sbert_ce_default_activation_function="torch.nn.modules.linear.Identity"),
        classifier("x", sentence_transformers={"activation_fn": "torch.nn.Identity"}),
        classifier("x", sentence_transformers={"activation_fn": "torch.nn.Tanh"})
        | {LIBRARY: {"model_type": "CrossEncoder", "activation_fn": "torch.nn.Identity"}, "modules.json": modules()},
    ],
)
def test_a_rerankers_activation(compiled, files):
    assert_close(compiled(files).run({"query": ["a"], "text": ["b c"]})["score"], logits("a", "b c")[:1])


@pytest.mark.parametrize(
    ("problem", "activation"), [(None, lambda x: np.exp(x) / np.exp(x).sum()), ("multi_label_classification", sigmoid)]
)
def test_classifying(compiled, problem, activation):
    labels = ["bad", "so-so", "très bien"]
    model = compiled(classifier(*labels, problem_type=problem))
    results = model.run({"text": TEXTS})
    assert_close(results["probabilities"], [activation(logits(text)) for text in TEXTS])
    assert [x.decode() for x in results["label"]] == [labels[logits(text).argmax()] for text in TEXTS]
    assert json.loads(model.metadata["probabilities.labels"]) == labels


def edited(old, new):
    return {"onnx/model.onnx": network(edit=lambda source: source.replace(old, new))}


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90387606\n"
WITH_TORCH = {"onnx/model.onnx": None, "model.safetensors": b""}
UNIMPLEMENTED = {
    "'my_code.Pooling'": MEAN | {"modules.json": [*modules(), {"type": "my_code.Pooling"}]},
    "models.LSTM": MEAN | {"modules.json": modules("LSTM", "Pooling")},
    "needs one Pooling": {"modules.json": modules("Normalize")},
    "1_Pooling/config.json sets 'pooling_mode'": MEAN | {"1_Pooling/config.json": {"pooling_mode": "median"}},
    "'pooling_mode_new'": MEAN | {"1_Pooling/config.json": {"pooling_mode_new": True}},
    "'use_residual'": DENSE | {"2_Dense/config.json": {"use_residual": True}},
    "'os.system'": DENSE | {"2_Dense/config.json": {"activation_function": "os.system"}},
    "no 2_Dense/model.safetensors.*pickles": DENSE | {"2_Dense/pytorch_model.bin": b""},
    "'SparseEncoder'": {LIBRARY: {"model_type": "SparseEncoder"}},
    "'default_prompt_name'": {LIBRARY: {"default_prompt_name": "absent"}},
    "'query_length'": {"sentence_bert_config.json": {"query_length": 32}},
    "'split_special_tokens'": {"tokenizer_config.json": {"split_special_tokens": True}},
    "<extra>": {"tokenizer_config.json": {"added_tokens_decoder": {"12": {"content": "<extra>"}}}},
    ": tokenizer.json: .*'Novel'": {"tokenizer.json": tokenizer() | {"normalizer": {"type": "Novel"}}},
    "adapter_config.json": {"adapter_config.json": {}},
    "'regression'": classifier("x", "y", problem_type="regression"),
    "'auto_map'": WITH_TORCH | {"config.json": {"architectures": ["BertModel"], "auto_map": {"AutoModel": "a.B"}}},
    "shard.bin": {"onnx/model.onnx": None, "model.safetensors.index.json": {"weight_map": {"w": "shard.bin"}}},
    "takes position_ids": edited("attention_mask", "position_ids"),
    "input_ids has a fixed size": edited("[N, L] input_ids", "[N, 128] input_ids"),
    "Novel": edited("Tanh", "Novel"),
}


@pytest.mark.parametrize(
    ("files", "task", "error", "message"),
    [
        *((files, None, jg.UnimplementedError, message) for message, files in UNIMPLEMENTED.items()),
        ({}, "embeding", jg.InvalidArgumentError, "Did you mean 'embedding'"),
        ({}, "classify", jg.InvalidArgumentError, "ends in ForSequenceClassification"),
        ({}, "rerank", jg.InvalidArgumentError, "ends in ForSequenceClassification"),
        (MEAN, "rerank", jg.InvalidArgumentError, "Use the task embedding"),
        (classifier("x", "y"), "rerank", jg.InvalidArgumentError, "has 2 labels"),
        (classifier("x") | {"onnx/model.onnx": network(["logits"])}, None, jg.InvalidArgumentError, "3"),
        ({"config.json": {"architectures": ["BertForMaskedLM"]}}, None, jg.InvalidArgumentError, "Give a task"),
        ({"config.json": b"{"}, None, jg.DataLossError, "config.json is not valid JSON"),
        ({"config.json": []}, None, jg.InvalidArgumentError, "in place of an object"),
        ({"sentence_bert_config.json": {"max_seq_length": "9"}}, None, jg.InvalidArgumentError, "must be an integer"),
        ({"onnx/model.onnx": b"\x08"}, None, jg.DataLossError, "onnx/model.onnx: .*truncated"),
        (DENSE | {"2_Dense/model.safetensors": b"x"}, None, jg.DataLossError, "2_Dense/model.safetensors"),
        ({"onnx/model.onnx": None, "pytorch_model.bin": b""}, None, jg.NotFoundError, "never opens pickles"),
        (edited("last_hidden_state", "output_0"), None, jg.NotFoundError, "has no output named last_hidden_state"),
        *(
            ({name: LFS_POINTER}, None, jg.DataLossError, f"{name} is a Git LFS pointer")
            for name in ("onnx/model.onnx", "tokenizer.json")
        ),
        ({"config.json": None}, None, jg.NotFoundError, "has no config.json"),
        ({"tokenizer.json": None}, "embedding", jg.NotFoundError, "no tokenizer.json"),
        ({"modules.json": [modules()[0] | {"path": ".."}]}, None, jg.PermissionDeniedError, "outside its folder"),
        (WITH_TORCH, None, jg.FailedPreconditionError, r"no ONNX file.*jgraph\[torch\]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(compiled, monkeypatch, files, task, error, message):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(error, match=message):
        compiled(files, task)


def test_a_tensorflow_folder_stays_one_though_it_has_a_tokenizer(tmp_path):
    graph = jg.Graph()
    graph.constant(1, name="one")
    assert jg.load(write(tmp_path, {"graph.pb": graph.to_graph_def()})).operation("one")
