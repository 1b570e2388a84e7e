"""Ops of the training family."""

__all__: list[str] = []
