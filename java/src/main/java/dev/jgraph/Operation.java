package dev.jgraph;

/** A node of a graph. */
public interface Operation {
  /** {@return its full name, which is unique in the graph} */
  String name();

  /** {@return TensorFlow's name for what it computes, such as "MatMul"} */
  String type();

  /** {@return how many tensors it gives} */
  int numOutputs();

  /**
   * How many tensors make up the output of that name.
   *
   * @param name its name in the op's definition
   * @return the number of tensors
   * @throws IllegalArgumentException if the op has no such output
   */
  int outputListLength(String name);

  /**
   * That many outputs, from the index on.
   *
   * @param index the position of an output, from 0
   * @param length the number of outputs
   * @return the outputs, in order
   */
  Output<?>[] outputList(int index, int length);

  /**
   * The output at that position.
   *
   * @param <T> the type of the elements, which is not checked
   * @param index the position of an output, from 0
   * @return a handle on the output
   */
  <T> Output<T> output(int index);

  /**
   * How many tensors make up the input of that name.
   *
   * @param name its name in the op's definition
   * @return the number of tensors
   * @throws IllegalArgumentException if the op has no such input
   */
  int inputListLength(String name);
}
