"""Turns Ctrl-C into `Thread.interrupt`, for calls to Java that may not poll Python: loading, and users' functions.

Python runs a signal's handler only on the main thread, once that is back from Java. But it writes the signal's
number to its wake-up descriptor at once, and another thread can wait there.
"""

import contextlib
import functools
import selectors
import signal
import socket
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from jgraph.jvm import forks, machine

_Result = TypeVar("_Result")


class _Listener:
    def __init__(self) -> None:
        self._receiver, self.sender = socket.socketpair()
        self._receiver.setblocking(False)
        self.sender.setblocking(False)
        self._java_threads = machine.java_class("java.lang.Thread")
        self._main_thread = self._java_threads.currentThread()
        self._lock, self._has_heard = threading.Lock(), False
        threading.Thread(target=self._listen, name="jgraph-interrupts", daemon=True).start()

    def _listen(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self._receiver, selectors.EVENT_READ)
        while True:
            selector.select()
            self._forward()

    def _forward(self) -> None:
        with self._lock, contextlib.suppress(BlockingIOError):
            if signal.SIGINT in self._receiver.recv(4096):
                self._has_heard = True
                self._main_thread.interrupt()

    def finish(self, previous: int) -> bool:
        """Put the previous descriptor back and clear Java's interrupt. Gives whether Ctrl-C came during the call."""
        if previous == self.sender.fileno():
            return False  # The call was within another, which will finish.
        signal.set_wakeup_fd(previous)
        self._forward()
        has_heard = self._has_heard
        if has_heard:
            self._java_threads.interrupted()
            self._has_heard = False
        return has_heard


_listener = functools.cache(_Listener)


def interruptibly(call: Callable[..., _Result], *arguments: Any) -> _Result:
    """Make a call that Ctrl-C interrupts, unless the program handles Ctrl-C itself, as an event loop does."""
    forks.require_own_jvm()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return call(*arguments)
    listener, previous = _listener(), -1
    try:
        try:
            previous = signal.set_wakeup_fd(listener.sender.fileno())
            if previous != -1:
                signal.set_wakeup_fd(previous)
            return call(*arguments)
        finally:
            # A Python function within the call may have had the KeyboardInterrupt, which Java took for its failure.
            if listener.finish(previous):
                raise KeyboardInterrupt from None
    except KeyboardInterrupt:
        listener.finish(previous)  # It may have cut the first one short.
        raise
