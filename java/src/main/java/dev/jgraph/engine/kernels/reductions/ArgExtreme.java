package dev.jgraph.engine.kernels.reductions;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.function.IntBinaryOperator;

/** The first position of the largest or the least element along an axis. A NaN is passed over. */
record ArgExtreme(boolean largest) implements Kernel {
  private static final int ELEMENT_COST = 64;

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0);
    int axis = Shapes.axis(call.tensor(1).item(), x.rank()), length = x.shape[axis];
    if (length == 0) {
      throw invalid("Axis %s of shape %s is empty.", axis, x.shape);
    }
    int inner = Shapes.size(x.shape, axis + 1, x.rank());
    NdArray result = call.result(0, DType.INT64, Shapes.replace(x.shape, axis));
    long[] out = (long[]) result.data;
    IntBinaryOperator order = x.dtype.isFloating() ? null : ReductionKernels.order(x);
    call.workers()
        .forRange(
            result.size,
            (long) ELEMENT_COST * length,
            (worker, from, to) -> {
              for (int k = from; k < to; k++) {
                int start = inner == 1 ? k * length : k / inner * inner * length + k % inner;
                out[k] =
                    order == null
                        ? ofFloats(x.data, start, length, inner)
                        : byComparing(order, start, length, inner);
              }
            });
    return result;
  }

  /**
   * Doubles are compared as integers, with which the JIT needs no branch that data would decide.
   */
  private int ofFloats(Object array, int start, int length, int step) {
    double sign = largest ? 1 : -1;
    long most = ordered(Double.NEGATIVE_INFINITY);
    int best = 0;
    for (int index = 0, at = start; index < length; index++, at += step) {
      double value = sign * (array instanceof float[] floats ? floats[at] : ((double[]) array)[at]);
      long key = value == value ? ordered(value + 0.0) : Long.MIN_VALUE;
      best = key > most ? index : best;
      most = key > most ? key : most;
    }
    return best;
  }

  private static long ordered(double value) {
    long bits = Double.doubleToRawLongBits(value);
    return bits ^ bits >> 63 >>> 1;
  }

  private int byComparing(IntBinaryOperator order, int start, int length, int step) {
    int best = 0;
    for (int index = 1; index < length; index++) {
      int comparison = order.applyAsInt(start + index * step, start + best * step);
      best = (largest ? comparison > 0 : comparison < 0) ? index : best;
    }
    return best;
  }
}
