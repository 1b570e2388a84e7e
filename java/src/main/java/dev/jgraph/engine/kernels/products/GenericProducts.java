package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;

/** Products of integers and complex numbers, and depthwise convolutions of those and of doubles. */
final class GenericProducts {
  private static final int TERMS_PER_POLL = 1 << 20;

  private final Gemm.Plan plan;
  private final Gemm.Left left;
  private final Gemm.Right right;
  private final DType dtype;
  private final Object a;
  private final Object b;
  private final Object out;

  /** A power of two. */
  private final int rowsPerPoll;

  private GenericProducts(Gemm.Plan plan, NdArray x, NdArray weights) {
    this.plan = plan;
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
    GenericProducts products = new GenericProducts(plan, x, weights);
    workers.forPollingRange(
        Shapes.checked((long) plan.matrices().length * plan.left().starts().length),
        16L * plan.right().depth() * plan.right().columns(),
        (worker, from, to) -> products.multiplyRows(from, to));
    return Arithmetic.narrow(x.dtype, plan.shape(), products.out);
  }

  private void multiplyRows(int from, int to) {
    Arithmetic.Loop multiply = Arithmetic.loop("multiply", dtype);
    Arithmetic.Loop add = Arithmetic.loop("add", dtype);
    Object terms = Arithmetic.zeros(dtype, right.columns());
    for (int item = from; item < to; item++) {
      int product = item / left.starts().length, row = item % left.starts().length;
      pollNowAndThen(item);
      int start = left.origins()[product] + left.starts()[row];
      int target = product * plan.step() + row * plan.stride();
      for (int k = 0; k < right.depth(); k++) {
        int i = start + left.offsets()[k];
        int j = plan.matrices()[product] * right.matrixStep() + k * right.depthStep();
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
