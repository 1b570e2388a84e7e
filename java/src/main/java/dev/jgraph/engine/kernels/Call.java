package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.Cell;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;

/** What a kernel sees of the run: the operands of its instruction, the threads and the state. */
public interface Call {
  int count();

  /** An NdArray, a ValueList or a Cell. */
  Object value(int index);

  default NdArray tensor(int index) {
    return (NdArray) value(index);
  }

  /** A tensor for that result, every element of which the kernel must set. */
  NdArray result(int index, DType dtype, int[] shape);

  Workers workers();

  BufferPool buffers();

  /** The cell's value as this run sees it, or null. */
  Object read(Cell cell);

  /** Other runs see a named cell's new value only once this run has succeeded. */
  void write(Cell cell, Object value);
}
