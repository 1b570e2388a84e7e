package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A while loop over small tensors as one schedule, which runs again and again on the same arrays.
 * Each variable has two, which take turns to be read and written.
 */
public final class ScheduledLoop implements PlannedLoop {
  /** In operations. A longer trip gains nothing over running step by step. */
  private static final long MOST_WORK = 1 << 22;

  /** What starting a stage counts for, and the work between two polls. */
  private static final long STAGE_WORK = 1 << 10, WORK_PER_RUN = 1 << 25;

  private final Schedule schedule;
  private final int mostTrips;

  /** For each variable, the number of the array that a trip reads, or -1 if it reads none. */
  private final int[] sources;

  /**
   * Null unless its trips are short.
   *
   * @param origin the node that profiles give the copying of variables to
   * @param conditions checked terms, whose requirements must all be met for a trip to be made
   * @param next the values after a trip of the variables, which are the first inputs
   */
  public static ScheduledLoop of(
      Object origin, List<Term> conditions, List<Term> next, int threads) {
    Schedule schedule = Scheduler.schedule(inOwnArrays(next, origin), conditions, threads);
    long work = 0;
    for (Stage stage : schedule.stages) {
      work += STAGE_WORK + stage.work();
    }
    return work > MOST_WORK ? null : new ScheduledLoop(schedule, work);
  }

  /** With copies for those that would share the array of an input, a constant or each other. */
  private static List<Term> inOwnArrays(List<Term> terms, Object origin) {
    Set<Term> owners = new HashSet<>();
    List<Term> own = new ArrayList<>();
    for (Term term : terms) {
      Term owner = term;
      while (owner instanceof Term.Reshape || owner instanceof Term.Checked) {
        owner = owner.operands[0];
      }
      Term stored = owner.operands.length > 0 && owners.add(owner) ? term : Terms.copy(term);
      stored.attribute(origin);
      own.add(stored);
    }
    return own;
  }

  private ScheduledLoop(Schedule schedule, long work) {
    this.schedule = schedule;
    mostTrips = (int) (WORK_PER_RUN / Math.max(work, STAGE_WORK));
    sources = new int[schedule.outputArrays.length];
    Arrays.fill(sources, -1);
    for (int k = 0; k < schedule.arrays.length; k++) {
      int input = schedule.arrays[k].input();
      if (input >= 0 && input < sources.length) {
        sources[input] = k;
      }
    }
  }

  @Override
  public int mostTrips() {
    return mostTrips;
  }

  @Override
  public int run(NdArray[] inputs, BufferPool pool, Workers workers, Schedule.Profile profile) {
    Frame frame = schedule.frame(inputs, null, pool, workers);
    int[] targets = schedule.outputArrays;
    NdArray[] written = new NdArray[targets.length], other = new NdArray[targets.length];
    for (int k = 0; k < targets.length; k++) {
      written[k] = frame.tensors[targets[k]].reshaped(inputs[k].shape);
      other[k] = pool.take(inputs[k].dtype, inputs[k].shape);
      if (sources[k] >= 0) {
        frame.tensors[sources[k]] = BufferPool.lent(inputs[k].dtype, inputs[k].shape, null);
      }
    }
    int trips = 0;
    for (; trips < mostTrips && schedule.runStages(frame, profile) == null; trips++) {
      for (int k = 0; k < targets.length; k++) {
        frame.arrays[targets[k]] = other[k].data;
        if (sources[k] >= 0) {
          frame.arrays[sources[k]] = written[k].data;
        }
      }
      NdArray[] read = written;
      written = other;
      other = read;
    }
    System.arraycopy(other, 0, inputs, 0, trips > 0 ? other.length : 0);
    return trips;
  }
}
