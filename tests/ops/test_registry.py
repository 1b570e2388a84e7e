"""Every declaration agrees with TensorFlow's op registry."""

import pytest
from oracle import tf

import jgraph  # noqa: F401 (it declares the ops)
from jgraph.formats.tensorflow.attr_values import ImportedAttrs
from jgraph.graph.attrs import REQUIRED
from jgraph.graph.core import ARGUMENT
from jgraph.graph.definition import DEFINITIONS
from jgraph.protos.graph_pb2 import NodeDef
from jgraph.remote.gradient import FUSED_OP

REGISTRY = tf.Graph().op_def_for_type


def default_of(attr):
    node = NodeDef()
    node.attr["default"].ParseFromString(attr.default_value.SerializeToString())
    return ImportedAttrs(node, {})["default"] if attr.HasField("default_value") else REQUIRED


@pytest.mark.parametrize(
    "op_type", sorted({name for name in DEFINITIONS if not name.startswith("JGraph")} - {ARGUMENT, FUSED_OP})
)
def test_signature_and_defaults(op_type):
    ours, theirs = DEFINITIONS[op_type], REGISTRY(op_type)
    for our_args, their_args in ((ours.inputs, theirs.input_arg), (ours.outputs, theirs.output_arg)):
        assert [
            (a.name, a.dtype.code if a.dtype else 0, a.type_attr or "", a.count_attr or "", a.is_reference)
            for a in our_args
        ] == [(a.name, a.type, a.type_attr or a.type_list_attr, a.number_attr, a.is_ref) for a in their_args]
    assert {name: (attr.kind, attr.default) for name, attr in ours.attrs.items()} == {
        attr.name: (attr.type, default_of(attr)) for attr in theirs.attr
    }
    assert ours.removed_in == (theirs.deprecation.version or None)
    assert ours.stateful or ours.keeps_references or not theirs.is_stateful
