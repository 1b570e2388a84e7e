"""The transport for a JVM that `java` started: this process is its child, and serves it over stdin and stdout.

After one line of greeting, each frame is a big-endian 32-bit size, a 32-bit lane, a byte that is 0 for a
request and 1 for a reply, and a message. A lane has one thread here, and calls nest on it both ways.
"""

import os
import signal
import struct
import sys
import threading
from importlib.metadata import version
from queue import SimpleQueue
from typing import BinaryIO

from jgraph.bridge.host import Host
from jgraph.graph.graph import new_handle

_HEAD = struct.Struct(">iiB")
_REQUEST, _REPLY = 0, 1


class _Lane(threading.Thread):
    def __init__(self, number: int, server: "_Server") -> None:
        super().__init__(name=f"jgraph-lane-{number}", daemon=True)
        self.arrivals: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
        self._number, self._server = number, server

    def run(self) -> None:
        self._serve_until_reply()

    def call_java(self, request: bytes) -> bytes:
        self._server.send(self._number, _REQUEST, request)
        return self._serve_until_reply()

    def _serve_until_reply(self) -> bytes:
        while True:
            kind, content = self.arrivals.get()
            if kind == _REPLY:
                return content
            self._server.send(self._number, _REPLY, self._server.host.call(content))


def _call_java(request: bytes) -> bytes:
    lane = threading.current_thread()
    assert isinstance(lane, _Lane)
    return lane.call_java(request)


class _Server:
    def __init__(self, replies: BinaryIO) -> None:
        self.host = Host(_call_java)
        self._replies, self._sending = replies, threading.Lock()
        self._lanes: dict[int, _Lane] = {}

    def send(self, lane: int, kind: int, content: bytes) -> None:
        with self._sending:
            self._replies.writelines((_HEAD.pack(len(content), lane, kind), content))
            self._replies.flush()

    def receive(self, requests: BinaryIO) -> None:
        """Returns when the JVM has gone."""
        while len(head := requests.read(_HEAD.size)) == _HEAD.size:
            size, number, kind = _HEAD.unpack(head)
            if size < 0 or len(content := requests.read(size)) < size:
                return
            if number not in self._lanes:
                self._lanes[number] = _Lane(number, self)
                self._lanes[number].start()
            self._lanes[number].arrivals.put((kind, content))


def serve() -> None:
    # The pipes move to descriptors of their own, out of reach of print(), input() and C libraries.
    sys.stdout.flush()
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the JVM too, which decides.
        replies.write(f"\njgraph-ready {version('jgraph')} {new_handle()}\n".encode())
        replies.flush()
        try:
            _Server(replies).receive(requests)
        finally:
            os._exit(0)  # Threads of user code must not keep it alive.
