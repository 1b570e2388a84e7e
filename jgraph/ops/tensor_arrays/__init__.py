"""TensorFlow 1's tensor arrays and stacks: lists in cells that end with the run."""

from jgraph.ops.tensor_arrays import access, stacks
