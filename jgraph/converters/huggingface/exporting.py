"""Uses transformers for what a repository lacks: an ONNX model, or tokenizer.json.

Only the library's own classes run, and weights are read only from safetensors files.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from jgraph.converters.exported import checked_graph, require_agreement, required
from jgraph.converters.huggingface.networks import ONNX_FILES, Network
from jgraph.converters.huggingface.repository import Repository
from jgraph.converters.huggingface.settings import Settings
from jgraph.errors import DataLossError, FailedPreconditionError, NotFoundError, UnimplementedError
from jgraph.formats.model_folder import require_inside

_SAFELY = {"trust_remote_code": False, "local_files_only": True}
_VOCABULARIES = ("vocab.txt", "vocab.json", "spiece.model", "sentencepiece.bpe.model", "spm.model", "tokenizer.model")
_BESIDE_VOCABULARIES = ("merges.txt", "added_tokens.json", "special_tokens_map.json")
_LONGEST_CHECK = 512
_REMEDY = "Export the model to onnx/model.onnx yourself, or choose another model."


def converted_tokenizer(repository: Repository) -> Settings:
    """What tokenizer.json would hold, for a model that has only the files of an older tokenizer."""
    if not any(map(repository.has, _VOCABULARIES)):
        raise NotFoundError("The model has no tokenizer.json, and no vocabulary. Check that it is a model for text.")
    for name in filter(repository.has, (*_VOCABULARIES, *_BESIDE_VOCABULARIES)):
        repository.path(name)
    transformers = _required("transformers", "tokenizer.json")
    with _quietly(transformers, "convert the tokenizer"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(repository.folder, **_SAFELY)
        return Settings("the converted tokenizer", json.loads(tokenizer.backend_tokenizer.to_str()))


def exported_network(repository: Repository, config: Settings, output: str, max_length: int | None) -> Network:
    """The network that gives `output`: "logits" or "last_hidden_state". It is checked against PyTorch's results."""
    config.require_unused("auto_map", "quantization_config", "transformers_weights")
    names = _weight_files(repository, output)
    torch, _, transformers = (
        _required(name, "ONNX file for the task") for name in ("torch", "onnxscript", "transformers")
    )
    for name in names:
        repository.path(name)
    with _quietly(transformers, "load the weights"):
        model = _pretrained(transformers, repository, output)

    class OneOutput(torch.nn.Module):  # type: ignore[misc, name-defined]
        """It takes no attention mask, since it is never given padding."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, tokens: dict[str, Any]) -> Any:
            return self.model(**tokens, return_dict=True)[output]

    def example(rows: int, length: int) -> dict[str, Any]:
        places = torch.arange(rows * length).reshape(rows, length)
        tokens = {"input_ids": (places * 37 + 11) % model.config.vocab_size}
        return tokens | ({"token_type_ids": places % 2} if config.get("type_vocab_size", int, 0) > 1 else {})

    # The exporter follows the branches that its example takes, so the result is checked on another shape too.
    longest = min(max_length or _LONGEST_CHECK, _LONGEST_CHECK)
    module, examples = OneOutput().eval(), [example(2, min(longest, 7)), example(1, longest)]
    axes = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    with _quietly(transformers, "export the network"), torch.no_grad():
        exported = torch.onnx.export(
            module,
            (),
            kwargs={"tokens": examples[0]},
            dynamic_shapes={"tokens": dict.fromkeys(examples[0], axes)},
            input_names=list(examples[0]),
            output_names=[output],
            dynamo=True,
            verbose=False,
        ).model_proto
        short, long = (([x.numpy() for x in each.values()], [module(each).numpy()]) for each in examples)
    require_agreement(checked_graph(exported, *short, _REMEDY), *long, _REMEDY)
    return Network(exported, output)


def _weight_files(repository: Repository, output: str) -> list[str]:
    if repository.has("model.safetensors"):
        return ["model.safetensors"]
    if not repository.has("model.safetensors.index.json"):
        if stored := next(filter(repository.has, ONNX_FILES), None):
            raise NotFoundError(
                f"{repository.name_of(stored)} has no output named {output}, and there is no model.safetensors to "
                "export. Export the network again, with that name for its output."
            )
        raise NotFoundError(
            f"The model has no model.safetensors, and no {' or '.join(ONNX_FILES)}. jgraph never "
            "opens pickles such as pytorch_model.bin. Save the model again with transformers, and load that folder."
        )
    shards = repository.settings("model.safetensors.index.json").part("weight_map")
    for key in shards.values:
        if not (name := shards.get(key, str, "")).endswith(".safetensors"):
            shards.refuse(key)
        require_inside(repository.folder, repository.folder / name)
    return sorted(set(shards.values.values()))


def _pretrained(transformers: ModuleType, repository: Repository, output: str) -> Any:
    config = transformers.AutoConfig.from_pretrained(repository.folder, **_SAFELY)
    if output == "logits":
        kind = transformers.AutoModelForSequenceClassification
    elif type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:  # This gives T5 without its decoder.
        kind = transformers.AutoModelForTextEncoding
    else:
        kind = transformers.AutoModel
    # A config could otherwise name an implementation of attention that is downloaded and run.
    options = {"attn_implementation": "eager", "use_safetensors": True, "dtype": "float32", **_SAFELY}
    model, report = kind.from_pretrained(repository.folder, config=config, output_loading_info=True, **options)
    # The library fills these with random numbers. Only a classifier uses the pooler.
    if missing := sorted(key for key in report["missing_keys"] if output == "logits" or not key.startswith("pooler.")):
        raise DataLossError(f"The weights lack {', '.join(missing[:4])}. Choose a model that was trained for the task.")
    return model


def _required(module: str, lacking: str) -> ModuleType:
    try:
        return required(module, "torch")
    except FailedPreconditionError as error:
        raise error.within(f"The model has no {lacking}, and making one needs {module}") from None


@contextmanager
def _quietly(transformers: ModuleType, action: str) -> Iterator[None]:
    """The library's reports are of things that are checked here, and its errors are of many types."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except DataLossError:
        raise
    except Exception as error:
        raise UnimplementedError(f"transformers cannot {action}: {error} {_REMEDY}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
