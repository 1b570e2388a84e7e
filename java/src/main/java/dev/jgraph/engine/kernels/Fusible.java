package dev.jgraph.engine.kernels;

import static dev.jgraph.engine.core.EngineException.invalid;

/**
 * A kernel that a plan can fuse with its neighbours, because it can describe its results as terms.
 * It is run by itself only where it does not: on strings and complex numbers, or when a shape
 * depends on data. It has no effects, except that it may fail, and it only borrows its operands.
 */
public interface Fusible extends Kernel, Lowering {
  /** What its results follow from. */
  enum Kind {
    ELEMENTS,
    /** The result is the first operand, perhaps in another shape. */
    VIEW,
    /** The result depends only on the operand's shape. */
    SHAPE
  }

  record Declared(Kind kind, Lowering lowering, Kernel otherwise) implements Fusible {
    @Override
    public Object lower(OperandTerms operands) {
      return lowering.lower(operands);
    }

    @Override
    public Object run(Call call) {
      if (otherwise == null) {
        throw invalid("It cannot take %s.", call.value(0));
      }
      return otherwise.run(call);
    }
  }

  /** {@code otherwise} is null if the primitive takes only what its lowering does. */
  static Fusible of(Lowering lowering, Kernel otherwise) {
    return new Declared(Kind.ELEMENTS, lowering, otherwise);
  }

  default Kind kind() {
    return Kind.ELEMENTS;
  }

  @Override
  default boolean borrowsOperands() {
    return true;
  }
}
