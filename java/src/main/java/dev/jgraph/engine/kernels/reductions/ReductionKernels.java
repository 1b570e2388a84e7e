package dev.jgraph.engine.kernels.reductions;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** Primitives that combine or order the elements along axes. */
public final class ReductionKernels {
  private ReductionKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "reduce" -> {
        String combine = attributes.text("combine");
        boolean keep = attributes.flag("keep");
        yield call -> reduce(call, call.tensor(1), combine, keep);
      }
      case "accumulate" -> {
        String combine = attributes.text("combine");
        yield call -> accumulate(call.tensor(0), call.tensor(1).item(), combine);
      }
      case "arg_extreme" -> {
        boolean largest = attributes.flag("largest");
        yield call -> argExtreme(call.tensor(0), call.tensor(1).item(), largest);
      }
      case "argsort" -> new Ranking(attributes.flag("descending"));
      case "softmax" -> call -> softmax(call, call.tensor(0).requireRank("the logits", 1));
      default -> null;
    };
  }

  private static NdArray reduce(Call call, NdArray axes, String combine, boolean keep) {
    NdArray x = call.tensor(0);
    if (axes.size == 0 && axes.rank() == 1) {
      return x;
    }
    int[] kept = x.shape.clone();
    boolean[] reduced = new boolean[x.rank()];
    for (long position : axes.requireRank("the axes to reduce", 0, 1).toLongs()) {
      int axis = Shapes.axis(position, x.rank());
      if (reduced[axis]) {
        throw invalid("The axes %s name an axis twice.", Arrays.toString(axes.toLongs()));
      }
      reduced[axis] = true;
      kept[axis] = 1;
    }
    int[] shape = keep ? kept : new int[x.rank() - axes.size];
    int first = x.rank(), end = 0;
    for (int k = 0, rank = 0; k < kept.length; k++) {
      if (reduced[k]) {
        first = Math.min(first, k);
        end = k + 1;
      } else if (!keep) {
        shape[rank++] = kept[k];
      }
    }
    if (x.dtype == DType.FLOAT32 && end - first == axes.size && x.size > 0) {
      int length = Shapes.size(x.shape, first, end), inner = Shapes.size(x.shape, end, x.rank());
      if (combine.equals("add")) {
        return FloatSums.sum(call, x, length, inner, shape);
      } else if (combine.equals("maximum") || combine.equals("minimum")) {
        return FloatExtremes.of(call, x, length, inner, combine.equals("maximum"), shape);
      }
    }
    Arithmetic.Loop loop = Arithmetic.loop(combine, x.dtype);
    Object values = Arithmetic.widen(x);
    Object out = Arithmetic.neutral(combine, x.dtype, Shapes.size(kept));
    int[][] strides = {Shapes.strides(x.shape), Shapes.broadcastStrides(kept, x.shape)};
    Strided.forEachRun(
        x.shape,
        new int[2],
        strides,
        (at, step, count) ->
            loop.run(out, at[1], step[1], values, at[0], step[0], out, at[1], step[1], count));
    return Arithmetic.narrow(x.dtype, shape, out);
  }

  private static NdArray accumulate(NdArray x, long position, String combine) {
    int axis = Shapes.axis(position, x.rank());
    int inner = Shapes.size(x.shape, axis + 1, x.rank());
    int block = inner * x.shape[axis];
    Arithmetic.Loop loop = Arithmetic.loop(combine, x.dtype);
    Object out = Arithmetic.widenedCopy(x);
    for (int at = 0; at < x.size; at += block) {
      loop.run(out, at, 1, out, at + inner, 1, out, at + inner, 1, block - inner);
    }
    return Arithmetic.narrow(x.dtype, x.shape, out);
  }

  /**
   * Compares the elements at two positions. NaN counts as {@code nan}, and the two zeros as equal.
   */
  static IntBinaryOperator order(NdArray x, double nan) {
    if (x.dtype == DType.STRING) {
      return (i, j) -> Arrays.compareUnsigned(x.stringAt(i), x.stringAt(j));
    }
    if (x.dtype.isFloating()) {
      double[] keys =
          Arrays.stream(x.toDoubles()).map(value -> value != value ? nan : value + 0.0).toArray();
      return (i, j) -> Double.compare(keys[i], keys[j]);
    }
    long bias = x.dtype == DType.UINT64 ? Long.MIN_VALUE : 0;
    return (i, j) -> Long.compare(x.longAt(i) + bias, x.longAt(j) + bias);
  }

  private static NdArray argExtreme(NdArray x, long position, boolean largest) {
    int axis = Shapes.axis(position, x.rank());
    int length = x.shape[axis];
    if (length == 0) {
      throw invalid("Axis %s of shape %s is empty.", axis, x.shape);
    }
    int inner = Shapes.size(x.shape, axis + 1, x.rank());
    int sign = largest ? 1 : -1;
    NdArray out = NdArray.zeros(DType.INT64, Shapes.replace(x.shape, axis));
    if (x.data instanceof float[] floats) {
      for (int k = 0; k < out.size; k++) {
        int start = k / inner * inner * length + k % inner;
        ((long[]) out.data)[k] = FloatExtremes.position(floats, start, length, inner, largest);
      }
      return out;
    }
    IntBinaryOperator order = order(x, sign * Double.NEGATIVE_INFINITY);
    for (int k = 0; k < out.size; k++) {
      int start = k / inner * inner * length + k % inner;
      int best = 0;
      for (int index = 1; index < length; index++) {
        best =
            sign * order.applyAsInt(start + index * inner, start + best * inner) > 0 ? index : best;
      }
      ((long[]) out.data)[k] = best;
    }
    return out;
  }

  private static NdArray softmax(Call call, NdArray x) {
    if (x.dtype == DType.FLOAT32) {
      return Softmax.of(call, x);
    }
    double[] values = (double[]) Arithmetic.widenedCopy(x);
    int length = x.dim(-1);
    for (int start = 0; start < x.size; start += length) {
      double largest = Double.NEGATIVE_INFINITY;
      double total = 0;
      for (int k = start; k < start + length; k++) {
        largest = Math.max(largest, values[k]);
      }
      for (int k = start; k < start + length; k++) {
        values[k] = Math.exp(values[k] - largest);
        total += values[k];
      }
      for (int k = start; k < start + length; k++) {
        values[k] /= total;
      }
    }
    return NdArray.ofDoubles(x.dtype, x.shape, values);
  }
}
