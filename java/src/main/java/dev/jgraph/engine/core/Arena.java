package dev.jgraph.engine.core;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/**
 * The arrays of tensors that may last until their run ends, such as the items of lists. The next
 * run is likely to ask for the same sizes in the same order, and gets the same arrays. A new array
 * would have to be cleared, and would not be in the cache.
 */
public final class Arena {
  private static final int LEAST_BYTES = 1 << 11;

  /** A long loop could otherwise keep all that it has ever made. */
  private static final long MOST_BYTES = Math.min(Runtime.getRuntime().maxMemory() / 32, 1 << 26);

  private record Entry(DType.Storage storage, Object array) {}

  private final List<Entry> entries = new ArrayList<>();
  private int next;
  private long bytes;

  /** Begins a run. Unless its tensors all end with it, it gets only new arrays. */
  public void begin(boolean endWithRun) {
    if (next < entries.size()) {
      entries.subList(next, entries.size()).clear();
    }
    next = 0;
    bytes = endWithRun ? 0 : MOST_BYTES;
  }

  /** A tensor of any content, on an array of just its size. */
  public NdArray take(DType dtype, int[] shape) {
    int size = Budget.admit(dtype, shape);
    long more = (long) size * dtype.heapBytes();
    if (more < LEAST_BYTES || more > MOST_BYTES - bytes || dtype.storage == DType.Storage.OBJECT) {
      return NdArray.zeros(dtype, shape);
    }
    bytes += more;
    if (next == entries.size()) {
      entries.add(null);
    }
    Entry last = entries.get(next);
    if (last == null || last.storage != dtype.storage || Array.getLength(last.array) != size) {
      entries.set(next, new Entry(dtype.storage, NdArray.zeros(dtype, shape).data));
    }
    return new NdArray(dtype, shape, entries.get(next++).array);
  }

  /**
   * Forgets a tensor's array, if it is one of this run's, so that the tensor may outlast the run.
   */
  public void giveAway(NdArray tensor) {
    for (int k = 0; k < next && tensor.finishedBytes() >= LEAST_BYTES; k++) {
      if (entries.get(k) != null && entries.get(k).array == tensor.data) {
        entries.set(k, null);
      }
    }
  }
}
