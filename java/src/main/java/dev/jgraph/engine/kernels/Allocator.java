package dev.jgraph.engine.kernels;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;

/** Where a new tensor's array comes from. Whoever asks for one must set all of its elements. */
public record Allocator(Call call, int result) {
  private static final int TEMPORARY = -1;

  /** A tensor that may be kept. */
  public static final Allocator FRESH = new Allocator(null, 0);

  public static Allocator result(Call call, int index) {
    return new Allocator(call, index);
  }

  /** A tensor that lasts until the kernel returns. */
  public static Allocator temporary(Call call) {
    return new Allocator(call, TEMPORARY);
  }

  public NdArray make(DType dtype, int[] shape) {
    if (call == null) {
      return NdArray.zeros(dtype, shape);
    }
    return result == TEMPORARY
        ? call.buffers().take(dtype, shape)
        : call.result(result, dtype, shape);
  }
}
