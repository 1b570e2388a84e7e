"""The JVM of this process. It starts on first use; call `start` first to add jars or options."""

from jgraph.jvm.buffers import as_buffer
from jgraph.jvm.machine import start

__all__ = ["as_buffer", "start"]
