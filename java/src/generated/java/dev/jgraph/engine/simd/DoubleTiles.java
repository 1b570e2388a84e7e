// Generated from FloatTiles.java by scripts/generate.py. Do not edit.
package dev.jgraph.engine.simd;

import static jdk.incubator.vector.DoubleVector.broadcast;
import static jdk.incubator.vector.DoubleVector.fromArray;
import static jdk.incubator.vector.VectorOperators.LE;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * The innermost loops of products. A tile keeps its sums in registers, and reads them from memory
 * first: carried through two nested loops, or passed to a method, C2 boxes them. A tile of fewer
 * rows than it has room for computes its last row again.
 */
final class DoubleTiles implements Tiles {
  private static final VectorSpecies<Double> SPECIES = DoubleVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length(), WIDTH = 2 * LANES, PARTS = 64 / Double.BYTES;

  @Override
  public int lanes() {
    return LANES;
  }

  @Override
  public void multiply(Tile.Kind kind, Tile tile) {
    switch (kind) {
      case SIX_ROWS -> sixRows(tile);
      case FOUR_ROWS -> fourRows(tile);
      case WIDE -> wide(tile);
      case INDIRECT -> indirect(tile);
      case NARROW -> narrow(tile);
      case ROW -> row(tile);
      case LONG_ROW -> longRow(tile);
      case LONG_RUN -> longRun(tile);
    }
  }

  /** Twelve sums, two right vectors and one left fill all but one of AVX2's sixteen registers. */
  private static void sixRows(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] starts = t.a.starts();
    double[] out = (double[]) t.out;
    int origin = t.a.origin() + t.a.offsets()[t.k];
    int from = t.sumsAt, step = t.sumsStep, at = t.outAt, stride = t.outStep;
    for (int row = t.row, end = row + t.height;
        row != end;
        row += 6, from += 6 * step, at += 6 * stride) {
      int r0 = origin + starts[row];
      int r1 = origin + starts[row + 1];
      int r2 = origin + starts[row + 2];
      int r3 = origin + starts[row + 3];
      int r4 = origin + starts[row + 4];
      int r5 = origin + starts[row + 5];
      DoubleVector c00 = fromArray(SPECIES, sums, from);
      DoubleVector c01 = fromArray(SPECIES, sums, from + LANES);
      DoubleVector c10 = fromArray(SPECIES, sums, from + step);
      DoubleVector c11 = fromArray(SPECIES, sums, from + step + LANES);
      DoubleVector c20 = fromArray(SPECIES, sums, from + 2 * step);
      DoubleVector c21 = fromArray(SPECIES, sums, from + 2 * step + LANES);
      DoubleVector c30 = fromArray(SPECIES, sums, from + 3 * step);
      DoubleVector c31 = fromArray(SPECIES, sums, from + 3 * step + LANES);
      DoubleVector c40 = fromArray(SPECIES, sums, from + 4 * step);
      DoubleVector c41 = fromArray(SPECIES, sums, from + 4 * step + LANES);
      DoubleVector c50 = fromArray(SPECIES, sums, from + 5 * step);
      DoubleVector c51 = fromArray(SPECIES, sums, from + 5 * step + LANES);
      for (int k = 0, depth = t.depth, p = t.bAt; k < depth; k++, p += WIDTH) {
        DoubleVector b0 = fromArray(SPECIES, b, p), b1 = fromArray(SPECIES, b, p + LANES);
        DoubleVector x = broadcast(SPECIES, a[r0 + k]);
        c00 = x.fma(b0, c00);
        c01 = x.fma(b1, c01);
        x = broadcast(SPECIES, a[r1 + k]);
        c10 = x.fma(b0, c10);
        c11 = x.fma(b1, c11);
        x = broadcast(SPECIES, a[r2 + k]);
        c20 = x.fma(b0, c20);
        c21 = x.fma(b1, c21);
        x = broadcast(SPECIES, a[r3 + k]);
        c30 = x.fma(b0, c30);
        c31 = x.fma(b1, c31);
        x = broadcast(SPECIES, a[r4 + k]);
        c40 = x.fma(b0, c40);
        c41 = x.fma(b1, c41);
        x = broadcast(SPECIES, a[r5 + k]);
        c50 = x.fma(b0, c50);
        c51 = x.fma(b1, c51);
      }
      c00.intoArray(out, at);
      c01.intoArray(out, at + LANES);
      c10.intoArray(out, at + stride);
      c11.intoArray(out, at + stride + LANES);
      c20.intoArray(out, at + 2 * stride);
      c21.intoArray(out, at + 2 * stride + LANES);
      c30.intoArray(out, at + 3 * stride);
      c31.intoArray(out, at + 3 * stride + LANES);
      c40.intoArray(out, at + 4 * stride);
      c41.intoArray(out, at + 4 * stride + LANES);
      c50.intoArray(out, at + 5 * stride);
      c51.intoArray(out, at + 5 * stride + LANES);
    }
  }

  /** Eight sums are the fewest that hide the latency of fma. */
  private static void fourRows(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] starts = t.a.starts();
    int origin = t.a.origin() + t.a.offsets()[t.k], row = t.row, from = t.sumsAt, step = t.sumsStep;
    int last = t.height - 1;
    int r0 = origin + starts[row];
    int r1 = origin + starts[row + Math.min(1, last)];
    int r2 = origin + starts[row + Math.min(2, last)];
    int r3 = origin + starts[row + Math.min(3, last)];
    DoubleVector c00 = fromArray(SPECIES, sums, from);
    DoubleVector c01 = fromArray(SPECIES, sums, from + LANES);
    DoubleVector c10 = fromArray(SPECIES, sums, from + Math.min(1, last) * step);
    DoubleVector c11 = fromArray(SPECIES, sums, from + Math.min(1, last) * step + LANES);
    DoubleVector c20 = fromArray(SPECIES, sums, from + Math.min(2, last) * step);
    DoubleVector c21 = fromArray(SPECIES, sums, from + Math.min(2, last) * step + LANES);
    DoubleVector c30 = fromArray(SPECIES, sums, from + Math.min(3, last) * step);
    DoubleVector c31 = fromArray(SPECIES, sums, from + Math.min(3, last) * step + LANES);
    for (int k = 0, depth = t.depth, p = t.bAt; k < depth; k++, p += WIDTH) {
      DoubleVector b0 = fromArray(SPECIES, b, p), b1 = fromArray(SPECIES, b, p + LANES);
      DoubleVector x = broadcast(SPECIES, a[r0 + k]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      x = broadcast(SPECIES, a[r1 + k]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      x = broadcast(SPECIES, a[r2 + k]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      x = broadcast(SPECIES, a[r3 + k]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
    }
    double[] out = (double[]) t.out;
    int at = t.outAt, stride = t.outStep;
    c00.intoArray(out, at);
    c01.intoArray(out, at + LANES);
    c10.intoArray(out, at + Math.min(1, last) * stride);
    c11.intoArray(out, at + Math.min(1, last) * stride + LANES);
    c20.intoArray(out, at + Math.min(2, last) * stride);
    c21.intoArray(out, at + Math.min(2, last) * stride + LANES);
    c30.intoArray(out, at + Math.min(3, last) * stride);
    c31.intoArray(out, at + Math.min(3, last) * stride + LANES);
  }

  /** It needs a third fewer instructions for each product. */
  private static void wide(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] starts = t.a.starts();
    int origin = t.a.origin() + t.a.offsets()[t.k], row = t.row, from = t.sumsAt, step = t.sumsStep;
    int r0 = origin + starts[row];
    int r1 = origin + starts[row + 1];
    int r2 = origin + starts[row + 2];
    int r3 = origin + starts[row + 3];
    int r4 = origin + starts[row + 4];
    int r5 = origin + starts[row + 5];
    DoubleVector c00 = fromArray(SPECIES, sums, from);
    DoubleVector c01 = fromArray(SPECIES, sums, from + LANES);
    DoubleVector c02 = fromArray(SPECIES, sums, from + 2 * LANES);
    DoubleVector c03 = fromArray(SPECIES, sums, from + 3 * LANES);
    DoubleVector c10 = fromArray(SPECIES, sums, from + step);
    DoubleVector c11 = fromArray(SPECIES, sums, from + step + LANES);
    DoubleVector c12 = fromArray(SPECIES, sums, from + step + 2 * LANES);
    DoubleVector c13 = fromArray(SPECIES, sums, from + step + 3 * LANES);
    DoubleVector c20 = fromArray(SPECIES, sums, from + 2 * step);
    DoubleVector c21 = fromArray(SPECIES, sums, from + 2 * step + LANES);
    DoubleVector c22 = fromArray(SPECIES, sums, from + 2 * step + 2 * LANES);
    DoubleVector c23 = fromArray(SPECIES, sums, from + 2 * step + 3 * LANES);
    DoubleVector c30 = fromArray(SPECIES, sums, from + 3 * step);
    DoubleVector c31 = fromArray(SPECIES, sums, from + 3 * step + LANES);
    DoubleVector c32 = fromArray(SPECIES, sums, from + 3 * step + 2 * LANES);
    DoubleVector c33 = fromArray(SPECIES, sums, from + 3 * step + 3 * LANES);
    DoubleVector c40 = fromArray(SPECIES, sums, from + 4 * step);
    DoubleVector c41 = fromArray(SPECIES, sums, from + 4 * step + LANES);
    DoubleVector c42 = fromArray(SPECIES, sums, from + 4 * step + 2 * LANES);
    DoubleVector c43 = fromArray(SPECIES, sums, from + 4 * step + 3 * LANES);
    DoubleVector c50 = fromArray(SPECIES, sums, from + 5 * step);
    DoubleVector c51 = fromArray(SPECIES, sums, from + 5 * step + LANES);
    DoubleVector c52 = fromArray(SPECIES, sums, from + 5 * step + 2 * LANES);
    DoubleVector c53 = fromArray(SPECIES, sums, from + 5 * step + 3 * LANES);
    for (int k = 0, depth = t.depth, p = t.bAt, q = p + t.bGap;
        k < depth;
        k++, p += WIDTH, q += WIDTH) {
      DoubleVector b0 = fromArray(SPECIES, b, p), b1 = fromArray(SPECIES, b, p + LANES);
      DoubleVector b2 = fromArray(SPECIES, b, q), b3 = fromArray(SPECIES, b, q + LANES);
      DoubleVector x = broadcast(SPECIES, a[r0 + k]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      c02 = x.fma(b2, c02);
      c03 = x.fma(b3, c03);
      x = broadcast(SPECIES, a[r1 + k]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      c12 = x.fma(b2, c12);
      c13 = x.fma(b3, c13);
      x = broadcast(SPECIES, a[r2 + k]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      c22 = x.fma(b2, c22);
      c23 = x.fma(b3, c23);
      x = broadcast(SPECIES, a[r3 + k]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      c32 = x.fma(b2, c32);
      c33 = x.fma(b3, c33);
      x = broadcast(SPECIES, a[r4 + k]);
      c40 = x.fma(b0, c40);
      c41 = x.fma(b1, c41);
      c42 = x.fma(b2, c42);
      c43 = x.fma(b3, c43);
      x = broadcast(SPECIES, a[r5 + k]);
      c50 = x.fma(b0, c50);
      c51 = x.fma(b1, c51);
      c52 = x.fma(b2, c52);
      c53 = x.fma(b3, c53);
    }
    double[] out = (double[]) t.out;
    int at = t.outAt, stride = t.outStep;
    c00.intoArray(out, at);
    c01.intoArray(out, at + LANES);
    c02.intoArray(out, at + 2 * LANES);
    c03.intoArray(out, at + 3 * LANES);
    c10.intoArray(out, at + stride);
    c11.intoArray(out, at + stride + LANES);
    c12.intoArray(out, at + stride + 2 * LANES);
    c13.intoArray(out, at + stride + 3 * LANES);
    c20.intoArray(out, at + 2 * stride);
    c21.intoArray(out, at + 2 * stride + LANES);
    c22.intoArray(out, at + 2 * stride + 2 * LANES);
    c23.intoArray(out, at + 2 * stride + 3 * LANES);
    c30.intoArray(out, at + 3 * stride);
    c31.intoArray(out, at + 3 * stride + LANES);
    c32.intoArray(out, at + 3 * stride + 2 * LANES);
    c33.intoArray(out, at + 3 * stride + 3 * LANES);
    c40.intoArray(out, at + 4 * stride);
    c41.intoArray(out, at + 4 * stride + LANES);
    c42.intoArray(out, at + 4 * stride + 2 * LANES);
    c43.intoArray(out, at + 4 * stride + 3 * LANES);
    c50.intoArray(out, at + 5 * stride);
    c51.intoArray(out, at + 5 * stride + LANES);
    c52.intoArray(out, at + 5 * stride + 2 * LANES);
    c53.intoArray(out, at + 5 * stride + 3 * LANES);
  }

  /** C2 cannot move its bounds checks out of the loop, which costs about a sixth of the speed. */
  private static void indirect(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] starts = t.a.starts(), offsets = t.a.offsets();
    int origin = t.a.origin(), row = t.row, from = t.sumsAt, step = t.sumsStep;
    int last = t.height - 1;
    int r0 = origin + starts[row];
    int r1 = origin + starts[row + Math.min(1, last)];
    int r2 = origin + starts[row + Math.min(2, last)];
    int r3 = origin + starts[row + Math.min(3, last)];
    int r4 = origin + starts[row + Math.min(4, last)];
    int r5 = origin + starts[row + Math.min(5, last)];
    DoubleVector c00 = fromArray(SPECIES, sums, from);
    DoubleVector c01 = fromArray(SPECIES, sums, from + LANES);
    DoubleVector c10 = fromArray(SPECIES, sums, from + Math.min(1, last) * step);
    DoubleVector c11 = fromArray(SPECIES, sums, from + Math.min(1, last) * step + LANES);
    DoubleVector c20 = fromArray(SPECIES, sums, from + Math.min(2, last) * step);
    DoubleVector c21 = fromArray(SPECIES, sums, from + Math.min(2, last) * step + LANES);
    DoubleVector c30 = fromArray(SPECIES, sums, from + Math.min(3, last) * step);
    DoubleVector c31 = fromArray(SPECIES, sums, from + Math.min(3, last) * step + LANES);
    DoubleVector c40 = fromArray(SPECIES, sums, from + Math.min(4, last) * step);
    DoubleVector c41 = fromArray(SPECIES, sums, from + Math.min(4, last) * step + LANES);
    DoubleVector c50 = fromArray(SPECIES, sums, from + Math.min(5, last) * step);
    DoubleVector c51 = fromArray(SPECIES, sums, from + Math.min(5, last) * step + LANES);
    for (int k = t.k, end = k + t.depth, p = t.bAt, bStep = t.bStep; k < end; k++, p += bStep) {
      int offset = offsets[k];
      DoubleVector b0 = fromArray(SPECIES, b, p), b1 = fromArray(SPECIES, b, p + LANES);
      DoubleVector x = broadcast(SPECIES, a[r0 + offset]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      x = broadcast(SPECIES, a[r1 + offset]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      x = broadcast(SPECIES, a[r2 + offset]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      x = broadcast(SPECIES, a[r3 + offset]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      x = broadcast(SPECIES, a[r4 + offset]);
      c40 = x.fma(b0, c40);
      c41 = x.fma(b1, c41);
      x = broadcast(SPECIES, a[r5 + offset]);
      c50 = x.fma(b0, c50);
      c51 = x.fma(b1, c51);
    }
    double[] out = (double[]) t.out;
    int at = t.outAt, stride = t.outStep;
    c00.intoArray(out, at);
    c01.intoArray(out, at + LANES);
    c10.intoArray(out, at + Math.min(1, last) * stride);
    c11.intoArray(out, at + Math.min(1, last) * stride + LANES);
    c20.intoArray(out, at + Math.min(2, last) * stride);
    c21.intoArray(out, at + Math.min(2, last) * stride + LANES);
    c30.intoArray(out, at + Math.min(3, last) * stride);
    c31.intoArray(out, at + Math.min(3, last) * stride + LANES);
    c40.intoArray(out, at + Math.min(4, last) * stride);
    c41.intoArray(out, at + Math.min(4, last) * stride + LANES);
    c50.intoArray(out, at + Math.min(5, last) * stride);
    c51.intoArray(out, at + Math.min(5, last) * stride + LANES);
  }

  /** For a last panel that is at most half full. */
  private static void narrow(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] starts = t.a.starts(), offsets = t.a.offsets();
    int origin = t.a.origin(), row = t.row, from = t.sumsAt, step = t.sumsStep;
    int last = t.height - 1;
    int r0 = origin + starts[row];
    int r1 = origin + starts[row + Math.min(1, last)];
    int r2 = origin + starts[row + Math.min(2, last)];
    int r3 = origin + starts[row + Math.min(3, last)];
    int r4 = origin + starts[row + Math.min(4, last)];
    int r5 = origin + starts[row + Math.min(5, last)];
    DoubleVector c00 = fromArray(SPECIES, sums, from);
    DoubleVector c10 = fromArray(SPECIES, sums, from + Math.min(1, last) * step);
    DoubleVector c20 = fromArray(SPECIES, sums, from + Math.min(2, last) * step);
    DoubleVector c30 = fromArray(SPECIES, sums, from + Math.min(3, last) * step);
    DoubleVector c40 = fromArray(SPECIES, sums, from + Math.min(4, last) * step);
    DoubleVector c50 = fromArray(SPECIES, sums, from + Math.min(5, last) * step);
    for (int k = t.k, end = k + t.depth, p = t.bAt, bStep = t.bStep; k < end; k++, p += bStep) {
      int offset = offsets[k];
      DoubleVector b0 = fromArray(SPECIES, b, p);
      c00 = broadcast(SPECIES, a[r0 + offset]).fma(b0, c00);
      c10 = broadcast(SPECIES, a[r1 + offset]).fma(b0, c10);
      c20 = broadcast(SPECIES, a[r2 + offset]).fma(b0, c20);
      c30 = broadcast(SPECIES, a[r3 + offset]).fma(b0, c30);
      c40 = broadcast(SPECIES, a[r4 + offset]).fma(b0, c40);
      c50 = broadcast(SPECIES, a[r5 + offset]).fma(b0, c50);
    }
    double[] out = (double[]) t.out;
    int at = t.outAt, stride = t.outStep;
    c00.intoArray(out, at);
    c10.intoArray(out, at + Math.min(1, last) * stride);
    c20.intoArray(out, at + Math.min(2, last) * stride);
    c30.intoArray(out, at + Math.min(3, last) * stride);
    c40.intoArray(out, at + Math.min(4, last) * stride);
    c50.intoArray(out, at + Math.min(5, last) * stride);
  }

  /** Two sums wait on the latency of fma, so it serves only the last few panels. */
  private static void row(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] offsets = t.a.offsets();
    int start = t.a.origin() + t.a.starts()[t.row], from = t.sumsAt, bStep = t.bStep;
    DoubleVector c0 = fromArray(SPECIES, sums, from);
    DoubleVector c1 = fromArray(SPECIES, sums, from + LANES);
    for (int k = t.k, end = k + t.depth, p = t.bAt; k < end; k++, p += bStep) {
      DoubleVector x = broadcast(SPECIES, a[start + offsets[k]]);
      c0 = x.fma(fromArray(SPECIES, b, p), c0);
      c1 = x.fma(fromArray(SPECIES, b, p + LANES), c1);
    }
    double[] out = (double[]) t.out;
    c0.intoArray(out, t.outAt);
    c1.intoArray(out, t.outAt + LANES);
  }

  /** Its speed is that of reading the right side. */
  private static void longRow(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int[] offsets = t.a.offsets();
    int start = t.a.origin() + t.a.starts()[t.row], from = t.sumsAt, bStep = t.bStep, gap = t.bGap;
    DoubleVector c0 = fromArray(SPECIES, sums, from);
    DoubleVector c1 = fromArray(SPECIES, sums, from + LANES);
    DoubleVector c2 = fromArray(SPECIES, sums, from + 2 * LANES);
    DoubleVector c3 = fromArray(SPECIES, sums, from + 3 * LANES);
    DoubleVector c4 = fromArray(SPECIES, sums, from + 4 * LANES);
    DoubleVector c5 = fromArray(SPECIES, sums, from + 5 * LANES);
    DoubleVector c6 = fromArray(SPECIES, sums, from + 6 * LANES);
    DoubleVector c7 = fromArray(SPECIES, sums, from + 7 * LANES);
    for (int k = t.k, end = k + t.depth, p = t.bAt; k < end; k++, p += bStep) {
      DoubleVector x = broadcast(SPECIES, a[start + offsets[k]]);
      c0 = x.fma(fromArray(SPECIES, b, p), c0);
      c1 = x.fma(fromArray(SPECIES, b, p + LANES), c1);
      c2 = x.fma(fromArray(SPECIES, b, p + gap), c2);
      c3 = x.fma(fromArray(SPECIES, b, p + gap + LANES), c3);
      c4 = x.fma(fromArray(SPECIES, b, p + 2 * gap), c4);
      c5 = x.fma(fromArray(SPECIES, b, p + 2 * gap + LANES), c5);
      c6 = x.fma(fromArray(SPECIES, b, p + 3 * gap), c6);
      c7 = x.fma(fromArray(SPECIES, b, p + 3 * gap + LANES), c7);
    }
    double[] out = (double[]) t.out;
    c0.intoArray(out, t.outAt);
    c1.intoArray(out, t.outAt + LANES);
    c2.intoArray(out, t.outAt + 2 * LANES);
    c3.intoArray(out, t.outAt + 3 * LANES);
    c4.intoArray(out, t.outAt + 4 * LANES);
    c5.intoArray(out, t.outAt + 5 * LANES);
    c6.intoArray(out, t.outAt + 6 * LANES);
    c7.intoArray(out, t.outAt + 7 * LANES);
  }

  /** With constant steps, C2 moves the bounds checks out of the loop. */
  private static void longRun(Tile t) {
    double[] a = (double[]) t.a.data(), b = (double[]) t.b, sums = (double[]) t.sums;
    int start = t.a.origin() + t.a.starts()[t.row] + t.a.offsets()[t.k],
        from = t.sumsAt,
        gap = t.bGap;
    DoubleVector c0 = fromArray(SPECIES, sums, from);
    DoubleVector c1 = fromArray(SPECIES, sums, from + LANES);
    DoubleVector c2 = fromArray(SPECIES, sums, from + 2 * LANES);
    DoubleVector c3 = fromArray(SPECIES, sums, from + 3 * LANES);
    DoubleVector c4 = fromArray(SPECIES, sums, from + 4 * LANES);
    DoubleVector c5 = fromArray(SPECIES, sums, from + 5 * LANES);
    DoubleVector c6 = fromArray(SPECIES, sums, from + 6 * LANES);
    DoubleVector c7 = fromArray(SPECIES, sums, from + 7 * LANES);
    for (int k = 0, depth = t.depth, p = t.bAt, q = p + gap, r = q + gap, s = r + gap;
        k < depth;
        k++, p += WIDTH, q += WIDTH, r += WIDTH, s += WIDTH) {
      DoubleVector x = broadcast(SPECIES, a[start + k]);
      c0 = x.fma(fromArray(SPECIES, b, p), c0);
      c1 = x.fma(fromArray(SPECIES, b, p + LANES), c1);
      c2 = x.fma(fromArray(SPECIES, b, q), c2);
      c3 = x.fma(fromArray(SPECIES, b, q + LANES), c3);
      c4 = x.fma(fromArray(SPECIES, b, r), c4);
      c5 = x.fma(fromArray(SPECIES, b, r + LANES), c5);
      c6 = x.fma(fromArray(SPECIES, b, s), c6);
      c7 = x.fma(fromArray(SPECIES, b, s + LANES), c7);
    }
    double[] out = (double[]) t.out;
    c0.intoArray(out, t.outAt);
    c1.intoArray(out, t.outAt + LANES);
    c2.intoArray(out, t.outAt + 2 * LANES);
    c3.intoArray(out, t.outAt + 3 * LANES);
    c4.intoArray(out, t.outAt + 4 * LANES);
    c5.intoArray(out, t.outAt + 5 * LANES);
    c6.intoArray(out, t.outAt + 6 * LANES);
    c7.intoArray(out, t.outAt + 7 * LANES);
  }

  @Override
  public void packPanel(Object source, int from, int step, int depth, Object target, int to) {
    double[] x = (double[]) source, out = (double[]) target;
    for (int k = 0; k < depth; k++, from += step, to += WIDTH) {
      fromArray(SPECIES, x, from).intoArray(out, to);
      fromArray(SPECIES, x, from + LANES).intoArray(out, to + LANES);
    }
  }

  @Override
  public void addParts(Object x, int[] starts, Object y, int at, int length, Object parts) {
    for (int part = 0; part < PARTS; part += LANES) {
      addLanes((double[]) x, starts, (double[]) y, at, length, (double[]) parts, part);
    }
  }

  private static void addLanes(
      double[] x, int[] starts, double[] y, int at, int length, double[] sums, int part) {
    int r0 = starts[0], r1 = starts[1], r2 = starts[2], r3 = starts[3];
    DoubleVector s0 = fromArray(SPECIES, sums, part);
    DoubleVector s1 = fromArray(SPECIES, sums, PARTS + part);
    DoubleVector s2 = fromArray(SPECIES, sums, 2 * PARTS + part);
    DoubleVector s3 = fromArray(SPECIES, sums, 3 * PARTS + part);
    for (int k = part; k < length; k += PARTS) {
      DoubleVector factor = fromArray(SPECIES, y, at + k);
      s0 = fromArray(SPECIES, x, r0 + k).fma(factor, s0);
      s1 = fromArray(SPECIES, x, r1 + k).fma(factor, s1);
      s2 = fromArray(SPECIES, x, r2 + k).fma(factor, s2);
      s3 = fromArray(SPECIES, x, r3 + k).fma(factor, s3);
    }
    s0.intoArray(sums, part);
    s1.intoArray(sums, PARTS + part);
    s2.intoArray(sums, 2 * PARTS + part);
    s3.intoArray(sums, 3 * PARTS + part);
  }

  /** The last vector overlaps the one before, so it is read first. */
  @Override
  public void finish(
      Object values, int at, int count, Object bias, int from, float low, float high) {
    double[] data = (double[]) values, terms = (double[]) bias;
    DoubleVector lows = broadcast(SPECIES, low), highs = broadcast(SPECIES, high);
    int last = count - LANES;
    DoubleVector y = fromArray(SPECIES, data, at + last).add(fromArray(SPECIES, terms, from + last));
    for (int k = 0; k < last; k += LANES) {
      DoubleVector x = fromArray(SPECIES, data, at + k).add(fromArray(SPECIES, terms, from + k));
      x = x.blend(lows, x.compare(LE, lows));
      x.blend(highs, highs.lt(x)).intoArray(data, at + k);
    }
    y = y.blend(lows, y.compare(LE, lows));
    y.blend(highs, highs.lt(y)).intoArray(data, at + last);
  }

  /** The last vector overlaps the one before. */
  @Override
  public void clamp(Object values, int at, int count, float low, float high) {
    double[] data = (double[]) values;
    DoubleVector lows = broadcast(SPECIES, low), highs = broadcast(SPECIES, high);
    int last = at + count - LANES;
    DoubleVector y = fromArray(SPECIES, data, last);
    for (int k = at; k < last; k += LANES) {
      DoubleVector x = fromArray(SPECIES, data, k);
      x = x.blend(lows, x.compare(LE, lows));
      x.blend(highs, highs.lt(x)).intoArray(data, k);
    }
    y = y.blend(lows, y.compare(LE, lows));
    y.blend(highs, highs.lt(y)).intoArray(data, last);
  }
}
