package dev.jgraph.engine.runtime;

import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import java.util.List;

/** A verified subgraph, ready to run. Its numbers are slots of the run's values. */
final class Block {
  final int[] parameters;
  final Step[] steps;
  final int[] results;

  /** Its own slots that no step releases: results, and parameters that nothing uses. */
  int[] leftOver = {};

  Block(int[] parameters, Step[] steps, int[] results) {
    this.parameters = parameters;
    this.steps = steps;
    this.results = results;
  }

  /** An instruction: a kernel's, or else a loop or a case over {@code blocks}. */
  static final class Step {
    final String primitive;
    final Kernel kernel;
    final boolean isLoop;
    final int[] operands;
    final int[] results;
    final Block[] blocks;
    final Header.Origin origin;

    /** Whether all that it does, with what is nested in it, can be lowered to terms. */
    final boolean isTraceable;

    /** The plans that start with it. Those of a loop run the whole loop. Null unless traceable. */
    final Plans plans;

    /** The steps that the kernel does at once. */
    List<Step> parts = List.of();

    /** Those parts, which run in its place where the kernel gives null. */
    Block unfused;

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
      boolean traceable = kernel == null || kernel instanceof Fusible;
      for (Block block : blocks) {
        for (Step step : block.steps) {
          traceable &= step.isTraceable && !step.isLoop;
        }
      }
      isTraceable = traceable;
      plans = traceable ? new Plans() : null;
    }

    boolean is(Fusible.Kind kind) {
      return kernel instanceof Fusible fusible && fusible.kind() == kind;
    }

    @Override
    public String toString() {
      return origin.toString();
    }
  }
}
