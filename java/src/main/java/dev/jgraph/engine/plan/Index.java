package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.Value;

/**
 * A position along one axis, or in an array: a constant, plus a multiple of each of a nest's
 * counters, plus an offset that generated code computes, unless that is null.
 */
record Index(int constant, int[] strides, Value offset) {
  static Index constant(int value, int counters) {
    return new Index(value, new int[counters], null);
  }

  /** The index of each axis of a nest's own space. */
  static Index[] counters(int count) {
    Index[] counters = new Index[count];
    for (int k = 0; k < count; k++) {
      counters[k] = constant(0, count);
      counters[k].strides[k] = 1;
    }
    return counters;
  }
}
