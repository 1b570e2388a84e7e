package dev.jgraph.engine.kernels.shaping;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.plan.Requirement;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;

/** Primitives that pick elements by position, or put them there. */
public final class IndexingKernels {
  private IndexingKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "strided_slice" -> new Slicing(attributes);
      case "strided_update" -> {
        Slicing slicing = new Slicing(attributes);
        yield call -> update(call.tensor(0), slicing.view(call), call.tensor(4));
      }
      case "gather" -> {
        long batchDims = attributes.integer("batch_dims");
        yield Fusible.of(
            operands -> lowerGather(operands, batchDims), call -> gather(call, batchDims));
      }
      case "scatter" -> {
        String combine = attributes.text("combine");
        yield Fusible.of(
            operands -> combine.equals("add") ? lowerScatterAdd(operands) : null,
            call -> scatter(call.tensor(0), call.tensor(1), call.tensor(2), combine));
      }
      case "nonzero" -> call -> nonzero(call.tensor(0));
      default -> null;
    };
  }

  private static NdArray update(NdArray x, SliceView view, NdArray part) {
    ShapingKernels.expectShape(part.shape, view.shape(), "a slice's value");
    NdArray out = x.copy();
    Strided.write(part, out, view.start(), view.strides());
    return out;
  }

  private static int[] inRange(NdArray indices, int size) {
    int[] checked = new int[Budget.admit(indices.size, Integer.BYTES)];
    for (int k = 0; k < checked.length; k++) {
      long index = indices.longAt(k);
      if (index < 0 || index >= size) {
        throw invalid("Index %s is out of range for an axis of size %s.", index, size);
      }
      checked[k] = (int) index;
    }
    return checked;
  }

  /** How many leading axes the tensor and the indices share. */
  private static int batchAxes(int[] shape, int[] indices, int axis, long batchDims) {
    int batch = (int) (batchDims < 0 ? batchDims + indices.length : batchDims);
    if (batch < 0
        || batch > Math.min(axis, indices.length)
        || !Arrays.equals(shape, 0, batch, indices, 0, batch)) {
      throw invalid(
          "Shape %s and indices of %s do not share %s batch axes before axis %s.",
          shape, indices, batchDims, axis);
    }
    return batch;
  }

  private static Term lowerGather(OperandTerms operands, long batchDims) {
    if (operands.known(2) == null) {
      return null;
    }
    Term x = operands.term(0), indices = operands.term(1);
    int axis = Shapes.axis(operands.known(2).item(), x.rank());
    int batch = batchAxes(x.shape, indices.shape, axis, batchDims);
    return Terms.gather(
        x, operands.checked(indices, Requirement.index(0, x.shape[axis])), axis, batch);
  }

  private static NdArray gather(Call call, long batchDims) {
    NdArray x = call.tensor(0), indices = call.tensor(1);
    int axis = Shapes.axis(call.tensor(2).item(), x.rank());
    int batch = batchAxes(x.shape, indices.shape, axis, batchDims);
    int[] picks = inRange(indices, x.shape[axis]);
    int[] pickShape = Arrays.copyOfRange(indices.shape, batch, indices.rank());
    NdArray out = call.result(0, x.dtype, Shapes.replace(x.shape, axis, pickShape));
    if (out.size == 0) {
      return out;
    }
    int count = Shapes.size(pickShape);
    int between = Shapes.size(x.shape, batch, axis);
    int width = Shapes.size(x.shape, axis + 1, x.rank());
    for (int row = 0, at = 0; at < out.size; row++) {
      int first = row / between * count;
      for (int k = 0; k < count; k++, at += width) {
        Strided.copyRun(
            x.data, (row * x.shape[axis] + picks[first + k]) * width, out.data, at, width);
      }
    }
    return out;
  }

  /** Null for narrow types, and for operands that are empty or that the kernel must refuse. */
  private static Term lowerScatterAdd(OperandTerms operands) {
    Term x = operands.term(0), indices = operands.term(1), updates = operands.term(2);
    if (x.dtype.bytes < Integer.BYTES
        || x.dtype != updates.dtype
        || x.rank() == 0
        || x.size == 0
        || updates.size == 0
        || !Arrays.equals(updates.shape, Shapes.replace(x.shape, 0, indices.shape))) {
      return null;
    }
    Term rows = operands.checked(indices, Requirement.index(0, x.shape[0]));
    Term start = x.dtype.isFloating() ? Terms.cast(x, DType.FLOAT64) : x;
    Term sums = Terms.scatterAdd(start, rows, updates);
    // Sums of uint32 lie in longs, and wrap around on their way through int32.
    return Terms.cast(x.dtype == DType.UINT32 ? Terms.cast(sums, DType.INT32) : sums, x.dtype);
  }

  private static NdArray scatter(NdArray x, NdArray indices, NdArray updates, String combine) {
    x.requireRank("the tensor to update", 1);
    ShapingKernels.expectShape(
        updates.shape, Shapes.replace(x.shape, 0, indices.shape), "the updates");
    int[] rows = inRange(indices, x.shape[0]);
    int width = Shapes.size(x.shape, 1, x.rank());
    if (combine.equals("replace")) {
      NdArray out = x.copy();
      for (int k = 0; k < rows.length; k++) {
        System.arraycopy(updates.data, k * width, out.data, rows[k] * width, width);
      }
      return out;
    }
    Arithmetic.Loop loop = Arithmetic.loop(combine, x.dtype);
    Object out = Arithmetic.widenedCopy(x);
    Object values = updates.dtype == DType.FLOAT64 ? updates.data : Arithmetic.widen(updates);
    for (int k = 0; k < rows.length; k++) {
      loop.run(out, rows[k] * width, 1, values, k * width, 1, out, rows[k] * width, 1, width);
    }
    return Arithmetic.narrow(x.dtype, x.shape, out);
  }

  private static NdArray nonzero(NdArray x) {
    byte[] flags = x.bytes();
    int count = 0;
    for (byte flag : flags) {
      count += flag;
    }
    int[] strides = Shapes.strides(x.shape);
    NdArray out = NdArray.zeros(DType.INT64, count, x.rank());
    long[] coordinates = (long[]) out.data;
    for (int k = 0, at = 0; k < flags.length; k++) {
      for (int axis = 0; flags[k] != 0 && axis < strides.length; axis++) {
        coordinates[at++] = k / strides[axis] % x.shape[axis];
      }
    }
    return out;
  }
}
