package dev.jgraph.engine.simd;

/**
 * Where a product goes: element (i, column) to {@code start + i * stride + column}. Its sum begins
 * at {@code bias[biasStart + column]}, or at zero if the bias is null, and is clamped at the end.
 */
public record Output(
    Object data, int start, int stride, Object bias, int biasStart, float low, float high) {

  /** With no bias and no clamp. */
  public static Output plain(Object data, int start, int stride) {
    return new Output(
        data, start, stride, null, 0, Float.NEGATIVE_INFINITY, Float.POSITIVE_INFINITY);
  }

  int index(int row, int column) {
    return start + row * stride + column;
  }

  public boolean clamps() {
    return low != Float.NEGATIVE_INFINITY || high != Float.POSITIVE_INFINITY;
  }
}
