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

  /** Zeros of the same type. */
  WorkMatrix blank(int newRows, int newColumns) {
    return new WorkMatrix(dtype, newRows, newColumns);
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

  /** Subtracts from a run of elements another run times an element of {@code factors}. */
  void subtractMultiple(int target, int source, int count, WorkMatrix factors, int factor) {
    double re = factors.real(factor), im = factors.imaginary(factor);
    if (parts == 1) {
      for (int k = 0; k < count; k++) {
        values[target + k] -= re * values[source + k];
      }
      return;
    }
    for (int k = 0; k < count; k++) {
      double a = real(source + k), b = imaginary(source + k);
      values[2 * (target + k)] -= re * a - im * b;
      values[2 * (target + k) + 1] -= re * b + im * a;
    }
  }

  /** Subtracts from one element the dot product of a run with the conjugate of another. */
  void subtractDot(int target, int first, int conjugated, int count) {
    double re = real(target), im = imaginary(target);
    for (int k = 0; k < count * parts; k++) {
      re -= values[first * parts + k] * values[conjugated * parts + k];
    }
    for (int k = 0; parts == 2 && k < count; k++) {
      im -=
          imaginary(first + k) * real(conjugated + k) - real(first + k) * imaginary(conjugated + k);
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
