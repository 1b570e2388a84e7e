package dev.jgraph.engine.simd;

/**
 * The left matrix of a product, in a float or double array. Element (i, k) is at {@code origin +
 * starts[i] + offsets[k]}, so neither a transpose nor the windows of a convolution need a copy.
 *
 * @param run the offsets come in runs of so many consecutive numbers
 */
public record Rows(Object data, int origin, int[] starts, int[] offsets, int run) {
  public int depth() {
    return offsets.length;
  }
}
