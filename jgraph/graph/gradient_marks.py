"""Attributes that change how a node is differentiated or trained, and never what it computes."""

import re

from jgraph.graph.core import Operation, Output

# TensorFlow's attribute that names a Python function to use in place of the node's own gradient.
OVERRIDE = "_gradient_op_type"
# Its value where jgraph attached the gradient. TensorFlow does not know it, and so refuses to differentiate the node.
OWN_OVERRIDE = "JGraphCustomGradient"
# On an IdentityN, a function that is its gradient. It takes one gradient for each of the node's results, which are its
# first inputs, and then its last inputs, which are the tensors that the function captured.
GRADIENT_FUNCTION = "_jgraph_gradient"
# The numbers of results, of the arguments after them, and of further inputs that the function leaves out.
GRADIENT_COUNTS = "_jgraph_gradient_counts"
# For an imported function, the input that each of its outputs is the gradient of. Several outputs for one input
# are the parts of an IndexedSlices.
GRADIENT_TARGETS = "_jgraph_gradient_targets"
# On a variable that `minimize` leaves alone.
NOT_TRAINABLE = "_jgraph_not_trainable"


def override_of(op: Operation) -> str | None:
    """The name of the gradient that takes the place of the op's own, if any."""
    if OVERRIDE not in op.stored_attrs:
        return None
    name = str(op.stored_attrs[OVERRIDE])
    # TensorFlow gives the ordinary gradient of every call such a name.
    is_ordinary = name == op.type or name.startswith("PartitionedCall")
    return None if is_ordinary or (name.startswith("CustomGradient") and _is_tensorflows_silu(op)) else name


def has_custom_gradient(op: Operation) -> bool:
    return GRADIENT_FUNCTION in op.stored_attrs or override_of(op) is not None


def _is_tensorflows_silu(op: Operation) -> bool:
    """Whether `tf.nn.silu` built the node. Its custom gradient is the ordinary one, written to save memory.

    It is known by its exact ops and arguments, and by the name that TensorFlow gives its constant.
    """
    if op.type != "IdentityN" or len(op.inputs) != 3:
        return False
    y, x, beta = op.inputs
    match _operands(y, "Mul"):
        case [first, gate] if first is x and len(scaled := _operands(gate, "Sigmoid")) == 1:
            constant = (_operands(beta, "Cast") or [beta])[0].op
            is_named = constant.type == "Const" and re.fullmatch(r"(.*/)?beta(_\d+)?", constant.name)
            return bool(is_named) and _operands(scaled[0], "Mul") == [beta, x]
    return False


def _operands(x: Output, op_type: str) -> list[Output]:
    return list(x.op.inputs) if x.op.type == op_type else []
