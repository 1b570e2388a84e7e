"""Quantized tensors, and floats rounded as if they were quantized. These ops come in imported graphs."""

from jgraph.ops.quantization import conversion, fake, round_trip

__all__: list[str] = []
