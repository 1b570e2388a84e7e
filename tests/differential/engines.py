"""Runs a trial's file twice on each input. An outcome is a list of arrays, or the words of a failure."""

import os
import struct
import subprocess

from processes import JAR

import jgraph as jg
from jgraph.jvm.machine import processor_description, width_options
from jgraph.program import dtypes, encoding

ROUNDS = 2
# Otherwise so little work would never get as far as the generated vector code.
_VECTORS = ["--add-modules=jdk.incubator.vector", "-Djgraph.vectors_at_once=true"]
CONFIGURATIONS = {
    "plain": [],
    "128 bits": [*_VECTORS, "-XX:MaxVectorSize=16"],
    "256 bits": [*_VECTORS, "-XX:MaxVectorSize=32"],
    "widest": [*_VECTORS, *width_options(processor_description())],
}


def in_process(engine, trial, path):
    def outcome(arrays):
        try:
            return list(model.run(dict(zip(model.inputs, arrays, strict=True))).values())
        except jg.Error as error:
            return str(error)

    with jg.Model.load(path, engine=engine, threads=trial.threads) as model:
        return [outcome(arrays) for arrays in trial.inputs * ROUNDS]


def _ints(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def _sized(data):
    return _ints(len(data)) + data


def _tensor(array):
    return _ints(dtypes.dtype_of(array).code, array.ndim, *array.shape) + _sized(bytes(encoding.encode(array)))


def request(trial, path):
    runs = (_ints(len(arrays)) + b"".join(map(_tensor, arrays)) for arrays in trial.inputs)
    return b"\0" + _sized(bytes(path)) + _ints(trial.threads, trial.idle_rounds, len(trial.inputs)) + b"".join(runs)


class PlainJvm:
    """A process of RunPrograms.java, which works between `send` and `receive`."""

    def __init__(self, home, options, classes):
        # The JVM's own warnings would go to the standard output. Helper threads need a second processor.
        common = ["-Xmx512m", "-Xlog:disable", "-XX:ActiveProcessorCount=2", "-XX:+UseSerialGC"]
        command = [home / "bin" / "java", *common, *options, "-cp", f"{JAR}{os.pathsep}{classes}", "RunPrograms"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.kernels = self._bytes().decode()

    def close(self):
        self._process.kill()
        self._process.communicate()

    def send(self, message):
        self._process.stdin.write(message)
        self._process.stdin.flush()

    def receive(self, trial):
        try:
            return [self._outcome() for _ in trial.inputs * ROUNDS]
        except EOFError:
            raise AssertionError(f"The JVM with {self.kernels} ended on seed {trial.seed}.") from None

    def _int(self):
        data = self._process.stdout.read(4)
        if not data:
            raise EOFError
        return int.from_bytes(data, signed=True)

    def _bytes(self):
        return self._process.stdout.read(self._int())

    def _outcome(self):
        count = self._int()
        return self._bytes().decode() if count < 0 else [self._array() for _ in range(count)]

    def _array(self):
        dtype = dtypes.from_code(self._int())
        shape = tuple(self._int() for _ in range(self._int()))
        return encoding.decode(memoryview(self._bytes()), dtype, shape)
