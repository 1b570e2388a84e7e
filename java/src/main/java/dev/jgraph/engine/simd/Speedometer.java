package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.FloatLoops.ACTIVE;
import static dev.jgraph.engine.simd.FloatLoops.TILE_ROWS;

/** Measures the active loops, which a host application can slow down without an error. */
public final class Speedometer {
  private static final int DEPTH = 256;
  private static final int TILES_A_ROUND = 200;
  private static final long NANOS = 1_000_000_000;

  private Speedometer() {}

  public static double gigaflops() {
    int width = ACTIVE.panelWidth();
    FloatLoops.Rows rows =
        new FloatLoops.Rows(new float[DEPTH], new int[TILE_ROWS], new int[1], DEPTH);
    float[] panel = new float[(DEPTH + 1) * width];
    float[] out = new float[TILE_ROWS * width];
    long fastest = Long.MAX_VALUE;
    for (long started = System.nanoTime(), now = started; now - started < NANOS; ) {
      long before = now;
      for (int tile = 0; tile < TILES_A_ROUND; tile++) {
        ACTIVE.multiplyTile(rows, 0, panel, 0, out, 0, width);
      }
      now = System.nanoTime();
      fastest = Math.min(fastest, now - before);
    }
    return 2.0 * TILES_A_ROUND * TILE_ROWS * width * DEPTH / fastest;
  }
}
