package dev.jgraph.engine.kernels.linalg;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;
import java.util.function.BiConsumer;

/** Decompositions and solvers, of the matrices in the last two axes, in double precision. */
public final class LinalgKernels {
  private static final int ROWS_BETWEEN_POLLS = 16;

  private LinalgKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "lu" -> call -> lu(square(call.tensor(0)));
      case "cholesky" -> call -> cholesky(square(call.tensor(0)));
      case "solve_triangular" -> {
        boolean lower = attributes.flag("lower"), unit = attributes.flag("unit");
        yield call ->
            solve(square(call.tensor(0)), call.tensor(1), (a, x) -> substitute(a, x, lower, unit));
      }
      case "solve_tridiagonal" -> {
        boolean pivoting = attributes.flag("pivoting");
        yield call ->
            solve(diagonals(call.tensor(0)), call.tensor(1), (a, x) -> sweep(a, x, pivoting));
      }
      case "qr" -> {
        boolean full = attributes.flag("full");
        yield call -> Decompositions.qr(matrices(call.tensor(0), "the matrix"), full);
      }
      case "svd" -> {
        boolean vectors = attributes.flag("vectors");
        yield call -> Decompositions.svd(matrices(call.tensor(0), "the matrix"), vectors);
      }
      case "eigh" -> {
        boolean vectors = attributes.flag("vectors");
        yield call -> Decompositions.eigh(square(call.tensor(0)), vectors);
      }
      default -> null;
    };
  }

  private static NdArray matrices(NdArray x, String what) {
    if (x.dtype != DType.FLOAT64 && x.dtype != DType.COMPLEX128) {
      throw invalid(
          "Operands of type %s are not supported here. Cast them to another type.", x.dtype);
    }
    return x.requireRank(what, 2);
  }

  private static NdArray square(NdArray x) {
    if (matrices(x, "the matrix").dim(-2) != x.dim(-1)) {
      throw invalid("The matrix must be square, but its shape is %s.", x.shape);
    }
    return x;
  }

  private static NdArray diagonals(NdArray x) {
    if (matrices(x, "the diagonals").dim(-2) != 3) {
      throw invalid("There must be 3 diagonals, but their shape is %s.", x.shape);
    }
    return x;
  }

  private static int[] batch(NdArray x) {
    return Arrays.copyOf(x.shape, x.rank() - 2);
  }

  private static Object[] lu(NdArray x) {
    int order = x.dim(-1);
    int[] rowsShape = Shapes.concat(batch(x), order);
    long[] rows = new long[Budget.admit(DType.INT64, rowsShape)];
    Arrays.setAll(rows, k -> k % order);
    double[] out = x.toDoubles().clone();
    WorkMatrix a = WorkMatrix.forOneOf(x);
    for (int first = 0; first < rows.length; first += order) {
      a.load(out, first / order);
      for (int k = 0; k < order; k++) {
        pollAt(k);
        int best = pivotRow(a, k);
        a.swapRows(k, best);
        long held = rows[first + k];
        rows[first + k] = rows[first + best];
        rows[first + best] = held;
        int pivot = a.at(k, k);
        for (int row = k + 1; row < order; row++) {
          int factor = a.at(row, k);
          if (a.magnitude(pivot) != 0) {
            a.divide(factor, 1, a, pivot);
          }
          a.subtractMultiple(factor + 1, pivot + 1, order - k - 1, a, factor);
        }
      }
      a.store(out, first / order);
    }
    return new Object[] {
      NdArray.ofDoubles(x.dtype, x.shape, out), new NdArray(DType.INT64, rowsShape, rows)
    };
  }

  /** The row of the first largest element on or under the diagonal. NaN is above every number. */
  private static int pivotRow(WorkMatrix a, int column) {
    int best = column;
    for (int row = column + 1; row < a.rows; row++) {
      if (Double.compare(a.magnitude(a.at(row, column)), a.magnitude(a.at(best, column))) > 0) {
        best = row;
      }
    }
    return best;
  }

  private static NdArray cholesky(NdArray x) {
    double[] out = x.toDoubles().clone();
    WorkMatrix a = WorkMatrix.forOneOf(x);
    int count = x.size == 0 ? 0 : Shapes.size(batch(x));
    for (int index = 0; index < count; index++) {
      a.load(out, index);
      boolean definite = factorLowerTriangle(a);
      for (int row = 0; row < a.rows; row++) {
        a.fill(a.at(row, 0), definite ? 0 : row + 1, Double.NaN);
        a.fill(a.at(row, row + 1), a.rows - row - 1, 0);
      }
      a.store(out, index);
    }
    return NdArray.ofDoubles(x.dtype, x.shape, out);
  }

  /** Gives up, with false, if the matrix is not positive definite. */
  private static boolean factorLowerTriangle(WorkMatrix a) {
    for (int row = 0; row < a.rows; row++) {
      pollAt(row);
      for (int k = 0; k < row; k++) {
        a.subtractDot(a.at(row, k), a.at(row, 0), a.at(k, 0), k);
        a.divide(a.at(row, k), 1, a, a.at(k, k));
      }
      int pivot = a.at(row, row);
      a.subtractDot(pivot, a.at(row, 0), a.at(row, 0), row);
      if (a.real(pivot) <= 0) {
        return false;
      }
      a.set(pivot, Math.sqrt(a.real(pivot)), 0);
    }
    return true;
  }

  /** The solver turns each right-hand side into the solution of its system. */
  private static NdArray solve(
      NdArray systems, NdArray rhs, BiConsumer<WorkMatrix, WorkMatrix> solver) {
    if (rhs.dtype != systems.dtype) {
      throw invalid(
          "Operands are %s and %s, and must be alike. Cast one of them.", systems.dtype, rhs.dtype);
    }
    if (rhs.requireRank("the right-hand side", 2).dim(-2) != systems.dim(-1)) {
      throw invalid(
          "A system of shape %s does not fit a right-hand side of %s.", systems.shape, rhs.shape);
    }
    int[] batch = Shapes.broadcast(batch(systems), batch(rhs));
    int[] shape = Shapes.concat(batch, rhs.dim(-2), rhs.dim(-1));
    double[] out = WorkMatrix.storage(rhs.dtype, shape);
    if (out.length > 0) {
      int[] lefts = Strided.positions(batch, Shapes.broadcastStrides(batch(systems), batch));
      int[] rights = Strided.positions(batch, Shapes.broadcastStrides(batch(rhs), batch));
      double[] leftValues = systems.toDoubles(), rightValues = rhs.toDoubles();
      WorkMatrix a = WorkMatrix.forOneOf(systems), x = WorkMatrix.forOneOf(rhs);
      for (int k = 0; k < lefts.length; k++) {
        a.load(leftValues, lefts[k]);
        x.load(rightValues, rights[k]);
        solver.accept(a, x);
        x.store(out, k);
      }
    }
    return NdArray.ofDoubles(rhs.dtype, shape, out);
  }

  private static void substitute(WorkMatrix a, WorkMatrix x, boolean lower, boolean unit) {
    for (int step = 0; step < a.rows; step++) {
      pollAt(step);
      int row = lower ? step : a.rows - 1 - step, first = lower ? 0 : row + 1;
      for (int k = first; k < first + step; k++) {
        x.subtractMultiple(x.at(row, 0), x.at(k, 0), x.columns, a, a.at(row, k));
      }
      if (!unit) {
        x.divide(x.at(row, 0), x.columns, a, a.at(row, row));
      }
    }
  }

  /** Gaussian elimination of a tridiagonal system. A zero pivot makes the whole solution NaN. */
  private static void sweep(WorkMatrix diagonals, WorkMatrix x, boolean pivoting) {
    int order = x.rows;
    // Each row is its three elements from the first that is not yet eliminated.
    WorkMatrix band = diagonals.blank(order, 3);
    for (int k = 0; k < 3 * order - 1; k++) {
      band.set(k, diagonals, diagonals.at(2 - k % 3, k / 3));
    }
    for (int k = 0; k < order; k++) {
      int pivot = band.at(k, 0), below = band.at(k + 1, 0);
      band.set(pivot, band, pivot + 1);
      band.set(pivot + 1, band, pivot + 2);
      band.set(pivot + 2, 0, 0);
      if (pivoting && k + 1 < order && band.magnitude(below) > band.magnitude(pivot)) {
        band.swapRows(k, k + 1);
        x.swapRows(k, k + 1);
      }
      if (band.magnitude(pivot) == 0) {
        x.fill(0, order * x.columns, Double.NaN);
        return;
      }
      if (k + 1 < order) {
        band.divide(below, 1, band, pivot);
        band.subtractMultiple(below + 1, pivot + 1, 2, band, below);
        x.subtractMultiple(x.at(k + 1, 0), x.at(k, 0), x.columns, band, below);
      }
    }
    for (int k = order - 1; k >= 0; k--) {
      for (int later = k + 1; later < Math.min(k + 3, order); later++) {
        x.subtractMultiple(x.at(k, 0), x.at(later, 0), x.columns, band, band.at(k, later - k));
      }
      x.divide(x.at(k, 0), x.columns, band, band.at(k, 0));
    }
  }

  /** Lets a run end during a large factorization, and costs a small one nothing. */
  private static void pollAt(int row) {
    if (row % ROWS_BETWEEN_POLLS == ROWS_BETWEEN_POLLS - 1) {
      Workers.poll();
    }
  }
}
