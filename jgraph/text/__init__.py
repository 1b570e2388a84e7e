"""Turning text into the ids that a language model reads, as part of a graph."""

from jgraph.text.tokenizer import Tokenizer

__all__ = ["Tokenizer"]
