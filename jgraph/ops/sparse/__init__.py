"""Sparse and ragged tensors, and the parsing of Examples into them."""
