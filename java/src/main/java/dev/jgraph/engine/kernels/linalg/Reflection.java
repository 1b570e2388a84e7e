package dev.jgraph.engine.kernels.linalg;

import dev.jgraph.engine.core.Workers;
import java.util.List;

/**
 * A Householder reflection H = I - tau v v*, which turns some vector into a real number followed by
 * zeros. Its signs are those of LAPACK and of TensorFlow.
 */
final class Reflection {
  /** The real number that is left of the vector. */
  final double head;

  /** The index at which v starts. H leaves the earlier rows or columns as they are. */
  private final int start;

  /** The row v*, whose first element is 1. */
  private final WorkMatrix direction;

  private final double tauReal;
  private final double tauImaginary;

  /** Takes over {@code x}, which is the adjoint of the vector. */
  private Reflection(WorkMatrix x, int start) {
    Workers.poll();
    this.start = start;
    direction = x;
    int exponent = Math.getExponent(x.largestPart());
    x.scale(-exponent);
    double re = x.real(0), im = x.imaginary(0), squares = im * im;
    for (int k = 1; k < x.columns; k++) {
      squares += x.real(k) * x.real(k) + x.imaginary(k) * x.imaginary(k);
    }
    double beta = squares == 0 ? re : Math.sqrt(re * re + squares) * (re >= 0 ? -1 : 1);
    head = Math.scalb(beta, exponent);
    tauReal = squares == 0 ? 0 : (beta - re) / beta;
    tauImaginary = squares == 0 ? 0 : -im / beta;
    if (squares != 0) {
      x.set(0, re - beta, im);
      x.divide(1, x.columns - 1, x, 0);
    }
    x.set(0, 1, 0);
  }

  /** The H for which H a has zeros under this element. */
  static Reflection ofColumn(WorkMatrix a, int row, int column) {
    WorkMatrix x = a.blank(1, a.rows - row);
    for (int k = 0; k < x.columns; k++) {
      x.set(k, a.real(a.at(row + k, column)), -a.imaginary(a.at(row + k, column)));
    }
    return new Reflection(x, row);
  }

  /** The H for which a H* has zeros to the right of this element. */
  static Reflection ofRow(WorkMatrix a, int row, int column) {
    WorkMatrix x = a.blank(1, a.columns - column);
    for (int k = 0; k < x.columns; k++) {
      x.set(k, a, a.at(row, column + k));
    }
    return new Reflection(x, column);
  }

  /** Replaces a with H a, in the columns from {@code first}. */
  void reflectColumns(WorkMatrix a, int first) {
    WorkMatrix sum = a.blank(1, a.columns - first);
    for (int k = 0; k < direction.columns; k++) {
      double re = direction.real(k), im = direction.imaginary(k);
      sum.subtractMultiple(0, a, a.at(start + k, first), sum.columns, -re, -im);
    }
    for (int k = 0; k < direction.columns; k++) {
      double re = direction.real(k), im = -direction.imaginary(k);
      subtractScaled(a, a.at(start + k, first), sum, re, im, tauImaginary);
    }
  }

  /** Replaces a with a H*, in the rows from {@code first}. */
  void reflectRows(WorkMatrix a, int first) {
    multiplyRows(a, first, -tauImaginary);
  }

  /**
   * Turns the first rows of an identity into those of the product, the last reflection leftmost.
   */
  static WorkMatrix product(List<Reflection> reflections, WorkMatrix identity) {
    for (int k = reflections.size() - 1; k >= 0; k--) {
      Workers.poll();
      Reflection each = reflections.get(k);
      each.multiplyRows(identity, each.start, each.tauImaginary);
    }
    return identity;
  }

  private void multiplyRows(WorkMatrix a, int first, double tauIm) {
    WorkMatrix dot = a.blank(1, 1);
    for (int row = first; row < a.rows; row++) {
      dot.set(0, 0, 0);
      dot.subtractDot(0, a, a.at(row, start), direction, 0, direction.columns);
      subtractScaled(a, a.at(row, start), direction, -dot.real(0), -dot.imaginary(0), tauIm);
    }
  }

  /** Subtracts a row times a number times tau, or times its conjugate. */
  private void subtractScaled(
      WorkMatrix a, int target, WorkMatrix row, double re, double im, double tauIm) {
    a.subtractMultiple(
        target, row, 0, row.columns, tauReal * re - tauIm * im, tauReal * im + tauIm * re);
  }
}
