"""Reads the optimizer's settings, which are those of TensorFlow's RewriterConfig."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jgraph.errors import InvalidArgumentError, suggestion
from jgraph.optimizer.config_forms import readings
from jgraph.protos.graph_pb2 import AttrValue
from jgraph.protos.optimizer_pb2 import RewriterConfig
from jgraph.rewrite.fixpoint import MOST_ROUNDS, Pass
from jgraph.rewrite.passes import STANDARD
from jgraph.rewrite.registry import bind_rewrite

# Grappler's names for its passes in the list `optimizers`.
_SHORT_NAMES = {
    "function": "function_optimization",
    "constfold": "constant_folding",
    "shape": "shape_optimization",
    "remap": "remapping",
    "layout": "layout_optimizer",
    "arithmetic": "arithmetic_optimization",
    "loop": "loop_optimization",
    "dependency": "dependency_optimization",
}
_FOR_TENSORFLOWS_RUNTIME = ("memory", "scoped_allocator", "pin_to_host", "implementation_selector")
_MIXED_PRECISION = tuple(f"auto_mixed_precision{kind}" for kind in ("", "_mkl", "_cpu", "_onednn_bfloat16"))
_LACKING_SWITCHES = ("cpu_layout_conversion", "experimental_disable_folding_quantization_emulation")
_LACKING = (*_MIXED_PRECISION, "autoparallel", *_LACKING_SWITCHES)
_Request = tuple[str, dict[str, list[str]]]  # the name of a pass, and its arguments as text
_FIELDS = RewriterConfig.DESCRIPTOR.fields_by_name


class Settings(NamedTuple):
    passes: Sequence[Pass]
    rounds: int
    min_nodes: int
    seconds: float | None
    strict: bool  # whether a custom pass that fails is an error, or is left out


def settings_of(config: Any) -> Settings:
    """From None, a dict, or a RewriterConfig or ConfigProto: TensorFlow's own, serialized or as text."""
    first, *others = map(_read, readings(_from_dict(config or {}) if isinstance(config, Mapping | None) else config))
    if any(other != first for other in others):
        raise InvalidArgumentError(
            "The config's bytes are both a valid RewriterConfig and a valid ConfigProto, with different meanings. "
            "Give its text, or a ConfigProto with the settings in graph_options.rewrite_options."
        )
    requests, settings = first
    if lacking := [name for name, _ in requests if name in _LACKING]:
        warnings.warn(f"jgraph has no {', '.join(lacking)}. The graph is optimized without it.", stacklevel=3)
    passes = [Pass(name, bind_rewrite(name, given)) for name, given in requests if name not in _LACKING]
    return settings._replace(passes=passes)


def _read(message: RewriterConfig) -> tuple[list[_Request], Settings]:
    """The passes that are asked for, and the other settings."""
    if message.meta_optimizer_iterations < 0:
        raise InvalidArgumentError('meta_optimizer_iterations cannot be negative. Give "ONE", "TWO" or a number.')
    custom = [
        (_SHORT_NAMES.get(each.name, each.name), {key: _texts(x) for key, x in each.parameter_map.items()})
        for each in message.custom_optimizers
    ]
    passes = []
    for name in [_SHORT_NAMES.get(name, name) for name in message.optimizers] or _toggled(message):
        passes += [each for each in custom if each[0] == name] or [(name, {})]
    passes += [each for each in custom if each not in passes]
    passes += [(name, {}) for name in _LACKING_SWITCHES if getattr(message, name)]
    passes = [each for each in passes if not message.disable_meta_optimizer and each[0] not in _FOR_TENSORFLOWS_RUNTIME]
    return passes, Settings(
        (),
        message.meta_optimizer_iterations or MOST_ROUNDS,
        message.min_graph_nodes,
        message.meta_optimizer_timeout_ms / 1000 if message.meta_optimizer_timeout_ms > 0 else None,
        message.fail_on_optimizer_errors,
    )


def _toggled(message: RewriterConfig) -> list[str]:
    def is_on(name: str) -> bool:
        return not message.disable_model_pruning if name == "pruning" else getattr(message, name) != message.OFF

    names = [
        x for x in ("debug_stripper", *_MIXED_PRECISION) if getattr(message, x) not in (message.DEFAULT, message.OFF)
    ]
    names += ["autoparallel"] * message.auto_parallel.enable
    return names + [name for name, _ in STANDARD if is_on(name)]


def _texts(value: AttrValue) -> list[str]:
    kind = value.WhichOneof("value")
    items = (
        [*value.list.s, *value.list.i, *value.list.f, *value.list.b]
        if kind in (None, "list")
        else [getattr(value, kind)]
    )
    return [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items]


def _from_dict(config: Mapping[str, Any]) -> RewriterConfig:
    if "pruning" in config and "disable_model_pruning" in config:
        raise InvalidArgumentError("'pruning' and 'disable_model_pruning' are the same setting. Give one of them.")
    message = RewriterConfig()
    for key, value in config.items():
        if key not in (*_FIELDS, "pruning"):
            hint = suggestion(str(key), [*_FIELDS, "pruning"]) or f" There are: {', '.join(_FIELDS)}."
            raise InvalidArgumentError(f"The optimizer has no setting {key!r}.{hint}")
        try:
            message.MergeFrom(_setting(key, value))
        except (TypeError, ValueError, AttributeError):
            raise InvalidArgumentError(f"The setting {key!r} cannot be {value!r:.80}. See docs/optimizer.md.") from None
    return message


def _setting(key: str, value: Any) -> RewriterConfig:
    if key == "pruning":
        key, value = "disable_model_pruning", {True: False, "ON": False, False: True, "OFF": True}.get(value, "")
    elif key == "custom_optimizers":
        named = value if isinstance(value, Mapping) else {name: {} for name in _names(value)}
        value = [{"name": name, "parameter_map": _parameters(given)} for name, given in named.items()]
    elif key == "optimizers":
        value = _names(value)
    elif isinstance(value, bool) and _FIELDS[key].enum_type is RewriterConfig.Toggle.DESCRIPTOR:
        value = RewriterConfig.ON if value else RewriterConfig.OFF
    if isinstance(value, str) and _FIELDS[key].enum_type is None and _FIELDS[key].type != _FIELDS[key].TYPE_STRING:
        raise TypeError
    return RewriterConfig(**{key: value})


def _names(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _parameters(given: Mapping[str, Any]) -> dict[str, AttrValue]:
    items = {key: value if isinstance(value, list | tuple) else [value] for key, value in given.items()}
    return {key: AttrValue(list={"s": [str(x).encode() for x in values]}) for key, values in items.items()}
