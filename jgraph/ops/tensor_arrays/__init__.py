"""TensorFlow 1's tensor arrays and stacks: lists in cells that end with the run."""
