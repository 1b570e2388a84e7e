package dev.jgraph.engine;

import dev.jgraph.engine.Block.Step;
import dev.jgraph.engine.core.Cell;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import java.math.BigDecimal;
import java.util.Map;

/** One run of an entry point, on one thread. */
final class Run implements Call {
  private static final long WATCH_NANOS = 100_000_000;

  private final Object[] values;
  private final Map<String, Cell> cells;
  private final Workers workers;
  private final double timeout;
  private final Runnable watch;
  private final long started;
  private long watched;
  private int[] operands;

  /** A negative timeout is none. {@code watch}, unless null, is run now and then, and may throw. */
  Run(Object[] values, Map<String, Cell> cells, Workers workers, double timeout, Runnable watch) {
    this.values = values;
    this.cells = cells;
    this.workers = workers;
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
  public Workers workers() {
    return workers;
  }

  @Override
  public Cell cell(String name) {
    Cell cell = cells.get(name);
    return cell != null ? cell : cells.computeIfAbsent(name, Cell::new);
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
      if (step.kernel != null) {
        compute(step);
      } else if (step.isLoop) {
        loop(step);
      } else {
        branch(step);
      }
      for (int slot : step.released) {
        values[slot] = null;
      }
      if (timeout >= 0) {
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
    operands = step.operands;
    try {
      Object result = step.kernel.run(this);
      if (step.results.length == 1) {
        values[step.results[0]] = result;
      } else {
        store((Object[]) result, step.results);
      }
    } catch (EngineException failure) {
      throw failure.within(step.origin.toString());
    } catch (OutOfMemoryError exhausted) {
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          step.origin
              + ": There is not enough memory for its result. Use smaller batches, or a larger"
              + " -Xmx.");
    } catch (RuntimeException misfit) {
      EngineException failure =
          EngineException.invalid("%s: Its operands do not fit: %s", step.origin, misfit);
      failure.initCause(misfit);
      throw failure;
    }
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
      String place =
          " This was on trip " + trip + " (from 0) of the loop '" + step.origin.node() + "'.";
      throw failure.reworded(failure.getMessage() + place);
    }
    store(variables, step.results);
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
        && (tensor.data instanceof int[] || tensor.data instanceof long[])) {
      return tensor.item();
    }
    throw EngineException.damaged("a loop or a branch is not decided by an integer");
  }
}
