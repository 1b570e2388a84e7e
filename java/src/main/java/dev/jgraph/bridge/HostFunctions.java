package dev.jgraph.bridge;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Finds the code behind a function node. Its name is "python:" and a handle, "java:" and a token
 * for an object that a graph was given, or else that of one in a model's options or of a service on
 * the class path.
 */
public final class HostFunctions {
  private static final String PYTHON = "python:";
  private static final String JAVA = "java:";
  private static final Map<String, UnaryOperator<NdArray[]>> GIVEN = new ConcurrentHashMap<>();
  private static volatile ClassLoader added = HostFunctions.class.getClassLoader();

  private static final AtomicLong LOOK_UPS = new AtomicLong();

  /** The functions of the model that this thread is linking. Kernels are made far from it. */
  private static final ThreadLocal<Map<String, UnaryOperator<NdArray[]>>> PREFERRED =
      new ThreadLocal<>();

  private HostFunctions() {}

  /** Links a program, whose nodes find those functions before any others. */
  public static <T> T preferring(
      Map<String, UnaryOperator<NdArray[]>> functions, Supplier<T> linking) {
    Map<String, UnaryOperator<NdArray[]>> outer = PREFERRED.get();
    PREFERRED.set(functions);
    try {
      return linking.get();
    } finally {
      PREFERRED.set(outer);
    }
  }

  /**
   * Counts the functions and executors that were sought. Loading a program seeks all that it calls.
   */
  public static long lookUps() {
    return LOOK_UPS.get();
  }

  /** Keeps the function until Python says that no node names it. */
  public static String register(UnaryOperator<NdArray[]> function) {
    String name = JAVA + UUID.randomUUID();
    GIVEN.put(name, function);
    return name;
  }

  public static void forget(String name) {
    GIVEN.remove(name);
  }

  /**
   * Services on a path that JPype added to a running JVM are hidden from the usual class loaders.
   */
  public static synchronized void addClassPath(String path) throws MalformedURLException {
    added = new URLClassLoader(new URL[] {new File(path).toURI().toURL()}, added);
  }

  /** The function of a node whose outputs have those dtype codes. */
  public static UnaryOperator<NdArray[]> find(String name, long[] dtypes) {
    LOOK_UPS.incrementAndGet();
    Map<String, UnaryOperator<NdArray[]>> preferred = PREFERRED.get();
    if (preferred != null && preferred.containsKey(name)) {
      return preferred.get(name);
    }
    if (name.matches(PYTHON + "\\d{1,19}:.*")) {
      Transport python = Bridge.pythonOf(Long.parseUnsignedLong(name.split(":")[1]));
      return inputs ->
          ((List<?>) Bridge.call(python, "call_function", name, Arrays.asList(inputs), dtypes))
              .toArray(new NdArray[0]);
    }
    return find(name);
  }

  /** A new dev.jgraph.RemoteExecutor of that name, or null. */
  public static Object executor(String name) {
    LOOK_UPS.incrementAndGet();
    Object found = Bridge.peers().executor(name, Thread.currentThread().getContextClassLoader());
    return found != null ? found : Bridge.peers().executor(name, added);
  }

  /** A Java function. */
  public static UnaryOperator<NdArray[]> find(String name) {
    UnaryOperator<NdArray[]> function = GIVEN.get(name);
    for (ClassLoader loader :
        Arrays.asList(Thread.currentThread().getContextClassLoader(), added)) {
      function = function != null ? function : Bridge.peers().service(name, loader);
    }
    if (function == null) {
      throw new EngineException(
          EngineException.NOT_FOUND,
          "There is no Java function named '"
              + name
              + "'. Put a jar on the class path that provides it as a"
              + " dev.jgraph.NamedFunction service, or pass it to Model.Options.withFunction.");
    }
    return function;
  }
}
