package dev.jgraph.engine.kernels.text;

import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The positions of a table's keys. It never changes, so threads share it. */
final class KeyIndex {
  private final Map<Object, Integer> positions = new HashMap<>();

  private KeyIndex(NdArray keys) {
    for (int k = 0; k < keys.size; k++) {
      positions.put(key(keys, k), k);
    }
  }

  /** For each query, the position of the last key that equals it, or -1. */
  static NdArray find(NdArray keys, NdArray queries, boolean keepIndex) {
    keys.requireRank("a table's keys", 1, 1);
    require(keys.dtype == queries.dtype, "A table's keys and the queries must be of one type.");
    KeyIndex index = keys.derived instanceof KeyIndex kept ? kept : new KeyIndex(keys);
    if (keepIndex && keys.derived != index) {
      keys.derived = index;
    }
    long[] found = new long[Budget.admit(queries.size, Long.BYTES)];
    Arrays.setAll(found, k -> index.positions.getOrDefault(key(queries, k), -1));
    return new NdArray(DType.INT64, queries.shape, found);
  }

  private static Object key(NdArray x, int k) {
    return x.dtype == DType.STRING ? ByteBuffer.wrap(x.stringAt(k)) : Long.valueOf(x.longAt(k));
  }
}
