package dev.jgraph.engine.kernels.linalg;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;

/**
 * A real or complex matrix that a solver changes in place. Elements go by their row-major position,
 * so that one algorithm serves both types.
 */
final class WorkMatrix {
  final int rows;
  final int columns;
  private final DType dtype;

  /** The doubles in an element: 2 if it is complex. */
  private final int parts;

  private final double[] values;

  private WorkMatrix(DType dtype, int rows, int columns) {
    this.dtype = dtype;
    this.rows = rows;
    this.columns = columns;
    this.parts = dtype.isComplex() ? 2 : 1;
    this.values = storage(dtype, rows, columns);
  }

  /** Zeroed doubles for a tensor of this type and shape. */
  static double[] storage(DType dtype, int... shape) {
    return new double[Budget.admit(DType.FLOAT64, Shapes.concat(shape, dtype.isComplex() ? 2 : 1))];
  }

  /** Room for one of the matrices in the tensor's last two axes. */
  static WorkMatrix forOneOf(NdArray x) {
    return new WorkMatrix(x.dtype, x.dim(-2), x.dim(-1));
  }

  /** A real matrix of one row. */
  static WorkMatrix row(double[] elements) {
    WorkMatrix row = new WorkMatrix(DType.FLOAT64, 1, elements.length);
    row.load(elements, 0);
    return row;
  }

  /** Zeros of the same type. */
  WorkMatrix blank(int newRows, int newColumns) {
    return new WorkMatrix(dtype, newRows, newColumns);
  }

  /** Ones on the diagonal, in a matrix of the same type. */
  WorkMatrix identity(int newRows, int newColumns) {
    WorkMatrix identity = blank(newRows, newColumns);
    for (int k = 0; k < Math.min(newRows, newColumns); k++) {
      identity.set(identity.at(k, k), 1, 0);
    }
    return identity;
  }

  WorkMatrix adjoint() {
    WorkMatrix adjoint = blank(columns, rows);
    for (int row = 0; row < rows; row++) {
      for (int column = 0; column < columns; column++) {
        adjoint.set(adjoint.at(column, row), real(at(row, column)), -imaginary(at(row, column)));
      }
    }
    return adjoint;
  }

  /** The largest size of a real or an imaginary part. It is NaN if any part is. */
  double largestPart() {
    double largest = 0;
    for (double value : values) {
      largest = Math.max(largest, Math.abs(value));
    }
    return largest;
  }

  /** Multiplies every element by 2 to this power. */
  void scale(int exponent) {
    for (int k = 0; exponent != 0 && k < values.length; k++) {
      values[k] = Math.scalb(values[k], exponent);
    }
  }

  /** Takes on one of the matrices that lie end to end in {@code stack}. */
  void load(double[] stack, int index) {
    System.arraycopy(stack, index * values.length, values, 0, values.length);
  }

  void store(double[] stack, int index) {
    System.arraycopy(values, 0, stack, index * values.length, values.length);
  }

  int at(int row, int column) {
    return row * columns + column;
  }

  double real(int at) {
    return values[at * parts];
  }

  double imaginary(int at) {
    return parts == 1 ? 0 : values[at * 2 + 1];
  }

  double magnitude(int at) {
    return parts == 1 ? Math.abs(values[at]) : Math.hypot(real(at), imaginary(at));
  }

  void set(int at, double real, double imaginary) {
    values[at * parts] = real;
    if (parts == 2) {
      values[at * 2 + 1] = imaginary;
    }
  }

  void set(int at, WorkMatrix source, int from) {
    set(at, source.real(from), source.imaginary(from));
  }

  /** Sets a run of elements to a real number. */
  void fill(int at, int count, double value) {
    for (int k = at; k < at + count; k++) {
      set(k, value, 0);
    }
  }

  void swapRows(int first, int second) {
    int width = columns * parts;
    for (int k = 0; k < width; k++) {
      double held = values[first * width + k];
      values[first * width + k] = values[second * width + k];
      values[second * width + k] = held;
    }
  }

  void negateRow(int row) {
    for (int k = row * columns * parts; k < (row + 1) * columns * parts; k++) {
      values[k] = -values[k];
    }
  }

  void rotateRows(int first, int second, Rotation by) {
    int width = columns * parts;
    double cos = by.cos(), sin = by.sin();
    for (int k = 0; k < width; k++) {
      double x = values[first * width + k], y = values[second * width + k];
      values[first * width + k] = cos * x + sin * y;
      values[second * width + k] = cos * y - sin * x;
    }
  }

  /** Subtracts from a run of elements another run times an element of {@code factors}. */
  void subtractMultiple(int target, int source, int count, WorkMatrix factors, int factor) {
    subtractMultiple(target, this, source, count, factors.real(factor), factors.imaginary(factor));
  }

  /** Subtracts from a run of elements a run of {@code other} times a number. */
  void subtractMultiple(int target, WorkMatrix other, int source, int count, double re, double im) {
    if (parts == 1) {
      for (int k = 0; k < count; k++) {
        values[target + k] -= re * other.values[source + k];
      }
      return;
    }
    for (int k = 0; k < count; k++) {
      double a = other.real(source + k), b = other.imaginary(source + k);
      values[2 * (target + k)] -= re * a - im * b;
      values[2 * (target + k) + 1] -= re * b + im * a;
    }
  }

  /** Subtracts from one element the dot product of a run with the conjugate of another. */
  void subtractDot(int target, int first, int conjugated, int count) {
    subtractDot(target, this, first, this, conjugated, count);
  }

  /** The same, for a run of {@code x} and a run of {@code y}. */
  void subtractDot(int target, WorkMatrix x, int first, WorkMatrix y, int conjugated, int count) {
    double re = real(target), im = imaginary(target);
    for (int k = 0; k < count * parts; k++) {
      re -= x.values[first * parts + k] * y.values[conjugated * parts + k];
    }
    for (int k = 0; parts == 2 && k < count; k++) {
      im -=
          x.imaginary(first + k) * y.real(conjugated + k)
              - x.real(first + k) * y.imaginary(conjugated + k);
    }
    set(target, re, im);
  }

  /** Divides a run of elements by an element of {@code divisors}. */
  void divide(int target, int count, WorkMatrix divisors, int divisor) {
    double re = divisors.real(divisor), im = divisors.imaginary(divisor);
    if (im == 0) {
      for (int k = target * parts; k < (target + count) * parts; k++) {
        values[k] /= re;
      }
      return;
    }
    // Dividing by the magnitude twice keeps its square from overflowing.
    double size = Math.hypot(re, im), cos = re / size, sin = im / size;
    for (int k = target; k < target + count; k++) {
      double a = real(k), b = imaginary(k);
      set(k, (a * cos + b * sin) / size, (b * cos - a * sin) / size);
    }
  }
}
