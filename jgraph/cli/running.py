"""`jgraph run`."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from jgraph.cli import arrays, endpoints, feeds, json_values
from jgraph.cli.console import progress, say, written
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
    pairs,
    path_option,
    refuse_choices_if_compiled,
)
from jgraph.errors import InvalidArgumentError
from jgraph.loading import load
from jgraph.program import shapes
from jgraph.program.dtypes import Array, dtype_of
from jgraph.runtime.arguments import port_named
from jgraph.runtime.model import Model, is_compiled
from jgraph.runtime.session import Session


def run_model(
    model: ModelPath,
    feed: Feeds = None,
    fetch: Fetches = None,
    out: Annotated[
        Path | None, path_option("--out", "-o", help="A .npz or .json file, or .npy for one output.")
    ] = None,
    signature: OneSignature = None,
    tags: Tags = None,
    task: Task = None,
    engine: EngineName = "auto",
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop a run that takes longer.")] = None,
    check_numerics: Annotated[
        bool, typer.Option("--check-numerics", help="Name the node that makes the first NaN.")
    ] = False,
    executor: Executors = None,
    executor_option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For fused nodes, such as provider=CUDA. Repeatable.")
    ] = None,
    fallback: Annotated[
        bool, typer.Option("--fallback", help="Run fused nodes here if their executor is missing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a model once, and print or save its outputs."""
    refuse_choices_if_compiled(model, tags, task)
    if out and out.suffix not in arrays.SUFFIXES:
        raise InvalidArgumentError(f"Cannot write results as {out}. End its name in {', '.join(arrays.SUFFIXES)}.")
    given = feeds.read(feed or [])
    options: dict[str, Any] = {"executors": executor or [], "fallback": fallback}
    options["executor_options"] = pairs("--executor-option", executor_option)
    with progress(f"Loading {model}") as step:
        if is_compiled(model):
            compiled = Model.load(model, engine=engine, **options)
            entry = endpoints.entry_of(compiled, signature)
            specs = compiled.entry_points[entry].inputs
            named = feeds.by_name(given, lambda names: [x for x in specs if x not in compiled.defaults(entry)])
            values = {
                name: x.as_array(specs[port_named(list(specs), name, "input")].dtype) for name, x in named.items()
            }
            step("Running")
            results = compiled.run(values, entry_point=entry, timeout=timeout, check_numerics=check_numerics)
            results = endpoints.picked(results, fetch or [])
        else:
            graph = load(model, tags, task=task)
            named = feeds.by_name(
                given, lambda names: endpoints.required(endpoints.chosen(graph, names, fetch or [], signature).inputs)
            )
            inputs, outputs = endpoints.chosen(graph, list(named), fetch or [], signature)
            if missing := [name for name in endpoints.required(inputs) if name not in named]:
                raise InvalidArgumentError(f"The model needs a value for: {', '.join(missing)}. Add --feed NAME=VALUE.")
            fed = {x: named[name].as_array(x.dtype) for name, x in inputs.items() if name in named}
            if len(fed) < len(named):
                raise InvalidArgumentError(f"Two of the feeds {', '.join(inputs)} name the same tensor. Feed it once.")
            step("Compiling and running")
            session = Session(graph, engine=engine, **options)
            results = session.run(outputs, fed, timeout=timeout, check_numerics=check_numerics)
        if out:
            arrays.write_results(out, results)
    # On one line, since indenting would give each element its own.
    say(json.dumps(_report(results, out)) if as_json else "\n".join(_lines(results, with_values=not out)))


def _report(results: Mapping[str, Array], out: Path | None) -> dict[str, Any]:
    outputs = {
        name: {"dtype": dtype_of(x).name, "shape": x.shape} | ({} if out else {"value": json_values.written(x)})
        for name, x in results.items()
    }
    return {"outputs": outputs} | (written(out) if out else {})


def _lines(results: Mapping[str, Array], *, with_values: bool) -> Iterator[str]:
    for name, array in results.items():
        yield f"{name}  {dtype_of(array)}{shapes.show(array.shape)}"
        if with_values:
            yield np.array2string(array, threshold=100)
