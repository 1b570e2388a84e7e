package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.FloatLoops;

/**
 * What the compiler may fold into a float32 product: a bias for each column or null, and a clamp.
 */
record Epilogue(NdArray bias, float low, float high) {
  static Epilogue of(Attributes attributes) {
    return new Epilogue(
        null,
        (float) attributes.real("low", Double.NEGATIVE_INFINITY),
        (float) attributes.real("high", Double.POSITIVE_INFINITY));
  }

  /** With the bias of this call, which is its third operand if it has one. */
  Epilogue forCall(Call call, int columns) {
    boolean biased = call.count() > 2;
    EngineException.require(
        call.tensor(0).dtype == DType.FLOAT32 || !(biased || clamps()),
        "Only a float32 product has an epilogue.");
    if (!biased) {
      return this;
    }
    NdArray given = call.tensor(2);
    if (given.rank() != 1 || given.size != columns) {
      throw EngineException.invalid(
          "The shape of the bias must be [%s], but is %s.", columns, given.shape);
    }
    return new Epilogue(given, low, high);
  }

  private boolean clamps() {
    return low != Float.NEGATIVE_INFINITY || high != Float.POSITIVE_INFINITY;
  }

  /** Clamps rows of {@code width} elements that start {@code stride} apart. */
  void clamp(float[] values, int at, int rows, int width, int stride) {
    int runs = !clamps() ? 0 : width == stride ? 1 : rows;
    for (int run = 0; run < runs; run++) {
      FloatLoops.ACTIVE.clamp(values, at + run * stride, rows / runs * width, low, high);
    }
  }
}
