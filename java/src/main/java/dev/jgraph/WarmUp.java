package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.simd.JitGate;
import java.util.Arrays;
import java.util.function.Consumer;

/** Runs an entry point until the JIT has compiled its kernels. */
final class WarmUp {
  private static final double SECONDS = 1;
  private static final int RUNS = 20_000;

  private WarmUp() {}

  static void onZeros(Executable entry) {
    try {
      on(entry, entry.inputs().stream().map(WarmUp::smallestInput).toArray(NdArray[]::new));
    } catch (EngineException unsuited) {
      // Zeros do not suit every model. What ran before the failure is warm.
    }
  }

  private static NdArray smallestInput(Executable.Port port) {
    int[] pattern = port.shape() == null ? new int[0] : port.shape();
    return NdArray.zeros(port.dtype(), Arrays.stream(pattern).map(Math::abs).toArray());
  }

  static void on(Executable entry, NdArray[] arguments) {
    Consumer<NdArray[]> dryRun = entry.dryRuns(SECONDS);
    try {
      repeat(dryRun, arguments, SECONDS);
      // The first runs on the vector loops pack the weights for them.
      if (JitGate.awaitAll()) {
        repeat(dryRun, arguments, SECONDS / 4);
      }
    } catch (EngineException failure) {
      if (failure.code() != EngineException.DEADLINE_EXCEEDED) {
        throw failure;
      }
    }
  }

  private static void repeat(Consumer<NdArray[]> dryRun, NdArray[] arguments, double seconds) {
    long end = System.nanoTime() + (long) (seconds * 1e9);
    for (int run = 0; run < RUNS && System.nanoTime() - end < 0; run++) {
      dryRun.accept(arguments);
    }
  }
}
