package dev.jgraph.engine.runtime;

import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;

/**
 * What a plan assumes about the value in one slot.
 *
 * @param dtype null if it assumes only that the value is no tensor of real numbers or booleans
 * @param content null unless it assumes the very integers
 */
record Guard(int slot, DType dtype, int[] shape, NdArray content) {
  static boolean isNumeric(Object value) {
    return value instanceof NdArray tensor && Type.of(tensor.dtype) != null;
  }

  boolean holds(Object[] values) {
    if (dtype == null) {
      return !isNumeric(values[slot]);
    }
    if (!(values[slot] instanceof NdArray tensor)
        || tensor.dtype != dtype
        || tensor.shape != shape && !Arrays.equals(tensor.shape, shape)) {
      return false;
    }
    for (int k = 0; content != null && k < content.size; k++) {
      if (content.longAt(k) != tensor.longAt(k)) {
        return false;
      }
    }
    return true;
  }
}
