package dev.jgraph.engine.simd;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds vector loops back until the JIT has compiled them. Before that they are a hundred times
 * slower than their plain twins, which give the same bits. So the plain loops do a program's first
 * work, while a short-lived daemon thread calls the vector loops on samples until they are fast.
 */
public abstract class JitGate<T> {
  /** Each trial calls one vector loop, for about a thousand vector operations. */
  record Candidate<T>(T loops, List<Runnable> trials) {}

  /** A program that does fewer operations in all would not repay the compiler. */
  private static final long LEAST_WORK = 20_000_000;

  /** What a call counts for, however little it computes. */
  private static final long CALL_WORK = 20_000;

  /** The plain loops need the compiler first, and a short program may be over by then. */
  private static final long DELAY_NANOS = 300_000_000;

  /** A compiled trial takes under a microsecond. Before that it allocates each of its vectors. */
  private static final long FAST_NANOS = 4_000;

  /** The JIT starts on a loop after about so many trials. Later ones leave the core to it. */
  private static final int EAGER_CALLS = 900, CALLS_PER_CHECK = 128;

  private static final long PAUSE_NANOS = 3_000_000;

  /** On a machine so slow that no trial passes, the vector loops are taken on trust. */
  private static final long MOST_NANOS = 20_000_000_000L;

  private static final AtomicInteger OPENING = new AtomicInteger();

  private volatile T current;
  private volatile boolean isSettled;

  /** Threads may lose each other's counts. */
  private long work;

  JitGate() {}

  abstract T plain();

  abstract Candidate<T> vectorized();

  /** Whether some vector loops are about to take over. */
  public static boolean isOpening() {
    return OPENING.get() > 0;
  }

  /** Waits until they have. */
  public static void awaitAll() {
    while (isOpening() && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  /** The loops to use for about so many operations. */
  final T current(long cost) {
    if (!isSettled && (current == null || (work += cost + CALL_WORK) > LEAST_WORK)) {
      advance(cost);
    }
    return current;
  }

  private synchronized void advance(long cost) {
    if (current == null) {
      current = plain();
      work = cost;
      isSettled = !Platform.HAS_VECTORS;
    }
    if (!isSettled && work > LEAST_WORK) {
      isSettled = true;
      OPENING.incrementAndGet();
      try {
        Thread thread = new Thread(null, new Opener(), "jgraph-warm-up", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        thread.start();
      } catch (OutOfMemoryError | SecurityException refused) {
        open(0);
      }
    }
  }

  private void open(long patience) {
    try {
      if (Platform.hasUsualVectors()) {
        Candidate<T> candidate = vectorized();
        try {
          awaitCompiler(candidate.trials, patience);
        } catch (OutOfMemoryError exhausted) {
          // A run has filled the heap, and will report that. The loops can warm up in use.
        }
        current = candidate.loops;
      }
    } finally {
      OPENING.decrementAndGet();
    }
  }

  private static void awaitCompiler(List<Runnable> trials, long patience) {
    List<Runnable> slow = new ArrayList<>();
    long start = System.nanoTime();
    for (Runnable trial : trials) {
      slow.add(trial);
      for (int call = 0; call < EAGER_CALLS && System.nanoTime() - start < patience; call++) {
        trial.run();
        // The JIT drops from its queue a method that is no longer called.
        if (call % CALLS_PER_CHECK == 0) {
          dropCompiled(slow);
        }
      }
    }
    while (dropCompiled(slow) && System.nanoTime() - start < patience) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  /** Returns whether any are left. */
  private static boolean dropCompiled(List<Runnable> slow) {
    for (int k = slow.size() - 1; k >= 0; k--) {
      // After a pause, the first call finds the caches cold.
      if (Math.min(nanos(slow.get(k)), nanos(slow.get(k))) < FAST_NANOS) {
        slow.remove(k);
      }
    }
    return !slow.isEmpty();
  }

  private static long nanos(Runnable trial) {
    long start = System.nanoTime();
    trial.run();
    return System.nanoTime() - start;
  }

  private final class Opener implements Runnable {
    @Override
    public void run() {
      LockSupport.parkNanos(DELAY_NANOS);
      open(MOST_NANOS);
    }
  }
}
