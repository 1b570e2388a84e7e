// Generated from FloatRowLoops.java by scripts/generate.py. Do not edit.
package dev.jgraph.engine.simd;

import java.util.Arrays;

/** Each row is an array of its own, because C2 vectorizes only loops that have a single index. */
final class DoubleRowLoops implements RowLoops {
  private static final int PARTS = 64 / Double.BYTES;

  /** Times {@link #NOTHING}, it pads a sum to a whole step without changing even a zero's sign. */
  private static final double[] ZEROS = new double[ROW_LENGTH];

  private static final double NOTHING = -(double) 0;

  static double multiplyAdd(double x, double y, double sum) {
    return Platform.HAS_FMA ? Math.fma(x, y, sum) : x * y + sum;
  }

  @Override
  public Object array(int length) {
    return new double[length];
  }

  @Override
  public Object[] rows(int count, int length) {
    double[][] rows = new double[count][];
    for (int k = 0; k < count; k++) {
      rows[k] = new double[length];
    }
    return rows;
  }

  @Override
  public int parts() {
    return PARTS;
  }

  @Override
  public void fill(Object target, int at, int count, Object source, int from) {
    Arrays.fill((double[]) target, at, at + count, source == null ? 0 : ((double[]) source)[from]);
  }

  @Override
  public void copy(
      Object source,
      int from,
      int fromStep,
      Object target,
      int to,
      int step,
      int height,
      int width) {
    double[] x = source == null ? ZEROS : (double[]) source, out = (double[]) target;
    for (int i = 0; i < height; i++) {
      System.arraycopy(x, source == null ? 0 : from + i * fromStep, out, to + i * step, width);
    }
  }

  @Override
  public void pack(
      Matrix b, int k, int depth, int column, int width, Object target, int to, int step) {
    if (b.columnStep() == 1) {
      copy(b.data(), b.index(k, column), b.depthStep(), target, to, step, depth, width);
      return;
    }
    double[] x = (double[]) b.data(), out = (double[]) target;
    int j = 0;
    for (; b.depthStep() == 1 && j + 4 <= width; j += 4) {
      transposeFour(x, b.index(k, column + j), b.columnStep(), depth, out, to + j, step);
    }
    for (; j < width; j++) {
      for (int i = 0, from = b.index(k, column + j); i < depth; i++) {
        out[to + i * step + j] = x[from + i * b.depthStep()];
      }
    }
  }

  private static void transposeFour(
      double[] x, int from, int gap, int count, double[] out, int to, int step) {
    int second = from + gap, third = second + gap, fourth = third + gap;
    for (int i = 0; i < count; i++, to += step) {
      out[to + 3] = x[fourth + i];
      out[to] = x[from + i];
      out[to + 1] = x[second + i];
      out[to + 2] = x[third + i];
    }
  }

  @Override
  public void packRows(Matrix b, int k, int depth, int column, int width, Object[] rows) {
    double[] x = (double[]) b.data();
    for (int i = 0; i < depth; i++) {
      double[] row = (double[]) rows[i];
      int from = b.index(k + i, column), step = b.columnStep();
      if (step == 1) {
        System.arraycopy(x, from, row, 0, width);
      } else {
        for (int j = 0; j < width; j++) {
          row[j] = x[from + j * step];
        }
      }
    }
  }

  @Override
  public void packLeft(Rows a, int row, int height, int k, int depth, Object target, int step) {
    double[] x = (double[]) a.data(), out = (double[]) target;
    int[] starts = a.starts(), offsets = a.offsets();
    int j = 0;
    for (; j + 4 <= depth; j += 4) {
      packFourTerms(a, row, height, k + j, out, j, step);
    }
    for (; j < depth; j++) {
      for (int i = 0; i < height; i++) {
        out[i * step + j] = x[a.origin() + starts[row + i] + offsets[k + j]];
      }
    }
  }

  private static void packFourTerms(
      Rows a, int row, int height, int k, double[] out, int to, int step) {
    double[] x = (double[]) a.data();
    int[] starts = a.starts(), offsets = a.offsets();
    int o0 = a.origin() + offsets[k], o1 = a.origin() + offsets[k + 1];
    int o2 = a.origin() + offsets[k + 2], o3 = a.origin() + offsets[k + 3];
    for (int i = 0; i < height; i++, to += step) {
      int start = starts[row + i];
      out[to + 3] = x[start + o3];
      out[to] = x[start + o0];
      out[to + 1] = x[start + o1];
      out[to + 2] = x[start + o2];
    }
  }

  @Override
  public void packColumns(Rows a, int row, int height, int k, int depth, Object[] columns) {
    for (int j = 0; j < depth; j += 4) {
      gatherFour(a, row, height, k, j, depth - 1, (double[][]) columns);
    }
  }

  /** Four columns share each row's start and cache line. The last may repeat. */
  private static void gatherFour(
      Rows a, int row, int height, int k, int j0, int last, double[][] columns) {
    double[] x = (double[]) a.data();
    int[] starts = a.starts(), offsets = a.offsets();
    int j1 = Math.min(j0 + 1, last), j2 = Math.min(j0 + 2, last), j3 = Math.min(j0 + 3, last);
    int o0 = a.origin() + offsets[k + j0], o1 = a.origin() + offsets[k + j1];
    int o2 = a.origin() + offsets[k + j2], o3 = a.origin() + offsets[k + j3];
    double[] c0 = columns[j0], c1 = columns[j1], c2 = columns[j2], c3 = columns[j3];
    for (int i = 0; i < height; i++) {
      int start = starts[row + i];
      c0[i] = x[start + o0];
      c1[i] = x[start + o1];
      c2[i] = x[start + o2];
      c3[i] = x[start + o3];
    }
  }

  @Override
  public void unpackColumns(Object[] sums, Output c, int row, int height, int column, int width) {
    double[][] columns = (double[][]) sums;
    double[] out = (double[]) c.data();
    int j = 0;
    for (; j + 4 <= width; j += 4) {
      scatterFour(columns, j, height, out, c.index(row, column + j), c.stride());
    }
    for (; j < width; j++) {
      for (int i = 0; i < height; i++) {
        out[c.index(row + i, column + j)] = columns[j][i];
      }
    }
  }

  private static void scatterFour(
      double[][] columns, int j, int height, double[] out, int to, int stride) {
    double[] c0 = columns[j], c1 = columns[j + 1], c2 = columns[j + 2], c3 = columns[j + 3];
    for (int i = 0; i < height; i++, to += stride) {
      out[to + 3] = c3[i];
      out[to] = c0[i];
      out[to + 1] = c1[i];
      out[to + 2] = c2[i];
    }
  }

  @Override
  public void addRows(
      Rows a,
      int row,
      int height,
      int k,
      int depth,
      Object[] b,
      int first,
      Object[] sums,
      int firstSum,
      int width) {
    double[] x = (double[]) a.data(), factors = new double[STEP * STEP];
    for (int j = 0; j < depth; j += STEP) {
      int terms = Math.min(STEP, depth - j);
      for (int i = 0, count; i < height; i += count) {
        count = i + STEP <= height ? STEP : 1;
        for (int r = 0; r < count; r++) {
          int start = a.origin() + a.starts()[row + i + r];
          factors[STEP * r] = x[start + a.offsets()[k + j]];
          factors[STEP * r + 1] = terms > 1 ? x[start + a.offsets()[k + j + 1]] : NOTHING;
          factors[STEP * r + 2] = terms > 2 ? x[start + a.offsets()[k + j + 2]] : NOTHING;
        }
        add(factors, (double[][]) b, first + j, terms, (double[][]) sums, firstSum + i, count, width);
      }
    }
  }

  @Override
  public void addColumns(
      Object[] a,
      int height,
      int depth,
      Object[] b,
      int first,
      int column,
      Object[] sums,
      int firstSum,
      int width) {
    double[][] weights = (double[][]) b;
    double[] factors = new double[STEP * STEP];
    for (int j = 0; j < depth; j += STEP) {
      int terms = Math.min(STEP, depth - j);
      for (int i = 0, count; i < width; i += count) {
        count = i + STEP <= width ? STEP : 1;
        for (int r = 0; r < count; r++) {
          factors[STEP * r] = weights[first + j][column + i + r];
          factors[STEP * r + 1] = terms > 1 ? weights[first + j + 1][column + i + r] : NOTHING;
          factors[STEP * r + 2] = terms > 2 ? weights[first + j + 2][column + i + r] : NOTHING;
        }
        add(factors, (double[][]) a, j, terms, (double[][]) sums, firstSum + i, count, height);
      }
    }
  }

  private static void add(
      double[] factors, double[][] b, int k, int terms, double[][] sums, int i, int rows, int length) {
    double[] b1 = terms > 1 ? b[k + 1] : ZEROS, b2 = terms > 2 ? b[k + 2] : ZEROS;
    if (rows == STEP) {
      addToThree(factors, b[k], b1, b2, sums[i], sums[i + 1], sums[i + 2], length);
    } else {
      addToOne(factors, b[k], b1, b2, sums[i], length);
    }
  }

  /** Three by three is the largest body that JDK 17 unrolls, and so vectorizes. */
  private static void addToThree(
      double[] f, double[] b0, double[] b1, double[] b2, double[] r, double[] s, double[] t, int length) {
    double r0 = f[0], r1 = f[1], r2 = f[2], s0 = f[3], s1 = f[4], s2 = f[5];
    double t0 = f[6], t1 = f[7], t2 = f[8];
    for (int j = 0; j < length; j++) {
      double x = b0[j], y = b1[j], z = b2[j];
      r[j] = multiplyAdd(r2, z, multiplyAdd(r1, y, multiplyAdd(r0, x, r[j])));
      s[j] = multiplyAdd(s2, z, multiplyAdd(s1, y, multiplyAdd(s0, x, s[j])));
      t[j] = multiplyAdd(t2, z, multiplyAdd(t1, y, multiplyAdd(t0, x, t[j])));
    }
  }

  private static void addToOne(
      double[] f, double[] b0, double[] b1, double[] b2, double[] r, int length) {
    double r0 = f[0], r1 = f[1], r2 = f[2];
    for (int j = 0; j < length; j++) {
      r[j] = multiplyAdd(r2, b2[j], multiplyAdd(r1, b1[j], multiplyAdd(r0, b0[j], r[j])));
    }
  }

  @Override
  public void multiplyDirectly(Rows a, int rows, Matrix b, Output c) {
    double[] x = (double[]) a.data(), y = (double[]) b.data(), out = (double[]) c.data();
    int[] offsets = a.offsets();
    int last = b.columns() - 1;
    for (int i = 0; i < rows; i++) {
      int start = a.origin() + a.starts()[i], at = c.index(i, 0);
      // Four sums at once share the loop and each left element. The last column may repeat.
      for (int j0 = 0; j0 <= last; j0 += 4) {
        int j1 = Math.min(j0 + 1, last), j2 = Math.min(j0 + 2, last), j3 = Math.min(j0 + 3, last);
        int step = b.columnStep(), k = 0, from = b.start();
        double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
        for (; k < offsets.length; k++, from += b.depthStep()) {
          double factor = x[start + offsets[k]];
          s0 = multiplyAdd(factor, y[from + j0 * step], s0);
          s1 = multiplyAdd(factor, y[from + j1 * step], s1);
          s2 = multiplyAdd(factor, y[from + j2 * step], s2);
          s3 = multiplyAdd(factor, y[from + j3 * step], s3);
        }
        out[at + j0] = s0;
        out[at + j1] = s1;
        out[at + j2] = s2;
        out[at + j3] = s3;
      }
      if (c.bias() != null) {
        finish(out, at, b.columns(), c.bias(), c.biasStart(), c.low(), c.high());
      } else if (c.clamps()) {
        clamp(out, at, b.columns(), c.low(), c.high());
      }
    }
  }

  @Override
  public void addParts(Object x, int[] starts, Object y, int at, int length, Object parts) {
    double[] rows = (double[]) x, vector = (double[]) y, sums = (double[]) parts;
    int r0 = starts[0], r1 = starts[1], r2 = starts[2], r3 = starts[3];
    for (int part = 0; part < Math.min(PARTS, length); part++) {
      double s0 = sums[part], s1 = sums[PARTS + part];
      double s2 = sums[2 * PARTS + part], s3 = sums[3 * PARTS + part];
      for (int k = part; k < length; k += PARTS) {
        double factor = vector[at + k];
        s0 = multiplyAdd(rows[r0 + k], factor, s0);
        s1 = multiplyAdd(rows[r1 + k], factor, s1);
        s2 = multiplyAdd(rows[r2 + k], factor, s2);
        s3 = multiplyAdd(rows[r3 + k], factor, s3);
      }
      sums[part] = s0;
      sums[PARTS + part] = s1;
      sums[2 * PARTS + part] = s2;
      sums[3 * PARTS + part] = s3;
    }
  }

  @Override
  public void finishDot(Object parts, int which, Output c, int row, int column) {
    double[] sums = (double[]) parts;
    double total = 0;
    for (int k = 0, at = which * PARTS; k < PARTS; k += 4) {
      total += (sums[at + k] + sums[at + k + 1]) + (sums[at + k + 2] + sums[at + k + 3]);
    }
    total += c.bias() == null ? 0 : ((double[]) c.bias())[c.biasStart() + column];
    ((double[]) c.data())[c.index(row, column)] =
        c.clamps() ? Math.min(Math.max(total, c.low()), c.high()) : total;
  }

  @Override
  public void addRow(Object terms, Object sums, int length) {
    double[] x = (double[]) terms, out = (double[]) sums;
    for (int k = 0; k < length; k++) {
      out[k] += x[k];
    }
  }

  @Override
  public void finish(
      Object values, int at, int count, Object bias, int from, float low, float high) {
    double[] x = (double[]) values, terms = (double[]) bias;
    for (int k = 0; k < count; k++) {
      x[at + k] = Math.min(Math.max(x[at + k] + terms[from + k], low), high);
    }
  }

  @Override
  public void clamp(Object values, int at, int count, float low, float high) {
    double[] x = (double[]) values;
    for (int k = at; k < at + count; k++) {
      x[k] = Math.min(Math.max(x[k], low), high);
    }
  }
}
