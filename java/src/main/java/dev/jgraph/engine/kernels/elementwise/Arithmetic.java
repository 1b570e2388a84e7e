package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import java.util.Arrays;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * A binary operation on one type, in that type's wide form: doubles, longs, pairs of doubles or
 * strings. It serves what the loop IR does not: scatters, running sums, strings and complex
 * numbers.
 */
public final class Arithmetic {
  /** out[at + k * step] = a[i + k * aStep] op b[j + k * bStep], in order, so out may be a. */
  public interface Loop {
    void run(
        Object a,
        int i,
        int aStep,
        Object b,
        int j,
        int bStep,
        Object out,
        int at,
        int step,
        int count);
  }

  private interface ComplexOperator {
    void apply(double a, double b, double c, double d, double[] out, int at);
  }

  private Arithmetic() {}

  /** It may be the tensor's own array. */
  public static Object widen(NdArray x) {
    if (x.dtype == DType.STRING) {
      return x.data;
    }
    return x.dtype.isFloating() || x.dtype.isComplex() ? x.toDoubles() : x.toLongs();
  }

  /** A wide array that the caller may write to. */
  public static Object widenedCopy(NdArray x) {
    Object wide = widen(x);
    return wide == x.data ? x.copy().data : wide;
  }

  public static Object zeros(DType dtype, int size) {
    if (dtype.isFloating() || dtype.isComplex()) {
      return new double[Budget.admit(dtype.isComplex() ? 2L * size : size, Double.BYTES)];
    }
    return dtype == DType.STRING
        ? new Object[Budget.admit(size, dtype.heapBytes())]
        : new long[Budget.admit(size, Long.BYTES)];
  }

  public static NdArray narrow(DType dtype, int[] shape, Object wide) {
    if (wide instanceof double[] doubles) {
      return NdArray.ofDoubles(dtype, shape, doubles);
    }
    return wide instanceof long[] longs
        ? NdArray.ofLongs(dtype, shape, longs)
        : new NdArray(dtype, shape, wide);
  }

  /** Calls the visitor with views of a, b and their broadcast result. */
  static void forEachRun(NdArray a, NdArray b, int[] shape, Strided.Visitor visitor) {
    int size = Shapes.size(shape);
    if ((a.size == size || a.size == 1) && (b.size == size || b.size == 1)) {
      visitor.visit(
          new int[3], new int[] {a.size == size ? 1 : 0, b.size == size ? 1 : 0, 1}, size);
      return;
    }
    int[][] strides = {
      Shapes.broadcastStrides(a.shape, shape),
      Shapes.broadcastStrides(b.shape, shape),
      Shapes.strides(shape)
    };
    Strided.forEachRun(shape, new int[3], strides, visitor);
  }

  /** Applies the loop to broadcast operands. */
  public static NdArray apply(Loop loop, NdArray a, NdArray b) {
    int[] shape = Shapes.broadcast(a.shape, b.shape);
    Object left = widen(a);
    Object right = widen(b);
    int size = Shapes.size(shape);
    if (a.dtype == DType.STRING && size > 0) {
      // Each operand's text is repeated as often as it is broadcast.
      double bytes =
          (double) Codec.byteSize(a) * size / a.size + (double) Codec.byteSize(b) * size / b.size;
      Budget.admitBytes((long) bytes + (long) size * (a.dtype.heapBytes() - 2 * Integer.BYTES));
    }
    Object out = zeros(a.dtype, size);
    forEachRun(
        a,
        b,
        shape,
        (at, step, count) ->
            loop.run(left, at[0], step[0], right, at[1], step[1], out, at[2], step[2], count));
    return narrow(a.dtype, shape, out);
  }

  /** The loop of a binary primitive. */
  public static Loop loop(String name, DType dtype) {
    if (dtype == DType.STRING && name.equals("add")) {
      return Arithmetic::joinStrings;
    }
    if (dtype.isComplex()) {
      return overComplex(complexOperator(name, dtype));
    }
    if (dtype.isFloating() && name.equals("add")) {
      return Arithmetic::addDoubles;
    }
    return dtype.isFloating()
        ? overDoubles(doubleOperator(name, dtype))
        : overLongs(longOperator(name, dtype));
  }

  private static EngineException unsupported(String name, DType dtype) {
    return EngineException.invalid("The primitive %s does not take %s.", name, dtype);
  }

  private static DoubleBinaryOperator doubleOperator(String name, DType dtype) {
    return switch (name) {
      case "multiply" -> (x, y) -> x * y;
      case "divide" -> (x, y) -> x / y;
      case "maximum" -> Math::max;
      case "minimum" -> Math::min;
      default -> throw unsupported(name, dtype);
    };
  }

  private static LongBinaryOperator longOperator(String name, DType dtype) {
    boolean unsigned = dtype == DType.UINT64;
    LongBinaryOperator least =
        unsigned ? (x, y) -> Long.compareUnsigned(x, y) < 0 ? x : y : Math::min;
    return switch (name) {
      case "add" -> (x, y) -> x + y;
      case "multiply" -> (x, y) -> x * y;
      case "maximum" -> (x, y) -> x ^ y ^ least.applyAsLong(x, y);
      case "minimum" -> least;
      default -> throw unsupported(name, dtype);
    };
  }

  private static ComplexOperator complexOperator(String name, DType dtype) {
    return switch (name) {
      case "add" -> (a, b, c, d, out, at) -> set(out, at, a + c, b + d);
      case "subtract" -> (a, b, c, d, out, at) -> set(out, at, a - c, b - d);
      case "multiply" -> (a, b, c, d, out, at) -> set(out, at, a * c - b * d, a * d + b * c);
      case "divide" -> Arithmetic::divideComplex;
      default -> throw unsupported(name, dtype);
    };
  }

  /** Smith's method, which never squares the divisor. */
  private static void divideComplex(double a, double b, double c, double d, double[] out, int at) {
    if (c == 0 && d == 0) {
      set(out, at, a / 0.0, b / 0.0);
    } else if (Math.abs(c) >= Math.abs(d)) {
      double ratio = d / c;
      set(out, at, (a + b * ratio) / (c + d * ratio), (b - a * ratio) / (c + d * ratio));
    } else {
      double ratio = c / d;
      set(out, at, (a * ratio + b) / (c * ratio + d), (b * ratio - a) / (c * ratio + d));
    }
  }

  private static void set(double[] out, int at, double real, double imaginary) {
    out[at] = real;
    out[at + 1] = imaginary;
  }

  /** Sums are by far the most common, and spare the call for each element. */
  private static void addDoubles(
      Object a,
      int i,
      int aStep,
      Object b,
      int j,
      int bStep,
      Object out,
      int at,
      int step,
      int count) {
    double[] x = (double[]) a, y = (double[]) b, z = (double[]) out;
    if (step == 1 && aStep == 1 && bStep == 1) {
      for (int k = 0; k < count; k++) {
        z[at + k] = x[i + k] + y[j + k];
      }
      return;
    }
    for (int k = 0; k < count; k++) {
      z[at + k * step] = x[i + k * aStep] + y[j + k * bStep];
    }
  }

  private static Loop overDoubles(DoubleBinaryOperator operator) {
    return (a, i, aStep, b, j, bStep, out, at, step, count) -> {
      double[] x = (double[]) a, y = (double[]) b, z = (double[]) out;
      for (int k = 0; k < count; k++) {
        z[at + k * step] = operator.applyAsDouble(x[i + k * aStep], y[j + k * bStep]);
      }
    };
  }

  private static Loop overLongs(LongBinaryOperator operator) {
    return (a, i, aStep, b, j, bStep, out, at, step, count) -> {
      long[] x = (long[]) a, y = (long[]) b, z = (long[]) out;
      for (int k = 0; k < count; k++) {
        z[at + k * step] = operator.applyAsLong(x[i + k * aStep], y[j + k * bStep]);
      }
    };
  }

  private static Loop overComplex(ComplexOperator operator) {
    return (a, i, aStep, b, j, bStep, out, at, step, count) -> {
      double[] x = (double[]) a, y = (double[]) b;
      for (int k = 0; k < count; k++) {
        int left = 2 * (i + k * aStep), right = 2 * (j + k * bStep);
        operator.apply(
            x[left], x[left + 1], y[right], y[right + 1], (double[]) out, 2 * (at + k * step));
      }
    };
  }

  private static void joinStrings(
      Object a,
      int i,
      int aStep,
      Object b,
      int j,
      int bStep,
      Object out,
      int at,
      int step,
      int count) {
    for (int k = 0; k < count; k++) {
      byte[] left = (byte[]) ((Object[]) a)[i + k * aStep];
      byte[] right = (byte[]) ((Object[]) b)[j + k * bStep];
      byte[] joined = Arrays.copyOf(left, Shapes.checked((long) left.length + right.length));
      System.arraycopy(right, 0, joined, left.length, right.length);
      ((Object[]) out)[at + k * step] = joined;
    }
  }

  /** A wide array of the value that an operation leaves other values unchanged with. */
  public static Object neutral(String name, DType dtype, int size) {
    Object wide = zeros(dtype, size);
    if (wide instanceof double[] doubles) {
      double value =
          switch (name) {
            case "multiply" -> 1;
            case "maximum" -> Double.NEGATIVE_INFINITY;
            case "minimum" -> Double.POSITIVE_INFINITY;
            default -> 0;
          };
      for (int k = 0; k < doubles.length; k += dtype.isComplex() ? 2 : 1) {
        doubles[k] = value;
      }
    } else {
      long lowest = dtype.isUnsigned() || dtype == DType.BOOL ? 0 : -1L << (8 * dtype.bytes - 1);
      long value =
          switch (name) {
            case "multiply" -> 1;
            case "maximum" -> lowest;
            case "minimum" -> dtype.wrap(~lowest);
            default -> 0;
          };
      Arrays.fill((long[]) wide, value);
    }
    return wide;
  }
}
