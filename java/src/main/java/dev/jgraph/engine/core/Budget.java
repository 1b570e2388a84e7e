package dev.jgraph.engine.core;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/**
 * Holds one run to its limits on memory and time. It adds up all that the run makes, and counts
 * what the run still holds only when that sum passes the limit.
 */
public final class Budget {
  /** Kernels allocate in static helpers, far from their call. */
  private static final ThreadLocal<Budget> OF_THREAD = new ThreadLocal<>();

  /** Anything smaller is checked once it is made. */
  private static final int LARGE_BYTES = 1 << 16;

  /** About what one item of a list costs, however little it holds. */
  private static final int ITEM_BYTES = 128;

  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  private final Limits limits;
  private final Object[] values;
  private final Object[] constants;
  private Runnable poll;
  private Budget outer;
  private long atMost;

  public Budget(Limits limits, Object[] values, Object[] constants) {
    this.limits = limits;
    this.values = values;
    this.constants = constants;
  }

  /**
   * A function that a run calls may start another run.
   *
   * @param poll throws if the run must end
   */
  public void enter(Runnable poll) {
    this.poll = poll;
    outer = OF_THREAD.get();
    OF_THREAD.set(this);
  }

  public void leave() {
    OF_THREAD.set(outer);
  }

  /** Throws if this thread's run, or one that started it, must end. */
  static void poll() {
    for (Budget budget = OF_THREAD.get(); budget != null; budget = budget.outer) {
      budget.poll.run();
    }
  }

  /** The length of an array that is about to be made, if the limits allow it. */
  public static int admit(long length, int bytesEach) {
    admitBytes(length * bytesEach);
    return Shapes.checked(length);
  }

  /** The number of elements of a tensor that is about to be made, if the limits allow it. */
  public static int admit(DType dtype, int[] shape) {
    return admit(Shapes.count(shape), dtype.heapBytes());
  }

  /** The number of elements of a tensor that may never be stored, if the limits allow its size. */
  public static int admitShape(DType dtype, int[] shape) {
    long count = Shapes.count(shape), bytes = count * dtype.heapBytes();
    Budget budget = bytes < LARGE_BYTES ? null : OF_THREAD.get();
    if (budget != null) {
      budget.limits.requireTensorBytes(bytes);
    }
    return Shapes.checked(count);
  }

  /** Refuses several arrays of so many bytes in all, unless the limits allow them. */
  public static void admitTogether(long bytes) {
    requireMemory(bytes, bytes < LARGE_BYTES ? null : OF_THREAD.get());
  }

  /** Refuses a tensor of so many bytes, unless the limits allow it. */
  public static void admitBytes(long bytes) {
    Budget budget = bytes < LARGE_BYTES ? null : OF_THREAD.get();
    if (budget != null) {
      budget.limits.requireTensorBytes(bytes);
    }
    requireMemory(bytes, budget);
  }

  /** A number of list items that are about to be made, if the limits allow it. */
  public static int admitItems(int count) {
    requireMemory((long) count * ITEM_BYTES, OF_THREAD.get());
    return count;
  }

  private static void requireMemory(long bytes, Budget budget) {
    if (budget != null) {
      budget.requireRoom(bytes);
    }
    if (bytes > HEAP_BYTES) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          "There is not enough memory for "
              + bytes
              + " bytes. Use smaller batches, or a larger -Xmx.");
    }
  }

  /** Notes a value that is among the run's own. */
  public void add(Object value) {
    if (value instanceof NdArray tensor) {
      long bytes = tensor.finishedBytes();
      limits.requireFit(tensor, bytes);
      atMost += bytes;
    }
    atMost += ITEM_BYTES;
    requireRoom(0);
  }

  private void requireRoom(long more) {
    if (atMost + more > limits.runBytes()) {
      atMost = held();
      Limits.require(atMost + more, limits.runBytes(), "run_bytes", "The bytes that the run holds");
    }
  }

  private long held() {
    ArrayDeque<Object> pending = new ArrayDeque<>();
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (int slot = 0; slot < values.length; slot++) {
      if (constants[slot] instanceof NdArray weight) {
        seen.add(weight.data);
      } else if (values[slot] != null) {
        pending.add(values[slot]);
      }
    }
    long total = 0;
    for (Object value; (value = pending.poll()) != null; ) {
      if (value instanceof NdArray tensor) {
        total += seen.add(tensor.data) ? tensor.finishedBytes() : 0;
      } else if (value instanceof ValueList list && seen.add(list)) {
        total += (long) ITEM_BYTES * list.held().size();
        pending.addAll(list.held());
      } else if (value instanceof Cell cell && seen.add(cell)) {
        pending.addAll(cell.heldForRun());
      }
    }
    return total;
  }
}
