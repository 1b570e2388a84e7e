"""Ops of the images family."""

__all__: list[str] = []
