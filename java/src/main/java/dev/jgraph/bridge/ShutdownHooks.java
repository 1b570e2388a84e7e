package dev.jgraph.bridge;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * The Java half of jgraph/jvm/exits.py, for a JVM that Python started with java.lang opened. It
 * uses private members of the JDK, because no public call lists the hooks or runs them.
 */
public final class ShutdownHooks {
  private static final long POLL_NANOS = 1_000_000;

  private ShutdownHooks() {}

  /**
   * Replaces JPype's hook, which interrupts the other hooks and frees what calls from Python use.
   * The new one first waits for all the others. If it is Java that ends the process, it then runs
   * the action instead of JPype's hook, which would crash a Python thread that is still in Java.
   */
  public static void install(Runnable onExit) throws ReflectiveOperationException {
    Class<?> registry = Class.forName("java.lang.ApplicationShutdownHooks");
    Set<?> hooks = ((Map<?, ?>) read(registry, "hooks", null)).keySet();
    for (Object hook : hooks.toArray()) {
      Runnable task = taskOf((Thread) hook);
      if (task != null && task.getClass().getPackageName().equals("org.jpype")) {
        Runtime.getRuntime().removeShutdownHook((Thread) hook);
        add(
            new Thread(
                () -> {
                  awaitOthers(hooks);
                  (isExitCalled() ? onExit : task).run();
                },
                "jgraph-shutdown"));
      }
    }
  }

  /** Called from Python, Runtime's own method would leave the hook with JPype's. */
  public static void add(Thread hook) {
    Runtime.getRuntime().addShutdownHook(hook);
  }

  public static boolean remove(Thread hook) {
    return Runtime.getRuntime().removeShutdownHook(hook);
  }

  private static Runnable taskOf(Thread thread) throws ReflectiveOperationException {
    if (Runtime.version().feature() < 19) {
      return (Runnable) read(Thread.class, "target", thread);
    }
    Object holder = read(Thread.class, "holder", thread);
    return holder == null ? null : (Runnable) read(holder.getClass(), "task", holder);
  }

  private static Object read(Class<?> type, String name, Object owner)
      throws ReflectiveOperationException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  /** Not with join, which would pass over a hook that has yet to start. */
  private static void awaitOthers(Set<?> hooks) {
    for (Object hook : hooks) {
      while (hook != Thread.currentThread()
          && ((Thread) hook).getState() != Thread.State.TERMINATED) {
        LockSupport.parkNanos(POLL_NANOS);
      }
    }
  }

  /** Python goes on after jpype.shutdownJVM(), but not after System.exit or a signal. */
  private static boolean isExitCalled() {
    for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
      for (StackTraceElement frame : stack) {
        if (frame.getClassName().equals("java.lang.Shutdown")
            && frame.getMethodName().equals("exit")) {
          return true;
        }
      }
    }
    return false;
  }

  public static boolean areOtherThreadsDaemons() {
    return Thread.getAllStackTraces().keySet().stream()
        .allMatch(thread -> thread.isDaemon() || thread == Thread.currentThread());
  }

  /**
   * Returns at once. When the first flag is set, another thread runs the shutdown hooks without
   * halting the JVM, and sets the second.
   */
  public static void runWhenAsked(ByteBuffer flags) throws ReflectiveOperationException {
    Method shutdown = Class.forName("java.lang.Shutdown").getDeclaredMethod("shutdown");
    shutdown.setAccessible(true);
    PythonProcess.startDaemon(
        "jgraph-exit",
        () -> {
          while (flags.get(0) == 0) {
            LockSupport.parkNanos(POLL_NANOS);
          }
          try {
            shutdown.invoke(null);
          } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException("The shutdown hooks did not run.", failure);
          } finally {
            flags.put(1, (byte) 1);
          }
        });
  }
}
