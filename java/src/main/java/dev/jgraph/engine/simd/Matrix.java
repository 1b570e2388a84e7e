package dev.jgraph.engine.simd;

/**
 * The right matrix of a product, in a float or double array. Element (k, column) is at {@code start
 * + k * depthStep + column * columnStep}. A {@linkplain BytePanels#scaled quantized one} has no
 * array.
 */
public record Matrix(
    Object data, int start, int depth, int depthStep, int columns, int columnStep) {
  int index(int k, int column) {
    return start + k * depthStep + column * columnStep;
  }
}
