package dev.jgraph;

/**
 * Anything that stands for one tensor of a graph.
 *
 * @param <T> the type of the elements
 */
public interface Operand<T> {
  /** {@return the tensor that it stands for} */
  Output<T> asOutput();
}
