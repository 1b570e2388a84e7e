"""Quantized tensors, and floats rounded as if they were quantized. These ops come in imported graphs."""
