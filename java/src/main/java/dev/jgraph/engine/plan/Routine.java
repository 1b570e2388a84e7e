package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;

/**
 * Hand-written code that a schedule calls between its nests. It was made for its operands' shapes.
 */
public interface Routine {
  /** Sets every element of the result. It only borrows the operands, and ignores their shapes. */
  void run(NdArray[] operands, Object result, BufferPool pool, Workers workers);

  /** About how long it takes, in the operations of a nest. */
  long work();
}
