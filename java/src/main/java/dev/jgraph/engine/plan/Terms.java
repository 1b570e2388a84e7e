package dev.jgraph.engine.plan;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.util.Arrays;
import java.util.List;

/** Makes terms. An op checks its operands' types and shapes here; a view's caller has done so. */
public final class Terms {
  private Terms() {}

  public static Term input(int number, DType dtype, int[] shape) {
    return new Term.Input(number, dtype, shape);
  }

  public static Term constant(NdArray value) {
    return new Term.Constant(value);
  }

  /** A scalar. An integer type takes only those numbers that a double holds exactly. */
  public static Term number(DType dtype, double value) {
    return constant(
        dtype.isFloating()
            ? NdArray.ofDoubles(dtype, Shapes.SCALAR, new double[] {value})
            : NdArray.ofLongs(dtype, Shapes.SCALAR, new long[] {(long) value}));
  }

  /** An element-wise op, whose operands broadcast as in NumPy. */
  public static Term apply(Op op, Term... operands) {
    DType dtype = operands[operands.length - 1].dtype;
    int[] shape = operands[0].shape;
    for (int k = 0; k < operands.length; k++) {
      DType wanted = op == Op.SELECT && k == 0 ? DType.BOOL : dtype;
      if (operands[k].dtype != wanted || !op.takes(Type.of(dtype))) {
        throw invalid("It cannot take %s here.", operands[k].dtype);
      }
      shape = k == 0 ? shape : Shapes.broadcast(shape, operands[k].shape);
    }
    Term[] full = new Term[operands.length];
    for (int k = 0; k < full.length; k++) {
      full[k] = broadcast(operands[k], shape);
    }
    return new Term.Elementwise(op, op.isComparison() ? DType.BOOL : dtype, full);
  }

  public static Term cast(Term x, DType dtype) {
    return x.dtype == dtype ? x : new Term.Elementwise(Op.CONVERT, dtype, x);
  }

  /** The same elements, in an array of their own if they are stored. */
  static Term copy(Term x) {
    return new Term.Elementwise(Op.CONVERT, x.dtype, x);
  }

  public static Term call(Routine routine, DType dtype, int[] shape, Term... operands) {
    return new Term.Call(routine, dtype, shape, operands);
  }

  public static Term broadcast(Term x, int[] shape) {
    if (Arrays.equals(x.shape, shape)) {
      return x;
    }
    int[] strides = Shapes.broadcastStrides(x.shape, shape);
    int[] axes = new int[shape.length], steps = new int[shape.length];
    for (int k = 0; k < shape.length; k++) {
      axes[k] = strides[k] == 0 ? -1 : k - shape.length + x.rank();
      steps[k] = 1;
    }
    return view(x, shape, new int[x.rank()], axes, steps);
  }

  /** See {@link Term.View}. Where that leaves every element in its place, it is a reshape. */
  public static Term view(Term x, int[] shape, int[] corner, int[] axes, int[] steps) {
    boolean keepsOrder = Shapes.count(shape) == x.size;
    for (int k = 0, last = -1; keepsOrder && k < shape.length; k++) {
      if (shape[k] > 1) {
        keepsOrder = axes[k] > last && steps[k] == 1;
        last = axes[k];
      }
    }
    return keepsOrder ? reshape(x, shape) : new Term.View(x, shape, corner, axes, steps);
  }

  /** The part of that shape which starts at a corner. */
  public static Term part(Term x, int[] corner, int[] shape) {
    int[] axes = new int[shape.length], steps = new int[shape.length];
    for (int k = 0; k < shape.length; k++) {
      axes[k] = k;
      steps[k] = 1;
    }
    return view(x, shape, corner, axes, steps);
  }

  public static Term reshape(Term x, int[] shape) {
    if (Shapes.size(shape) != x.size) {
      throw invalid("Cannot reshape a tensor of shape %s to %s.", x.shape, shape);
    }
    if (Arrays.equals(x.shape, shape)) {
      return x;
    }
    if (x.known() != null) {
      return constant(x.known().reshaped(shape));
    }
    Term source = x instanceof Term.Reshape ? x.operands[0] : x;
    return new Term.Reshape(source, shape, splitting(source, shape));
  }

  /** The view in which each axis of x is cut into axes of the shape, or null if there is none. */
  private static Term.View splitting(Term x, int[] shape) {
    int[] axes = new int[shape.length], steps = new int[shape.length];
    int axis = x.rank(), covered = 1;
    for (int k = shape.length - 1; k >= 0; k--) {
      axes[k] = -1;
      if (shape[k] > 1 && x.size > 0) {
        while (axis == x.rank() || covered == x.shape[axis]) {
          axis--;
          covered = 1;
        }
        axes[k] = axis;
        steps[k] = covered;
        covered *= shape[k];
        if (x.shape[axis] % covered != 0) {
          return null;
        }
      }
    }
    return new Term.View(x, shape, new int[x.rank()], axes, steps);
  }

  /** The indices must have been {@link #checked}. */
  public static Term gather(Term x, Term indices, int axis, int batchAxes) {
    int[] picks = Arrays.copyOfRange(indices.shape, batchAxes, indices.rank());
    return new Term.Gather(x, indices, axis, batchAxes, Shapes.replace(x.shape, axis, picks));
  }

  /** Combines x along the axes where {@code kept} is one, starting from a scalar. */
  public static Term reduce(Op combiner, Term x, Term start, int[] kept) {
    return new Term.Reduce(combiner, x, broadcast(start, kept));
  }

  /** Adds slices to those of x, which is not empty. The indices must have been {@link #checked}. */
  public static Term scatterAdd(Term x, Term indices, Term updates) {
    int width = x.size / x.shape[0];
    Term sums =
        new Term.Scatter(
            reshape(updates, new int[] {indices.size, width}),
            reshape(x, new int[] {x.shape[0], width}),
            reshape(indices, new int[] {indices.size}));
    return reshape(sums, x.shape);
  }

  public static Term join(int[] shape, List<Term> pieces, List<int[]> corners) {
    for (Term piece : pieces) {
      if (piece.dtype != pieces.get(0).dtype) {
        throw invalid("Cannot join %s and %s.", pieces.get(0).dtype, piece.dtype);
      }
    }
    return new Term.Join(shape, pieces.toArray(new Term[0]), corners.toArray(new int[0][]));
  }

  /** The same integers or booleans. Known ones are checked now, and others on each run. */
  public static Term checked(Term x, Requirement requirement) {
    if (x.dtype.isFloating()) {
      throw invalid("Expected integers, but got %s.", x.dtype);
    }
    if (x.known() == null) {
      return new Term.Checked(x, requirement);
    }
    requirement.check(x.dtype, x.known().data, x.size);
    return x;
  }
}
