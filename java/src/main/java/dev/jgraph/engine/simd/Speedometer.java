package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;
import java.util.stream.IntStream;

/** Measures the active loops, which a host application can slow down without an error. */
public final class Speedometer {
  private static final int DEPTH = 256, ROWS = 20 * Multiplier.TILE_ROWS;
  private static final long NANOS = 500_000_000;

  private Speedometer() {}

  public static double gigaflops() {
    float[] zeros = new float[DEPTH];
    Multiplier.of(zeros, Integer.MAX_VALUE);
    JitGate.awaitAll();
    Multiplier multiplier = Multiplier.of(zeros, 0);
    int width = multiplier.panelWidth();
    Rows rows = new Rows(zeros, 0, new int[ROWS], IntStream.range(0, DEPTH).toArray(), DEPTH);
    Panels panel =
        multiplier.pack(new Matrix(new float[width], 0, DEPTH, 0, width, 1), Storage.APART);
    Output out = Output.plain(new float[ROWS * width], 0, width);
    Scratch scratch = new Scratch();
    long fastest = Long.MAX_VALUE;
    for (long started = System.nanoTime(), now = started; now - started < NANOS; ) {
      long before = now;
      panel.multiply(rows, 0, ROWS, 0, width, out, scratch);
      now = System.nanoTime();
      fastest = Math.min(fastest, now - before);
    }
    return 2.0 * ROWS * width * DEPTH / fastest;
  }
}
