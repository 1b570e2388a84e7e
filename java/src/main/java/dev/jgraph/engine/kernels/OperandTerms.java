package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.plan.Requirement;
import dev.jgraph.engine.plan.Term;

/**
 * What a lowering sees of its instruction. Every operand is a tensor of real numbers or booleans.
 */
public interface OperandTerms {
  int count();

  Term term(int index);

  /** The operand's elements if they follow from constants and shapes, or else null. */
  default NdArray known(int index) {
    return term(index).known();
  }

  /**
   * The elements of a few integers, even if they are data. The plan then serves only runs that have
   * the same ones. Null if this plan computes them; the next one will then start here.
   */
  NdArray specialized(int index);

  /** The same integers, of which the run must fail unless they meet the requirement. */
  Term checked(Term integers, Requirement requirement);

  /** Returns whether the plan will leave the instruction to its kernel whenever this is false. */
  boolean assumes(Term condition);
}
