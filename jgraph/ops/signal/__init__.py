"""Ops of the signal family."""

__all__: list[str] = []
