"""One contender that is called from Python, in a process of its own. workers.py gives the protocol.

python_worker.py RUNTIME MODEL THREADS CASE_FOLDER [JAVA_OPTION...]
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case, write_tensors
from preparing import reason, tensorflow_session

Run = Callable[[], Any]


def jgraph(case: Case, model: Path, threads: int) -> Run:
    import jgraph as jg

    jg.jvm.start(options=sys.argv[5:])
    return partial(jg.Session(jg.load(model), engine="jvm", threads=threads).run, case.fetches, case.feeds())


def fused(case: Case, model: Path, threads: int) -> Run:
    import jgraph as jg

    jg.jvm.start(options=sys.argv[5:])
    graph = jg.remote.offload(jg.load(model), "onnxruntime", feeds=case.feed_names, fetches=case.fetches)
    return partial(jg.Session(graph, engine="jvm", threads=threads).run, case.fetches, case.feeds())


def onnxruntime(case: Case, model: Path, threads: int) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return partial(session.run, case.fetches, case.feeds())


def tensorflow(case: Case, model: Path, threads: int) -> Run:
    session = tensorflow_session(case, _config(threads))
    return _callable(session, case.feed_names, case.fetches, case)


def xla(case: Case, model: Path, threads: int) -> Run:
    """A compiled function of the feeds alone. A Session calls it with less overhead than eager mode has."""
    import tensorflow.compat.v1 as tf

    functional = case.folder / "functional.pb"
    graph_def = tf.GraphDef.FromString((functional if functional.exists() else model).read_bytes())
    for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
        node.attr.pop("_lower_using_switch_merge", None)  # The Session would obey it, and XLA refuse the result.

    @tf.function(jit_compile=True, autograph=False)
    def compiled(*inputs: Any) -> Any:
        return tf.import_graph_def(graph_def, dict(zip(case.feed_names, inputs, strict=True)), case.fetches)

    with tf.Graph().as_default() as graph:
        inputs = [tf.placeholder(tf.as_dtype(array.dtype), array.shape) for array in case.feeds().values()]
        outputs = compiled(*inputs)
    session = tf.Session(graph=graph, config=_config(threads))
    return _callable(session, [x.name for x in inputs], [y.name for y in outputs], case)


def _config(threads: int) -> Any:
    import tensorflow.compat.v1 as tf

    # With a negative count, the caller runs the ops, which saves a hand-over to another thread.
    return tf.ConfigProto(intra_op_parallelism_threads=threads, inter_op_parallelism_threads=-1)


def _callable(session: Any, feeds: list[str], fetches: list[str], case: Case) -> Run:
    """TensorFlow's fastest way in, which skips the Python code of Session.run."""
    from tensorflow.core.protobuf.config_pb2 import CallableOptions

    call = session._make_callable_from_options(CallableOptions(feed=feeds, fetch=fetches))
    return partial(call, *case.feeds().values())


def mean_seconds(run: Run, seconds: float) -> float:
    clock, count = time.perf_counter, 0
    start = now = clock()
    end = start + seconds
    while now < end:
        run()
        count += 1
        now = clock()
    return (now - start) / count


def compiling_seconds() -> float:
    if (jpype := sys.modules.get("jpype")) is None:
        return 0.0
    return jpype.JClass("java.lang.management.ManagementFactory").getCompilationMXBean().getTotalCompilationTime() / 1e3


def is_preparing_vector_code() -> bool:
    """On a busy core the JIT can look idle while jgraph's engine still waits for it."""
    if (jpype := sys.modules.get("jpype")) is None:
        return False
    threads = jpype.JClass("java.lang.Thread").getAllStackTraces().keySet()
    return any(str(thread.getName()).startswith(("jgraph-vector-warmer", "jgraph-warm")) for thread in threads)


def serve(runtime: str, model: str, threads: str, folder: str) -> None:
    case = Case(Path(folder))
    load = {each.__name__: each for each in (jgraph, fused, onnxruntime, tensorflow, xla)}[runtime]
    run = load(case, Path(model), int(threads))
    waited = 0.0
    for line in sys.stdin:
        command, argument = line.rstrip("\n").split(" ", 1)
        if command == "time":
            seconds = mean_seconds(run, float(argument))
            waited += float(argument) * is_preparing_vector_code()
            print(f"answer {seconds} {compiling_seconds() + waited}", flush=True)
        else:
            results = [np.array(y, object) if isinstance(y, bytes) else np.asarray(y) for y in run()]
            write_tensors(Path(argument), {str(k): result for k, result in enumerate(results)})
            print("answer", flush=True)


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:5])
    except Exception as error:
        print(f"failure {reason(error)}", flush=True)
        os._exit(1)
