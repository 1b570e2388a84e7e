package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Prepares vector code in the background. Until C2 has compiled it, such code boxes every vector
 * and is many times slower than scalar code. So a daemon thread runs it on a few ones until it is
 * fast, and only then do runs get it. The thread ends when it has nothing to do.
 */
public final class VectorWarmer implements Runnable {
  /** Enough for each of the code's two loops to repeat. */
  private static final int ROWS = 2, VECTORS = 3;

  /** Compiled, an operation takes well under a nanosecond, and boxed over five. */
  private static final int FAST_NANOS_PER_OPERATION = 2, CALL_NANOS = 40;

  private static final int CALLS_PER_TURN = 16;

  /** C2 takes a method up after about so many calls. Later ones only keep it in C2's queue. */
  private static final int EAGER_TURNS = 6_000 / CALLS_PER_TURN;

  private static final long PAUSE_NANOS = 4_000_000;

  /** After about half a minute of pauses, C2 is taken to have failed, and the scalar code stays. */
  private static final int MOST_TURNS = 8_000;

  /** More at once would only wait for each other, in the JIT's queue. */
  private static final int MOST_TRIALS = 4;

  private record Request(CompiledLoop compiled, int vectors) {}

  private static final ArrayDeque<Request> REQUESTS = new ArrayDeque<>();
  private static boolean isRunning;

  private VectorWarmer() {}

  /** Whether some vector code is still being prepared. */
  public static synchronized boolean isBusy() {
    return isRunning;
  }

  static synchronized void request(CompiledLoop loop, int vectors) {
    REQUESTS.add(new Request(loop, vectors));
    if (!isRunning) {
      try {
        Thread thread = new Thread(null, new VectorWarmer(), "jgraph-vector-warmer", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
        isRunning = true;
      } catch (OutOfMemoryError | SecurityException refused) {
        REQUESTS.clear();
      }
    }
  }

  /** Null if none is waiting. An idle thread must then end. */
  private static synchronized Request next(boolean isIdle) {
    isRunning = !(isIdle && REQUESTS.isEmpty());
    return REQUESTS.poll();
  }

  private static synchronized void abandon() {
    REQUESTS.clear();
    isRunning = false;
  }

  @Override
  public void run() {
    List<Trial> trials = new ArrayList<>();
    try {
      while (true) {
        Request requested = trials.size() < MOST_TRIALS ? next(trials.isEmpty()) : null;
        if (requested != null) {
          trials.add(new Trial(requested.compiled, requested.vectors));
        } else if (trials.isEmpty()) {
          return;
        }
        boolean isEager = false;
        for (int k = trials.size() - 1; k >= 0; k--) {
          isEager |= trials.get(k).turns < EAGER_TURNS;
          if (trials.get(k).takeTurn()) {
            trials.remove(k);
          }
        }
        if (!isEager) {
          LockSupport.parkNanos(PAUSE_NANOS);
        }
      }
    } catch (OutOfMemoryError exhausted) {
      // A run has taken the heap, and reports that itself.
      abandon();
    }
  }

  private static final class Trial {
    private final CompiledLoop compiled;
    private final LoopBody body;
    private final Object[] arrays;
    private final int[] layout, bases;
    private final long fastNanos;
    private final int version, columns;
    private int turns;

    /** Row strides and arguments are zero, so that any index stays within these small arrays. */
    Trial(CompiledLoop compiled, int version) {
      this.version = version;
      int vectors = version == CompiledLoop.ANY_VECTORS ? VECTORS : version;
      columns = vectors * compiled.lanes;
      this.compiled = compiled;
      Loop loop = compiled.loop;
      VectorEmitter emitter = new VectorEmitter(loop, version);
      body = emitter.instantiate();
      arrays = new Object[loop.accesses.size()];
      bases = new int[arrays.length];
      layout = new int[LoopBody.LAYOUT_FIELDS * arrays.length + loop.values.size()];
      for (int k = 0; k < arrays.length; k++) {
        arrays[k] = ones(loop.accesses.get(k).storage(), columns);
        layout[LoopBody.LAYOUT_FIELDS * k] = k;
      }
      int operations = emitter.loop.values.size() + (loop.reducesColumns() ? compiled.lanes : 2);
      fastNanos = CALL_NANOS + FAST_NANOS_PER_OPERATION * ROWS * vectors * operations;
    }

    private static Object ones(DType.Storage storage, int length) {
      DType dtype =
          switch (storage) {
            case FLOAT -> DType.FLOAT32;
            case DOUBLE -> DType.FLOAT64;
            case INT -> DType.INT32;
            case LONG -> DType.INT64;
            default -> DType.INT8;
          };
      int[] shape = {length};
      long[] ones = new long[length];
      Arrays.fill(ones, 1);
      NdArray integers = NdArray.ofLongs(dtype.isFloating() ? DType.INT64 : dtype, shape, ones);
      return dtype.isFloating()
          ? NdArray.ofDoubles(dtype, shape, integers.toDoubles()).data
          : integers.data;
    }

    /** Returns whether the trial is over. */
    boolean takeTurn() {
      long start = System.nanoTime();
      try {
        for (int call = 0; call < CALLS_PER_TURN; call++) {
          body.run(arrays, layout, bases, 0, ROWS, 0, columns);
        }
      } catch (ArithmeticException zeroDivisor) {
        // Runs check their divisors first, but these ones may add up to zero.
        return true;
      }
      boolean isFast = System.nanoTime() - start < CALLS_PER_TURN * fastNanos;
      if (isFast) {
        compiled.use(version, body);
      }
      return isFast || ++turns == MOST_TURNS;
    }
  }
}
