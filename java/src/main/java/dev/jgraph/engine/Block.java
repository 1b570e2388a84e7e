package dev.jgraph.engine;

import dev.jgraph.engine.kernels.Kernel;

/** A verified subgraph, ready to run. Its numbers are slots of the run's values. */
record Block(int[] parameters, Step[] steps, int[] results) {
  /** An instruction: a kernel's, or else a loop or a case over {@code blocks}. */
  static final class Step {
    final Kernel kernel;
    final boolean isLoop;
    final int[] operands;
    final int[] results;
    final Block[] blocks;
    final Header.Origin origin;

    /** The slots that are not needed after this step. */
    int[] released;

    Step(
        Kernel kernel,
        boolean isLoop,
        int[] operands,
        int[] results,
        Block[] blocks,
        Header.Origin origin) {
      this.kernel = kernel;
      this.isLoop = isLoop;
      this.operands = operands;
      this.results = results;
      this.blocks = blocks;
      this.origin = origin;
    }
  }
}
