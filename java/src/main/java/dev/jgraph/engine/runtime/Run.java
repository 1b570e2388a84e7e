package dev.jgraph.engine.runtime;

import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.Cell;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.runtime.Block.Step;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/** One run of an entry point, on one thread. */
final class Run implements Call {
  private static final long WATCH_NANOS = 100_000_000;
  private static final long LAST_WATCH_NANOS = 1_000_000;

  /** Reading the clock costs as much as a small step. */
  private static final int STEPS_BETWEEN_POLLS = 16;

  private final Object[] values;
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
  Map<Header.Origin, Long> profile;

  /** A negative timeout is none. {@code watch}, unless null, is run now and then, and may throw. */
  Run(
      Object[] values,
      boolean[] isLeasable,
      Workspace workspace,
      BufferPool buffers,
      Budget budget,
      double timeout,
      Runnable watch) {
    this.values = values;
    this.isLeasable = isLeasable;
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
    return dtype == DType.FLOAT32 && isLeasable[targets[index]]
        ? buffers.take(shape)
        : NdArray.zeros(dtype, shape);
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
      String seconds = BigDecimal.valueOf(timeout).stripTrailingZeros().toPlainString();
      throw new EngineException(
          EngineException.DEADLINE_EXCEEDED, "The run passed its timeout of " + seconds + " s.");
    }
    if (watch != null && now - watched > WATCH_NANOS) {
      watched = now;
      watch.run();
    }
  }

  /** Runs the block on the values in {@code carried}, and leaves its results in {@code results}. */
  void execute(Block block, Object[] carried, Object[] results) {
    store(carried, block.parameters());
    for (Step step : block.steps()) {
      long start = profile == null ? 0 : System.nanoTime();
      boolean isInnermost = step.kernel != null;
      if (isInnermost) {
        compute(step);
      } else if (!step.isLoop) {
        branch(step);
      } else if (step.onScalars != null && step.onScalars.run(values, this, step)) {
        isInnermost = true;
      } else {
        loop(step);
      }
      if (profile != null && isInnermost) {
        record(step, System.nanoTime() - start);
      }
      for (int slot : step.released) {
        buffers.release(values[slot]);
        values[slot] = null;
      }
      if (timeout >= 0 || ++stepsTaken % STEPS_BETWEEN_POLLS == 0) {
        poll();
      }
    }
    load(block.results(), results);
  }

  private void store(Object[] source, int[] slots) {
    for (int k = 0; k < slots.length; k++) {
      values[slots[k]] = source[k];
    }
  }

  private void load(int[] slots, Object[] target) {
    for (int k = 0; k < slots.length; k++) {
      target[k] = values[slots[k]];
    }
  }

  private void compute(Step step) {
    if (!ranKernel(step)) {
      computeParts(step);
    }
  }

  private void computeParts(Step step) {
    for (Step part : step.parts) {
      ranKernel(part);
    }
    for (int slot : step.results) {
      buffers.hold(values[slot]);
    }
    Object[] results = new Object[step.results.length];
    load(step.results, results);
    for (Step part : step.parts) {
      buffers.release(values[part.results[0]]);
      values[part.results[0]] = null;
    }
    store(results, step.results);
  }

  /** A kernel may hand back its operand, which is copied if it is leased and would be kept. */
  private void keep(int slot, Object value) {
    if (value instanceof NdArray tensor && tensor.lease != null && !isLeasable[slot]) {
      values[slot] = tensor.copy();
    } else {
      buffers.hold(values[slot] = value);
    }
    budget.add(value);
  }

  /** The steps of a chain share its time equally. */
  private void record(Step step, long nanos) {
    List<Step> parts = step.parts.isEmpty() ? List.of(step) : step.parts;
    for (Step part : parts) {
      profile.merge(part.origin, nanos / parts.size(), Long::sum);
    }
  }

  private boolean ranKernel(Step step) {
    operands = step.operands;
    targets = step.results;
    try {
      Object result = step.kernel.run(this);
      if (result == null && !step.parts.isEmpty()) {
        return false;
      }
      if (step.results.length == 1) {
        keep(step.results[0], result);
      } else {
        for (int k = 0; k < step.results.length; k++) {
          keep(step.results[k], ((Object[]) result)[k]);
        }
      }
      buffers.endStep();
      return true;
    } catch (EngineException failure) {
      throw failure.within(step.origin.toString());
    } catch (OutOfMemoryError exhausted) {
      throw outOfMemory().within(step.origin.toString());
    } catch (RuntimeException misfit) {
      EngineException failure =
          EngineException.invalid("%s: Its operands do not fit: %s", step.origin, misfit);
      failure.initCause(misfit);
      throw failure;
    }
  }

  static EngineException outOfMemory() {
    return new EngineException(
        EngineException.RESOURCE_EXHAUSTED,
        "There is not enough memory for the run. Use smaller batches, or a larger -Xmx.");
  }

  private void loop(Step step) {
    Object[] variables = new Object[step.operands.length];
    Object[] condition = new Object[1];
    load(step.operands, variables);
    long trip = 0;
    try {
      for (; ; trip++) {
        poll();
        execute(step.blocks[0], variables, condition);
        if (selector(condition[0]) == 0) {
          break;
        }
        execute(step.blocks[1], variables, variables);
      }
    } catch (EngineException failure) {
      throw onTrip(failure, step, trip);
    }
    store(variables, step.results);
  }

  void poll(Step loop, long trip) {
    try {
      poll();
    } catch (EngineException failure) {
      throw onTrip(failure, loop, trip);
    }
  }

  private static EngineException onTrip(EngineException failure, Step loop, long trip) {
    String place =
        " This was on trip " + trip + " (from 0) of the loop '" + loop.origin.node() + "'.";
    return failure.reworded(failure.getMessage() + place);
  }

  private void branch(Step step) {
    long index = selector(values[step.operands[0]]);
    Object[] results = new Object[step.results.length];
    execute(
        step.blocks[
            index >= 0 && index < step.blocks.length ? (int) index : step.blocks.length - 1],
        results,
        results);
    store(results, step.results);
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
