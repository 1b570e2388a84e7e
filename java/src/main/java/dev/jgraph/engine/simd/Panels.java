package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;

/** A right matrix as a {@link Multiplier} reads it: in panels of a few columns. */
public interface Panels {
  /**
   * Computes the rows {@code from} up to {@code to} of a product, in the columns {@code first} up
   * to {@code end}. Both of those are at the edge of a panel. Long work polls for the run's end.
   */
  void multiply(Rows a, int from, int to, int first, int end, Output c, Scratch scratch);

  /** Panels that are a copy, so that the matrix itself may be dropped. */
  interface Copy extends Panels {
    /** Writes the elements back to a matrix like the one that they came from. */
    void unpack(Matrix matrix);
  }
}
