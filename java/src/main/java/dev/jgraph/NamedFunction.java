package dev.jgraph;

/**
 * A function that graphs and .jgm files call by name. Provide it through {@link
 * java.util.ServiceLoader}, in META-INF/services/dev.jgraph.NamedFunction. {@link
 * Model.Options#withFunction} is the way to give one model an instance.
 */
public interface NamedFunction extends TensorFunction {
  /** {@return the name by which nodes call it} */
  String name();
}
