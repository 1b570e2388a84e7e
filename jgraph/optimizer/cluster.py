"""The devices that a graph will run on, and what it would cost there."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jgraph.compiler.lowering import traced_as_written
from jgraph.compiler.passes.dead_code import remove_dead_code
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Output, inference, listed, require_type
from jgraph.graph.lookup import as_tensor
from jgraph.jvm.machine import processor_description
from jgraph.optimizer.endpoints import endpoints_of
from jgraph.program import ValueType, costs, dtypes, shapes
from jgraph.program.primitives.control import MISSING
from jgraph.public_graph import Graph
from jgraph.rewrite.graph_editor import Endpoints
from jgraph.runtime.compiling import Tensors


@dataclass(frozen=True, kw_only=True)
class Device:
    """A processor. `frequency` is in MHz, `memory` in bytes (0 if unknown), and `bandwidth` in bytes a second."""

    name: str = "/device:CPU:0"
    cores: int = 1
    memory: int = 0
    vector_bits: int = 128
    frequency: float = 2500
    bandwidth: float = 20e9

    def __post_init__(self) -> None:
        for field in ("cores", "vector_bits", "frequency", "bandwidth"):
            value = getattr(self, field)
            if not isinstance(value, int | float) or not value > 0:
                raise InvalidArgumentError(f"A device's {field} must be a positive number, but is {value!r:.80}.")

    def peak_flops(self) -> float:
        """Two fused multiply-adds of float32 vectors, on each core, in each cycle."""
        return self.cores * self.frequency * 1e6 * (self.vector_bits / 32) * 4


class Cost(NamedTuple):
    """Of one run. Unless `exact`, unknown sizes counted as 1, loops as one iteration, or unknown ops as nothing."""

    flops: int
    bytes: int
    peak_memory: int
    seconds: float  # a lower bound, for the fastest device at its peak rates
    exact: bool

    def __str__(self) -> str:
        return (
            f"{self.flops:,} FLOPs, {self.bytes:,} bytes moved, {self.peak_memory:,} bytes at peak, "
            f"{self.seconds * 1e3:.3g} ms at best" + ("" if self.exact else " (some sizes or trip counts are unknown)")
        )


class Cluster:
    """This machine's processor, or the devices given."""

    def __init__(self, devices: Iterable[Device] | None = None) -> None:
        self.devices: tuple[Device, ...] = (
            (_detected(),) if devices is None else tuple(listed(devices, Device, "a Device"))
        )
        if not self.devices:
            raise InvalidArgumentError("A Cluster needs a device. Give none to use this machine's.")

    def __repr__(self) -> str:
        return f"Cluster({list(self.devices)})"

    def estimate(
        self,
        graph: Graph,
        *,
        feeds: Tensors | None = None,
        fetches: Tensors | None = None,
        shapes: Mapping[Output | str, Sequence[int]] | None = None,
    ) -> Cost:
        """What one run costs. The tensors are named as for `optimize`, and `shapes` gives the sizes of inputs."""
        ends = endpoints_of(graph, feeds, fetches, (), None)
        require_type(shapes, Mapping | None, "a dict from inputs to their shapes")
        return estimate_cost(self, ends, {as_tensor(graph, key): shape for key, shape in (shapes or {}).items()})


def estimate_cost(cluster: Cluster, ends: Endpoints, sizes: Mapping[Output, Sequence[int]]) -> Cost:
    inputs = list(dict.fromkeys([*ends.feeds, *ends.unfed_placeholders(), *sizes]))
    body = traced_as_written(inputs, ends.fetches, ends.targets, [_input_type(x, sizes.get(x)) for x in inputs])
    remove_dead_code(body)
    flops, moved = (sum(map(count, body.instructions)) for count in (costs.flops, costs.traffic))
    seconds = min(max(flops / device.peak_flops(), moved / device.bandwidth) for device in cluster.devices)
    exact = all(
        step.primitive is not MISSING
        and not step.subgraphs
        and all(shapes.known(x.shape) is not None for x in (*step.operands, *step.results))
        for step in body.instructions
    )
    return Cost(flops, moved, costs.peak_bytes(body), seconds, exact)


def _input_type(x: Output, sizes: Sequence[int] | None) -> ValueType:
    known = inference.value_of(x).type
    if sizes is None or known.dtype not in dtypes.STORED:
        return known
    return known._replace(shape=shapes.merge(known.shape, shapes.as_shape(sizes), f"The shapes of {x.name!r}"))


def _detected() -> Device:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        memory = 0
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    description = processor_description() or ("avx2" if is_x86 else "")
    bits = 512 if "avx512f" in description else 256 if "avx" in description else 128
    clock = re.search(r"cpu MHz\s*:\s*([1-9][\d.]*)", description)
    return Device(
        cores=cores, memory=memory, vector_bits=bits, frequency=float(clock[1]) if clock else Device.frequency
    )
