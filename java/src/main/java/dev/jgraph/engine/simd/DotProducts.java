package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Workers;

/**
 * A product as dot products, four at a time. Each is added up in {@link RowLoops#parts} partial
 * sums, whatever the width of the vectors.
 */
final class DotProducts {
  static final int TOGETHER = 4;

  /** Narrow vectors pass over a stretch more than once, so it should stay in the nearest cache. */
  private static final int STRETCH = 512;

  private final Multiplier multiplier;
  private final RowLoops loops;
  private final Rows a;
  private final Matrix b;
  private final Output c;
  private final Object parts;
  private final int[] starts = new int[TOGETHER];
  private long unpolled;

  DotProducts(Multiplier multiplier, Rows a, Matrix b, Output c, Scratch scratch) {
    this.multiplier = multiplier;
    this.a = a;
    this.b = b;
    this.c = c;
    loops = multiplier.loops;
    parts = scratch.array(Scratch.Use.EDGE, c.data(), TOGETHER * loops.parts());
  }

  /** The last group of four repeats its last member. */
  void multiply(int from, int to, int first, int end) {
    int origin = a.origin() + a.offsets()[0];
    for (int row = from; end - first == 1 && row < to; row += TOGETHER) {
      for (int k = 0; k < TOGETHER; k++) {
        starts[k] = origin + a.starts()[Math.min(row + k, to - 1)];
      }
      addUp(a.data(), b.data(), b.index(0, first));
      for (int k = 0; k < Math.min(TOGETHER, to - row); k++) {
        loops.finishDot(parts, k, c, row + k, first);
      }
    }
    for (int column = first; end - first > 1 && column < end; column += TOGETHER) {
      for (int row = from; row < to; row++) {
        for (int k = 0; k < TOGETHER; k++) {
          starts[k] = b.index(0, Math.min(column + k, end - 1));
        }
        addUp(b.data(), a.data(), origin + a.starts()[row]);
        for (int k = 0; k < Math.min(TOGETHER, end - column); k++) {
          loops.finishDot(parts, k, c, row, column + k);
        }
      }
    }
  }

  private void addUp(Object x, Object y, int at) {
    loops.fill(parts, 0, TOGETHER * loops.parts(), null, 0);
    for (int done = 0, length; done < a.depth(); done += length) {
      int left = a.depth() - done;
      if (left >= loops.parts()) {
        length = Math.min(STRETCH, left & -loops.parts());
        multiplier.addParts(x, starts, y, at + done, length, parts);
      } else {
        length = left;
        loops.addParts(x, starts, y, at + done, length, parts);
      }
      for (int k = 0; k < TOGETHER; k++) {
        starts[k] += length;
      }
    }
    if ((unpolled += (long) TOGETHER * a.depth()) > Multiplier.TERMS_PER_POLL) {
      unpolled = 0;
      Workers.poll();
    }
  }
}
