package dev.jgraph.engine.kernels.linalg;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Decompositions with orthonormal factors. A matrix that is not finite gives NaN throughout. */
final class Decompositions {
  /** A matrix is scaled to within 2 to this power of 1, so that sums stay far from both limits. */
  private static final int MOST_EXPONENT = 400;

  /** One result, with a matrix for each of the input's. */
  private record Stack(DType dtype, int[] shape, double[] values) {
    static Stack of(NdArray input, DType dtype, int rows, int columns) {
      int[] shape = Shapes.concat(Arrays.copyOf(input.shape, input.rank() - 2), rows, columns);
      return new Stack(dtype, shape, WorkMatrix.storage(dtype, shape));
    }

    void fillWithNan(int index, int count) {
      int length = values.length / count;
      for (int k = 0; k < length; k += dtype.isComplex() ? 2 : 1) {
        values[index * length + k] = Double.NaN;
      }
    }
  }

  private Decompositions() {}

  static Object[] qr(NdArray x, boolean full) {
    int rows = x.dim(-2), columns = x.dim(-1), inner = full ? rows : Math.min(rows, columns);
    Stack q = Stack.of(x, x.dtype, rows, inner), r = Stack.of(x, x.dtype, inner, columns);
    Object[] rAndQ = decompose(x, a -> {}, a -> triangulate(a, inner), r, q);
    return new Object[] {rAndQ[1], rAndQ[0]};
  }

  /** R and Q. */
  private static List<WorkMatrix> triangulate(WorkMatrix a, int inner) {
    List<Reflection> reflections = new ArrayList<>();
    WorkMatrix r = a.blank(inner, a.columns);
    for (int k = 0; k < Math.min(a.rows, a.columns); k++) {
      reflections.add(Reflection.ofColumn(a, k, k));
      reflections.get(k).reflectColumns(a, k + 1);
      r.set(r.at(k, k), reflections.get(k).head, 0);
      for (int column = k + 1; column < a.columns; column++) {
        r.set(r.at(k, column), a, a.at(k, column));
      }
    }
    return List.of(r, Reflection.product(reflections, a.identity(inner, a.rows)).adjoint());
  }

  static Object[] svd(NdArray x, boolean vectors) {
    int rows = x.dim(-2), columns = x.dim(-1), count = Math.min(rows, columns);
    boolean isWide = rows < columns;
    return decompose(
        x,
        a -> {},
        a -> {
          SingularValues found = new SingularValues(isWide ? a.adjoint() : a, vectors);
          WorkMatrix u = isWide ? found.right : found.left, v = isWide ? found.left : found.right;
          return List.of(WorkMatrix.row(found.diagonal), u.adjoint(), v.adjoint());
        },
        Stack.of(x, DType.FLOAT64, 1, count),
        Stack.of(x, x.dtype, rows, vectors ? count : 0),
        Stack.of(x, x.dtype, columns, vectors ? count : 0));
  }

  static Object[] eigh(NdArray x, boolean vectors) {
    int order = x.dim(-1);
    return decompose(
        x,
        Decompositions::mirrorLowerTriangle,
        a -> {
          HermitianEigen found = new HermitianEigen(a, vectors);
          return List.of(WorkMatrix.row(found.diagonal), found.vectors.adjoint());
        },
        Stack.of(x, DType.FLOAT64, 1, order),
        Stack.of(x, x.dtype, order, vectors ? order : 0));
  }

  private static void mirrorLowerTriangle(WorkMatrix a) {
    for (int row = 0; row < a.rows; row++) {
      for (int k = 0; k < row; k++) {
        a.set(a.at(k, row), a.real(a.at(row, k)), -a.imaginary(a.at(row, k)));
      }
      // The imaginary part is dropped, unless it is not finite.
      a.set(a.at(row, row), a.real(a.at(row, row)), 0 * a.imaginary(a.at(row, row)));
    }
  }

  /**
   * Decomposes each matrix. The first factor must be the one that grows with the matrix.
   *
   * @param prepare replaces the elements that are not to be read
   */
  private static Object[] decompose(
      NdArray x,
      Consumer<WorkMatrix> prepare,
      Function<WorkMatrix, List<WorkMatrix>> factorize,
      Stack... results) {
    boolean isEmpty = Arrays.stream(results).allMatch(result -> result.values.length == 0);
    int count = isEmpty ? 0 : Shapes.size(x.shape, 0, x.rank() - 2);
    double[] matrices = x.toDoubles();
    WorkMatrix a = WorkMatrix.forOneOf(x);
    for (int index = 0; index < count; index++) {
      a.load(matrices, index);
      prepare.accept(a);
      double largest = a.largestPart();
      if (!Double.isFinite(largest)) {
        for (Stack result : results) {
          result.fillWithNan(index, count);
        }
        continue;
      }
      int exponent = Math.getExponent(largest);
      int excess = exponent - Math.max(-MOST_EXPONENT, Math.min(exponent, MOST_EXPONENT));
      a.scale(-excess);
      List<WorkMatrix> factors = factorize.apply(a);
      factors.get(0).scale(excess);
      for (int k = 0; k < results.length; k++) {
        factors.get(k).store(results[k].values, index);
      }
    }
    return Arrays.stream(results)
        .map(result -> NdArray.ofDoubles(result.dtype, result.shape, result.values))
        .toArray();
  }
}
