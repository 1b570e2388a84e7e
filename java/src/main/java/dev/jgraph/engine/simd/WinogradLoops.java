package dev.jgraph.engine.simd;

/**
 * The changes of basis of Winograd's convolution, one row of a square at a time. Both kinds give
 * the same bits.
 */
public interface WinogradLoops {
  /** Every count of channels is a multiple of it, and so of any vector's length. */
  int CHANNEL_STEP = 16;

  /** What ends the results of some columns: their biases, from {@code column} on, and a clamp. */
  record Finish(float[] bias, int column, float low, float high) {}

  /** The fastest that are ready, for about so many operations. */
  static WinogradLoops current(long cost) {
    return PlainWinogradLoops.GATE.current(cost);
  }

  /**
   * With v the four pixels from {@code i} plus {@code sign} times those from {@code j}, writes v0 -
   * v2, v1 + v2, v2 - v1 and v1 - v3, {@code gap} apart. This is a row of Winograd's basis.
   */
  void spread(float[] x, int i, int j, float sign, int channels, float[] out, int at, int gap);

  /**
   * The way back. Of three rows of four runs, all {@code gap} apart, v is the first plus {@code
   * sign} times the others. It writes v0 + v1 + v2 and then v1 - v2 - v3, finished, and returns
   * zero if their sums were all finite. A boolean would take a branch that the trials never see.
   */
  int gather(
      float[] m,
      int at,
      int gap,
      float sign,
      int count,
      float[] out,
      int left,
      int right,
      Finish finish);

  /** The greatest absolute value of {@code values[at + k] * weights[k]}, or NaN if one is NaN. */
  float magnitude(float[] values, int at, float[] weights);
}
