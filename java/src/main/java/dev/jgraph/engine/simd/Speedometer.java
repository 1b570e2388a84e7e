package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Measures the active loops, which a host application can slow down without an error. */
public final class Speedometer {
  private static final int DEPTH = 256, ROWS = 20 * Multiplier.TILE_ROWS;

  /** A speed has settled once it has not risen by a tenth for so long, and for so many products. */
  private static final long STEADY_NANOS = 400_000_000, STEADY_PRODUCTS = 2_000;

  /** A JVM that only interprets would take minutes over those products. */
  private static final long MOST_NANOS = 20_000_000_000L;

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
    LongSupplier timedProduct =
        () -> {
          long before = System.nanoTime();
          panel.multiply(rows, 0, ROWS, 0, width, out, scratch);
          return System.nanoTime() - before;
        };
    return 2.0 * ROWS * width * DEPTH / settledNanos(timedProduct);
  }

  /** The least of the times. It counts products too, since on a busy machine the JIT is late. */
  static long settledNanos(LongSupplier timedProduct) {
    long fastest = Long.MAX_VALUE, spent = 0, risen = 0, steady = 0;
    while ((steady++ < STEADY_PRODUCTS || spent - risen < STEADY_NANOS) && spent < MOST_NANOS) {
      long nanos = Math.max(timedProduct.getAsLong(), 1);
      spent += nanos;
      if (nanos < 0.9 * fastest) {
        risen = spent;
        steady = 0;
      }
      fastest = Math.min(fastest, nanos);
    }
    return fastest;
  }
}
