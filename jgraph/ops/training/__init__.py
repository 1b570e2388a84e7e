"""The steps of optimizers, and reads and writes of a variable's rows."""

from jgraph.ops.training import rows, updates

__all__: list[str] = []
