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

  /** A handle's bits above these are the number of the process that made it. */
  private static final int SERIAL_BITS = 40;

  private static final Queue<Long> RELEASED = new ConcurrentLinkedQueue<>();
  private static final Map<Long, Callback> CALLBACKS = new ConcurrentHashMap<>();
  private static final AtomicLong NEXT_CALLBACK = new AtomicLong();

  /** A child that has died stays here, to tell the holders of its handles why. */
  private static final Map<Long, Transport> BY_PROCESS = new ConcurrentHashMap<>();

  private static Transport current;

  private Bridge() {}

  /** Makes that Python, which made the handle, the home of new graphs. */
  public static synchronized void install(Transport python, long handle) {
    BY_PROCESS.put(handle >> SERIAL_BITS, python);
    current = python;
  }

  /** The Python that started this JVM, or else a child process, started now if none is alive. */
  public static synchronized Transport python() {
    if (current == null || (current instanceof ChildPython child && !child.isAlive())) {
      ChildPython child = ChildPython.start();
      install(child, child.firstHandle);
    }
    return current;
  }

  /** The Python that made a handle. */
  public static Transport pythonOf(long handle) {
    Transport python = BY_PROCESS.get(handle >> SERIAL_BITS);
    if (python == null) {
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          "It lives in a Python process that this JVM has no link to.");
    }
    return python;
  }

  public static Peers peers() {
    try {
      Constructor<?> hidden = Class.forName("dev.jgraph.PythonPeers").getDeclaredConstructor();
      hidden.setAccessible(true);
      return (Peers) hidden.newInstance();
    } catch (ReflectiveOperationException missing) {
      throw new IllegalStateException("A class of the jgraph jar is missing.", missing);
    }
  }

  /**
   * Gives up a handle. Python hears of it with the next call, so that no thread of ours calls it
   * unasked.
   */
  public static void release(long handle) {
    RELEASED.add(handle);
  }

  /** The result of a method of jgraph/bridge/host.py. What a callback threw is thrown as itself. */
  public static Object call(Transport python, String method, Object... arguments) {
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
      ((List<?>) reply.get(2)).forEach(name -> HostFunctions.forget((String) name));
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
