package dev.jgraph;

import dev.jgraph.bridge.Bridge;
import dev.jgraph.engine.core.EngineException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/** Turns status codes into the exceptions that TensorFlow Java throws for them. */
final class Failures {
  private static final Map<Class<?>, Integer> CODES =
      Map.of(
          IllegalArgumentException.class, EngineException.INVALID_ARGUMENT,
          IllegalStateException.class, EngineException.FAILED_PRECONDITION,
          IndexOutOfBoundsException.class, EngineException.OUT_OF_RANGE,
          UnsupportedOperationException.class, EngineException.UNIMPLEMENTED,
          SecurityException.class, EngineException.PERMISSION_DENIED);

  private Failures() {}

  static RuntimeException of(EngineException failure) {
    String message = failure.getMessage();
    RuntimeException mapped =
        switch (failure.code()) {
          case EngineException.INVALID_ARGUMENT -> new IllegalArgumentException(message);
          case EngineException.FAILED_PRECONDITION, EngineException.RESOURCE_EXHAUSTED ->
              new IllegalStateException(message);
          case EngineException.OUT_OF_RANGE -> new IndexOutOfBoundsException(message);
          case EngineException.UNIMPLEMENTED -> new UnsupportedOperationException(message);
          case EngineException.PERMISSION_DENIED, EngineException.UNAUTHENTICATED ->
              new SecurityException(message);
          default -> new TensorFlowException(failure.code(), message);
        };
    mapped.initCause(failure.getCause());
    return mapped;
  }

  static RuntimeException of(String action, IOException failure) {
    int code = EngineException.UNKNOWN;
    String cause = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    if (failure instanceof NoSuchFileException) {
      code = EngineException.NOT_FOUND;
      cause = "there is no such file or folder. Check the path";
    } else if (failure instanceof AccessDeniedException) {
      code = EngineException.PERMISSION_DENIED;
      cause = "access is denied. Check its permissions";
    } else if (failure instanceof ClosedByInterruptException
        || failure instanceof InterruptedIOException && Thread.currentThread().isInterrupted()) {
      code = EngineException.CANCELLED;
      cause = "the thread was interrupted";
    }
    EngineException described = new EngineException(code, "Cannot " + action + ": " + cause + ".");
    described.initCause(failure);
    return of(described);
  }

  /** The status code that an exception of a user's function stands for. */
  static int codeOf(RuntimeException thrown) {
    if (thrown instanceof TensorFlowException own) {
      return own.code();
    }
    return CODES.entrySet().stream()
        .filter(kind -> kind.getKey().isInstance(thrown))
        .map(Map.Entry::getValue)
        .findAny()
        .orElse(EngineException.UNKNOWN);
  }

  /**
   * Calls the Python that holds the first argument, which is a graph's handle or starts with one.
   */
  static Object python(String method, Object... arguments) {
    try {
      long handle = arguments[0] instanceof long[] reference ? reference[0] : (Long) arguments[0];
      return Bridge.call(Bridge.pythonOf(handle), method, arguments);
    } catch (EngineException failure) {
      throw of(failure);
    }
  }

  /** As {@link #python}, where something not found is a name that the caller got wrong. */
  static Object pythonByName(String method, Object... arguments) {
    try {
      return python(method, arguments);
    } catch (TensorFlowException failure) {
      throw failure.code() == EngineException.NOT_FOUND
          ? new IllegalArgumentException(failure.getMessage())
          : failure;
    }
  }

  /** Calls the Python in which new graphs are made, and starts one if need be. */
  static Object anyPython(String method, Object... arguments) {
    try {
      return Bridge.call(Bridge.python(), method, arguments);
    } catch (EngineException failure) {
      throw of(failure);
    }
  }

  static double seconds(Duration timeout) {
    if (Objects.requireNonNull(timeout, "timeout").isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException("A timeout must be positive, but is " + timeout + ".");
    }
    return timeout.getSeconds() + timeout.getNano() / 1e9;
  }
}
