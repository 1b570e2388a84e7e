"""The op registry as TensorFlow's OpList message."""

from jgraph.formats.tensorflow.attr_values import write_attr
from jgraph.graph.attrs import REQUIRED
from jgraph.graph.definition import DEFINITIONS
from jgraph.protos.graph_pb2 import OpList


def op_list() -> OpList:
    message = OpList()
    for name, definition in sorted(DEFINITIONS.items()):
        op = message.op.add(name=name, is_stateful=definition.stateful)
        for args, written in ((definition.inputs, op.input_arg), (definition.outputs, op.output_arg)):
            for arg in args:
                typed = {"type_list_attr" if arg.is_type_list else "type_attr": arg.type_attr}
                written.add(
                    name=arg.name,
                    type=arg.dtype and arg.dtype.code,
                    number_attr=arg.count_attr,
                    is_ref=arg.is_reference,
                    **typed,
                )
        for key, attr in definition.attrs.items():
            declared = op.attr.add(name=key, type=attr.kind)
            if attr.default is not REQUIRED:
                write_attr(attr.default, declared.default_value, str)
            if attr.allowed is not None:
                write_attr(tuple(attr.allowed), declared.allowed_values, str)
    return message
