"""The transport for a JVM inside this process: JPype."""

import functools
from typing import Any

from jgraph.bridge.host import Host
from jgraph.handles import new_handle
from jgraph.jvm import machine


def _bridge() -> Any:
    return machine.java_class("dev.jgraph.bridge.Bridge")


def _as_bytes(array: Any) -> bytes:
    return bytes(memoryview(array))


HOST = Host(lambda request: _as_bytes(_bridge().callBack(request)))


def _install() -> None:
    _bridge().install(
        machine.proxy("dev.jgraph.bridge.Transport", call=lambda data: HOST.call(_as_bytes(data))), new_handle()
    )


machine.on_start.append(_install)


@functools.cache
def peers() -> Any:
    """Java's internal interface for wrapping and unwrapping the objects of its public API."""
    return _bridge().peers()
