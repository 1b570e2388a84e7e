package dev.jgraph.engine.core;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Spreads a kernel's work over the calling thread and those of the {@link Helpers} that are free.
 */
public final class Workers {
  /** Does the items from {@code from} up to {@code to}. No two threads are the same worker. */
  public interface Range {
    void run(int worker, int from, int to);
  }

  /** About 3 microseconds of arithmetic: less does not repay moving data to another core. */
  private static final long LEAST_COST = 1 << 18;

  /** A few tenths of a second. Smaller pieces of a large product would read its weights more. */
  private static final long MOST_COST = 1L << 33;

  private static final long POLL_NANOS = 50_000_000;

  /** On a helper's thread, the job that it works on. */
  private static final ThreadLocal<Job> HELPED = new ThreadLocal<>();

  private static final int PIECES_PER_THREAD = 4;
  private static final int SPINS = 20_000;

  private final int threads;

  /**
   * At most that many threads work on one run, the caller included. Zero means one for each core.
   */
  public Workers(int threads) {
    int cores = Runtime.getRuntime().availableProcessors();
    this.threads = threads == 0 ? cores : Math.min(threads, cores);
  }

  public int threads() {
    return threads;
  }

  /**
   * Runs {@code count} items that each cost about {@code cost} floating-point operations. Long work
   * is cut into pieces, between which the run may be ended.
   */
  public void forRange(int count, long cost, Range range) {
    share(count, cost, (long) ((double) count * cost / MOST_COST), range);
  }

  /** As {@link #forRange}, for a range that calls {@link #poll} itself and is costly to start. */
  public void forPollingRange(int count, long cost, Range range) {
    share(count, cost, 0, range);
  }

  /**
   * Throws if the run that this thread works for must end: it was interrupted, passed its timeout
   * or failed on another thread. It takes under 100 nanoseconds.
   */
  public static void poll() {
    Job helped = HELPED.get();
    if (helped == null) {
      Budget.poll();
    } else {
      helped.throwFailure();
    }
  }

  private void share(int count, long cost, long leastPieces, Range range) {
    long worth = threads == 1 ? 1 : (long) ((double) count * cost / LEAST_COST);
    long wanted = Math.max(Math.min(threads * PIECES_PER_THREAD, worth), leastPieces);
    int pieces = (int) Math.min(count, wanted);
    if (pieces < 2) {
      range.run(0, 0, count);
      return;
    }
    boolean isLong = (double) count * cost > MOST_COST;
    Job job = new Job(count, pieces, Math.min(threads, pieces), isLong, range);
    Helpers.offer(job, job.shares - 1);
    job.work(0);
    job.await();
  }

  /**
   * Each worker starts on its own share of the pieces, so that from kernel to kernel it finds its
   * data in its own cache, and then takes from the others'. So the caller never waits for a helper
   * that has not started.
   */
  private static final class Job implements Runnable {
    private final Thread caller = Thread.currentThread();
    private final AtomicInteger joined = new AtomicInteger(1);
    private final AtomicInteger[] claimed;
    private final AtomicInteger unfinished;
    private final int count;
    private final int pieces;
    private final int shares;
    private final boolean isLong;
    private final Range range;
    private volatile Throwable failure;
    private volatile boolean isParked;

    Job(int count, int pieces, int shares, boolean isLong, Range range) {
      this.isLong = isLong;
      this.count = count;
      this.pieces = pieces;
      this.shares = shares;
      this.range = range;
      unfinished = new AtomicInteger(pieces);
      claimed = new AtomicInteger[shares];
      for (int share = 0; share < shares; share++) {
        claimed[share] = new AtomicInteger();
      }
    }

    @Override
    public void run() {
      HELPED.set(this);
      work(joined.getAndIncrement());
      HELPED.set(null);
    }

    void work(int worker) {
      for (int turn = 0; turn < shares; turn++) {
        int share = (worker + turn) % shares;
        int first = (int) ((long) share * pieces / shares);
        int length = (int) ((share + 1L) * pieces / shares) - first;
        for (int k; (k = claimed[share].getAndIncrement()) < length; ) {
          run(worker, first + k);
        }
      }
    }

    /** After a failure, the remaining pieces are only counted off. */
    private void run(int worker, long piece) {
      if (worker == 0) {
        pollRun();
      }
      try {
        if (failure == null) {
          range.run(worker, (int) (piece * count / pieces), (int) ((piece + 1) * count / pieces));
        }
      } catch (RuntimeException | Error thrown) {
        failure = thrown;
      }
      if (unfinished.decrementAndGet() == 0 && isParked) {
        LockSupport.unpark(caller);
      }
    }

    /** Only the caller knows if the run must end, and it must outwait the helpers all the same. */
    private void pollRun() {
      try {
        if (isLong && failure == null) {
          poll();
        }
      } catch (RuntimeException | Error thrown) {
        failure = thrown;
      }
    }

    void await() {
      for (int spin = 0; unfinished.get() > 0; ) {
        if (spin < SPINS) {
          spin++;
          Thread.onSpinWait();
        } else if (isParked) {
          LockSupport.parkNanos(this, POLL_NANOS);
          pollRun();
        } else {
          isParked = true;
        }
      }
      throwFailure();
    }

    void throwFailure() {
      Throwable thrown = failure;
      if (thrown instanceof Error error) {
        throw error;
      }
      if (thrown != null) {
        throw (RuntimeException) thrown;
      }
    }
  }
}
