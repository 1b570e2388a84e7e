package dev.jgraph.engine.kernels;

/** Runs one instruction. Threads share a kernel, and it never changes its operands. */
public interface Kernel {
  /** The result; or for an instruction with any other number of them, an Object[]. */
  Object run(Call call);
}
