package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;

/** A whole while loop, whose variables keep their types and shapes. Threads share one. */
public interface PlannedLoop {
  /** So many trips take a few milliseconds at the most. */
  int mostTrips();

  /**
   * Makes trips until a condition fails or it has made the most, and returns how many it made. The
   * first inputs are the variables, which it replaces. The profile may be null.
   */
  int run(NdArray[] inputs, BufferPool pool, Workers workers, Schedule.Profile profile);
}
