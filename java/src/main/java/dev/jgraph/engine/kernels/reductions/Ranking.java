package dev.jgraph.engine.kernels.reductions;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntBinaryOperator;

/** The order of the last axis. Ties keep their order, and NaN is above every number. */
public record Ranking(boolean descending) implements Kernel {
  /** An Integer and the reference to it. */
  private static final int BOXED_BYTES = 24;

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0).requireRank("the tensor to sort", 1);
    return hasKeys(x) ? leading(call, x, x.dim(-1)) : byComparing(x);
  }

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  static boolean hasKeys(NdArray x) {
    return x.data instanceof float[] || x.data instanceof int[] || x.data instanceof byte[];
  }

  /** An element and then its index, as one number that sorts as they should. */
  private long key(NdArray x, int start, int index) {
    int order;
    if (x.data instanceof float[] floats) {
      int bits = Float.floatToIntBits(floats[start + index] + 0f);
      order = bits ^ bits >> 31 >>> 1;
    } else {
      order = (int) x.longAt(start + index);
    }
    return (long) (descending ? ~order : order) << Integer.SIZE | index;
  }

  NdArray leading(Call call, NdArray x, int count) {
    int length = x.dim(-1);
    NdArray result = NdArray.zeros(DType.INT64, Shapes.replace(x.shape, x.rank() - 1, count));
    if (result.size > 0) {
      call.workers()
          .forRange(
              x.size / length,
              100L * length,
              (worker, from, to) -> {
                long[] keys = new long[(int) Math.min(length, 2L * count + 16)];
                for (int row = from; row < to; row++) {
                  select(x, row * length, length, count, keys);
                  for (int k = 0; k < count; k++) {
                    ((long[]) result.data)[row * count + k] = (int) keys[k];
                  }
                }
              });
    }
    return result;
  }

  /** Whenever the keys fill their array, only the least stay, and bar all greater ones. */
  private void select(NdArray x, int start, int length, int count, long[] keys) {
    long bar = Long.MAX_VALUE;
    int held = 0;
    for (int index = 0; index < length; index++) {
      long key = key(x, start, index);
      if (key < bar) {
        if (held == keys.length) {
          Arrays.sort(keys);
          held = count;
          bar = keys[count - 1];
        }
        keys[held++] = key;
      }
    }
    Arrays.sort(keys, 0, held);
  }

  private NdArray byComparing(NdArray x) {
    IntBinaryOperator order = ReductionKernels.order(x);
    Comparator<Integer> ascending = order::applyAsInt;
    Integer[] row = new Integer[Budget.admit(Math.min(x.dim(-1), x.size), BOXED_BYTES)];
    long[] out = new long[Budget.admit(DType.INT64, x.shape)];
    for (int start = 0; start < x.size; start += row.length) {
      for (int k = 0; k < row.length; k++) {
        row[k] = start + k;
      }
      Arrays.sort(row, descending ? ascending.reversed() : ascending);
      for (int k = 0; k < row.length; k++) {
        out[start + k] = row[k] - start;
      }
    }
    return new NdArray(DType.INT64, x.shape, out);
  }
}
