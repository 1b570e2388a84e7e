"""Numbers by which Java and compiled programs refer to this process's graphs and functions."""

import itertools
import os

_serial_numbers = itertools.count(1)


def new_handle() -> int:
    """A number that is never used again, and that no other running process makes."""
    return (os.getpid() & 0x7FFFFF) << 40 | next(_serial_numbers)


def is_own_handle(handle: int) -> bool:
    return handle >> 40 == new_handle() >> 40
