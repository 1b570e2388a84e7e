"""The transport for a JVM that `java` started: this process is its child, and serves it over stdin and stdout.

After one line of greeting, each frame is a big-endian 32-bit size, a 32-bit lane, a byte that is 0 for a
request and 1 for a reply, and a message. A lane has one thread here, and calls nest on it both ways.
An empty request says that the JVM is about to exit, and is answered once Python has cleaned up.
"""

import os
import signal
import struct
import sys
import threading
from collections.abc import Iterator
from importlib.metadata import version
from queue import SimpleQueue
from typing import BinaryIO

from jgraph.bridge.host import Host
from jgraph.handles import new_handle
from jgraph.jvm.exits import clean_up_python

_HEAD = struct.Struct(">iiB")
_REQUEST, _REPLY = 0, 1
_PIECE_BYTES = 1 << 24


class _Lane(threading.Thread):
    def __init__(self, number: int, server: "_Server") -> None:
        super().__init__(name=f"jgraph-lane-{number}", daemon=True)
        self.arrivals: SimpleQueue[tuple[int, bytes]] = SimpleQueue()
        self._number, self._server = number, server

    def run(self) -> None:
        while True:  # A reply to no request must not leave later requests unanswered.
            self._serve_until_reply()

    def call_java(self, request: bytes) -> bytes:
        self._server.send(self._number, _REQUEST, request)
        return self._serve_until_reply()

    def _serve_until_reply(self) -> bytes:
        while True:
            kind, content = self.arrivals.get()
            if kind == _REPLY:
                return content
            if not content:
                clean_up_python()
            self._server.send(self._number, _REPLY, content and self._server.host.call(content))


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
        for number, kind, content in frames(requests):
            if number not in self._lanes:
                self._lanes[number] = _Lane(number, self)
                self._lanes[number].start()
            self._lanes[number].arrivals.put((kind, content))


def frames(stream: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """The lane, kind and content of each, up to the end or to the first that is not a whole frame."""
    while len(head := stream.read(_HEAD.size)) == _HEAD.size:
        size, lane, kind = _HEAD.unpack(head)
        # In pieces, so that memory is taken only for bytes that arrive.
        pieces = (stream.read(min(_PIECE_BYTES, size - at)) for at in range(0, size, _PIECE_BYTES))
        if kind not in (_REQUEST, _REPLY) or len(content := b"".join(pieces)) != size:
            return
        yield lane, kind, content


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
            # A JVM that was killed gave no notice, and a handler that printed to it would now fail.
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            clean_up_python()
        finally:
            os._exit(0)  # Threads of user code must not keep it alive.
