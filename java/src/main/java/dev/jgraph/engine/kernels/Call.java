package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.Cell;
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

  Workers workers();

  /** The cell of that name, which outlives the run. */
  Cell cell(String name);
}
