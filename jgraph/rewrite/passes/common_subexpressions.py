"""Merges nodes that compute the same from the same inputs."""

from collections.abc import Hashable

from jgraph.errors import Error
from jgraph.graph import Operation, Trait
from jgraph.program import dtypes
from jgraph.program.contents import key_of
from jgraph.rewrite.editor import Editor
from jgraph.rewrite.effect_analysis import may_be_reference
from jgraph.rewrite.registry import register

_IGNORED_ATTRS = ("_output_shapes", "_class")


@register("common_subgraph_elimination")
def merge_common_subexpressions(editor: Editor) -> None:
    first: dict[Hashable, Operation] = {}
    for op in editor.nodes():
        if op.has_trait(Trait.PLACEHOLDER) or not editor.is_replaceable(op) or any(map(may_be_reference, op.inputs)):
            continue
        try:
            original = first.setdefault(_key(op), op)
        except Error:
            continue  # It has an attribute that cannot be read.
        if original is not op and not editor.is_kept(op):
            editor.graph.redirect_outputs(op, {x: original.output_at(k) for k, x in op.outputs_by_index.items()})
            editor.redirect_controls(op, [original])


def _key(op: Operation) -> Hashable:
    definition, attrs = op.definition, op.stored_attrs
    assert definition is not None
    names = sorted({*attrs, *definition.attrs}.difference(_IGNORED_ATTRS))
    values = tuple((name, key_of(definition.attr(attrs, name))) for name in names)
    commutes = op.has_trait(Trait.COMMUTATIVE) and attrs.get("T") is not dtypes.string
    inputs = frozenset(op.inputs) if commutes else tuple(op.inputs)
    return op.type, op.device, inputs, frozenset(op.control_inputs), values
