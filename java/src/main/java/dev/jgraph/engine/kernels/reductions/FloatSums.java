package dev.jgraph.engine.kernels.reductions;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.FloatLoops;

/** Sums of float32 tensors. */
final class FloatSums {
  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;
  private static final int COLUMNS_AT_ONCE = 256;

  private FloatSums() {}

  /** The sums along the middle axis of {@code x}, seen as [any, length, inner]. */
  static NdArray sum(Call call, NdArray x, int length, int inner, int[] shape) {
    NdArray result = call.result(0, DType.FLOAT32, shape);
    float[] values = x.floats(), out = result.floats();
    call.workers()
        .forRange(
            result.size / Math.max(inner, 1),
            8L * length * inner,
            (worker, from, to) -> {
              for (int k = from; k < to; k++) {
                if (inner == 1) {
                  out[k] = (float) LOOPS.sum(values, k * length, length);
                } else {
                  sumColumns(values, k * length * inner, length, inner, out, k * inner);
                }
              }
            });
    return result;
  }

  private static void sumColumns(float[] x, int start, int length, int inner, float[] out, int at) {
    double[] sums = new double[Math.min(inner, COLUMNS_AT_ONCE)];
    for (int first = 0; first < inner; first += sums.length) {
      int count = Math.min(sums.length, inner - first);
      for (int row = 0, i = start + first; row < length; row++, i += inner) {
        for (int k = 0; k < count; k++) {
          sums[k] += x[i + k];
        }
      }
      for (int k = 0; k < count; k++) {
        out[at + first + k] = (float) sums[k];
        sums[k] = 0;
      }
    }
  }
}
