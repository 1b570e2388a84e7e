"""Hands parts of a graph to other executors."""

from jgraph.remote import gradient, onnx_runtime, op, transforms, unfusing  # noqa: F401 (importing registers them)
from jgraph.remote.offloading import fuse_placed, offload
from jgraph.runtime.executors import Executor, Subgraph, register

__all__ = ["Executor", "Subgraph", "fuse_placed", "offload", "register"]
