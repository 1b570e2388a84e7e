package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;

/** The float32 loops of depthwise convolutions and pooling. Both kinds give the same bits. */
public interface WindowLoops {
  /** Computes the results of a line, each time that its data and taps have been set anew. */
  interface LineLoop {
    void run(float[] out, int at);
  }

  /** A depthwise filter with a row of channels for each tap, its bias, and the results' bounds. */
  record Filter(float[] weights, float[] bias, float low, float high) {
    boolean clamps() {
      return low != Float.NEGATIVE_INFINITY || high != Float.POSITIVE_INFINITY;
    }
  }

  /** The fastest that are ready, for about so many operations. */
  static WindowLoops current(long cost) {
    return PlainWindowLoops.GATE.current(cost);
  }

  LineLoop depthwise(Line line, Filter filter, Scratch scratch);

  /** The greatest of each channel's taps, passing over NaN. */
  void maximum(Line line, float[] out, int at);

  /** Adds {@code x[from + k]} to {@code sums[at + k]}. */
  void add(float[] x, int from, float[] sums, int at, int count);
}
