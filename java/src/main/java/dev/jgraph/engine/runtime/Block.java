package dev.jgraph.engine.runtime;

import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.Kernel;
import java.util.List;

/** A verified subgraph, ready to run. Its numbers are slots of the run's values. */
record Block(int[] parameters, Step[] steps, int[] results) {
  /** An instruction: a kernel's, or else a loop or a case over {@code blocks}. */
  static final class Step {
    final String primitive;
    final Kernel kernel;
    final boolean isLoop;
    final int[] operands;
    final int[] results;
    final Block[] blocks;
    final Header.Origin origin;

    /** The steps that the kernel does at once. They run one by one where it gives null. */
    List<Step> parts = List.of();

    /** The same loop on unboxed numbers, if it has nothing but scalars. */
    ScalarLoop onScalars;

    /** The slots that are not needed after this step. */
    int[] released = {};

    Step(
        String primitive,
        Kernel kernel,
        int[] operands,
        int[] results,
        Block[] blocks,
        Header.Origin origin) {
      this.primitive = primitive;
      this.kernel = kernel;
      this.isLoop = primitive.equals("while");
      this.operands = operands;
      this.results = results;
      this.blocks = blocks;
      this.origin = origin;
    }
  }
}
