"""Ops on strings, which are arbitrary bytes."""
