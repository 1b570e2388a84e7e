package dev.jgraph.engine.kernels.linalg;

import java.util.ArrayList;
import java.util.List;

/** The eigenvalues of a Hermitian matrix, which end up ascending on the diagonal. */
final class HermitianEigen extends QrIteration {
  /** The adjoint of each eigenvector, as a row. The rows are empty if no vectors are wanted. */
  final WorkMatrix vectors;

  /** Overwrites the matrix. */
  HermitianEigen(WorkMatrix a, boolean wantsVectors) {
    super(a.rows);
    List<Reflection> reflections = new ArrayList<>();
    for (int k = 0; k < a.rows; k++) {
      diagonal[k] = a.real(a.at(k, k));
      if (k + 1 < a.rows) {
        Reflection reflection = Reflection.ofColumn(a, k + 1, k);
        beside[k] = reflection.head;
        reflection.reflectColumns(a, k + 1);
        reflection.reflectRows(a, k + 1);
        reflections.add(reflection);
      }
    }
    vectors =
        wantsVectors
            ? Reflection.product(reflections, a.identity(a.rows, a.rows))
            : a.blank(a.rows, 0);
    diagonalize();
    sort(false);
  }

  @Override
  void step(int first, int last) {
    double x = diagonal[first] - shift(diagonal[last - 1], beside[last - 1], diagonal[last]);
    double bulge = beside[first];
    for (int k = first; k < last; k++) {
      Rotation turn = Rotation.of(x, bulge);
      double cos = turn.cos(), sin = turn.sin();
      if (k > first) {
        beside[k - 1] = turn.length();
      }
      double mixed = sin * (diagonal[k + 1] - diagonal[k]) + 2 * cos * beside[k];
      diagonal[k] += sin * mixed;
      diagonal[k + 1] -= sin * mixed;
      beside[k] = cos * mixed - beside[k];
      x = beside[k];
      bulge = sin * beside[k + 1];
      beside[k + 1] *= cos;
      vectors.rotateRows(k, k + 1, turn);
    }
  }

  @Override
  void swapVectors(int first, int second) {
    vectors.swapRows(first, second);
  }
}
