"""`jgraph compile`."""

from pathlib import Path
from typing import Annotated

import typer

from jgraph import files
from jgraph.cli import endpoints
from jgraph.cli.console import progress, tell, written, wrote_line
from jgraph.cli.flags import AsJson, Fetches, Inputs, ModelPath, Signatures, Tags, Task, pairs, path_option
from jgraph.cli.report import ports
from jgraph.formats.tensorflow.locating import locate
from jgraph.formats.tensorflow.source import SAVED_MODEL_NAMES, source_record
from jgraph.loading import HUB_PREFIX, is_text_model, load
from jgraph.remote.offloading import offload, remote_share
from jgraph.runtime import compiling


def compile_model(
    model: ModelPath,
    out: Annotated[
        Path | None,
        path_option(
            "--out", "-o", help="Default: saved_model.jgm in a SavedModel's folder, else the model's name here."
        ),
    ] = None,
    feed: Inputs = None,
    fetch: Fetches = None,
    signature: Signatures = None,
    tags: Tags = None,
    task: Task = None,
    metadata: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Text to store. Repeatable.")] = None,
    executor: Annotated[str | None, typer.Option(help="Hand the heavy parts to it, such as onnxruntime.")] = None,
    quantize: Annotated[bool, typer.Option("--quantize", help="Store large weights in 8 bits.")] = False,
    as_json: AsJson = False,
) -> None:
    """Compile a model to a .jgm file, which Java runs with no Python."""
    notes = pairs("--metadata", metadata)
    if is_text_model(model, task):
        folder, name = None, model.resolve().name.removeprefix(HUB_PREFIX)  # A dot in it does not start a suffix.
    else:
        file, _ = locate(model)
        folder, name = file.parent if file.name in SAVED_MODEL_NAMES else None, model.resolve().stem
    out = out or (folder / "saved_model.jgm" if folder else Path(f"{name}.jgm"))
    with progress(f"Loading {model}") as step:
        graph = load(model, tags, task=task)
        # Java serves a SavedModel's signatures from the file, if it holds just those of this very model.
        source = source_record(folder, tags, files.inputs()) if folder and not (feed or fetch) else {}
        entries = endpoints.entries(graph, feed, fetch, signature)
        step("Compiling")
        fused = offload(graph, executor, signatures=entries) if executor else None
        compiled = compiling.compile(
            fused or graph, signatures=fused.signatures if fused else entries, metadata=notes, quantize=quantize
        )
        compiled.program.source = source if graph.signatures else {}
        step(f"Writing {out}")
        compiled.save(out)
    report = written(out) | {
        "signatures": {name: ports(*entry, compiled.defaults(name)) for name, entry in compiled.entry_points.items()}
    }
    lines = [wrote_line(report)]
    lines += [f"  {name}({', '.join(e.inputs)}) -> {', '.join(e.outputs)}" for name, e in compiled.entry_points.items()]
    if executor:
        count, share = remote_share(compiled.program)
        report["executor"] = {"name": executor, "fused_nodes": count, "share_of_flops": share}
        lines.append(f"{executor} runs {share:.1%} of the FLOPs, in {count} fused node{'s' * (count != 1)}")
    tell(report, lines, as_json=as_json)
