"""`jgraph view`."""

from pathlib import Path
from typing import Annotated

import typer

from jgraph.cli import endpoints
from jgraph.cli.console import progress, tell, written, wrote_line
from jgraph.cli.flags import AsJson, Fetches, Inputs, ModelPath, OneSignature, Tags, path_option
from jgraph.errors import InvalidArgumentError
from jgraph.loading import load
from jgraph.runtime.model import Model, is_compiled, read_program
from jgraph.view.pictures import checked_suffix, draw, graph_picture


def view_model(
    model: ModelPath,
    out: Annotated[
        Path | None,
        path_option("--out", "-o", help="A .svg, .png, .pdf or .dot file. Default: the model's name here, as .svg."),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Open N levels of scopes. Default: as many as read well.")
    ] = None,
    opened: Annotated[
        list[str] | None,
        typer.Option("--open", metavar="SCOPE", help="Open this scope, loop or branch, or show this node. Repeatable."),
    ] = None,
    feed: Inputs = None,
    fetch: Fetches = None,
    signature: OneSignature = None,
    whole: Annotated[bool, typer.Option("--all", help="Also draw training, saving and all else.")] = False,
    tags: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Draw a model, with its scopes, loops and fused parts as boxes."""
    out = out or Path(f"{model.resolve().stem}.svg")
    checked_suffix(out)
    if whole and (feed or fetch or signature):
        raise InvalidArgumentError("--all draws everything. Drop it, or drop --feed, --fetch and --signature.")
    with progress(f"Loading {model}") as step:
        if is_compiled(model):
            if feed or fetch or whole:
                raise InvalidArgumentError("A .jgm is drawn one whole entry point at a time. Choose with --signature.")
            compiled = Model(read_program(model))
            endpoints.require_signatures([signature], compiled.entry_points, "entry point")
            picture = draw(compiled, signature=signature, depth=depth, opened=opened or [])
        else:
            graph = load(model, tags)
            step("Finding shapes")
            if whole or feed or fetch or signature:
                ends = None if whole else endpoints.chosen(graph, feed or [], fetch or [], signature)
                picture = graph_picture(graph, ends, depth, opened or [])
            else:
                picture = draw(graph, depth=depth, opened=opened or [])
        step("Laying out")
        picture.save(out)
    shut = picture.layout.collapsed_boxes()
    report = written(out) | {"nodes": len(picture.layout.nodes), "shut": shut}
    hint = [f"To look inside a box, add --open SCOPE. The largest are: {', '.join(shut[:3])}"] if shut else []
    tell(report, [wrote_line(report), *hint], as_json=as_json)
