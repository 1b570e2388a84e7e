package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.simd.JitGate;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Repeats a call, without its effects, until it has stopped getting faster.
 *
 * <p>Patience is counted in work, which is the number of calls times their usual time, and not by
 * the clock. A thread that gets a quarter of a core thus waits four times as long, as it must,
 * since the JIT gets no more.
 */
final class WarmUp {
  static final Duration DEFAULT_LIMIT = Duration.ofMinutes(1);

  private static final double ROUND_SECONDS = 0.05;
  private static final int LEAST_CALLS = 3, MOST_CALLS = 1 << 12;

  /** The least work that must bring no gain. It grows with the work that the gains have taken. */
  private static final double STEADY_SECONDS = 0.4;

  /** A round gains if its fastest call takes less than this share of the time before. */
  private static final double GAIN = 0.9;

  /** Code that the JIT has thrown out is slower than the best call by more than this factor. */
  private static final double RELAPSE = 2;

  /** Zeros may keep a loop from ever ending. */
  private static final double LOOP_SECONDS = 1;

  private final long start = System.nanoTime();
  private final double limit;

  WarmUp(Duration limit) {
    this.limit = Failures.seconds(limit);
  }

  /** False also if an entry point refuses zeros. */
  boolean onZeros(List<Executable> entries) {
    boolean isWarm = true;
    for (Executable entry : entries) {
      isWarm &= onZeros(entry);
    }
    return isWarm;
  }

  private boolean onZeros(Executable entry) {
    boolean mayLoop = entry.entry().subgraphs.size() > 1;
    try {
      NdArray[] zeros = entry.inputs().stream().map(WarmUp::smallestInput).toArray(NdArray[]::new);
      Arrays.setAll(zeros, k -> entry.defaultOf(k) == null ? zeros[k] : entry.defaultOf(k));
      return repeat(entry, dryRun -> dryRun.apply(zeros), mayLoop ? LOOP_SECONDS : limit);
    } catch (EngineException failure) {
      if (failure.code() == EngineException.CANCELLED) {
        throw Failures.of(failure);
      }
      return false;
    }
  }

  private static NdArray smallestInput(Executable.Port port) {
    int[] pattern = port.shape() == null ? new int[0] : port.shape();
    return NdArray.zeros(port.dtype(), Arrays.stream(pattern).map(Math::abs).toArray());
  }

  /**
   * Returns whether the call became warm within the limit.
   *
   * @param call does what a real call does, with the function that it is given in place of the run
   */
  boolean repeat(Executable entry, Consumer<UnaryOperator<NdArray[]>> call) {
    try {
      return repeat(entry, call, limit);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private boolean repeat(
      Executable entry, Consumer<UnaryOperator<NdArray[]>> call, double runSeconds) {
    Executable dry = entry.withoutEffects();
    UnaryOperator<NdArray[]> dryRun =
        arguments -> dry.dryRun(arguments, Math.max(0, Math.min(runSeconds, limit - elapsed())));
    try {
      return untilSteady(() -> call.accept(dryRun));
    } catch (EngineException failure) {
      if (failure.code() != EngineException.DEADLINE_EXCEEDED) {
        throw failure;
      }
      return false;
    }
  }

  private boolean untilSteady(Runnable call) {
    double[] times = new double[MOST_CALLS];
    double best = Double.POSITIVE_INFINITY, work = 0, workAtGain = 0;
    while (elapsed() < limit) {
      int calls = round(call, times);
      work += calls * times[calls / 2];
      if (times[0] < GAIN * best) {
        best = times[0];
        workAtGain = work;
      }
      if (awaitVectorLoops()) {
        workAtGain = work;
      }
      if (work - workAtGain > Math.max(STEADY_SECONDS, workAtGain / 2)
          && times[0] < RELAPSE * best) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether any were about to take over. It leaves the core to the JIT meanwhile. */
  private boolean awaitVectorLoops() {
    // On a thread of its own, so that the wait can end at the limit.
    FutureTask<Boolean> waiting = new FutureTask<>(JitGate::awaitAll);
    new Thread(waiting, "jgraph-warm-up-wait").start();
    try {
      return waiting.get((long) ((limit - elapsed()) * 1e9), TimeUnit.NANOSECONDS);
    } catch (TimeoutException late) {
      return true;
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new EngineException(EngineException.CANCELLED, "Warming up was interrupted.");
    } catch (ExecutionException impossible) {
      throw new AssertionError(impossible);
    } finally {
      waiting.cancel(true);
    }
  }

  /** Returns the number of calls, whose seconds it leaves in {@code times} in rising order. */
  private int round(Runnable call, double[] times) {
    int calls = 0;
    double now = elapsed(), end = now + ROUND_SECONDS;
    while (calls < LEAST_CALLS || calls < MOST_CALLS && now < end) {
      call.run();
      double before = now;
      now = elapsed();
      times[calls++] = now - before;
    }
    Arrays.sort(times, 0, calls);
    return calls;
  }

  private double elapsed() {
    return (System.nanoTime() - start) / 1e9;
  }
}
