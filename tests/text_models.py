"""A tiny Hugging Face model to write to a folder, and NumPy's version of its network."""

import json

import numpy as np
import onnx
import onnx.parser

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "b", "c", "d", "A", "B", "find", "store"]
WIDTH = 4
_RANDOM = np.random.default_rng(0)
_TABLES = {
    name: _RANDOM.normal(size=(rows, WIDTH)).astype("float32")
    for name, rows in {"words": len(WORDS), "types": 2, "head": 3}.items()
}
# Each token sees the mean of its row, with no mask, so any padding would change the results.
_NETWORK = """
<ir_version: 8, opset_import: ["": 17]>
network (int64[N, L] input_ids, int64[N, L] attention_mask, int32[N, L] token_type_ids) => ({output}) {{
    w = Gather(words, input_ids)
    t = Gather(types, token_type_ids)
    x = Add(w, t)
    context = ReduceMean<axes=[1]>(x)
    sum = Add(x, context)
    last_hidden_state = Tanh(sum)
    sentence_embedding = ReduceMax<axes=[1], keepdims=0>(last_hidden_state)
    logits = Gemm<transB=1>(sentence_embedding, head)
}}
"""
_OUTPUTS = {"last_hidden_state": "N, L, 4", "sentence_embedding": "N, 4", "logits": "N, C"}


def hidden_states(text, pair=None):
    """For texts whose words are in the vocabulary as they stand."""
    first, second = ["[CLS]", *text.split(), "[SEP]"], [] if pair is None else [*pair.split(), "[SEP]"]
    x = (
        _TABLES["words"][list(map(WORDS.index, first + second))]
        + _TABLES["types"][[0] * len(first) + [1] * len(second)]
    )
    return np.tanh(x + x.mean(0))


def logits(text, pair=None, labels=3):
    return _TABLES["head"][:labels] @ hidden_states(text, pair).max(0)


def network(outputs=("last_hidden_state",), labels=3, edit=lambda source: source):
    model = onnx.parser.parse_model(
        edit(_NETWORK.format(output=", ".join(f"float[{_OUTPUTS[x]}] {x}" for x in outputs)))
    )
    tables = _TABLES | {"head": _TABLES["head"][:labels]}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, name) for name, x in tables.items())
    return model


def tokenizer():
    """Its truncation and padding are only what was last used, as in many repositories."""
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "padding": {"strategy": {"Fixed": 9}, "direction": "Left", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"},
        "added_tokens": [{"id": k, "content": word, **flags} for k, word in enumerate(WORDS[:4])],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": False,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: k for k, word in enumerate(WORDS)},
        },
    }


def modules(*kinds):
    return [
        {"path": f"{k}_{kind}" if k else "", "type": f"sentence_transformers.models.{kind}"}
        for k, kind in enumerate(["Transformer", *kinds])
    ]


def classifier(*labels, **config):
    """The files that make the model a classifier or, with one label, a reranker."""
    stated = {"architectures": ["BertForSequenceClassification"], "id2label": dict(reversed(list(enumerate(labels))))}
    return {"config.json": stated | config, "onnx/model.onnx": network(["logits"], len(labels))}


def write(folder, files=()):
    """An embedding model, but for these files. None stands for one that is absent."""
    usual = {
        "config.json": {"architectures": ["BertModel"]},
        "tokenizer.json": tokenizer(),
        "onnx/model.onnx": network(),
    }
    for name, content in (usual | dict(files)).items():
        if content is not None:
            if isinstance(content, onnx.ModelProto):
                content = content.SerializeToString()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder
