package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;

/** What the stages of one run of a schedule work on. Tensors and arrays go by the same numbers. */
final class Frame {
  final NdArray[] tensors;
  final Object[] arrays;
  final BufferPool pool;
  final Workers workers;

  Frame(int count, BufferPool pool, Workers workers) {
    tensors = new NdArray[count];
    arrays = new Object[count];
    this.pool = pool;
    this.workers = workers;
  }
}
