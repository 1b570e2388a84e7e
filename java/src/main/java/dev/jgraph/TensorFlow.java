package dev.jgraph;

import dev.jgraph.bridge.Version;

/** Facts about the runtime, under TensorFlow Java's name. */
public final class TensorFlow {
  private TensorFlow() {}

  /** {@return the version of jgraph} */
  public static String version() {
    return Version.NUMBER;
  }

  /**
   * A serialized OpList of the op types that jgraph has. It needs Python.
   *
   * @return the bytes of the OpList
   */
  public static byte[] registeredOpList() {
    return (byte[]) Failures.anyPython("op_list");
  }
}
