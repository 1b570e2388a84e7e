package dev.jgraph;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Calls the members of users' records. What those throw reaches the caller as itself. */
final class Reflection {
  private Reflection() {}

  static <T extends Executable> T opened(T member) {
    if (!member.trySetAccessible()) {
      Class<?> type = member.getDeclaringClass();
      Module own = Reflection.class.getModule();
      throw new IllegalArgumentException(
          String.format(
              "jgraph cannot reach %s. Add `opens %s%s;` to %s, or make the record public in an"
                  + " exported package.",
              type.getName(),
              type.getPackageName(),
              own.isNamed() ? " to " + own.getName() : "",
              type.getModule()));
    }
    return member;
  }

  static Object get(Method accessor, Object record) {
    try {
      return accessor.invoke(record, (Object[]) null);
    } catch (ReflectiveOperationException failure) {
      throw unchecked(failure);
    }
  }

  static <T> T construct(Constructor<T> constructor, Object[] components) {
    try {
      return constructor.newInstance(components);
    } catch (ReflectiveOperationException failure) {
      throw unchecked(failure);
    }
  }

  private static RuntimeException unchecked(ReflectiveOperationException failure) {
    Throwable thrown = failure instanceof InvocationTargetException ? failure.getCause() : failure;
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException own ? own : new IllegalStateException(thrown);
  }
}
