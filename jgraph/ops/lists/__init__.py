"""Tensor lists and optionals, and the loops over a tensor's rows that are built on lists."""
