"""The Graph Transform Tool: pipelines of named edits to a graph."""

from jgraph.transforms import (  # noqa: F401 (importing registers them)
    atrous,
    attributes,
    backporting,
    control_edges,
    folding,
    inlining,
    names,
    printing,
    removal,
    stripping,
    weights,
)
