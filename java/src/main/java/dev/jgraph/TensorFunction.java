package dev.jgraph;

import java.util.List;

/** Java code that is a node of a graph. Several threads may call it at once. */
@FunctionalInterface
public interface TensorFunction {
  /**
   * One tensor for each of the node's outputs, given one for each of its inputs.
   *
   * @param inputs the values of the node's inputs, in order
   * @return the values of its outputs, in order
   */
  List<Tensor<?>> apply(List<Tensor<?>> inputs);
}
