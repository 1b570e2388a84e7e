package dev.jgraph;

import dev.jgraph.engine.core.EngineException;

/**
 * A failure that no standard exception fits, such as a damaged file, a timeout or an interrupt. The
 * name is TensorFlow Java's, so that its programs need only new imports.
 *
 * <pre>{@code
 * try {
 *   return model.run(inputs, Duration.ofMillis(50));
 * } catch (TensorFlowException failure) {
 *   if (failure.code() == TensorFlowException.DEADLINE_EXCEEDED) {
 *     return fallback;
 *   }
 *   throw failure;
 * }
 * }</pre>
 */
public final class TensorFlowException extends RuntimeException {
  /** The thread was interrupted. Its interrupt flag is still set. */
  public static final int CANCELLED = EngineException.CANCELLED;

  /** No other code fits, as when a disk fails or a function node throws. */
  public static final int UNKNOWN = EngineException.UNKNOWN;

  /** A run passed its timeout. */
  public static final int DEADLINE_EXCEEDED = EngineException.DEADLINE_EXCEEDED;

  /** A file, a function or an executor is missing. */
  public static final int NOT_FOUND = EngineException.NOT_FOUND;

  /** jgraph itself has a fault. */
  public static final int INTERNAL = EngineException.INTERNAL;

  /** A file is damaged or cut short. */
  public static final int DATA_LOSS = EngineException.DATA_LOSS;

  private static final long serialVersionUID = 1;

  /** TensorFlow's status code. */
  private final int code;

  TensorFlowException(int code, String message) {
    super(message);
    this.code = code;
  }

  /** {@return TensorFlow's status code, such as {@link #DEADLINE_EXCEEDED}} */
  public int code() {
    return code;
  }
}
