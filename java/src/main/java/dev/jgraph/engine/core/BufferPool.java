package dev.jgraph.engine.core;

import java.lang.ref.SoftReference;

/** The arrays that one run at a time borrows for its intermediate tensors. */
public final class BufferPool {
  /** An array, and the count of the run's values that lie in it. */
  public static final class Lease {
    private final Object data;
    private final DType.Storage storage;
    private final int length;
    private int holders;

    /** The next in the list of idle arrays, and in that of those which this step took. */
    private Lease nextIdle, nextTaken;

    private Lease(Object data, DType.Storage storage, int length) {
      this.storage = storage;
      this.length = length;
      this.data = data;
    }
  }

  /** A smaller array costs less to allocate than to keep track of. */
  private static final int LEAST_SIZE = 32;

  /** For tensors on arrays that will be used again, but that no pool counts. */
  private static final Lease UNCOUNTED = new Lease(null, null, 0);

  /** For the tensors that cannot be leased. */
  public final Arena arena = new Arena();

  private SoftReference<BufferPool> whileIdle;
  private final Lease beforeIdle = new Lease(null, null, 0);
  private final Scratch[] scratches;
  private Lease taken;

  public BufferPool(int workers) {
    scratches = new Scratch[workers];
  }

  /** A tensor of any content. It is taken back after this step, unless it is then held. */
  public NdArray take(DType dtype, int[] shape) {
    int size = Budget.admit(dtype, shape);
    if (size < LEAST_SIZE || dtype == DType.STRING || dtype.isComplex()) {
      return NdArray.zeros(dtype, shape);
    }
    Lease lease = fitting(dtype, size);
    lease.holders = 1;
    lease.nextTaken = taken;
    taken = lease;
    return new NdArray(dtype, shape, lease.data, lease);
  }

  /** A tensor on an array that will be written again, to pass to a kernel that only borrows it. */
  public static NdArray lent(DType dtype, int[] shape, Object data) {
    return new NdArray(dtype, shape, data, UNCOUNTED);
  }

  /** The smallest that fits, and of those the last used, which is likeliest to be in cache. */
  private Lease fitting(DType dtype, int size) {
    Lease beforeBest = null, beforeOutgrown = null;
    for (Lease before = beforeIdle; before.nextIdle != null; before = before.nextIdle) {
      int length = before.nextIdle.length;
      if (before.nextIdle.storage != dtype.storage) {
        continue;
      } else if (length == size) {
        return removeAfter(before);
      } else if (length > size) {
        boolean isBetter = beforeBest == null || length < beforeBest.nextIdle.length;
        beforeBest = isBetter ? before : beforeBest;
      } else if (beforeOutgrown == null || length > beforeOutgrown.nextIdle.length) {
        beforeOutgrown = before;
      }
    }
    if (beforeBest != null) {
      return removeAfter(beforeBest);
    }
    // So there are never more arrays than a run has needed at once.
    if (beforeOutgrown != null) {
      removeAfter(beforeOutgrown).nextIdle = null;
    }
    return new Lease(NdArray.zeros(dtype, size).data, dtype.storage, size);
  }

  private static Lease removeAfter(Lease before) {
    Lease removed = before.nextIdle;
    before.nextIdle = removed.nextIdle;
    return removed;
  }

  public void hold(Object value) {
    if (value instanceof NdArray tensor && tensor.lease != null) {
      tensor.lease.holders++;
    }
  }

  public void release(Object value) {
    if (value instanceof NdArray tensor && tensor.lease != null) {
      letGo(tensor.lease);
    }
  }

  private void letGo(Lease lease) {
    if (--lease.holders == 0) {
      lease.nextIdle = beforeIdle.nextIdle;
      beforeIdle.nextIdle = lease;
    }
  }

  /** Takes back what the step that has just ended took, and no value holds. */
  public void endStep() {
    for (Lease lease; (lease = taken) != null; letGo(lease)) {
      taken = lease.nextTaken;
      lease.nextTaken = null;
    }
  }

  /** How it is held between runs, so that the collector may take it. */
  public SoftReference<BufferPool> whileIdle() {
    return whileIdle = whileIdle == null ? new SoftReference<>(this) : whileIdle;
  }

  /** The working arrays of one worker. */
  public Scratch scratch(int worker) {
    if (scratches[worker] == null) {
      scratches[worker] = new Scratch();
    }
    return scratches[worker];
  }
}
