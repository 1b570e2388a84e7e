"""`jgraph bench`: the latency of a model, and where its time goes."""

import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from jgraph.cli import endpoints, feeds
from jgraph.cli.console import progress, tell
from jgraph.cli.feeds import Feed
from jgraph.cli.flags import (
    AsJson,
    EngineName,
    Executors,
    Feeds,
    Fetches,
    ModelPath,
    OneSignature,
    Tags,
    Task,
    refuse_choices_if_compiled,
)
from jgraph.cli.report import Report
from jgraph.errors import Error, InvalidArgumentError
from jgraph.loading import load
from jgraph.program import Array, Program, dtypes, shapes
from jgraph.runtime import compiling
from jgraph.runtime.arguments import port_named
from jgraph.runtime.binding import Binding
from jgraph.runtime.model import Model, TensorSpec, is_compiled, read_program

_PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}
_SHOWN_NODES = 20


def bench_model(
    model: ModelPath,
    feed: Feeds = None,
    shape: Annotated[
        list[str] | None, typer.Option(metavar="NAME=8,224,224,3", help="The sizes of a made-up input. Repeatable.")
    ] = None,
    fetch: Fetches = None,
    signature: OneSignature = None,
    tags: Tags = None,
    task: Task = None,
    engine: EngineName = "auto",
    executor: Executors = None,
    threads: Annotated[int | None, typer.Option(help="The most that work on one run. Default: all cores.")] = None,
    seconds: Annotated[float, typer.Option(help="How long to measure.")] = 3,
    warm_up: Annotated[float, typer.Option(help="The seconds to run before that.")] = 3,
    profile: Annotated[bool, typer.Option("--profile", help="Also give the time by node and by op type.")] = False,
    as_json: AsJson = False,
) -> None:
    """Time a model, as called from Python.

    An input with no --feed is made up: floats are random in [0, 1), the rest are zero or empty, and unknown sizes
    are 1 unless --shape gives them.
    """
    if not (0 < seconds < np.inf and 0 <= warm_up < np.inf):
        raise InvalidArgumentError("--seconds must be a positive number, and --warm-up zero or more.")
    fed, sizes = feeds.read(feed or []), dict(map(_named_sizes, shape or []))
    with progress(f"Compiling {model}") as step:
        program, given = _program(model, fed, list(sizes), fetch or [], signature, tags, task)
        binding = Binding(executor or [], threads=threads)
        with Model(program, engine=engine, threads=threads, binding=binding) as compiled:
            entry = endpoints.entry_of(compiled, signature)
            specs = compiled.entry_points[entry].inputs
            optional = compiled.defaults(entry)
            named = feeds.by_name(given, lambda names: [x for x in specs if x not in sizes and x not in optional])
            inputs, made_up = _inputs(specs, optional, named, sizes)
            run = partial(compiled.run, inputs, entry_point=entry)
            compiled.context.load()
            try:
                first = _times(run, 0)[0]
            except Error as error:
                if made_up:
                    raise error.within("With made-up inputs, which --feed or --shape can replace") from None
                raise
            profile_run = partial(compiled.context.profile, inputs, entry)
            if profile:
                profile_run()  # An engine that cannot profile should fail before the warm-up.
            step(f"Warming up for {warm_up:g} s, and then measuring for {seconds * (1 + profile):g} s")
            _times(run, warm_up)
            report = _latencies(_times(run, seconds))
            report |= {"profile": _profiled(profile_run, seconds)} if profile else {}
    described = [
        {"name": name, "dtype": specs[name].dtype.name, "shape": value.shape, "made_up": name in made_up}
        for name, value in inputs.items()
    ]
    report = {"inputs": described, "first_run_seconds": first, **report}
    tell(report, _lines(report), as_json=as_json)


def _lines(report: Report) -> Iterator[str]:
    for x in report["inputs"]:
        yield f"{x['name']}  {x['dtype']}{shapes.show(x['shape'])}{'  (made up)' * x['made_up']}"
    yield f"First run  {_duration(report['first_run_seconds'])}"
    yield _latency_lines(report)
    if "profile" in report:
        yield from _profile_lines(report["profile"])


def _named_sizes(flag: str) -> tuple[str, tuple[int, ...]]:
    name, _, text = flag.rpartition("=")
    sizes = text.split(",") if text else []
    if not (name and all(size.strip().isdecimal() for size in sizes)):
        raise InvalidArgumentError(f"--shape {flag} is not of the form NAME=SIZE,SIZE, such as x=8,224,224,3.")
    return name, tuple(map(int, sizes))


def _program(
    path: Path,
    fed: list[Feed],
    sized: list[str],
    fetches: list[str],
    signature: str | None,
    tags: str | None,
    task: str | None,
) -> tuple[Program, list[Feed]]:
    """The program to time, and its feeds. Compiling a graph needs the names of the feeds, so they are filled in."""
    refuse_choices_if_compiled(path, tags, task)
    if is_compiled(path):
        if fetches:
            raise InvalidArgumentError("A .jgm computes all its outputs. Drop --fetch, or compile with just those.")
        return read_program(path), fed
    graph = load(path, tags, task=task)

    def unsized_inputs(names: list[str]) -> list[str]:
        return [
            x
            for x in endpoints.required(endpoints.chosen(graph, names + sized, fetches, signature).inputs)
            if x not in sized
        ]

    named = feeds.by_name(fed, unsized_inputs)
    entry = endpoints.chosen(graph, [*named, *sized], fetches, signature)
    return compiling.compile(graph, signatures={signature or "bench": entry}).program, list(named.values())


def _inputs(
    specs: Mapping[str, TensorSpec],
    defaults: Mapping[str, Array],
    given: Mapping[str, Feed],
    sizes: Mapping[str, tuple[int, ...]],
) -> tuple[dict[str, Array], list[str]]:
    """A value for each input, and the names of those that are made up."""
    names = [port_named(list(specs), name, "input") for name in [*given, *sizes]]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InvalidArgumentError(f"{twice[0]!r} is named twice. Give it one --feed or one --shape.")
    values = {name: x.as_array(specs[name].dtype) for name, x in zip(names, given.values(), strict=False)}
    wanted = dict(zip(names[len(given) :], sizes.values(), strict=True))
    values = {name: x for name, x in defaults.items() if name not in wanted} | values
    made_up = {name: _made_up(name, spec, wanted.get(name)) for name, spec in specs.items() if name not in values}
    return values | made_up, list(made_up)


def _made_up(name: str, spec: TensorSpec, sizes: Sequence[int] | None) -> Array:
    if sizes is None:
        if spec.shape is None:
            raise InvalidArgumentError(f"The rank of {name!r} is unknown. Add --shape {name}=SIZE,SIZE or a --feed.")
        sizes = [1 if size is None else size for size in spec.shape]
    try:
        if spec.dtype.is_floating:
            return np.asarray(np.random.default_rng(0).random(sizes), spec.dtype.dtype)
        return dtypes.zeros(tuple(sizes), spec.dtype)
    except (MemoryError, ValueError):
        raise InvalidArgumentError(f"{name!r} is too large at {list(sizes)}. Give it a smaller --shape.") from None


def _times(run: Callable[[], object], seconds: float) -> Sequence[float]:
    """Run at least once, and until the time is up. Returns the seconds that each run took."""
    times, clock = array("d"), time.perf_counter
    end = clock() + seconds
    while (start := clock()) < end or not times:
        run()
        times.append(clock() - start)
    return times


def _latencies(times: Sequence[float]) -> Report:
    spread = dict(zip(_PERCENTILES, np.percentile(times, list(_PERCENTILES.values())).tolist(), strict=True))
    return {"runs": len(times), "runs_per_second": len(times) / sum(times), "latency_seconds": spread}


def _latency_lines(report: Report) -> str:
    spread = "  ".join(f"{name} {_duration(value)}" for name, value in report["latency_seconds"].items())
    return f"Runs       {report['runs']:,}, at {report['runs_per_second']:,.1f} a second\nLatency    {spread}"


def _profiled(profile: Callable[[], Mapping[tuple[str, str], float]], seconds: float) -> list[Report]:
    """The mean seconds of each node in one run, slowest first."""
    by_node: Counter[tuple[str, str]] = Counter()
    runs = len(_times(lambda: by_node.update(profile()), seconds))
    return [{"node": node, "op": op_type, "seconds": spent / runs} for (node, op_type), spent in by_node.most_common()]


def _profile_lines(profile: list[Report]) -> Iterator[str]:
    total = sum(row["seconds"] for row in profile) or 1
    by_type: Counter[str] = Counter()
    for row in profile:
        by_type[row["op"]] += row["seconds"]
    counts = Counter(row["op"] for row in profile)
    nodes = [(row["seconds"], f"{row['node']} ({row['op']})") for row in profile]
    if rest := nodes[_SHOWN_NODES:]:
        nodes[_SHOWN_NODES:] = [(sum(spent for spent, _ in rest), f"and {len(rest):,} more")]
    types = [(spent, f"{op_type} ({counts[op_type]:,})") for op_type, spent in by_type.most_common()]
    for heading, rows in (("Node", nodes), ("Op type (nodes)", types)):
        yield f"\n{'Time':>10}  {'Share':>6}  {heading}"
        yield from (f"{_duration(spent):>10}  {spent / total:6.1%}  {label}" for spent, label in rows)
    yield "\nNodes that were fused share their time, or count under one of them."


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.2f} {unit}"
