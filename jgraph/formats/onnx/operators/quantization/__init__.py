"""Operators on quantized tensors. Their weights stay in bytes, and are widened only while a run uses them."""
