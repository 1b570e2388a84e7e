package dev.jgraph.engine.runtime;

import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.Cell;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.plan.Schedule;
import dev.jgraph.engine.runtime.Block.Step;

/** One run of an entry point, on one thread. */
final class Run implements Call {
  private static final long WATCH_NANOS = 100_000_000;
  private static final long LAST_WATCH_NANOS = 1_000_000;

  /** Reading the clock costs as much as a small step. */
  private static final int STEPS_BETWEEN_POLLS = 16;

  /** A loop's variables have mostly found their shapes after so many trips, if they ever do. */
  private static final int UNSTEADY_TRIPS = 2;

  private final Object[] values;
  private final Linker linked;
  private final boolean[] isLeasable;
  private final Workers workers;
  private final BufferPool buffers;
  private final Budget budget;
  private final double timeout;
  private final Runnable watch;
  private final long started;
  private long watched;
  private int stepsTaken;
  private int[] operands;
  private int[] targets;

  /** Set once the run has its turn. */
  Transaction transaction;

  /** Null, or where to add the nanoseconds spent on each node. */
  Profile profile;

  /** A negative timeout is none. {@code watch}, unless null, is run now and then, and may throw. */
  Run(
      Object[] values,
      Linker linked,
      Workspace workspace,
      BufferPool buffers,
      Budget budget,
      double timeout,
      Runnable watch) {
    this.values = values;
    this.linked = linked;
    this.isLeasable = linked.isLeasable;
    this.workers = workspace.workers;
    this.buffers = buffers;
    this.budget = budget;
    this.timeout = timeout;
    this.watch = watch;
    this.started = this.watched = timeout >= 0 || watch != null ? System.nanoTime() : 0;
  }

  @Override
  public int count() {
    return operands.length;
  }

  @Override
  public Object value(int index) {
    return values[operands[index]];
  }

  @Override
  public NdArray result(int index, DType dtype, int[] shape) {
    return isLeasable[targets[index]]
        ? buffers.take(dtype, shape)
        : buffers.arena.take(dtype, shape);
  }

  @Override
  public BufferPool buffers() {
    return buffers;
  }

  @Override
  public Workers workers() {
    return workers;
  }

  @Override
  public Object read(Cell cell) {
    return cell.name.isEmpty() ? cell.value : transaction.read(cell);
  }

  @Override
  public void write(Cell cell, Object value) {
    if (cell.name.isEmpty()) {
      cell.value = value;
    } else {
      transaction.write(cell, value);
    }
  }

  /** The last chance to stop a run, so {@code watch} is asked unless that was just done. */
  void pollBeforeCommit() {
    watched -= WATCH_NANOS - LAST_WATCH_NANOS;
    poll();
  }

  /** Ends the run if it has been interrupted or has taken too long. */
  void poll() {
    if (Thread.currentThread().isInterrupted()) {
      throw new EngineException(EngineException.CANCELLED, "The run was interrupted.");
    }
    if (timeout < 0 && watch == null) {
      return;
    }
    long now = System.nanoTime();
    if (timeout >= 0 && now - started > timeout * 1e9) {
      throw EngineException.timedOut(timeout);
    }
    if (watch != null && now - watched > WATCH_NANOS) {
      watched = now;
      watch.run();
    }
  }

  /** Runs the entry point's body, and returns its results. */
  Object[] execute(NdArray[] arguments) {
    Block body = linked.body;
    for (int k = 0; k < body.parameters.length; k++) {
      assign(body.parameters[k], arguments[k]);
    }
    // Arguments may be leased, and there may be no step to end or to release them.
    buffers.endStep();
    execute(body);
    Object[] results = new Object[body.results.length];
    for (int k = 0; k < results.length; k++) {
      results[k] = values[body.results[k]];
    }
    release(body.leftOver);
    return results;
  }

  private void execute(Block block) {
    for (int at = 0; at < block.steps.length; ) {
      Step step = block.steps[at];
      int done = step.isTraceable && !step.isLoop ? runPlan(block, at) : 0;
      if (done == 0) {
        if (step.kernel != null) {
          compute(step);
        } else if (step.isLoop) {
          loop(step);
        } else {
          branch(step);
        }
        release(step.released);
      }
      at += Math.max(done, 1);
      if (timeout >= 0 || ++stepsTaken % STEPS_BETWEEN_POLLS == 0) {
        poll();
      }
    }
  }

  /** Runs the steps that can be fused from this one on, and returns how many those are. */
  private int runPlan(Block block, int at) {
    Step first = block.steps[at];
    Plan plan = first.plans.find(values);
    try {
      if (plan == null) {
        plan =
            first.plans.add(
                new Planner(linked, values).planSteps(block, at, workers.threads()), values);
      }
    } catch (RuntimeException | OutOfMemoryError failure) {
      throw at(first, failure);
    }
    if (plan.schedule() != null) {
      try {
        NdArray[] outputs =
            plan.schedule().run(plan.inputs(values), plan.leasable(), buffers, workers, profile);
        for (int k = 0; k < outputs.length; k++) {
          keep(plan.outputs()[k], outputs[k]);
        }
      } catch (Schedule.Failure failure) {
        throw at((Step) failure.origin, failure.getCause());
      } catch (RuntimeException | OutOfMemoryError failure) {
        throw at(block.steps[at + plan.steps() - 1], failure);
      }
      buffers.endStep();
      release(plan.released());
    }
    return plan.steps();
  }

  private void compute(Step step) {
    long start = profile == null ? 0 : System.nanoTime();
    operands = step.operands;
    targets = step.results;
    boolean isDone;
    try {
      Object result = step.kernel.run(this);
      isDone = result != null || step.unfused == null;
      for (int k = 0; isDone && k < step.results.length; k++) {
        keep(step.results[k], step.results.length == 1 ? result : ((Object[]) result)[k]);
      }
      buffers.endStep();
    } catch (RuntimeException | OutOfMemoryError failure) {
      throw at(step, failure);
    }
    if (!isDone) {
      execute(step.unfused);
    } else if (profile != null) {
      profile.record(step, System.nanoTime() - start);
    }
  }

  /** A failure as one of ours, with the node that it concerns. */
  private static EngineException at(Step step, Throwable thrown) {
    if (thrown instanceof RuntimeException && !(thrown instanceof EngineException)) {
      EngineException failure =
          EngineException.invalid("%s: Its operands do not fit: %s", step, thrown);
      failure.initCause(thrown);
      return failure;
    }
    return (thrown instanceof EngineException ours ? ours : outOfMemory()).within(step.toString());
  }

  static EngineException outOfMemory() {
    return new EngineException(
        EngineException.RESOURCE_EXHAUSTED,
        "There is not enough memory for the run. Use smaller batches, or a larger -Xmx.");
  }

  /** Puts a new value in its slot, and counts it against the limits. */
  private void keep(int slot, Object value) {
    assign(slot, value);
    budget.add(value);
  }

  /** A tensor on a pooled array is copied if it would be kept. */
  private void assign(int slot, Object value) {
    if (value instanceof NdArray tensor && tensor.lease != null && !isLeasable[slot]) {
      values[slot] = tensor.copy();
    } else {
      buffers.hold(values[slot] = value);
    }
  }

  private void pass(int[] sources, int[] slots) {
    for (int k = 0; k < slots.length; k++) {
      assign(slots[k], values[sources[k]]);
    }
  }

  private void release(int[] slots) {
    for (int slot : slots) {
      buffers.release(values[slot]);
      values[slot] = null;
    }
  }

  /** Between trips, the loop's variables are in the slots of its results. */
  private void loop(Step step) {
    Block condition = step.blocks[0], body = step.blocks[1];
    pass(step.operands, step.results);
    long trip = 0;
    boolean isPlanned = step.isTraceable;
    try {
      while (true) {
        poll();
        Plan plan = isPlanned ? loopPlan(step) : null;
        if (plan != null && plan.loop() != null) {
          int trips = runTrips(step, plan);
          trip += trips;
          if (trips == plan.loop().mostTrips()) {
            continue;
          }
        } else if (trip >= UNSTEADY_TRIPS) {
          isPlanned = false;
        }
        pass(step.results, condition.parameters);
        execute(condition);
        boolean goesOn = selector(values[condition.results[0]]) != 0;
        release(condition.leftOver);
        if (!goesOn) {
          return;
        }
        pass(step.results, body.parameters);
        release(step.results);
        execute(body);
        pass(body.results, step.results);
        release(body.leftOver);
        trip++;
      }
    } catch (EngineException failure) {
      String place =
          " This was on trip " + trip + " (from 0) of the loop '" + step.origin.node() + "'.";
      throw failure.reworded(failure.getMessage() + place);
    }
  }

  private Plan loopPlan(Step step) {
    Plan plan = step.plans.find(values);
    return plan != null
        ? plan
        : step.plans.add(new Planner(linked, values).planLoop(step, workers.threads()), values);
  }

  /**
   * Makes trips by a plan of the whole loop, and returns how many. It stops short of a trip that
   * would fail, which is then made step by step, and so reports its fault.
   */
  private int runTrips(Step step, Plan plan) {
    NdArray[] inputs = plan.inputs(values);
    int trips;
    try {
      trips = plan.loop().run(inputs, buffers, workers, profile);
    } catch (RuntimeException | OutOfMemoryError failure) {
      throw at(step, failure);
    }
    for (int k = 0; k < step.results.length; k++) {
      Object before = values[step.results[k]];
      keep(step.results[k], inputs[k]);
      buffers.release(before);
    }
    buffers.endStep();
    return trips;
  }

  private void branch(Step step) {
    long index = selector(values[step.operands[0]]);
    Block chosen =
        step.blocks[
            index >= 0 && index < step.blocks.length ? (int) index : step.blocks.length - 1];
    execute(chosen);
    pass(chosen.results, step.results);
    release(chosen.leftOver);
  }

  private static long selector(Object value) {
    if (value instanceof NdArray tensor
        && (tensor.data instanceof byte[]
            || tensor.data instanceof int[]
            || tensor.data instanceof long[])) {
      return tensor.item();
    }
    throw EngineException.damaged("a loop or a branch is not decided by an integer");
  }
}
