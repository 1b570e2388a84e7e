package dev.jgraph;

/** Where operations are added. A {@link Graph} is the only kind. */
public interface ExecutionEnvironment {
  /**
   * A builder for an operation with TensorFlow's type name, such as "MatMul", and a free name.
   *
   * @param type the op type
   * @param name the operation's name
   * @return a new builder
   */
  OperationBuilder opBuilder(String type, String name);
}
