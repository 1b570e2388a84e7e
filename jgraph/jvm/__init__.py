"""The JVM of this process. It starts on first use; call `start` first to add jars or options."""

# First, since in a forked child the garbage of any large import could make JPype call the parent's JVM.
from jgraph.jvm import forks  # noqa: F401
from jgraph.jvm.buffers import as_buffer
from jgraph.jvm.machine import start

__all__ = ["as_buffer", "start"]
