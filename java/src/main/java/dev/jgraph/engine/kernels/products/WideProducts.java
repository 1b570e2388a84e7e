package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import java.util.Arrays;

/** Products and depthwise convolutions of doubles, integers and complex numbers. */
final class WideProducts {
  private static final int TERMS_PER_POLL = 1 << 20;

  private final Gemm.Left left;
  private final Gemm.Right right;
  private final DType dtype;
  private final Object a;
  private final Object b;
  private final Object out;

  /** A power of two. */
  private final int rowsPerPoll;

  private WideProducts(Gemm.Plan plan, NdArray x, NdArray weights) {
    left = plan.left();
    right = plan.right();
    rowsPerPoll =
        Integer.highestOneBit(TERMS_PER_POLL / (right.depth() | 1) / (right.columns() | 1) | 1);
    dtype = x.dtype;
    a = Arithmetic.widen(x);
    b = Arithmetic.widen(weights);
    out = Arithmetic.zeros(dtype, Shapes.size(plan.shape()));
  }

  static NdArray multiply(Gemm.Plan plan, NdArray x, NdArray weights, Workers workers) {
    WideProducts products = new WideProducts(plan, x, weights);
    workers.forPollingRange(
        Shapes.checked((long) plan.left().matrices().length * plan.left().height()),
        16L * plan.right().depth() * plan.right().columns(),
        (worker, from, to) -> products.multiplyRows(from, to));
    return Arithmetic.narrow(x.dtype, plan.shape(), products.out);
  }

  private void multiplyRows(int from, int to) {
    if (dtype == DType.FLOAT64 && right.columns() > 0) {
      multiplyDoubles(from, to);
      return;
    }
    Arithmetic.Loop multiply = Arithmetic.loop("multiply", dtype);
    Arithmetic.Loop add = Arithmetic.loop("add", dtype);
    Object terms = Arithmetic.zeros(dtype, right.columns());
    for (int item = from; item < to; item++) {
      int product = item / left.height(), row = item % left.height();
      pollNowAndThen(item);
      int[] segments = left.segments()[product % left.segments().length];
      int start = left.rows()[left.firstRows()[product] + row];
      int target = product * left.step() + row * left.stride();
      for (int k = 0; k < right.depth(); k++) {
        int i = start + segments[k / left.length()] + k % left.length();
        int j = left.matrices()[product] * right.matrixStep() + k * right.depthStep();
        multiply.run(a, i, 0, b, j, right.columnStep(), terms, 0, 1, right.columns());
        add.run(out, target, 1, terms, 0, 1, out, target, 1, right.columns());
      }
    }
  }

  private void pollNowAndThen(int row) {
    if ((row & rowsPerPoll - 1) == 0) {
      Workers.poll();
    }
  }

  /** Each row is an array of its own, because C2 vectorizes only loops with one index. */
  private void multiplyDoubles(int from, int to) {
    double[] x = (double[]) a, sums = new double[right.columns()];
    double[][] rows = new double[right.depth()][right.columns()];
    for (int item = from, held = -1; item < to; item++) {
      int product = item / left.height(), row = item % left.height();
      if (held != left.matrices()[product]) {
        held = left.matrices()[product];
        for (int k = 0; k < rows.length; k++) {
          int start = held * right.matrixStep() + k * right.depthStep();
          Strided.copyRun(b, start, right.columnStep(), rows[k], 0, 1, sums.length);
        }
      }
      pollNowAndThen(item);
      Arrays.fill(sums, 0);
      int start = left.rows()[left.firstRows()[product] + row], k = 0;
      for (int segment : left.segments()[product % left.segments().length]) {
        int i = start + segment, end = i + left.length();
        for (; i + 4 <= end; i += 4, k += 4) {
          addFour(
              x[i],
              x[i + 1],
              x[i + 2],
              x[i + 3],
              rows[k],
              rows[k + 1],
              rows[k + 2],
              rows[k + 3],
              sums);
        }
        for (; i < end; i++, k++) {
          for (int j = 0; j < sums.length; j++) {
            sums[j] += x[i] * rows[k][j];
          }
        }
      }
      System.arraycopy(sums, 0, out, product * left.step() + row * left.stride(), sums.length);
    }
  }

  private static void addFour(
      double x0,
      double x1,
      double x2,
      double x3,
      double[] b0,
      double[] b1,
      double[] b2,
      double[] b3,
      double[] sums) {
    for (int j = 0; j < sums.length; j++) {
      sums[j] += (x0 * b0[j] + x1 * b1[j]) + (x2 * b2[j] + x3 * b3[j]);
    }
  }

  static NdArray depthwise(NdArray x, NdArray filters, Sweep sweep) {
    DType dtype = x.dtype;
    int channels = x.dim(-1);
    int[] shape = Shapes.concat(sweep.positions, channels), taps = sweep.taps();
    Arithmetic.Loop multiply = Arithmetic.loop("multiply", dtype);
    Arithmetic.Loop add = Arithmetic.loop("add", dtype);
    Object values = Arithmetic.widen(sweep.padded(x, null)), weights = Arithmetic.widen(filters);
    Object terms = Arithmetic.zeros(dtype, channels);
    Object out = Arithmetic.zeros(dtype, Shapes.size(shape));
    int at = 0;
    long unpolled = 0;
    for (int corner : sweep.corners()) {
      if ((unpolled += filters.size) > TERMS_PER_POLL) {
        unpolled = 0;
        Workers.poll();
      }
      for (int tap = 0; tap < taps.length; tap++) {
        multiply.run(
            values, corner + taps[tap], 1, weights, tap * channels, 1, terms, 0, 1, channels);
        add.run(out, at, 1, terms, 0, 1, out, at, 1, channels);
      }
      at += channels;
    }
    return Arithmetic.narrow(dtype, shape, out);
  }
}
