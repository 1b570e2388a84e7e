package dev.jgraph.engine.kernels.reductions;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;

/**
 * Primitives that find positions: of values in sorted rows, and of the axes along which a shape is
 * broadcast.
 */
public final class SearchKernels {
  private SearchKernels() {}

  /** Whether an element of one tensor is less than an element of another. */
  private interface Less {
    boolean test(int left, int right);
  }

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "search_sorted" -> {
        boolean afterEquals = attributes.flag("after_equals");
        yield call -> searchSorted(call.tensor(0), call.tensor(1), afterEquals);
      }
      case "broadcast_axes" ->
          Fusible.of(
              SearchKernels::lowerBroadcastAxes,
              call -> broadcastAxes(call.tensor(0), call.tensor(1)));
      default -> null;
    };
  }

  /** Unlike a total order, this is false whenever a NaN takes part. */
  private static Less less(NdArray left, NdArray right) {
    if (left.data instanceof float[] a && right.data instanceof float[] b) {
      return (i, j) -> a[i] < b[j];
    }
    if (left.data instanceof double[] a && right.data instanceof double[] b) {
      return (i, j) -> a[i] < b[j];
    }
    long bias = left.dtype == DType.UINT64 ? Long.MIN_VALUE : 0;
    return (i, j) -> left.longAt(i) + bias < right.longAt(j) + bias;
  }

  private static NdArray searchSorted(NdArray rows, NdArray values, boolean afterEquals) {
    rows.requireRank("the sorted rows", 1);
    values.requireRank("the values to find", 1);
    if (rows.dtype != values.dtype || rows.dtype.isComplex() || rows.dtype == DType.STRING) {
      throw invalid("Cannot search for %s in %s.", values.dtype, rows.dtype);
    }
    if (!Arrays.equals(rows.shape, 0, rows.rank() - 1, values.shape, 0, values.rank() - 1)) {
      throw invalid(
          "The batch sizes of the sorted rows and the values must match, but the shapes are %s and"
              + " %s.",
          rows.shape, values.shape);
    }
    int length = rows.dim(-1);
    int perRow = values.dim(-1);
    Less less = afterEquals ? less(values, rows) : less(rows, values);
    long[] out = new long[Budget.admit(values.size, Long.BYTES)];
    for (int k = 0; k < out.length; k++) {
      int start = k / perRow * length;
      int low = start;
      int high = start + length;
      while (low < high) {
        int middle = (low + high) >>> 1;
        if (afterEquals ? !less.test(k, middle) : less.test(middle, k)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      out[k] = low - start;
    }
    return new NdArray(DType.INT64, values.shape, out);
  }

  private static Term lowerBroadcastAxes(OperandTerms operands) {
    NdArray own = operands.known(0), other = operands.known(1);
    return own == null || other == null ? null : Terms.constant(broadcastAxes(own, other));
  }

  private static NdArray broadcastAxes(NdArray own, NdArray other) {
    int[] first = own.requireRank("a shape", 1, 1).toSizes();
    int[] second = other.requireRank("a shape", 1, 1).toSizes();
    long[] axes =
        new long[Arrays.equals(first, second) ? 0 : Shapes.broadcast(first, second).length];
    int absent = axes.length - first.length;
    int count = 0;
    for (int k = 0; k < axes.length; k++) {
      if (k < absent || first[k - absent] == 1) {
        axes[count++] = k;
      }
    }
    return NdArray.ofLongs(own.dtype, new int[] {count}, Arrays.copyOf(axes, count));
  }
}
