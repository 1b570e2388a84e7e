"""Ops of the sparse family."""

__all__: list[str] = []
