package dev.jgraph;

/**
 * A function that graphs and .jgm files call by name. Provide it through {@link
 * java.util.ServiceLoader}, in META-INF/services/dev.jgraph.NamedFunction.
 */
public interface NamedFunction extends TensorFunction {
  /** The name by which nodes call it. */
  String name();
}
