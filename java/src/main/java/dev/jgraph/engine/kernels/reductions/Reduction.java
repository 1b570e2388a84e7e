package dev.jgraph.engine.kernels.reductions;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;

/** Combines the elements along some axes. Floats are summed and multiplied into doubles. */
final class Reduction implements Fusible {
  private static final int[] NO_AXES = {0};

  /** A long reduction to one element is done in parts of this length, which threads can share. */
  private static final int PART = 1 << 14;

  /** A sum of at least so many columns is done in float32 for so many rows at a time. */
  private static final int LEAST_COLUMNS = 8, FLOAT_ROWS = 32;

  private final String combine;
  private final boolean keepsAxes;

  Reduction(Attributes attributes) {
    combine = attributes.text("combine");
    keepsAxes = attributes.flag("keep");
  }

  @Override
  public Term lower(OperandTerms operands) {
    Term x = operands.term(0);
    NdArray axes = operands.specialized(1);
    if (axes == null || Arrays.equals(axes.shape, NO_AXES)) {
      return axes == null ? null : x;
    }
    boolean[] reduced = reduced(x.shape, axes);
    return Terms.reshape(
        of(combine, x, shape(x.shape, reduced, true)), shape(x.shape, reduced, keepsAxes));
  }

  /** Of complex numbers. */
  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0);
    if (Arrays.equals(call.tensor(1).shape, NO_AXES)) {
      return x;
    }
    boolean[] reduced = reduced(x.shape, call.tensor(1));
    int[] kept = shape(x.shape, reduced, true);
    Arithmetic.Loop loop = Arithmetic.loop(combine, x.dtype);
    Object values = Arithmetic.widen(x),
        out = Arithmetic.neutral(combine, x.dtype, Shapes.size(kept));
    int[][] strides = {Shapes.strides(x.shape), Shapes.broadcastStrides(kept, x.shape)};
    Strided.forEachRun(
        x.shape,
        new int[2],
        strides,
        (at, step, count) ->
            loop.run(out, at[1], step[1], values, at[0], step[0], out, at[1], step[1], count));
    return Arithmetic.narrow(x.dtype, shape(x.shape, reduced, keepsAxes), out);
  }

  private static boolean[] reduced(int[] shape, NdArray axes) {
    boolean[] reduced = new boolean[shape.length];
    for (long position : axes.requireRank("the axes to reduce", 0, 1).toLongs()) {
      int axis = Shapes.axis(position, shape.length);
      if (reduced[axis]) {
        throw invalid("The axes %s name an axis twice.", Arrays.toString(axes.toLongs()));
      }
      reduced[axis] = true;
    }
    return reduced;
  }

  private static int[] shape(int[] whole, boolean[] reduced, boolean keepsAxes) {
    int[] shape = new int[whole.length];
    int rank = 0;
    for (int k = 0; k < whole.length; k++) {
      if (keepsAxes || !reduced[k]) {
        shape[rank++] = reduced[k] ? 1 : whole[k];
      }
    }
    return Arrays.copyOf(shape, rank);
  }

  /** The reduction along the axes where {@code kept} is one. */
  static Term of(String combine, Term x, int[] kept) {
    Op op =
        switch (combine) {
          case "add" -> Op.ADD;
          case "multiply" -> Op.MULTIPLY;
          case "maximum" -> Op.MAXIMUM;
          case "minimum" -> Op.MINIMUM;
          default -> throw invalid("There is no reduction by %s.", combine);
        };
    boolean orders = op == Op.MAXIMUM || op == Op.MINIMUM;
    if (x.dtype == DType.UINT64 && orders) {
      return Terms.cast(flipped(of(combine, flipped(x), kept)), x.dtype);
    }
    DType plain =
        switch (x.dtype.storage) {
          case FLOAT -> op == Op.MULTIPLY ? DType.FLOAT64 : DType.FLOAT32;
          case DOUBLE -> DType.FLOAT64;
          case LONG -> DType.INT64;
          default -> DType.INT32;
        };
    DType total = plain.isFloating() && !orders ? DType.FLOAT64 : plain;
    Term start =
        Terms.constant(
            Arithmetic.narrow(total, Shapes.SCALAR, Arithmetic.neutral(combine, x.dtype, 1)));
    Term source = Terms.cast(x, plain);
    boolean isLong = Shapes.count(kept) == 1 && x.size >= 4 * PART;
    Term result;
    if (isLong) {
      result = inParts(op, source, start);
    } else if (op == Op.ADD && plain == DType.FLOAT32 && sumsColumns(x, kept)) {
      result = columnSums(source, start, kept);
    } else {
      result = Terms.reduce(op, source, start, kept);
    }
    return Terms.cast(Terms.reshape(result, kept), x.dtype);
  }

  private static boolean sumsColumns(Term x, int[] kept) {
    long columns = 1;
    for (int axis = kept.length - 1; axis >= 0 && kept[axis] == x.shape[axis]; axis--) {
      columns *= kept[axis];
    }
    return x.size > Shapes.count(kept) && columns >= LEAST_COLUMNS;
  }

  /** Vector code adds only floats to floats, so it sums a few rows before they join a double. */
  private static Term columnSums(Term x, Term start, int[] kept) {
    int axis = x.rank() - 1;
    while (x.shape[axis] == kept[axis]) {
      axis--;
    }
    int blocks = x.shape[axis] / FLOAT_ROWS, left = x.shape[axis] % FLOAT_ROWS;
    int[] corner = new int[x.rank()], one = Shapes.replace(x.shape, axis, 1);
    Term zero = Terms.number(DType.FLOAT32, 0);
    if (x.shape[axis] <= FLOAT_ROWS) {
      Term sums = Terms.reduce(Op.ADD, x, zero, one);
      return Arrays.equals(one, kept) ? sums : Terms.reduce(Op.ADD, sums, start, kept);
    }
    if (left > 0) {
      int[] last = Shapes.replace(corner, axis, blocks * FLOAT_ROWS);
      Term rest = Terms.part(x, last, Shapes.replace(x.shape, axis, left));
      start = Terms.reduce(Op.ADD, Terms.reduce(Op.ADD, rest, zero, one), start, kept);
    }
    Term whole = Terms.part(x, corner, Shapes.replace(x.shape, axis, blocks * FLOAT_ROWS));
    Term split = Terms.reshape(whole, Shapes.replace(x.shape, axis, blocks, FLOAT_ROWS));
    Term sums = Terms.reduce(Op.ADD, split, zero, Shapes.replace(x.shape, axis, blocks, 1));
    return Terms.reduce(
        Op.ADD, Terms.reshape(sums, Shapes.replace(x.shape, axis, blocks)), start, kept);
  }

  /** Reduces each row, or each part of a vector, and then their results. */
  private static Term inParts(Op op, Term x, Term start) {
    if (x.rank() > 1 && x.shape[0] > 1 && x.size / x.shape[0] >= 64) {
      int[] rows = new int[x.rank()], one = new int[x.rank()];
      Arrays.fill(rows, 1);
      Arrays.fill(one, 1);
      rows[0] = x.shape[0];
      return Terms.reduce(op, Terms.reduce(op, x, start, rows), start, one);
    }
    Term flat = Terms.reshape(x, new int[] {x.size});
    int parts = x.size / PART, whole = parts * PART;
    Term rows =
        Terms.view(flat, new int[] {parts, PART}, new int[1], new int[2], new int[] {PART, 1});
    Term rest = Terms.part(flat, new int[] {whole}, new int[] {x.size - whole});
    Term ofRest = Terms.reduce(op, rest, start, new int[] {1});
    return Terms.reduce(
        op, Terms.reduce(op, rows, start, new int[] {parts, 1}), ofRest, new int[] {1, 1});
  }

  /** With their top bits flipped, unsigned numbers are in the order of signed ones. */
  private static Term flipped(Term x) {
    return Terms.apply(
        Op.XOR, Terms.cast(x, DType.INT64), Terms.number(DType.INT64, Long.MIN_VALUE));
  }
}
