package dev.jgraph.engine.kernels.reductions;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import dev.jgraph.engine.simd.Input;

/** Maxima and minima along the middle axis of float32 tensors seen as [any, length, inner]. */
final class FloatExtremes {
  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;

  private FloatExtremes() {}

  /** A NaN spreads. The tensor is not empty. */
  static NdArray of(Call call, NdArray x, int length, int inner, boolean largest, int[] shape) {
    NdArray result = call.result(0, DType.FLOAT32, shape);
    float[] values = x.floats(), out = result.floats();
    call.workers()
        .forRange(
            result.size / inner,
            8L * length * inner,
            (worker, from, to) -> {
              for (int k = from; k < to; k++) {
                int start = k * length * inner;
                // Any NaN makes the sum one.
                if (largest && inner == 1 && !Double.isNaN(LOOPS.sum(values, start, length))) {
                  out[k] = LOOPS.greatest(values, start, length);
                } else {
                  ofColumns(values, start, length, inner, largest, out, k * inner);
                }
              }
            });
    return result;
  }

  private static void ofColumns(
      float[] x, int start, int length, int inner, boolean largest, float[] out, int at) {
    int whole = inner & -LOOPS.lanes();
    System.arraycopy(x, start, out, at, inner);
    Input best = new Input().set(out, at), next = new Input();
    for (int row = 1; whole > 1 && row < length; row++) {
      next.set(x, start + row * inner);
      LOOPS.binary(largest ? Operation.MAXIMUM : Operation.MINIMUM, best, next, out, at, whole);
    }
    for (int k = whole > 1 ? whole : 0; k < inner; k++) {
      float extreme = out[at + k];
      for (int row = 1; row < length; row++) {
        float value = x[start + row * inner + k];
        extreme = largest ? Math.max(extreme, value) : Math.min(extreme, value);
      }
      out[at + k] = extreme;
    }
  }

  /** The first position of the extreme. A NaN is passed over. */
  static int position(float[] x, int start, int length, int inner, boolean largest) {
    float sign = largest ? 1 : -1, most = Float.NEGATIVE_INFINITY;
    int best = 0;
    for (int index = 0; index < length; index++) {
      float value = sign * x[start + index * inner];
      if (value > most) {
        most = value;
        best = index;
      }
    }
    return best;
  }
}
