package dev.jgraph.engine.kernels;

/** Describes an instruction's results, when a plan is made. */
public interface Lowering {
  /**
   * A {@link Term}, or for any other number of results an array of them. Null ends the plan here,
   * and leaves the instruction to its kernel.
   */
  Object lower(OperandTerms operands);
}
