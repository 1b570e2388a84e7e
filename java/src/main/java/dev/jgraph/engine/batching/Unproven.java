package dev.jgraph.engine.batching;

/** Thrown by a rule that cannot describe an instruction's results. */
final class Unproven extends RuntimeException {
  private static final long serialVersionUID = 1;

  Unproven() {
    super(null, null, false, false);
  }

  static void require(boolean condition) {
    if (!condition) {
      throw new Unproven();
    }
  }
}
