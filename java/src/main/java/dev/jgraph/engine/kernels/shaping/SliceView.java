package dev.jgraph.engine.kernels.shaping;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.util.Arrays;

/**
 * The elements that a StridedSlice picks. The first is at {@code corner} in the whole. Axis k takes
 * {@code steps[k]} along the whole's axis {@code axes[k]}, or is a new one if that is -1.
 */
public record SliceView(int[] whole, int[] shape, int[] corner, int[] axes, int[] steps) {
  /** The masks are those of begin, end, ellipsis, new axis and shrink. */
  static SliceView of(int[] whole, NdArray begin, NdArray end, NdArray strides, long[] masks) {
    int items = begin.size;
    boolean vectors = begin.rank() == 1 && end.rank() == 1 && strides.rank() == 1;
    require(
        vectors && end.size == items && strides.size == items,
        "A slice's begin, end and strides must be vectors of the same length.");
    require(Long.bitCount(masks[2]) <= 1, "A slice can have only one ellipsis.");
    int spare = whole.length;
    for (int k = 0; k < items; k++) {
      spare -= has(masks[2] | masks[3], k) ? 0 : 1;
    }
    if (spare < 0) {
      throw invalid("There are too many indices for shape %s.", whole);
    }
    int[] shape = new int[whole.length + items], corner = new int[whole.length];
    int[] axes = new int[shape.length], steps = new int[shape.length];
    int rank = 0, axis = 0;
    // One more item stands for the ellipsis that ends a slice without one.
    for (int k = 0; k <= items; k++) {
      if (k == items || has(masks[2], k)) {
        for (; spare > 0; spare--) {
          shape[rank] = whole[axis];
          steps[rank] = 1;
          axes[rank++] = axis++;
        }
      } else if (has(masks[3], k)) {
        shape[rank] = 1;
        axes[rank++] = -1;
      } else {
        long step = strides.longAt(k);
        int size = whole[axis];
        require(step != 0, "A slice's stride cannot be zero.");
        if (has(masks[4], k)) {
          require(step > 0, "A single index cannot have a negative stride.");
          corner[axis++] = index(begin.longAt(k), size);
          continue;
        }
        long first =
            has(masks[0], k) ? (step > 0 ? 0 : size - 1) : clamped(begin.longAt(k), size, step);
        long stop = has(masks[1], k) ? (step > 0 ? size : -1) : clamped(end.longAt(k), size, step);
        long span = step > 0 ? stop - first : first - stop;
        shape[rank] = span <= 0 ? 0 : (int) (1 + Math.abs((span - 1) / step));
        steps[rank] = (int) step;
        corner[axis] = (int) first;
        axes[rank++] = axis++;
      }
    }
    return new SliceView(whole, Arrays.copyOf(shape, rank), corner, axes, steps);
  }

  /** The position of its first element in the whole's array. */
  public int start() {
    int[] source = Shapes.strides(whole);
    int start = 0;
    for (int axis = 0; axis < source.length; axis++) {
      start += corner[axis] * source[axis];
    }
    return start;
  }

  /** Its strides in the whole's array. */
  public int[] strides() {
    int[] source = Shapes.strides(whole), strides = new int[shape.length];
    for (int k = 0; k < strides.length; k++) {
      strides[k] = axes[k] < 0 ? 0 : steps[k] * source[axes[k]];
    }
    return strides;
  }

  private static boolean has(long mask, int item) {
    return (mask >> Math.min(item, Long.SIZE - 1) & 1) != 0;
  }

  private static int index(long index, int size) {
    if (index < -size || index >= size) {
      throw invalid("Index %s is out of range for an axis of size %s.", index, size);
    }
    return (int) (index < 0 ? index + size : index);
  }

  private static long clamped(long bound, int size, long step) {
    long position = bound < 0 ? bound + size : bound;
    return step > 0
        ? Math.max(0, Math.min(position, size))
        : Math.max(-1, Math.min(position, size - 1));
  }
}
