package dev.jgraph.bridge;

import dev.jgraph.engine.core.EngineException;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Makes calls to Python, and takes its calls back. No lock is held across either. */
public final class Bridge {
  /** Java code that Python may call while it serves the request that names it. */
  public static final class Callback {
    private final Function<List<?>, Object> body;
    private Throwable thrown;

    public Callback(Function<List<?>, Object> body) {
      this.body = body;
    }
  }

  private static final Queue<Long> RELEASED = new ConcurrentLinkedQueue<>();
  private static final Map<Long, Callback> CALLBACKS = new ConcurrentHashMap<>();
  private static final AtomicLong NEXT_CALLBACK = new AtomicLong();
  private static volatile Transport transport;

  private Bridge() {}

  public static void install(Transport python) {
    transport = python;
  }

  public static Peers peers() throws ReflectiveOperationException {
    Constructor<?> hidden = Class.forName("dev.jgraph.PythonPeers").getDeclaredConstructor();
    hidden.setAccessible(true);
    return (Peers) hidden.newInstance();
  }

  /**
   * Gives up a handle. Python hears of it with the next call, so that no thread of ours calls it
   * unasked.
   */
  public static void release(long handle) {
    RELEASED.add(handle);
  }

  /** The result of a method of jgraph/bridge/host.py. What a callback threw is thrown as itself. */
  public static Object call(String method, Object... arguments) {
    Transport python = transport;
    if (python == null) {
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          "A Graph lives in Python, and this JVM has none. Start the JVM from Python with"
              + " jgraph.jvm.start, or compile the graph to a .jgm file and use Model, which needs"
              + " no Python.");
    }
    List<Long> released = new ArrayList<>();
    for (Long handle; (handle = RELEASED.poll()) != null; ) {
      released.add(handle);
    }
    List<Object> request = new ArrayList<>(Arrays.asList(method, released));
    List<Long> callbacks = new ArrayList<>();
    try {
      for (Object argument : arguments) {
        request.add(
            argument instanceof Callback callback ? register(callback, callbacks) : argument);
      }
      List<?> reply = (List<?>) Messages.decode(python.call(Messages.encode(request)));
      for (Long number : callbacks) {
        Bridge.<RuntimeException>rethrow(CALLBACKS.get(number).thrown);
      }
      long status = (Long) reply.get(0);
      if (status != 0) {
        throw new EngineException((int) status, (String) reply.get(1));
      }
      return reply.get(1);
    } finally {
      callbacks.forEach(CALLBACKS::remove);
    }
  }

  private static Long register(Callback callback, List<Long> numbers) {
    Long number = NEXT_CALLBACK.incrementAndGet();
    CALLBACKS.put(number, callback);
    numbers.add(number);
    return number;
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void rethrow(Throwable thrown) throws T {
    if (thrown != null) {
      throw (T) thrown;
    }
  }

  /**
   * Runs a callback for Python. The request is its number and its arguments; the reply is null if
   * it threw.
   */
  public static byte[] callBack(byte[] request) {
    List<?> parts = (List<?>) Messages.decode(request);
    Callback callback = CALLBACKS.get((Long) parts.get(0));
    try {
      return Messages.encode(callback.body.apply(parts.subList(1, parts.size())));
    } catch (Throwable thrown) {
      callback.thrown = thrown;
      return Messages.encode(null);
    }
  }
}
