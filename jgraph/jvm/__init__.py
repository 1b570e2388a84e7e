"""The JVM of this process. It starts on first use; call `start` first to add jars or options."""

# This import comes first. In a forked child, a larger one could collect garbage, and JPype would then call the JVM.
from jgraph.jvm import forks  # noqa: F401
from jgraph.jvm.buffers import as_buffer
from jgraph.jvm.machine import start

__all__ = ["as_buffer", "start"]
