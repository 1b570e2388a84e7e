package dev.jgraph.engine.kernels;

/** Runs one instruction. Threads share a kernel, and it never changes its operands. */
public interface Kernel {
  /** The result; or for an instruction with any other number of them, an Object[]. */
  Object run(Call call);

  /**
   * The kernel to use, given those of its operands that are constants, with null for the others. It
   * is asked once, as the model loads, and may refuse them.
   */
  default Kernel withConstants(Object[] operands) {
    return this;
  }

  /**
   * Whether it may be given tensors on arrays that the run will use again. Such a kernel keeps no
   * operand's array, and does not count on an array being as short as its tensor.
   */
  default boolean borrowsOperands() {
    return false;
  }

  /** The same kernel, declared to {@linkplain #borrowsOperands borrow its operands}. */
  static Kernel borrowing(Kernel kernel) {
    return new Kernel() {
      @Override
      public Object run(Call call) {
        return kernel.run(call);
      }

      @Override
      public boolean borrowsOperands() {
        return true;
      }
    };
  }

  /** Whether it may use an operand after the run has ended, other than through a cell. */
  default boolean keepsOperands() {
    return false;
  }

  /** Whether it reads that operand only in packed form, so that a weight needs no other. */
  default boolean packsOperand(int index) {
    return false;
  }
}
