package dev.jgraph.engine.core;

import java.math.BigDecimal;

/** A failure with TensorFlow's status code, which the Java and Python APIs turn into their own. */
public final class EngineException extends RuntimeException {
  public static final int CANCELLED = 1;
  public static final int UNKNOWN = 2;
  public static final int INVALID_ARGUMENT = 3;
  public static final int DEADLINE_EXCEEDED = 4;
  public static final int NOT_FOUND = 5;
  public static final int PERMISSION_DENIED = 7;
  public static final int RESOURCE_EXHAUSTED = 8;
  public static final int FAILED_PRECONDITION = 9;
  public static final int OUT_OF_RANGE = 11;
  public static final int UNIMPLEMENTED = 12;
  public static final int INTERNAL = 13;
  public static final int DATA_LOSS = 15;
  public static final int UNAUTHENTICATED = 16;
  private static final long serialVersionUID = 1;

  private final int code;

  public EngineException(int code, String message) {
    super(message);
    this.code = code;
  }

  public int code() {
    return code;
  }

  /** The same failure, with the node or file that it concerns named first. */
  public EngineException within(String place) {
    return reworded(place + ": " + getMessage());
  }

  public EngineException reworded(String message) {
    EngineException other = new EngineException(code, message);
    other.initCause(getCause());
    return other;
  }

  /** Bad operands. Each {@code %s} shows a detail, and an array is shown as a shape. */
  public static EngineException invalid(String format, Object... details) {
    Object[] shown = details.clone();
    for (int k = 0; k < shown.length; k++) {
      if (shown[k] instanceof int[] shape) {
        shown[k] = Shapes.show(shape);
      }
    }
    return new EngineException(INVALID_ARGUMENT, String.format(format, shown));
  }

  public static void require(boolean condition, String message) {
    if (!condition) {
      throw new EngineException(INVALID_ARGUMENT, message);
    }
  }

  public static EngineException timedOut(double seconds) {
    String shown = BigDecimal.valueOf(seconds).stripTrailingZeros().toPlainString();
    return new EngineException(DEADLINE_EXCEEDED, "The run passed its timeout of " + shown + " s.");
  }

  public static EngineException damaged(String fault) {
    return new EngineException(
        DATA_LOSS, "The model is damaged: " + fault + ". Copy or compile it again.");
  }
}
