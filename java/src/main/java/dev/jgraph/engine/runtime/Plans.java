package dev.jgraph.engine.runtime;

/**
 * The last few plans that start at one step. Threads share them without a lock: at worst, two make
 * the same plan, or one's plan is lost.
 */
final class Plans {
  private static final int KEPT = 32;
  private static final Plan[] NONE = {};

  /** The newest first. */
  private volatile Plan[] plans = NONE;

  /** Null if none fits the values. */
  Plan find(Object[] values) {
    for (Plan plan : plans) {
      if (plan.fits(values)) {
        return plan;
      }
    }
    return null;
  }

  Plan add(Plan plan) {
    Plan[] before = plans, after = new Plan[Math.min(before.length + 1, KEPT)];
    after[0] = plan;
    System.arraycopy(before, 0, after, 1, after.length - 1);
    plans = after;
    return plan;
  }
}
