package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.plan.PlannedLoop;
import dev.jgraph.engine.plan.Schedule;

/**
 * How to run some steps on values of certain types and shapes. Its inputs are the values of its
 * guards. A plan with neither a schedule nor a loop says that its step must run by itself.
 *
 * @param steps how many steps the schedule does the work of
 * @param outputs the slots of the schedule's outputs
 * @param leasable for each of the schedule's arrays, whether it may come from the pool
 * @param released the slots from before those steps that are not needed after them
 */
record Plan(
    Guard[] guards,
    int steps,
    Schedule schedule,
    int[] outputs,
    boolean[] leasable,
    int[] released,
    PlannedLoop loop) {
  /** A plan without a schedule. The loop may be null. */
  Plan(Guard[] guards, PlannedLoop loop) {
    this(guards, 0, null, null, null, null, loop);
  }

  boolean fits(Object[] values) {
    for (Guard guard : guards) {
      if (!guard.holds(values)) {
        return false;
      }
    }
    return true;
  }

  NdArray[] inputs(Object[] values) {
    NdArray[] inputs = new NdArray[guards.length];
    for (int k = 0; k < inputs.length; k++) {
      inputs[k] = values[guards[k].slot()] instanceof NdArray tensor ? tensor : null;
    }
    return inputs;
  }
}
