"""`from_torch`."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jgraph.converters.exported import checked_graph, required
from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.program import Array, dtypes
from jgraph.public_graph import Graph

_REMEDY = "Check that the module draws no random numbers, and keeps no state between calls."


def from_torch(module: Any, example_inputs: Any, **options: Any) -> Graph:
    """The graph of a PyTorch module in evaluation mode, checked against the module on the example.

    `example_inputs` is a tensor, a tuple of `forward`'s arguments, or a dict of them by name. The first axis of each
    input may take other sizes, where the module allows that. `options`, such as `dynamic_shapes` or `output_names`,
    go to `torch.onnx.export`.
    """
    torch, _ = required("torch", "torch"), required("onnxscript", "torch")
    if not isinstance(module, torch.nn.Module):
        raise InvalidArgumentError(f"Expected a torch.nn.Module, but got {module!r:.80}.")
    args, kwargs = _arguments(module, example_inputs)
    inputs = _tensors((*args, *kwargs.values()), "input")
    if not inputs:
        raise InvalidArgumentError("The example holds no torch.Tensor. Convert arrays with `torch.from_numpy`.")
    batches = torch.export.ShapesCollection()
    for tensor in inputs.values():
        batches[tensor] = {0: torch.export.Dim.AUTO} if tensor.ndim else {}
    examples = list(map(_array, inputs.values()))
    with _evaluating(module), torch.no_grad():
        try:
            outputs = _tensors(module(*args, **kwargs), "output")
        except Exception as error:
            raise InvalidArgumentError(f"The module fails on the example: {error}") from error
        expected = list(map(_array, outputs.values()))
        try:
            if not options.keys() & {"dynamic_shapes", "dynamic_axes"}:
                options["dynamic_shapes"] = batches.dynamic_shapes(module, args, kwargs)
            options = {"output_names": list(outputs), "verbose": False, **options}
            program = torch.onnx.export(module, args, kwargs=kwargs, dynamo=True, **options)
        except Exception as error:
            raise UnimplementedError(f"PyTorch cannot export the module to ONNX: {error}") from error
    return checked_graph(program.model_proto, examples, expected, _REMEDY)


def _arguments(module: Any, example: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Positional and named arguments, in the order of `forward`'s parameters, which the exported inputs have too."""
    if not isinstance(example, Mapping):
        return (tuple(example) if isinstance(example, tuple | list) else (example,)), {}
    names = [name for name in inspect.signature(module.forward).parameters if name in example]
    return (), {name: example[name] for name in (*names, *example)}


def _tensors(value: Any, name: str) -> dict[str, Any]:
    """The tensors in nested tuples, lists and dicts, in order, each named after its key or its place."""
    if isinstance(value, Mapping):
        parts = {str(key) if name == "output" else f"{name}_{key}": item for key, item in value.items()}
    elif isinstance(value, tuple | list):
        parts = {f"{name}_{k}": item for k, item in enumerate(value)}
    else:
        return {name: value} if hasattr(value, "detach") else {}
    return {inner: tensor for key, item in parts.items() for inner, tensor in _tensors(item, key).items()}


def _array(tensor: Any) -> Array:
    """A copy, since a module may change its arguments. NumPy lacks bfloat16, so that goes by way of float32."""
    dtype = dtypes.as_dtype(str(tensor.dtype).removeprefix("torch."))
    array: Array = (tensor.float() if dtype is dtypes.bfloat16 else tensor).numpy(force=True).astype(dtype.dtype)
    return array


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode
