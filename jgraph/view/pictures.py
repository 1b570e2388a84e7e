"""`draw`, and the Picture that it gives."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable

from jgraph import files
from jgraph.errors import Error, FailedPreconditionError, InvalidArgumentError, ResourceExhaustedError
from jgraph.formats.tensorflow.guessing import likely_outputs
from jgraph.graph import BaseGraph, Operation, Output, Signature, listed, require_type
from jgraph.graph.lookup import as_items, as_tensor, default_signature, signature_named
from jgraph.program.ir import DEFAULT_ENTRY, Program
from jgraph.view import collapsing, dot
from jgraph.view.diagram import Node
from jgraph.view.graphs import graph_diagram
from jgraph.view.programs import entry_diagram

_SOURCE_SUFFIXES = (".dot", ".gv")
_SUFFIXES = (".svg", ".png", ".pdf", *_SOURCE_SUFFIXES)
_MOST_LAID_OUT = 5_000  # nodes and edges


@runtime_checkable
class Compiled(Protocol):
    """A Model, as far as a picture needs it."""

    program: Program


class Layout:
    """The nodes and edges that a picture shows once its boxes are opened or collapsed, and their rendering."""

    def __init__(self, root: Node, depth: int | None, opened: list[str], caption: str) -> None:
        collapsing.tidy(root)
        shown = collapsing.shown_as(root, collapsing.opened_boxes(root, depth, opened))
        edges = collapsing.edges_between(shown)
        self.dot = dot.source(root, shown, edges, caption)
        self.nodes, self._edges = list(dict.fromkeys(shown.values())), len(edges)

    def collapsed_boxes(self) -> list[str]:
        """The names of the boxes that are not open, largest first."""
        boxes = sorted((node for node in self.nodes if node.members), key=lambda box: -sum(1 for _ in box.walk()))
        return list(dict.fromkeys(box.name for box in boxes))

    def render(self, image_format: str) -> bytes:
        import graphviz

        if len(self.nodes) + self._edges > _MOST_LAID_OUT:
            raise ResourceExhaustedError(
                f"A picture of {len(self.nodes):,} nodes and {self._edges:,} edges is too large to lay out. "
                "Lower the depth, open one scope, or write a .dot file."
            )
        try:
            return bytes(graphviz.pipe("dot", image_format, self.dot.encode(), quiet=True))
        except (graphviz.ExecutableNotFound, OSError):
            raise FailedPreconditionError(
                "Pictures need Graphviz's `dot` program, which is not on PATH. Install it (`apt install graphviz`, "
                "`brew install graphviz` or `winget install graphviz`), or write a .dot file."
            ) from None
        except subprocess.CalledProcessError as error:
            cause = error.stderr.decode(errors="replace").strip()[-300:] or f"status {error.returncode}"
            raise FailedPreconditionError(f"Graphviz failed ({cause}). Try another depth, or a .dot file.") from None


class Picture:
    """A drawing of a graph. A notebook shows it, and `dot` is its source in Graphviz's language."""

    def __init__(self, root: Node, depth: int | None, opened: list[str], caption: str) -> None:
        """Private: use `draw`."""
        self.layout = Layout(root, depth, opened, caption)  # internal to jgraph
        self.dot = self.layout.dot

    def save(self, path: files.PathLike) -> None:
        """Write a .svg, .png or .pdf file, which takes Graphviz's `dot` program, or a .dot file, which does not."""
        suffix = checked_suffix(Path(path))
        data = self.dot.encode() if suffix in _SOURCE_SUFFIXES else self.layout.render(suffix[1:])
        with files.replacing(path) as stream:
            stream.write(data)

    def __repr__(self) -> str:
        return f"<Picture of {len(self.layout.nodes):,} nodes>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return notebook_bundle(self)


def checked_suffix(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise InvalidArgumentError(f"{path} names no kind of picture. End it in one of: {', '.join(_SUFFIXES)}.")
    return path.suffix.lower()


def draw(
    model: BaseGraph | Compiled,
    *,
    fetches: Output | str | Iterable[Output | str] | None = None,
    signature: str | None = None,
    depth: int | None = None,
    opened: str | Iterable[str] = (),
) -> Picture:
    """A picture of what the fetches or the signature need.

    The default is all of a graph that was built here, and the likely outputs of one that was loaded. Scopes are open
    down to `depth`, and so are those in `opened`. With neither, as many are open as read well.
    """
    require_type(model, BaseGraph | Compiled, "a Graph or a Model")
    if depth is not None and not (isinstance(depth, int) and depth >= 0):
        raise InvalidArgumentError(f"The depth must be a whole number, 0 or more, but is {depth!r}.")
    names = list(listed(as_items(opened), str, "the name of a scope"))
    if isinstance(model, Compiled):
        if fetches is not None:
            raise InvalidArgumentError("A compiled model is drawn with all its outputs. Leave out the fetches.")
        entries = [entry.name for entry in model.program.entries]
        entry = model.program.entry(signature or (DEFAULT_ENTRY if DEFAULT_ENTRY in entries else entries[0]))
        return Picture(entry_diagram(entry), depth, names, f"Compiled entry point {entry.name}")
    ends = None if signature is None else signature_named(model, signature)
    if fetches is not None:
        tensors = [as_tensor(model, x) for x in listed(as_items(fetches), Output | str, "a tensor or its name")]
        ends = Signature(ends.inputs if ends else {}, {x.name: x for x in tensors})
    return graph_picture(model, ends or _default_ends(model), depth, names)


def graph_picture(graph: BaseGraph, ends: Signature | None, depth: int | None, opened: list[str]) -> Picture:
    """A picture of what the outputs of `ends` need, or of the whole graph if `ends` is None."""
    if ends:
        caption = f"What is needed for {', '.join(name.removesuffix(':0') for name in ends.outputs)}"
        return Picture(graph_diagram(ends, []), depth, opened, caption)
    return Picture(graph_diagram(Signature({}, {}), _last_ops(graph)), depth, opened, "The whole graph")


def _default_ends(graph: BaseGraph) -> Signature | None:
    if graph.signatures:
        return default_signature(graph, None) or next(iter(graph.signatures.values()))
    is_loaded = any(op.record is not None for op in graph.operations())
    try:
        outputs = likely_outputs(graph) if is_loaded else []
    except Error:  # It has a malformed node.
        return None
    return Signature({}, {x.name: x for x in outputs}) if outputs else None


def _last_ops(graph: BaseGraph) -> list[Operation]:
    """The ops that nothing uses. Initializers are left out, since a variable is drawn as a weight of its users."""
    ops = graph.operations()
    unwanted = {x.op for op in ops for x in op.inputs} | set(graph.store.initializers)
    return [op for op in ops if op not in unwanted]


def notebook_bundle(subject: BaseGraph | Compiled | Picture) -> dict[str, str]:
    """What Jupyter shows: the picture, or else text that says why there is none."""
    try:
        picture = subject if isinstance(subject, Picture) else draw(subject)
        image = {"image/svg+xml": picture.layout.render("svg").decode()} if picture.layout.nodes else {}
    except Error as error:
        return {"text/plain": f"{subject!r}\nNo picture: {error}"}
    return {"text/plain": repr(subject), **image}
