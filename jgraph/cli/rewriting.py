"""The commands that write a GraphDef."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from google.protobuf import text_format

from jgraph import files
from jgraph.cli import endpoints
from jgraph.cli.console import progress, tell, written, wrote_line
from jgraph.cli.flags import AsJson, Fetches, Inputs, ModelPath, Signatures, Tags, path_option
from jgraph.cli.report import Report, ports
from jgraph.formats.tensorflow.exporting import export_message
from jgraph.graph import Trait
from jgraph.loading import load
from jgraph.optimizer.config import settings_of
from jgraph.optimizer.endpoints import endpoints_of
from jgraph.optimizer.optimizing import optimized
from jgraph.public_graph import Graph
from jgraph.runtime.freezing import freeze
from jgraph.transforms.pipeline import run_pipeline

Out = Annotated[Path, path_option("--out", "-o", help="The GraphDef to write: as text if it ends in .pbtxt.")]


def freeze_model(
    model: ModelPath,
    out: Out,
    feed: Inputs = None,
    fetch: Fetches = None,
    signature: Signatures = None,
    tags: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Write a model as one GraphDef, with its variables as constants."""
    with progress(f"Loading {model}") as step:
        graph = load(model, tags)
        step("Freezing")
        report = _write(freeze(graph, signatures=endpoints.entries(graph, feed, fetch, signature)), out)
    tell(report, _lines(report), as_json=as_json)


def optimize_model(
    model: ModelPath,
    out: Out,
    feed: Inputs = None,
    fetch: Fetches = None,
    signature: Signatures = None,
    tags: Tags = None,
    config: Annotated[
        str | None,
        typer.Option(help="A RewriterConfig or a ConfigProto as text, such as 'debug_stripper: ON remapping: OFF'."),
    ] = None,
    keep_variables: Annotated[bool, typer.Option("--keep-variables", help="Do not freeze them first.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show each pass, and the costs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a smaller GraphDef that gives the same outputs."""
    log: list[str] = []
    with progress(f"Loading {model}") as step:
        settings, graph = settings_of(config), load(model, tags)
        count, entries = len(graph.operations()), endpoints.entries(graph, feed, fetch, signature)
        if not keep_variables and any(op.has_trait(Trait.VARIABLE) for op in graph.operations()):
            step("Freezing")
            graph = freeze(graph, signatures=entries)
            entries = graph.signatures
        step("Optimizing")
        ends = endpoints_of(graph, None, None, (), entries)
        result = optimized(graph, ends, settings, None, log.append if verbose else None)
        report = _write(result, out) | {"nodes_before": count, "log": log}
    tell(report, [*log, f"{count:,} nodes became {report['nodes']:,}", *_lines(report)], as_json=as_json)


def transform_model(
    in_graph: Annotated[
        Path, path_option("--in_graph", "--in-graph", help="A .onnx, .pb, .pbtxt, .meta or SavedModel.")
    ],
    out_graph: Annotated[Path, path_option("--out_graph", "--out-graph", "-o", help="The GraphDef to write.")],
    transforms: Annotated[str, typer.Option(help="Such as 'strip_unused_nodes remove_nodes(op=Identity)'.")],
    inputs: Annotated[str, typer.Option(help="Their names, with commas.")] = "",
    outputs: Annotated[str, typer.Option(help="Their names, with commas.")] = "",
    output_as_text: Annotated[
        bool, typer.Option("--output_as_text", "--output-as-text", help="Write the text format.")
    ] = False,
    tags: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Apply a pipeline of TensorFlow's Graph Transform Tool."""
    feeds, fetches = ([name.strip() for name in text.split(",") if name.strip()] or None for text in (inputs, outputs))
    with progress(f"Loading {in_graph}") as step:
        graph = load(in_graph, tags)
        step("Transforming")
        result, log = run_pipeline(graph, transforms, feeds, fetches)
        report = _write(result, out_graph, as_text=output_as_text)
    report |= {"nodes_before": len(graph.operations()), "log": log}
    tell(report, [*log, *_lines(report)], as_json=as_json)


def _write(graph: Graph, path: Path, *, as_text: bool = False) -> Report:
    is_text = as_text or path.suffix == ".pbtxt"
    data = text_format.MessageToBytes(export_message(graph)) if is_text else graph.to_graph_def()
    with files.replacing(path) as stream:
        stream.write(data)
    signatures = {name: ports(*signature) for name, signature in graph.signatures.items()}
    return written(path) | {"nodes": len(graph.operations()), "signatures": signatures}


def _lines(report: Report) -> Iterator[str]:
    yield wrote_line(report)
    for name, signature in report["signatures"].items():
        inputs, outputs = (", ".join(port["tensor"] for port in signature[side]) for side in ("inputs", "outputs"))
        yield f"  {name}({inputs}) -> {outputs}"
