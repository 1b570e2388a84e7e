package dev.jgraph.engine.kernels.shaping;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;

/** Primitives that read or change a tensor's shape, join tensors and cut them apart. */
public final class ShapingKernels {
  private ShapingKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "shape" ->
          call -> NdArray.vector(call.value(0) instanceof NdArray x ? x.shape : Shapes.SCALAR);
      case "reshape" -> call -> reshape(call.tensor(0), sizes(call.tensor(1)));
      case "expand_dims" -> call -> expandDims(call.tensor(0), call.tensor(1).item());
      case "squeeze" -> {
        int[] axes = attributes.ints("axes");
        yield call -> squeeze(call.tensor(0), axes);
      }
      case "broadcast_to" -> call -> Strided.broadcast(call.tensor(0), sizes(call.tensor(1)));
      case "transpose" ->
          call ->
              transpose(
                  call.tensor(0),
                  call.tensor(1).requireRank("a permutation", 1, 1).toSizes(),
                  Allocator.result(call, 0));
      case "concat" ->
          call -> {
            NdArray[] parts = new NdArray[call.count() - 1];
            for (int k = 0; k < parts.length; k++) {
              parts[k] = call.tensor(k + 1);
            }
            return concat(parts, call.tensor(0).item(), Allocator.result(call, 0));
          };
      case "split" -> {
        long count = attributes.integer("count");
        yield call -> split(call, call.tensor(1).item(), call.tensor(2).toSizes(), count);
      }
      case "pad" -> call -> pad(call, call.tensor(1), call.tensor(2));
      case "iota" -> call -> iota(Shapes.checked(call.tensor(0).item()));
      case "expect_shape" -> {
        String what = attributes.text("what");
        yield call -> expectShape(call.value(0), pattern(call.tensor(1)), what);
      }
      default -> null;
    };
  }

  public static int[] sizes(NdArray shape) {
    return shape.requireRank("a shape", 0, 1).toSizes();
  }

  private static int[] pattern(NdArray sizes) {
    int[] pattern = sizes.toSizes();
    for (int size : pattern) {
      if (size < -1) {
        throw invalid("A size must be -1 for any, or else not negative, but is %s.", size);
      }
    }
    return pattern;
  }

  private static NdArray reshape(NdArray x, int[] sizes) {
    int missing = -1;
    long given = 1;
    boolean hasZero = false;
    for (int k = 0; k < sizes.length; k++) {
      if (sizes[k] < -1 || (sizes[k] == -1 && missing >= 0)) {
        throw invalid(
            "Cannot reshape a tensor of shape %s to %s.", x.shape, Arrays.toString(sizes));
      }
      missing = sizes[k] == -1 ? k : missing;
      hasZero |= sizes[k] == 0;
      given = Math.min(given * Math.max(sizes[k], 1), Integer.MAX_VALUE);
    }
    if (missing >= 0) {
      // With a zero among the sizes, the other sizes decide the missing one.
      int total =
          hasZero ? Shapes.size(Arrays.stream(x.shape).filter(size -> size > 0).toArray()) : x.size;
      if (!hasZero && total % given != 0) {
        throw invalid(
            "Cannot reshape a tensor of shape %s to %s.", x.shape, Arrays.toString(sizes));
      }
      sizes[missing] = (int) (total / given);
    }
    return x.reshaped(sizes);
  }

  private static NdArray expandDims(NdArray x, long position) {
    int axis = Shapes.axis(position, x.rank() + 1);
    if (x.rank() == 0) {
      return x.reshaped(1);
    }
    return x.reshaped(
        axis == x.rank()
            ? Shapes.concat(x.shape, 1)
            : Shapes.replace(x.shape, axis, 1, x.shape[axis]));
  }

  private static NdArray squeeze(NdArray x, int[] axes) {
    int[] marked = x.shape.clone();
    for (int axis : axes) {
      if (x.dim(axis) != 1) {
        throw invalid(
            "Cannot squeeze axes %s of shape %s: their size must be 1.",
            Arrays.toString(axes), x.shape);
      }
      marked[Shapes.axis(axis, x.rank())] = -1;
    }
    int dropped = axes.length == 0 ? 1 : -1;
    int rank = 0;
    for (int size : marked) {
      if (size != dropped) {
        marked[rank++] = size;
      }
    }
    return x.reshaped(Arrays.copyOf(marked, rank));
  }

  public static NdArray transpose(NdArray x, int[] order, Allocator allocator) {
    int[] strides = Shapes.strides(x.shape);
    int[] shape = new int[order.length];
    int[] steps = new int[order.length];
    boolean[] taken = new boolean[x.rank()];
    boolean valid = order.length == x.rank();
    for (int k = 0; valid && k < order.length; k++) {
      int axis = Shapes.axis(order[k], x.rank());
      valid = !taken[axis];
      taken[axis] = true;
      shape[k] = x.shape[axis];
      steps[k] = strides[axis];
    }
    if (!valid) {
      throw invalid(
          "%s is not a permutation of the axes of shape %s.", Arrays.toString(order), x.shape);
    }
    return Strided.read(x, 0, steps, allocator.make(x.dtype, shape));
  }

  public static NdArray concat(NdArray[] parts, long position, Allocator allocator) {
    int axis = Shapes.axis(position, parts[0].rank());
    int[] pattern = parts[0].shape.clone();
    pattern[axis] = -1;
    long length = 0;
    for (NdArray part : parts) {
      if (!Shapes.matches(pattern, part.shape)) {
        throw invalid(
            "Cannot join shapes %s and %s along axis %s.", parts[0].shape, part.shape, axis);
      }
      length += part.shape[axis];
    }
    pattern[axis] = Shapes.checked(length);
    NdArray out = allocator.make(parts[0].dtype, pattern);
    int rows = out.size == 0 ? 0 : Shapes.size(out.shape, 0, axis);
    for (int row = 0, at = 0; row < rows; row++) {
      for (NdArray part : parts) {
        int width = part.size / rows;
        Strided.copyRun(part.data, row * width, out.data, at, width);
        at += width;
      }
    }
    return out;
  }

  private static Object split(Call call, long position, int[] sizes, long count) {
    NdArray x = call.tensor(0);
    int axis = Shapes.axis(position, x.rank());
    long total = 0;
    for (int size : sizes) {
      total += size < 0 ? Long.MIN_VALUE / sizes.length : size;
    }
    if (sizes.length != count || total != x.shape[axis]) {
      throw invalid(
          "Cannot split axis %s of shape %s into sizes %s.", axis, x.shape, Arrays.toString(sizes));
    }
    int rows = x.size == 0 ? 0 : Shapes.size(x.shape, 0, axis), stride = x.size / Math.max(rows, 1);
    Object[] parts = new Object[sizes.length];
    int[] shape = x.shape;
    for (int k = 0, start = 0; k < sizes.length; k++) {
      if (shape[axis] != sizes[k]) {
        shape = shape.clone();
        shape[axis] = sizes[k];
      }
      NdArray part = call.result(k, x.dtype, shape);
      int width = rows == 1 ? part.size : part.size / Math.max(rows, 1);
      if (width == 1) {
        Strided.copyRun(x.data, start, stride, part.data, 0, 1, rows);
      } else {
        for (int row = 0; row < rows; row++) {
          Strided.copyRun(x.data, start + row * stride, part.data, row * width, width);
        }
      }
      start += width;
      parts[k] = part;
    }
    return parts.length == 1 ? parts[0] : parts;
  }

  private static NdArray pad(Call call, NdArray paddings, NdArray fill) {
    NdArray x = call.tensor(0);
    expectShape(paddings, new int[] {x.rank(), 2}, "the paddings");
    return pad(
        x,
        paddings.toSizes(),
        fill.requireRank("the padding value", 0, 0),
        Allocator.result(call, 0));
  }

  /** The amounts are those before and after each axis. A null fill is zero. */
  public static NdArray pad(NdArray x, int[] amounts, NdArray fill, Allocator allocator) {
    int[] shape = new int[x.rank()];
    for (int k = 0; k < shape.length; k++) {
      if (amounts[2 * k] < 0 || amounts[2 * k + 1] < 0) {
        throw invalid("Paddings cannot be negative: %s.", Arrays.toString(amounts));
      }
      shape[k] = Shapes.checked((long) x.shape[k] + amounts[2 * k] + amounts[2 * k + 1]);
    }
    if (Arrays.equals(shape, x.shape)) {
      return x;
    }
    NdArray out = allocator.make(x.dtype, shape),
        value = fill == null ? NdArray.zeros(x.dtype) : fill;
    int[] strides = Shapes.strides(shape), none = new int[shape.length], margin = shape.clone();
    int start = 0;
    // Each axis has two margins, which lie between those of the axes before it.
    for (int k = 0; k < shape.length; k++) {
      margin[k] = amounts[2 * k];
      Strided.copy(margin, value, 0, none, out, start, strides);
      start += amounts[2 * k] * strides[k];
      margin[k] = amounts[2 * k + 1];
      Strided.copy(margin, value, 0, none, out, start + x.shape[k] * strides[k], strides);
      margin[k] = x.shape[k];
    }
    Strided.write(x, out, start, strides);
    return out;
  }

  private static NdArray iota(int count) {
    NdArray out = NdArray.zeros(DType.INT64, count);
    Arrays.setAll((long[]) out.data, k -> k);
    return out;
  }

  public static Object expectShape(Object value, int[] pattern, String what) {
    if (value instanceof NdArray x && !Shapes.matches(pattern, x.shape)) {
      throw invalid("The shape of %s must be %s, but is %s.", what, pattern, x.shape);
    }
    return value;
  }
}
