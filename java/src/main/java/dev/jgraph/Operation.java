package dev.jgraph;

/** A node of a graph. */
public interface Operation {
  /** Its full name, which is unique in the graph. */
  String name();

  /** TensorFlow's name for what it computes, such as "MatMul". */
  String type();

  /** How many tensors it gives. */
  int numOutputs();

  /** How many tensors make up the output of that name. */
  int outputListLength(String name);

  /** That many outputs, from the index on. */
  Output<?>[] outputList(int index, int length);

  /** The output at that position. */
  <T> Output<T> output(int index);

  /** How many tensors make up the input of that name. */
  int inputListLength(String name);
}
