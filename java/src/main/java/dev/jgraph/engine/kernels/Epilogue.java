package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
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
    ShapingKernels.expectShape(call.tensor(2), new int[] {columns}, "the bias");
    return new Epilogue(call.tensor(2), low, high);
  }

  private boolean clamps() {
    return low != Float.NEGATIVE_INFINITY || high != Float.POSITIVE_INFINITY;
  }

  void clamp(float[] values, int at, int count) {
    if (clamps()) {
      FloatLoops.ACTIVE.clamp(values, at, count, low, high);
    }
  }
}
