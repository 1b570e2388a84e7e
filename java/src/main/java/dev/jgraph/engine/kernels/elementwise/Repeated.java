package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.util.Arrays;

/**
 * A float tensor as if it were broadcast to a larger shape, from which any stretch can be copied.
 */
final class Repeated {
  private final float[] data;
  private final int[] shape;
  private final int[] strides;

  /** The last axes make runs that are either consecutive elements or one element over again. */
  private final int outerRank;

  private final int run;
  private final boolean isConsecutive;

  /** Whether every run is the same. */
  private final boolean isPeriodic;

  Repeated(NdArray x, int[] shape) {
    this.shape = shape;
    data = x.floats();
    strides = Shapes.broadcastStrides(x.shape, shape);
    int axis = shape.length - 1;
    while (axis > 0 && shape[axis] == 1) {
      axis--;
    }
    isConsecutive = strides[axis] != 0;
    while (axis >= 0 && (shape[axis] == 1 || strides[axis] != 0 == isConsecutive)) {
      axis--;
    }
    outerRank = axis + 1;
    run = Shapes.size(shape, outerRank, shape.length);
    isPeriodic = isConsecutive && run == x.size;
  }

  void copy(int from, int count, float[] out, int at) {
    int direct = isPeriodic ? Math.min(count, run) : count;
    for (int done = 0, index = from / run, within = from % run; done < direct; index++) {
      int length = Math.min(run - within, direct - done), source = start(index);
      if (isConsecutive) {
        System.arraycopy(data, source + within, out, at + done, length);
      } else {
        Arrays.fill(out, at + done, at + done + length, data[source]);
      }
      done += length;
      within = 0;
    }
    for (int done = direct; done < count; done *= 2) {
      System.arraycopy(out, at, out, at + done, Math.min(done, count - done));
    }
  }

  private int start(int index) {
    int start = 0;
    for (int axis = outerRank - 1; axis > 0; axis--) {
      start += index % shape[axis] * strides[axis];
      index /= shape[axis];
    }
    return outerRank == 0 ? 0 : start + index * strides[0];
  }
}
