package dev.jgraph.engine.simd;

/**
 * Where a product goes: element (i, column) to {@code start + i * stride + column}. Its whole sum
 * is added to {@code bias[biasStart + column]}, unless the bias is null, and then clamped. A sum
 * that began at the bias would lose it among terms that cancel.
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
