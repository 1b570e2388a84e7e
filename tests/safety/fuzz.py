"""Gives mutated inputs to each of Python's parsers. Each must give a result or one of jgraph's errors.

    python tests/safety/fuzz.py --count 100000 [PARSER...]
    python tests/safety/fuzz.py jgm --first 1234 --count 1     # one input again
    python tests/safety/fuzz.py jgm --write inputs.bin         # or `--write -`, for another reader

An input depends only on its parser, the seed and its number. Those written each follow a big-endian 32-bit size.
"""

import argparse
import contextlib
import os
import random
import resource
import signal
import struct
import sys
import time
import traceback
import warnings
from collections import Counter

import fuzz_graphs
import fuzz_onnx
import fuzz_others
import fuzz_programs

import jgraph as jg

PARSERS = {
    "jgm": (fuzz_programs.make, fuzz_programs.check),
    "binary": (fuzz_graphs.make_binary, fuzz_graphs.check),
    "text": (fuzz_graphs.make_text, fuzz_graphs.check),
    "onnx": (fuzz_onnx.make, fuzz_onnx.check),
    "checkpoint": (fuzz_others.make_checkpoint, fuzz_others.check_checkpoint),
    "pipeline": (fuzz_others.make_pipeline, fuzz_others.check_pipeline),
    "frames": (fuzz_others.make_frames, fuzz_others.check_frames),
}
# What a service that takes models from others might set. The caps below must then be enough for any input.
LIMITS = {"nodes": 2000, "instructions": 20_000, "tensor_bytes": 1 << 20, "run_bytes": 16 << 20}
CPU_SECONDS, MORE_MEMORY = 5, 512 << 20


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang(f"It took more than {CPU_SECONDS} s.")


def _cap():
    jg.limits.configure(**LIMITS)
    signal.signal(signal.SIGPROF, _hang)
    with contextlib.suppress(FileNotFoundError), open("/proc/self/statm") as sizes:  # Only Linux enforces it.
        most = int(sizes.read().split()[0]) * resource.getpagesize() + MORE_MEMORY
        resource.setrlimit(resource.RLIMIT_AS, (most, resource.getrlimit(resource.RLIMIT_AS)[1]))


def fault_of(error):
    """The exception that is a fault, if any. Running out of memory is one, even when it is reported well."""
    cause = error
    while cause is not None and not isinstance(cause, MemoryError):
        cause = cause.__context__
    return cause or (error if isinstance(error, jg.InternalError) or not isinstance(error, jg.Error) else None)


def fuzz(name, inputs):
    counts, places, started = Counter(), set(), time.process_time()
    with open(os.devnull, "w") as nowhere:
        for number, data in inputs:
            try:
                with contextlib.redirect_stdout(nowhere), contextlib.redirect_stderr(nowhere):
                    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
                    PARSERS[name][1](data)
                counts["results"] += 1
            except (Exception, Hang) as error:
                fault = fault_of(error)
                counts["faults" if fault else "errors"] += 1
                last = fault and traceback.extract_tb(fault.__traceback__)[-3:]
                if fault and (place := (type(fault), *((f.filename, f.lineno) for f in last))) not in places:
                    places.add(place)
                    print(f"{name} {number}: {fault!r:.300}", *traceback.format_list(last), sep="\n", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    shown = ", ".join(f"{counts[key]} {key}" for key in ("results", "errors", "faults"))
    print(f"{name}: {shown} in {time.process_time() - started:.0f} s", flush=True)
    return counts["faults"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parsers", nargs="*", help=f"any of {', '.join(PARSERS)}; all by default")
    parser.add_argument("--count", type=int, default=1000, help="inputs for each parser")
    parser.add_argument("--first", type=int, default=0, help="the number of the first input")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", help="write the inputs to this file, and do not run them")
    given = parser.parse_args()
    if unknown := set(given.parsers) - set(PARSERS):
        parser.error(f"there is no parser {min(unknown)!r}")
    warnings.simplefilter("ignore")

    def inputs(name):
        for number in range(given.first, given.first + given.count):
            yield number, PARSERS[name][0](random.Random(f"{given.seed}:{number}"))

    if given.write:
        with sys.stdout.buffer if given.write == "-" else open(given.write, "wb") as stream:
            for name in given.parsers or PARSERS:
                stream.writelines(struct.pack(">I", len(data)) + data for _, data in inputs(name))
        return 0
    _cap()
    return min(1, sum(fuzz(name, inputs(name)) for name in given.parsers or PARSERS))


if __name__ == "__main__":
    sys.exit(main())
