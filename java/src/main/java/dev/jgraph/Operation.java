package dev.jgraph;

/** A node of a graph. */
public interface Operation {
  String name();

  /** TensorFlow's name for what it computes, such as "MatMul". */
  String type();

  int numOutputs();

  /** How many tensors make up the output of that name. */
  int outputListLength(String name);

  Output<?>[] outputList(int index, int length);

  <T> Output<T> output(int index);

  /** How many tensors make up the input of that name. */
  int inputListLength(String name);
}
