package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;

/**
 * The last plans that start at one step. Threads share them without a lock: at worst, two make the
 * same plan, or one's plan is lost.
 */
final class Plans {
  /** Texts come in hundreds of lengths. A transformer's plans for one take about 200 KB. */
  private static final int KEPT =
      (int) Math.max(32, Math.min(Runtime.getRuntime().maxMemory() >> 23, 256));

  /**
   * The newest first. Each was made when the tensor in one slot had the size beside it, which rules
   * out most of them without a look at their guards.
   */
  private record Kept(Plan[] plans, int[] sizes, int slot) {
    int size(Object[] values) {
      return slot >= 0 && values[slot] instanceof NdArray tensor ? tensor.size : -1;
    }
  }

  private static final Kept NONE = new Kept(new Plan[0], new int[0], -1);

  private volatile Kept kept = NONE;

  /** Null if none fits the values. */
  Plan find(Object[] values) {
    Kept present = kept;
    for (int k = 0, size = present.size(values); k < present.sizes.length; k++) {
      if (present.sizes[k] == size && present.plans[k].fits(values)) {
        return present.plans[k];
      }
    }
    return null;
  }

  /** Adds the plan that has been made for the values. */
  Plan add(Plan plan, Object[] values) {
    Kept before = kept;
    int count = Math.min(before.plans.length + 1, KEPT);
    int slot = before == NONE ? largestSlot(plan) : before.slot;
    Kept after = new Kept(new Plan[count], new int[count], slot);
    after.plans[0] = plan;
    after.sizes[0] = after.size(values);
    System.arraycopy(before.plans, 0, after.plans, 1, count - 1);
    System.arraycopy(before.sizes, 0, after.sizes, 1, count - 1);
    kept = after;
    return plan;
  }

  /** Of the tensors whose shapes the plan assumes, or -1. */
  private static int largestSlot(Plan plan) {
    Guard largest = null;
    for (Guard guard : plan.guards()) {
      if (guard.dtype() != null
          && (largest == null || Shapes.count(guard.shape()) > Shapes.count(largest.shape()))) {
        largest = guard;
      }
    }
    return largest == null ? -1 : largest.slot();
  }
}
