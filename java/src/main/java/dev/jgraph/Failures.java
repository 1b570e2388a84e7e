package dev.jgraph;

import dev.jgraph.bridge.Bridge;
import dev.jgraph.engine.core.EngineException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Objects;

/** Turns status codes into the exceptions that TensorFlow Java throws for them. */
final class Failures {
  private static final int UNKNOWN = 2;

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
    int code = UNKNOWN;
    String cause = failure.getMessage();
    if (failure instanceof NoSuchFileException) {
      code = EngineException.NOT_FOUND;
      cause = "there is no such file or folder. Check the path";
    } else if (failure instanceof AccessDeniedException) {
      code = EngineException.PERMISSION_DENIED;
      cause = "access is denied. Check its permissions";
    }
    EngineException described = new EngineException(code, "Cannot " + action + ": " + cause + ".");
    described.initCause(failure);
    return of(described);
  }

  /** Calls Python. */
  static Object python(String method, Object... arguments) {
    try {
      return Bridge.call(method, arguments);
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
