package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.BufferPool;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.Routine;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import dev.jgraph.engine.simd.Platform;
import java.util.Arrays;

/**
 * The product of the last two axes. The others broadcast. Neither side is ever transposed whole.
 */
public final class MatMul extends PlanCache<MatMul.Plan> implements Fusible {
  /** {@code swapped} is null, or gives the same elements as the transposed product of b and a. */
  record Plan(Gemm.Plan direct, Gemm.Plan swapped) {
    boolean swaps(NdArray b, Epilogue epilogue) {
      return swapped != null && b.data != null && epilogue.bias() == null;
    }
  }

  /** In multiply-adds. A smaller product is run by a plan, together with its neighbours. */
  private static final int MOST_PLANNED = 1 << 20;

  /** The most rows and columns of a tiny matrix. */
  private static final int MOST_TINY = 4;

  public final boolean transposesA;
  final boolean transposesB;
  private final Epilogue epilogue;

  MatMul(Attributes attributes) {
    transposesA = attributes.flag("transpose_a");
    transposesB = attributes.flag("transpose_b");
    epilogue = Epilogue.of(attributes);
  }

  @Override
  public boolean packsOperand(int index) {
    return index == 1;
  }

  @Override
  public NdArray run(Call call) {
    NdArray a = call.tensor(0).requireRank("the left matrix", 2);
    NdArray b = call.tensor(1).requireRank("the right matrix", 2);
    Plan plan = planFor(a.shape, b.shape);
    Epilogue finish = epilogue.forCall(call, plan.direct.right().columns());
    return plan.swaps(b, finish)
        ? Gemm.multiply(call, plan.swapped, b, a, finish)
        : Gemm.multiply(call, plan.direct, a, b, finish);
  }

  /** Whatever is unusual is left to {@link #run}, which reports any fault. */
  @Override
  public Term lower(OperandTerms operands) {
    Term[] terms = new Term[operands.count()];
    Arrays.setAll(terms, operands::term);
    Term a = terms[0], b = terms[1];
    boolean isPlain = terms.length == 2 && !clamps();
    boolean isUsual = a.dtype == DType.FLOAT32 || a.dtype == DType.FLOAT64 && isPlain;
    int[] shape = a.rank() < 2 || b.rank() < 2 ? null : resultShape(a.shape, b.shape);
    if (!isUsual || b.dtype != a.dtype || shape == null) {
      return null;
    }
    double size = (double) Shapes.count(shape) * columns(a.shape, transposesA);
    int[] row = {shape[shape.length - 1]};
    boolean biasFits =
        terms.length == 2 || terms[2].dtype == a.dtype && Arrays.equals(terms[2].shape, row);
    if (size == 0 || !biasFits) {
      return null;
    }
    // A constant may be packed only.
    if (isPlain
        && b.known() == null
        && Shapes.count(batch(b.shape)) > 1
        && areTiny(a.shape, b.shape)) {
      return termByTerm(a, b);
    }
    return size > MOST_PLANNED
        ? null
        : Terms.call(
            new Planned(plan(a.shape, b.shape), epilogue, (long) size), a.dtype, shape, terms);
  }

  private boolean areTiny(int[] a, int[] b) {
    return Math.max(Math.max(rows(a, false), columns(a, false)), columns(b, transposesB))
        <= MOST_TINY;
  }

  /** Tiny matrices are best multiplied by loops along their batch. Sums round as in any product. */
  private Term termByTerm(Term a, Term b) {
    Term sum = Terms.number(a.dtype, 0);
    for (int k = 0; k < columns(a.shape, transposesA); k++) {
      Term x = line(a, transposesA, 1, k), y = line(b, transposesB, 0, k);
      sum =
          Platform.HAS_FMA
              ? Terms.apply(Op.FMA, x, y, sum)
              : Terms.apply(Op.ADD, Terms.apply(Op.MULTIPLY, x, y), sum);
    }
    return sum;
  }

  /** Of each matrix in a stack, row k if the axis is 0, or column k if it is 1. */
  private static Term line(Term x, boolean isTransposed, int axis, int k) {
    int first = x.rank() - 2;
    int[] shape =
        Shapes.concat(batch(x.shape), rows(x.shape, isTransposed), columns(x.shape, isTransposed));
    int[] corner = new int[x.rank()], axes = Gemm.multiples(x.rank(), 1), steps = new int[x.rank()];
    Arrays.fill(steps, 1);
    if (isTransposed) {
      axes[first]++;
      axes[first + 1]--;
    }
    shape[first + axis] = 1;
    corner[axes[first + axis]] = k;
    return Terms.view(x, shape, corner, axes, steps);
  }

  private record Planned(Plan plan, Epilogue epilogue, long work) implements Routine {
    @Override
    public void run(NdArray[] operands, Object result, BufferPool pool, Workers workers) {
      NdArray a = operands[0], b = operands[1];
      Epilogue finish = operands.length > 2 ? epilogue.withBias(operands[2]) : epilogue;
      if (plan.swaps(b, finish)) {
        Gemm.multiply(plan.swapped, b, a, finish, result, pool, workers);
      } else {
        Gemm.multiply(plan.direct, a, b, finish, result, pool, workers);
      }
    }
  }

  /** A transposed matrix times a column is that column, as a row, times the matrix as it lies. */
  @Override
  Plan plan(int[] a, int[] b) {
    Gemm.Plan direct = plan(a, transposesA, b, transposesB);
    if (!transposesA || direct.right().columns() != 1) {
      return new Plan(direct, null);
    }
    Gemm.Plan row = plan(b, !transposesB, a, false);
    return new Plan(
        direct,
        new Gemm.Plan(
            row.left(), row.right(), row.matrices(), row.step(), row.stride(), direct.shape()));
  }

  public boolean clamps() {
    return epilogue.clamps();
  }

  /** The shape of the product of two stacks of matrices, or null if they do not fit. */
  int[] resultShape(int[] a, int[] b) {
    int[] batch = broadcastOrNull(batch(a), batch(b));
    return batch == null || columns(a, transposesA) != rows(b, transposesB)
        ? null
        : Shapes.concat(batch, rows(a, transposesA), columns(b, transposesB));
  }

  static int[] broadcastOrNull(int[] a, int[] b) {
    for (int k = 1; k <= Math.min(a.length, b.length); k++) {
      int x = a[a.length - k], y = b[b.length - k];
      if (x != y && x != 1 && y != 1) {
        return null;
      }
    }
    return Shapes.broadcast(a, b);
  }

  static Gemm.Plan plan(int[] a, boolean flipA, int[] b, boolean flipB) {
    int rows = rows(a, flipA), depth = columns(a, flipA);
    Gemm.Right right = right(b, flipB);
    if (depth != right.depth()) {
      throw invalid(
          "Cannot multiply shapes %s and %s: the inner sizes are %s and %s.",
          a, b, depth, right.depth());
    }
    int columns = right.columns();
    int[] batch = Shapes.broadcast(batch(a), batch(b)), shape = Shapes.concat(batch, rows, columns);
    int[] matrices = {0};
    Gemm.Left left;
    if (Shapes.count(shape) == 0) {
      left = new Gemm.Left(matrices, new int[0], new int[0], 1);
    } else if (right.count() == 1) {
      left = left(a, flipA, batch).stacked();
    } else {
      left = left(a, flipA, batch);
      matrices = matrices(b, batch);
    }
    return new Gemm.Plan(left, right, matrices, rows * columns, columns, shape);
  }

  /** A stack of matrices, broadcast to a batch. */
  static Gemm.Left left(int[] shape, boolean isTransposed, int[] batch) {
    int rows = rows(shape, isTransposed), depth = columns(shape, isTransposed);
    int[] origins = matrices(shape, batch);
    for (int k = 0; k < origins.length; k++) {
      origins[k] *= rows * depth;
    }
    int rowStep = isTransposed ? 1 : depth, depthStep = isTransposed ? rows : 1;
    int[] starts = Gemm.multiples(rows, rowStep), offsets = Gemm.multiples(depth, depthStep);
    return new Gemm.Left(origins, starts, offsets, depthStep == 1 ? depth : 1);
  }

  static Gemm.Right right(int[] shape, boolean isTransposed) {
    int depth = rows(shape, isTransposed), columns = columns(shape, isTransposed);
    int depthStep = isTransposed ? 1 : columns, columnStep = isTransposed ? depth : 1;
    int count = Shapes.size(batch(shape));
    return new Gemm.Right(count, depth * columns, depth, depthStep, columns, columnStep);
  }

  /** For each place in a batch, the number of its matrix in a stack of that shape. */
  static int[] matrices(int[] shape, int[] batch) {
    return Strided.positions(batch, Shapes.broadcastStrides(batch(shape), batch));
  }

  private static int[] batch(int[] shape) {
    return Arrays.copyOf(shape, shape.length - 2);
  }

  private static int rows(int[] shape, boolean isTransposed) {
    return shape[shape.length - (isTransposed ? 1 : 2)];
  }

  private static int columns(int[] shape, boolean isTransposed) {
    return rows(shape, !isTransposed);
  }
}
