package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.Output;

/**
 * What the compiler may fold into a float32 product: a bias for each column or null, and a clamp.
 */
record Epilogue(NdArray bias, float low, float high) {
  /** Adding zero turns a bound of -0 into 0, with which all clamps agree. */
  static Epilogue of(Attributes attributes) {
    return new Epilogue(
        null,
        (float) attributes.real("low", Double.NEGATIVE_INFINITY) + 0f,
        (float) attributes.real("high", Double.POSITIVE_INFINITY) + 0f);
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
    return withBias(given);
  }

  Epilogue withBias(NdArray given) {
    return new Epilogue(given, low, high);
  }

  boolean clamps() {
    return low != Float.NEGATIVE_INFINITY || high != Float.POSITIVE_INFINITY;
  }

  /** Where a product goes that ends so. Its part of the bias starts at {@code biasStart}. */
  Output output(Object data, int start, int stride, int biasStart) {
    return new Output(data, start, stride, bias == null ? null : bias.data, biasStart, low, high);
  }
}
