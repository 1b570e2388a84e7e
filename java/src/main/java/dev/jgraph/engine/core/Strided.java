package dev.jgraph.engine.core;

import java.util.Arrays;

/** Walks several strided views of one shape together, a run of their innermost axis at a time. */
public final class Strided {
  /** Receives each view's position and step, and the length of the run. */
  public interface Visitor {
    void visit(int[] at, int[] step, int count);
  }

  /** So many lines fit in the nearest cache even if they all fall on one of its sets. */
  private static final int STRIP = 12;

  private static final int ELEMENTS_PER_POLL = 1 << 22;

  private Strided() {}

  /** Axes that every view crosses evenly are merged, so runs are as long as they can be. */
  public static void forEachRun(int[] shape, int[] starts, int[][] strides, Visitor visitor) {
    if (Shapes.size(shape) == 0) {
      return;
    }
    int views = starts.length;
    int[] sizes = new int[shape.length + 1];
    int[][] steps = new int[shape.length + 1][views];
    int top = 0;
    sizes[0] = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] == 1) {
        continue;
      }
      boolean merges = sizes[top] > 1;
      for (int v = 0; v < views; v++) {
        merges &= strides[v][axis] == steps[top][v] * sizes[top];
      }
      if (merges) {
        sizes[top] *= shape[axis];
        continue;
      }
      top += sizes[top] > 1 ? 1 : 0;
      sizes[top] = shape[axis];
      for (int v = 0; v < views; v++) {
        steps[top][v] = strides[v][axis];
      }
    }
    walk(sizes, steps, top, starts.clone(), visitor);
  }

  private static void walk(int[] sizes, int[][] steps, int top, int[] at, Visitor visitor) {
    int[] index = new int[top + 1];
    int level;
    long unpolled = 0;
    do {
      if ((unpolled += sizes[0]) > ELEMENTS_PER_POLL) {
        unpolled = 0;
        Workers.poll();
      }
      visitor.visit(at, steps[0], sizes[0]);
      for (level = 1; level <= top; level++) {
        boolean wraps = ++index[level] == sizes[level];
        for (int v = 0; v < at.length; v++) {
          at[v] += steps[level][v] * (wraps ? 1 - sizes[level] : 1);
        }
        if (!wraps) {
          break;
        }
        index[level] = 0;
      }
    } while (level <= top);
  }

  /** The position of each element of a view, in row-major order. */
  public static int[] positions(int[] shape, int[] strides) {
    int[] positions = new int[Budget.admit(DType.INT32, shape)];
    forEachRun(
        shape,
        new int[2],
        new int[][] {strides, Shapes.strides(shape)},
        (at, step, count) -> {
          for (int k = 0; k < count; k++) {
            positions[at[1] + k] = at[0] + k * step[0];
          }
        });
    return positions;
  }

  /** A new tensor with the elements of a view. */
  public static NdArray read(NdArray source, int start, int[] strides, int[] shape) {
    return read(source, start, strides, NdArray.zeros(source.dtype, shape));
  }

  /** Fills a tensor that is being made with the elements of a view, and returns it. */
  public static NdArray read(NdArray source, int start, int[] strides, NdArray result) {
    int[] shape = result.shape;
    boolean isConsecutive = result.size > 0;
    for (int k = shape.length - 1, stride = 1; k >= 0; stride *= shape[k--]) {
      isConsecutive &= shape[k] == 1 || strides[k] == stride;
    }
    if (isConsecutive) {
      copyRun(source.data, start, result.data, 0, result.size);
    } else {
      copy(shape, source, start, strides, result, 0, Shapes.strides(shape));
    }
    return result;
  }

  /** Copies a whole tensor into a view of one that is being made. */
  public static void write(NdArray source, NdArray target, int start, int[] strides) {
    copy(source.shape, source, 0, Shapes.strides(source.shape), target, start, strides);
  }

  public static void copy(
      int[] shape,
      NdArray source,
      int from,
      int[] fromStrides,
      NdArray target,
      int to,
      int[] toStrides) {
    int last = shape.length - 1;
    if (last > 0 && hasShortRows(shape, fromStrides) && toStrides[last] == 1) {
      // The walk costs more than copying a row, so it visits many at a time.
      int width = shape[last];
      forEachRun(
          Arrays.copyOf(shape, last),
          new int[] {from, to},
          new int[][] {fromStrides, toStrides},
          (at, step, count) -> {
            for (int k = 0; k < count; k++) {
              copyRun(source.data, at[0] + k * step[0], target.data, at[1] + k * step[1], width);
            }
          });
      return;
    }
    if (last > 0 && fromStrides[last] > 4 * STRIP && shape[last] > 4 * STRIP) {
      // A strip at a time, so that the lines of the cache that it crosses are used whole.
      int[] strip = shape.clone();
      for (int done = 0; done < shape[last]; done += STRIP) {
        strip[last] = Math.min(STRIP, shape[last] - done);
        copy(
            strip,
            source,
            from + done * fromStrides[last],
            fromStrides,
            target,
            to + done * toStrides[last],
            toStrides);
      }
      return;
    }
    forEachRun(
        shape,
        new int[] {from, to},
        new int[][] {fromStrides, toStrides},
        (at, step, count) ->
            copyRun(source.data, at[0], step[0], target.data, at[1], step[1], count));
  }

  /** Whether the last axis is consecutive, and does not run on into the one before. */
  private static boolean hasShortRows(int[] shape, int[] strides) {
    int last = shape.length - 1;
    return strides[last] == 1 && shape[last] > 1 && strides[last - 1] != shape[last];
  }

  /** As System.arraycopy, which is slow to start where it cannot see the arrays' type. */
  public static void copyRun(Object source, int from, Object target, int to, int count) {
    if (source instanceof float[] floats && target instanceof float[] out) {
      System.arraycopy(floats, from, out, to, count);
    } else {
      System.arraycopy(source, from, target, to, count);
    }
  }

  /** Copies between two arrays of one storage. */
  public static void copyRun(
      Object source, int from, int fromStep, Object target, int to, int toStep, int count) {
    if (fromStep == 1 && toStep == 1) {
      copyRun(source, from, target, to, count);
    } else if (source instanceof float[] floats && target instanceof float[] out) {
      if (fromStep == 0 && toStep == 1) {
        Arrays.fill(out, to, to + count, floats[from]);
        return;
      }
      for (int k = 0; k < count; k++) {
        out[to + k * toStep] = floats[from + k * fromStep];
      }
    } else if (source instanceof double[] doubles && target instanceof double[] out) {
      for (int k = 0; k < count; k++) {
        out[to + k * toStep] = doubles[from + k * fromStep];
      }
    } else if (source instanceof byte[] bytes && target instanceof byte[] out) {
      for (int k = 0; k < count; k++) {
        out[to + k * toStep] = bytes[from + k * fromStep];
      }
    } else if (source instanceof int[] ints && target instanceof int[] out) {
      for (int k = 0; k < count; k++) {
        out[to + k * toStep] = ints[from + k * fromStep];
      }
    } else if (source instanceof long[] longs && target instanceof long[] out) {
      for (int k = 0; k < count; k++) {
        out[to + k * toStep] = longs[from + k * fromStep];
      }
    } else {
      for (int k = 0; k < count; k++) {
        ((Object[]) target)[to + k * toStep] = ((Object[]) source)[from + k * fromStep];
      }
    }
  }

  public static NdArray broadcast(NdArray x, int[] shape) {
    int[] strides = Shapes.broadcastStrides(x.shape, shape);
    return Shapes.count(shape) == x.size ? x.reshaped(shape) : read(x, 0, strides, shape);
  }
}
