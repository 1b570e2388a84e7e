package dev.jgraph.engine.kernels.linalg;

import java.util.ArrayList;
import java.util.List;

/** The singular values of a matrix that is not wide, which end up descending on the diagonal. */
final class SingularValues extends QrIteration {
  /** The adjoint of each left vector, as a row. The rows are empty if no vectors are wanted. */
  final WorkMatrix left;

  final WorkMatrix right;

  /** Overwrites the matrix. */
  SingularValues(WorkMatrix a, boolean wantsVectors) {
    super(a.columns);
    int order = a.columns;
    List<Reflection> ofColumns = new ArrayList<>(), ofRows = new ArrayList<>();
    for (int k = 0; k < order; k++) {
      ofColumns.add(Reflection.ofColumn(a, k, k));
      diagonal[k] = ofColumns.get(k).head;
      ofColumns.get(k).reflectColumns(a, k + 1);
      if (k + 1 < order) {
        ofRows.add(Reflection.ofRow(a, k, k + 1));
        beside[k] = ofRows.get(k).head;
        ofRows.get(k).reflectRows(a, k + 1);
      }
    }
    left =
        wantsVectors ? Reflection.product(ofColumns, a.identity(order, a.rows)) : a.blank(order, 0);
    right = wantsVectors ? Reflection.product(ofRows, a.identity(order, order)) : a.blank(order, 0);
    diagonalize();
    for (int k = 0; k < order; k++) {
      if (diagonal[k] < 0) {
        left.negateRow(k);
      }
      diagonal[k] = Math.abs(diagonal[k]);
    }
    sort(true);
  }

  @Override
  void step(int first, int last) {
    for (int k = last; k >= first; k--) {
      if (isNegligible(diagonal[k], beside[k], k > first ? beside[k - 1] : 0)) {
        diagonal[k] = 0;
        if (k == last) {
          clearColumn(first, last);
        } else {
          clearRow(k, last);
        }
        return;
      }
    }
    chaseBulge(first, last);
  }

  /** Rotates away what lies above a last diagonal element of zero. */
  private void clearColumn(int first, int last) {
    double stray = beside[last - 1];
    beside[last - 1] = 0;
    for (int k = last - 1; k >= first; k--) {
      Rotation turn = Rotation.of(diagonal[k], stray);
      diagonal[k] = turn.length();
      right.rotateRows(k, last, turn);
      if (k > first) {
        stray = -turn.sin() * beside[k - 1];
        beside[k - 1] *= turn.cos();
      }
    }
  }

  /** Rotates away what lies beside a diagonal element of zero. */
  private void clearRow(int row, int last) {
    double stray = beside[row];
    beside[row] = 0;
    for (int k = row + 1; k <= last; k++) {
      Rotation turn = Rotation.of(diagonal[k], stray);
      diagonal[k] = turn.length();
      left.rotateRows(k, row, turn);
      stray = -turn.sin() * beside[k];
      beside[k] *= turn.cos();
    }
  }

  private void chaseBulge(int first, int last) {
    double scale = 0;
    for (int k : new int[] {first, last - 1, last}) {
      scale = Math.max(scale, Math.abs(diagonal[k]) + Math.abs(beside[k]));
    }
    double a = diagonal[last - 1] / scale, b = beside[last - 1] / scale, c = diagonal[last] / scale;
    double top = diagonal[first] / scale;
    double x = top * top - shift(a * a + b * b, b * c, c * c);
    double bulge = top * (beside[first] / scale);
    for (int k = first; k < last; k++) {
      Rotation turn = Rotation.of(x, bulge);
      if (k > first) {
        beside[k - 1] = turn.length();
      }
      x = turn.cos() * diagonal[k] + turn.sin() * beside[k];
      beside[k] = turn.cos() * beside[k] - turn.sin() * diagonal[k];
      bulge = turn.sin() * diagonal[k + 1];
      diagonal[k + 1] *= turn.cos();
      right.rotateRows(k, k + 1, turn);

      turn = Rotation.of(x, bulge);
      diagonal[k] = turn.length();
      x = turn.cos() * beside[k] + turn.sin() * diagonal[k + 1];
      diagonal[k + 1] = turn.cos() * diagonal[k + 1] - turn.sin() * beside[k];
      bulge = turn.sin() * beside[k + 1];
      beside[k + 1] *= turn.cos();
      left.rotateRows(k, k + 1, turn);
    }
    beside[last - 1] = x;
  }

  @Override
  void swapVectors(int first, int second) {
    left.swapRows(first, second);
    right.swapRows(first, second);
  }
}
