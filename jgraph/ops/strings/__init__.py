"""Ops of the strings family."""

__all__: list[str] = []
