package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;

/**
 * A tensor of known type and shape that has not been computed yet, described as a function from an
 * index to a value. {@link Terms} makes them, and the {@link Scheduler} decides which are stored.
 */
public abstract sealed class Term {
  public final DType dtype;
  public final int[] shape;
  public final int size;
  final Term[] operands;

  /** The node that it came from, for errors and profiles. Null until {@link #attribute}. */
  Object origin;

  /** Its place in the order that it was last put in. Arrays by place are quicker than maps. */
  int place;

  private Term(DType dtype, int[] shape, Term... operands) {
    this.dtype = dtype;
    this.shape = shape;
    this.size = operands.length == 0 ? Shapes.size(shape) : Budget.admitShape(dtype, shape);
    this.operands = operands;
  }

  public final int rank() {
    return shape.length;
  }

  /** Its elements, if they are known when the plan is made, or else null. */
  public final NdArray known() {
    return this instanceof Constant constant ? constant.value : null;
  }

  /**
   * Whether a routine, or nests over its operands, write it, so that no one expression gives an
   * element.
   */
  final boolean isWrittenInParts() {
    return this instanceof Reduce
        || this instanceof Scatter
        || this instanceof Join
        || this instanceof Call;
  }

  /** Gives an origin to this term and to those behind it that have none. */
  public final void attribute(Object node) {
    if (origin == null && operands.length > 0) {
      origin = node;
      for (Term operand : operands) {
        operand.attribute(node);
      }
    }
  }

  /** A tensor that each run supplies. Inputs are numbered from zero. */
  static final class Input extends Term {
    final int number;

    Input(int number, DType dtype, int[] shape) {
      super(dtype, shape);
      this.number = number;
    }
  }

  static final class Constant extends Term {
    final NdArray value;

    Constant(NdArray value) {
      super(value.dtype, value.shape);
      this.value = value;
    }
  }

  /** An op on operands of its own shape. {@link Op#CONVERT} is a cast. */
  static final class Elementwise extends Term {
    final Op op;

    Elementwise(Op op, DType dtype, Term... operands) {
      super(dtype, operands[0].shape, operands);
      this.op = op;
    }

    DType operandType() {
      return operands[operands.length - 1].dtype;
    }
  }

  /**
   * A broadcast, a transpose or a slice. Its first element is the source's at {@code corner}. Its
   * axis k takes {@code steps[k]} along the source's axis {@code axes[k]}, or no step if that is
   * -1.
   */
  static final class View extends Term {
    final int[] corner, axes, steps;

    View(Term source, int[] shape, int[] corner, int[] axes, int[] steps) {
      super(source.dtype, shape, source);
      this.corner = corner;
      this.axes = axes;
      this.steps = steps;
    }
  }

  /** The same elements in the same order. If it is stored, it shares its source's array. */
  static final class Reshape extends Term {
    /** The same as a view, or null if it joins axes, whose indices would take a division. */
    final View asView;

    Reshape(Term source, int[] shape, View asView) {
      super(source.dtype, shape, source);
      this.asView = asView;
    }
  }

  /** The source's slices along one axis, at indices that are known to be in range. */
  static final class Gather extends Term {
    final int axis, batchAxes;

    Gather(Term source, Term indices, int axis, int batchAxes, int[] shape) {
      super(source.dtype, shape, source, indices);
      this.axis = axis;
      this.batchAxes = batchAxes;
    }
  }

  /** Combines the source into {@code start}, along the axes where that has size one. */
  static final class Reduce extends Term {
    final Op combiner;

    Reduce(Op combiner, Term source, Term start) {
      super(start.dtype, start.shape, source, start);
      this.combiner = combiner;
    }
  }

  /** Adds each row of a matrix, in order, to the row of {@code start} that its index names. */
  static final class Scatter extends Term {
    Scatter(Term updates, Term start, Term indices) {
      super(start.dtype, start.shape, updates, start, indices);
    }
  }

  /** A concatenation or a padding: pieces that tile it, each from its corner on. */
  static final class Join extends Term {
    final int[][] corners;

    Join(int[] shape, Term[] pieces, int[][] corners) {
      super(pieces[0].dtype, shape, pieces);
      this.corners = corners;
    }
  }

  /** What a routine computes from operands that are stored. */
  static final class Call extends Term {
    final Routine routine;

    Call(Routine routine, DType dtype, int[] shape, Term[] operands) {
      super(dtype, shape, operands);
      this.routine = routine;
    }
  }

  /** Integers that are checked before any loop uses them, so that generated code cannot fail. */
  static final class Checked extends Term {
    final Requirement requirement;

    Checked(Term source, Requirement requirement) {
      super(source.dtype, source.shape, source);
      this.requirement = requirement;
    }
  }
}
