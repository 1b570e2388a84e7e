package dev.jgraph;

/**
 * A failure that no standard exception fits, such as a damaged file, a timeout or an interrupt. The
 * name is TensorFlow Java's, so that its programs need only new imports.
 */
public final class TensorFlowException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int code;

  TensorFlowException(int code, String message) {
    super(message);
    this.code = code;
  }

  /**
   * TensorFlow's status code: 1 for an interrupt, 4 for a timeout, 5 for not found, 15 for damage.
   */
  public int code() {
    return code;
  }
}
