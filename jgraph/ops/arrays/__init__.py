"""Ops that make, reshape, slice, join and index tensors."""
