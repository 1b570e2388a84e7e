package dev.jgraph.engine.kernels.products;

import java.util.Arrays;

/**
 * What a kernel has worked out from the shapes of two operands, for the last few pairs. Threads
 * share it without a lock: at worst, two of them make the same plan.
 */
abstract class PlanCache<T> {
  private static final int KEPT = 4;

  private record Entry<T>(int[] first, int[] second, T plan) {}

  @SuppressWarnings("unchecked")
  private final Entry<T>[] entries = (Entry<T>[]) new Entry<?>[KEPT];

  private int next;

  /** It must not change once made. */
  abstract T plan(int[] first, int[] second);

  final T planFor(int[] first, int[] second) {
    for (Entry<T> entry : entries) {
      if (entry != null
          && Arrays.equals(entry.first, first)
          && Arrays.equals(entry.second, second)) {
        return entry.plan;
      }
    }
    T plan = plan(first, second);
    entries[next++ & KEPT - 1] = new Entry<>(first, second, plan);
    return plan;
  }
}
