"""The steps that sentence-transformers lists in modules.json, which make one vector from those of a text's tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import safetensors.numpy

from jgraph import ops
from jgraph.converters.huggingface.repository import Repository
from jgraph.converters.huggingface.settings import Settings
from jgraph.errors import DataLossError, InvalidArgumentError, UnimplementedError
from jgraph.graph import Output
from jgraph.program import Array

Step = Callable[[Output], Output]

_TORCH_ACTIVATIONS: dict[str, Step] = {
    "linear.Identity": ops.identity,
    "activation.GELU": ops.gelu,
    "activation.ReLU": ops.relu,
    "activation.Sigmoid": ops.sigmoid,
    "activation.SiLU": ops.silu,
    "activation.Tanh": ops.tanh,
}
ACTIVATIONS = {
    name: function
    for path, function in _TORCH_ACTIVATIONS.items()
    for name in (f"torch.nn.modules.{path}", f"torch.nn.{path.partition('.')[2]}")
}
# Older files have a flag for each mode, and the results are joined in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ON_THE_POOLED_VECTOR = {"module_input_name": "sentence_embedding", "module_output_name": "sentence_embedding"}


@dataclass(frozen=True)
class Module:
    kind: str  # such as "Pooling"
    files: Repository


def listed_modules(repository: Repository) -> list[Module]:
    """The first is the Transformer. A model without modules.json is just that."""
    if not repository.has("modules.json"):
        return [Module("Transformer", repository)]
    entries = repository.json("modules.json")
    modules: list[Module] = []
    for entry in entries if isinstance(entries, list) else []:
        settings = Settings.of("modules.json", entry)
        path = settings.get("type", str, "").split(".")
        known = ("Pooling", *_LATER_STEPS) if modules else ("Transformer",)
        if path[0] != "sentence_transformers" or path[-1] not in known:
            raise UnimplementedError(
                f"modules.json lists the module {'.'.join(path)!r} where jgraph can follow only {', '.join(known)}. "
                "Choose another model."
            )
        modules.append(Module(path[-1], repository.within(settings.get("path", str, ""))))
    if not modules:
        raise InvalidArgumentError("modules.json is not a list of modules. Get the model again.")
    return modules


@dataclass(frozen=True)
class Pooling:
    """What follows the Transformer. By default, that is the mean, at unit length."""

    modes: Sequence[str]
    includes_prompt: bool
    steps: Sequence[Step]

    @staticmethod
    def of(modules: Sequence[Module]) -> "Pooling":
        kinds = [module.kind for module in modules]
        if kinds[:1] != ["Pooling"] or "Pooling" in kinds[1:]:
            raise UnimplementedError(
                f"modules.json lists {kinds} after the Transformer, but an embedding needs one Pooling, "
                "which must come first. Choose another model or task."
            )
        settings = modules[0].files.settings("config.json")
        dimensions = ("word_embedding_dimension", "embedding_dimension")
        settings.require_only([*_POOLING_FLAGS, *dimensions, "pooling_mode", "include_prompt"])
        flagged = [mode for flag, mode in _POOLING_FLAGS.items() if settings.get(flag, bool, False)]
        stated = settings.values.get("pooling_mode") or flagged or "mean"
        modes = stated if isinstance(stated, list) else [stated]
        if any(mode not in _POOLING_FLAGS.values() for mode in modes):
            settings.refuse("pooling_mode")
        steps = [_LATER_STEPS[module.kind](module.files) for module in modules[1:]]
        return Pooling(modes, settings.get("include_prompt", bool, True), steps)

    def __call__(self, tokens: Output, prompt_length: Output | None) -> Output:
        """`tokens` is [texts, length, width], with no padding. The first `prompt_length` of each are left out."""
        places = ops.cast(ops.range(ops.shape(tokens)[1]) + 1, "float32")
        if prompt_length is not None:
            tokens, places = tokens[:, prompt_length:], places[prompt_length:]
        vectors = ops.concat([_pooled(mode, tokens, places) for mode in self.modes], 1)
        for step in self.steps:
            vectors = step(vectors)
        return vectors


def _pooled(mode: str, tokens: Output, places: Output) -> Output:
    if mode in ("cls", "lasttoken"):
        return tokens[:, 0 if mode == "cls" else -1]
    if mode == "max":
        return ops.reduce_max(tokens, 1)
    if mode == "weightedmean":
        return ops.reduce_sum(tokens * places[:, None], 1) / ops.maximum(ops.reduce_sum(places), 1.0)
    count = ops.maximum(ops.cast(ops.size(places), "float32"), 1.0)
    return ops.reduce_sum(tokens, 1) / (count if mode == "mean" else ops.sqrt(count))


def _normalized(vectors: Output) -> Output:
    return vectors / ops.maximum(ops.sqrt(ops.reduce_sum(ops.square(vectors), 1, keepdims=True)), 1e-12)


def _normalize(files: Repository) -> Step:
    files.settings("config.json", optional=True).require_only((), _ON_THE_POOLED_VECTOR)
    return _normalized


def _dense(files: Repository) -> Step:
    settings = files.settings("config.json")
    settings.require_only(("in_features", "out_features", "bias", "activation_function"), _ON_THE_POOLED_VECTOR)
    activation = settings.choice("activation_function", ACTIVATIONS, ops.tanh)
    weight = _weight(files, "linear.weight")
    bias = _weight(files, "linear.bias") if settings.get("bias", bool, True) else 0.0
    return lambda vectors: activation(ops.matmul(vectors, weight.T) + bias)


def _layer_norm(files: Repository) -> Step:
    return partial(_standardized, scale=_weight(files, "norm.weight"), offset=_weight(files, "norm.bias"))


def _standardized(vectors: Output, scale: Array, offset: Array) -> Output:
    mean, variance = ops.moments(vectors, [1], keepdims=True)
    return (vectors - mean) * ops.rsqrt(variance + 1e-5) * scale + offset


def _weight(files: Repository, name: str) -> Array:
    file = files.name_of("model.safetensors")
    if not files.has("model.safetensors"):
        raise UnimplementedError(
            f"The model has no {file}, and jgraph never opens pickles such as pytorch_model.bin. "
            "Save the model again with sentence-transformers, and load that folder."
        )
    try:
        with safetensors.safe_open(files.path("model.safetensors"), "numpy") as weights:
            return np.asarray(weights.get_tensor(name), np.float32)
    except safetensors.SafetensorError as error:
        raise DataLossError(f"Cannot read {name} from {file}: {error}. Get the file again.") from None


_LATER_STEPS: dict[str, Callable[[Repository], Step]] = {
    "Dense": _dense,
    "Dropout": lambda files: ops.identity,
    "LayerNorm": _layer_norm,
    "Normalize": _normalize,
}
DEFAULT_POOLING = Pooling(["mean"], True, [_normalized])
