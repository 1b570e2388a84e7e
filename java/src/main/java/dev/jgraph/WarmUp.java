package dev.jgraph;

import dev.jgraph.engine.codegen.VectorWarmer;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.simd.JitGate;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Repeats a call, without its effects, until it has stopped getting faster and the JIT is idle.
 *
 * <p>Patience is counted in this thread's time on a core, and not by the wall clock. A thread that
 * gets a quarter of a core thus waits four times as long, as it must, since the JIT gets no more.
 */
final class WarmUp {
  static final Duration DEFAULT_LIMIT = Duration.ofMinutes(1);

  /** The work of one round of calls, and how often a round looks at the clocks. */
  private static final double ROUND_SECONDS = 0.05, LOOK_SECONDS = 0.005;

  /** By the wall clock, for a call that mostly waits, as it may for a user's function. */
  private static final double MOST_ROUND_SECONDS = 1, MOST_STEADY_SECONDS = 10;

  /** The least work that must bring no gain. It grows with the work that the gains have taken. */
  private static final double STEADY_SECONDS = 0.4;

  /** A round gains if its calls take less than this share of the best time before. */
  private static final double GAIN = 0.9;

  /** Code that the JIT has thrown out is slower than the best round by more than this factor. */
  private static final double RELAPSE = 2;

  /** Zeros may keep a loop from ever ending. */
  private static final double LOOP_SECONDS = 1;

  /** A JIT that compiles for more than this share of the time has gains still to come. */
  private static final double BUSY_JIT = 0.2;

  private static final long PAUSE_NANOS = 3_000_000;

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
    double best = Double.POSITIVE_INFINITY, patience = STEADY_SECONDS;
    Clocks first = Clocks.now(), steadySince = first;
    while (elapsed() < limit) {
      double cost = round(call);
      boolean hasGained = cost < GAIN * best, hasWaited = awaitVectorLoops();
      Clocks now = Clocks.now(), steady = now.minus(steadySince);
      if (hasGained) {
        best = cost;
        patience = Math.max(STEADY_SECONDS, now.minus(first).work() / 4);
      }
      boolean isLongEnough = steady.work() > patience || steady.wall() > MOST_STEADY_SECONDS;
      if (hasGained || hasWaited || isLongEnough && steady.compiling() > BUSY_JIT * steady.wall()) {
        steadySince = now;
      } else if (isLongEnough && cost < RELAPSE * best) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether any were about to take over. It leaves the core to the JIT meanwhile. */
  private boolean awaitVectorLoops() {
    boolean areComing = JitGate.isOpening() || VectorWarmer.isBusy();
    while ((JitGate.isOpening() || VectorWarmer.isBusy()) && elapsed() < limit) {
      LockSupport.parkNanos(PAUSE_NANOS);
      if (Thread.currentThread().isInterrupted()) {
        throw new EngineException(EngineException.CANCELLED, "Warming up was interrupted.");
      }
    }
    return areComing;
  }

  /** Makes some calls, and returns the mean work of one. */
  private double round(Runnable call) {
    Clocks before = Clocks.now(), spent;
    int calls = 0;
    do {
      double end = elapsed() + LOOK_SECONDS;
      do {
        call.run();
        calls++;
      } while (elapsed() < end);
      spent = Clocks.now().minus(before);
    } while (spent.work() < ROUND_SECONDS
        && spent.wall() < MOST_ROUND_SECONDS
        && elapsed() < limit);
    return spent.work() / calls;
  }

  private double elapsed() {
    return (System.nanoTime() - start) / 1e9;
  }
}
