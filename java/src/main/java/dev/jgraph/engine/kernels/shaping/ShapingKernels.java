package dev.jgraph.engine.kernels.shaping;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Primitives that read or change a tensor's shape, join tensors and cut them apart. Each has one
 * rule for shapes, which its lowering and its kernel share.
 */
public final class ShapingKernels {
  /** A plan keeps a range of at most this length as a constant. */
  private static final int MOST_KNOWN_RANGE = 1024;

  private ShapingKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "shape" ->
          new Fusible.Declared(
              Fusible.Kind.SHAPE,
              operands -> Terms.constant(NdArray.vector(operands.term(0).shape)),
              call -> NdArray.vector(call.value(0) instanceof NdArray x ? x.shape : Shapes.SCALAR));
      case "reshape" -> new Reshaping(Reshaping::reshaped);
      case "expand_dims" -> new Reshaping(Reshaping::expanded);
      case "squeeze" -> {
        int[] axes = attributes.ints("axes");
        yield new Reshaping((shape, none) -> Reshaping.squeezed(shape, axes));
      }
      case "expect_shape" -> {
        String what = attributes.text("what");
        yield new Reshaping((shape, sizes) -> Reshaping.expected(shape, sizes, what));
      }
      case "broadcast_to" ->
          Fusible.of(
              operands ->
                  operands.known(1) == null
                      ? null
                      : Terms.broadcast(operands.term(0), sizes(operands.known(1))),
              call -> Strided.broadcast(call.tensor(0), sizes(call.tensor(1))));
      case "transpose" ->
          Fusible.of(
              ShapingKernels::lowerTranspose,
              call -> transpose(call.tensor(0), order(call.tensor(1)), Allocator.result(call, 0)));
      case "concat" -> Fusible.of(ShapingKernels::lowerConcat, ShapingKernels::concat);
      case "split" -> {
        long count = attributes.integer("count");
        yield Fusible.of(operands -> lowerSplit(operands, count), call -> split(call, count));
      }
      case "pad" -> Fusible.of(ShapingKernels::lowerPad, ShapingKernels::pad);
      case "iota" -> Fusible.of(ShapingKernels::lowerIota, call -> iota(call.tensor(0)));
      default -> null;
    };
  }

  public static int[] sizes(NdArray shape) {
    return shape.requireRank("a shape", 0, 1).toSizes();
  }

  /** The shape, if it fits the pattern. */
  public static int[] expectShape(int[] shape, int[] pattern, String what) {
    if (!Shapes.matches(pattern, shape)) {
      throw invalid("The shape of %s must be %s, but is %s.", what, pattern, shape);
    }
    return shape;
  }

  private static int[] order(NdArray permutation) {
    return permutation.requireRank("a permutation", 1, 1).toSizes();
  }

  /** The axes of a permutation, counted from the front. */
  private static int[] permutation(int[] shape, int[] order) {
    int[] axes = new int[order.length];
    boolean[] taken = new boolean[shape.length];
    boolean valid = order.length == shape.length;
    for (int k = 0; valid && k < order.length; k++) {
      axes[k] = Shapes.axis(order[k], shape.length);
      valid = !taken[axes[k]];
      taken[axes[k]] = true;
    }
    if (!valid) {
      throw invalid(
          "%s is not a permutation of the axes of shape %s.", Arrays.toString(order), shape);
    }
    return axes;
  }

  private static int[] permuted(int[] numbers, int[] axes) {
    int[] permuted = new int[axes.length];
    for (int k = 0; k < axes.length; k++) {
      permuted[k] = numbers[axes[k]];
    }
    return permuted;
  }

  private static Term lowerTranspose(OperandTerms operands) {
    if (operands.known(1) == null) {
      return null;
    }
    Term x = operands.term(0);
    int[] axes = permutation(x.shape, order(operands.known(1))), steps = new int[axes.length];
    Arrays.fill(steps, 1);
    return Terms.view(x, permuted(x.shape, axes), new int[axes.length], axes, steps);
  }

  public static NdArray transpose(NdArray x, int[] order, Allocator allocator) {
    int[] axes = permutation(x.shape, order);
    NdArray out = allocator.make(x.dtype, permuted(x.shape, axes));
    return Strided.read(x, 0, permuted(Shapes.strides(x.shape), axes), out);
  }

  /** The shape of what has been joined so far, with one more part. */
  private static int[] joined(int[] before, int[] first, int[] part, int axis) {
    if (!Shapes.matches(Shapes.replace(first, axis, -1), part)) {
      throw invalid("Cannot join shapes %s and %s along axis %s.", first, part, axis);
    }
    return Shapes.replace(first, axis, Shapes.checked((long) before[axis] + part[axis]));
  }

  private static Term lowerConcat(OperandTerms operands) {
    if (operands.known(0) == null) {
      return null;
    }
    int[] first = operands.term(1).shape;
    int axis = Shapes.axis(operands.known(0).item(), first.length);
    int[] shape = Shapes.replace(first, axis, 0);
    List<Term> parts = new ArrayList<>();
    List<int[]> corners = new ArrayList<>();
    for (int k = 1; k < operands.count(); k++) {
      parts.add(operands.term(k));
      corners.add(Shapes.replace(new int[shape.length], axis, shape[axis]));
      shape = joined(shape, first, operands.term(k).shape, axis);
    }
    return Terms.join(shape, parts, corners);
  }

  private static NdArray concat(Call call) {
    NdArray[] parts = new NdArray[call.count() - 1];
    for (int k = 0; k < parts.length; k++) {
      parts[k] = call.tensor(k + 1);
    }
    return concat(parts, call.tensor(0).item(), Allocator.result(call, 0));
  }

  public static NdArray concat(NdArray[] parts, long position, Allocator allocator) {
    int axis = Shapes.axis(position, parts[0].rank());
    int[] shape = Shapes.replace(parts[0].shape, axis, 0);
    for (NdArray part : parts) {
      shape = joined(shape, parts[0].shape, part.shape, axis);
    }
    NdArray out = allocator.make(parts[0].dtype, shape);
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

  private static int[] splitSizes(int[] shape, int axis, NdArray given, long count) {
    int[] sizes = given.toSizes();
    long total = 0;
    for (int size : sizes) {
      total += size < 0 ? Long.MIN_VALUE / sizes.length : size;
    }
    if (sizes.length != count || total != shape[axis]) {
      throw invalid(
          "Cannot split axis %s of shape %s into sizes %s.", axis, shape, Arrays.toString(sizes));
    }
    return sizes;
  }

  private static Object lowerSplit(OperandTerms operands, long count) {
    if (operands.known(1) == null || operands.known(2) == null) {
      return null;
    }
    Term x = operands.term(0);
    int axis = Shapes.axis(operands.known(1).item(), x.rank());
    int[] sizes = splitSizes(x.shape, axis, operands.known(2), count);
    Term[] parts = new Term[sizes.length];
    for (int k = 0, start = 0; k < sizes.length; start += sizes[k++]) {
      parts[k] =
          Terms.part(
              x,
              Shapes.replace(new int[x.rank()], axis, start),
              Shapes.replace(x.shape, axis, sizes[k]));
    }
    return parts.length == 1 ? parts[0] : parts;
  }

  private static Object split(Call call, long count) {
    NdArray x = call.tensor(0);
    int axis = Shapes.axis(call.tensor(1).item(), x.rank());
    int[] sizes = splitSizes(x.shape, axis, call.tensor(2), count),
        strides = Shapes.strides(x.shape);
    Object[] parts = new Object[sizes.length];
    for (int k = 0, start = 0; k < sizes.length; start += sizes[k++]) {
      NdArray part = call.result(k, x.dtype, Shapes.replace(x.shape, axis, sizes[k]));
      parts[k] = Strided.read(x, start * strides[axis], strides, part);
    }
    return parts.length == 1 ? parts[0] : parts;
  }

  private static int[] amounts(int rank, NdArray paddings, int[] fillShape) {
    expectShape(paddings.shape, new int[] {rank, 2}, "the paddings");
    expectShape(fillShape, Shapes.SCALAR, "the padding value");
    return paddings.toSizes();
  }

  private static int[] padded(int[] inner, int[] amounts) {
    int[] shape = new int[inner.length];
    for (int k = 0; k < shape.length; k++) {
      if (amounts[2 * k] < 0 || amounts[2 * k + 1] < 0) {
        throw invalid("Paddings cannot be negative: %s.", Arrays.toString(amounts));
      }
      shape[k] = Shapes.checked((long) inner[k] + amounts[2 * k] + amounts[2 * k + 1]);
    }
    return shape;
  }

  private static Term lowerPad(OperandTerms operands) {
    if (operands.known(1) == null) {
      return null;
    }
    Term x = operands.term(0), fill = operands.term(2);
    int[] amounts = amounts(x.rank(), operands.known(1), fill.shape);
    int[] shape = padded(x.shape, amounts), margin = shape, corner = new int[x.rank()];
    List<Term> pieces = new ArrayList<>();
    List<int[]> corners = new ArrayList<>();
    // Each axis has two margins, which lie between those of the axes before it.
    for (int k = 0; k < shape.length; k++) {
      pieces.add(Terms.broadcast(fill, Shapes.replace(margin, k, amounts[2 * k])));
      corners.add(corner);
      pieces.add(Terms.broadcast(fill, Shapes.replace(margin, k, amounts[2 * k + 1])));
      corners.add(Shapes.replace(corner, k, amounts[2 * k] + x.shape[k]));
      corner = Shapes.replace(corner, k, amounts[2 * k]);
      margin = Shapes.replace(margin, k, x.shape[k]);
    }
    pieces.add(x);
    corners.add(corner);
    return Arrays.equals(shape, x.shape) ? x : Terms.join(shape, pieces, corners);
  }

  private static NdArray pad(Call call) {
    NdArray x = call.tensor(0), fill = call.tensor(2);
    return pad(x, amounts(x.rank(), call.tensor(1), fill.shape), fill, Allocator.result(call, 0));
  }

  /** The amounts are those before and after each axis. A null fill is zero. */
  public static NdArray pad(NdArray x, int[] amounts, NdArray fill, Allocator allocator) {
    int[] shape = padded(x.shape, amounts);
    if (Arrays.equals(shape, x.shape)) {
      return x;
    }
    NdArray out = allocator.make(x.dtype, shape),
        value = fill == null ? NdArray.zeros(x.dtype) : fill;
    int[] strides = Shapes.strides(shape), none = new int[shape.length], margin = shape.clone();
    int start = 0;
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

  private static Term lowerIota(OperandTerms operands) {
    NdArray count = operands.known(0);
    return count == null || count.item() > MOST_KNOWN_RANGE ? null : Terms.constant(iota(count));
  }

  private static NdArray iota(NdArray count) {
    NdArray out = NdArray.zeros(DType.INT64, Shapes.checked(count.item()));
    Arrays.setAll((long[]) out.data, k -> k);
    return out;
  }
}
