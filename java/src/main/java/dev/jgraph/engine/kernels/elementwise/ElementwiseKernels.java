package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.Kernels;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import java.util.Arrays;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** Element-wise primitives. Operands broadcast as in NumPy. */
public final class ElementwiseKernels {
  /** What a call to one of Math's functions costs, in multiplications. */
  private static final int FUNCTION_COST = 200;

  private static final Set<String> COUNTING = Set.of("add", "subtract", "multiply");

  private interface Comparison {
    boolean test(int left, int right);
  }

  private ElementwiseKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    Operation operation = Kernels.operation(name);
    return operation == null ? general(name) : new FloatsFirst(name, Chain.of(operation));
  }

  /** The kernel for other types is made when it is first needed, which speeds up loading. */
  private static final class FloatsFirst implements Kernel {
    private final String name;
    private final Chain forFloats;
    private volatile Kernel forOthers;

    FloatsFirst(String name, Chain forFloats) {
      this.name = name;
      this.forFloats = forFloats;
    }

    @Override
    public Object run(Call call) {
      if (call.tensor(0).dtype.storage == DType.Storage.FLOAT) {
        return forFloats.run(call);
      }
      if (forOthers == null) {
        forOthers = general(name);
      }
      return forOthers.run(call);
    }
  }

  private static Kernel general(String name) {
    return switch (name) {
      case "negate" -> unary(x -> -x, x -> -x);
      case "absolute" -> absolute(unary(Math::abs, Math::abs));
      case "bit_not" -> unary(null, x -> ~x);
      case "add",
          "subtract",
          "multiply",
          "divide",
          "maximum",
          "minimum",
          "remainder",
          "power",
          "atan2",
          "bit_and",
          "bit_or",
          "bit_xor",
          "shift_left",
          "shift_right" ->
          binary(name);
      case "equal" -> call -> compare(call.tensor(0), call.tensor(1), false, true);
      case "less" -> call -> compare(call.tensor(0), call.tensor(1), true, false);
      case "less_equal" -> call -> compare(call.tensor(0), call.tensor(1), true, true);
      case "select" -> ElementwiseKernels::select;
      default -> {
        DoubleUnaryOperator function = ScalarFunctions.named(name);
        yield function == null ? null : unary(function);
      }
    };
  }

  private static Kernel absolute(Kernel signed) {
    return call -> call.tensor(0).dtype.isUnsigned() ? call.tensor(0) : signed.run(call);
  }

  /** A function of floats, computed in double precision. */
  static Kernel unary(DoubleUnaryOperator function) {
    return unary(function, null);
  }

  private static Kernel unary(DoubleUnaryOperator ofFloats, LongUnaryOperator ofIntegers) {
    return call -> {
      NdArray x = call.tensor(0);
      if (x.data instanceof float[] floats) {
        float[] out = new float[Budget.admit(x.dtype, x.shape)];
        call.workers()
            .forRange(
                x.size,
                FUNCTION_COST,
                (worker, from, to) -> {
                  for (int k = from; k < to; k++) {
                    out[k] = (float) ofFloats.applyAsDouble(floats[k]);
                  }
                });
        return NdArray.ofFloats(x.dtype, x.shape, out);
      }
      Object wide = Arithmetic.widenedCopy(x);
      if (wide instanceof double[] doubles) {
        Arrays.setAll(doubles, k -> ofFloats.applyAsDouble(doubles[k]));
      } else if (wide instanceof long[] longs) {
        Arrays.setAll(longs, k -> ofIntegers.applyAsLong(longs[k]));
      }
      return Arithmetic.narrow(x.dtype, x.shape, wide);
    };
  }

  private static Kernel binary(String name) {
    Arithmetic.Loop[] loops = new Arithmetic.Loop[DType.values().length];
    LongBinaryOperator ofCounters =
        COUNTING.contains(name) ? Arithmetic.longOperator(name, DType.INT64) : null;
    return call -> {
      NdArray a = call.tensor(0);
      NdArray b = call.tensor(1);
      if (ofCounters != null && areCounters(a, b)) {
        long result = ofCounters.applyAsLong(a.longAt(0), b.longAt(0));
        return a.dtype == DType.INT64
            ? NdArray.scalar(result)
            : new NdArray(a.dtype, a.shape, new int[] {(int) result});
      }
      Arithmetic.Loop loop = loops[a.dtype.ordinal()];
      if (loop == null) {
        loop = loops[a.dtype.ordinal()] = Arithmetic.loop(name, a.dtype);
      }
      return Arithmetic.apply(loop, a, b);
    };
  }

  /** Every trip of a loop has these, so they pass by the general code. */
  private static boolean areCounters(NdArray a, NdArray b) {
    return a.rank() + b.rank() == 0
        && a.dtype == b.dtype
        && (a.dtype == DType.INT32 || a.dtype == DType.INT64);
  }

  private static NdArray compare(NdArray a, NdArray b, boolean ifLess, boolean ifEqual) {
    if (areCounters(a, b)) {
      long x = a.longAt(0), y = b.longAt(0);
      return NdArray.scalar(x == y ? ifEqual : ifLess && x < y);
    }
    int[] shape = Shapes.broadcast(a.shape, b.shape);
    byte[] out = new byte[Budget.admit(DType.BOOL, shape)];
    Comparison holds = comparison(a, b, ifLess, ifEqual);
    Arithmetic.forEachRun(
        a,
        b,
        shape,
        (at, step, count) -> {
          for (int k = 0; k < count; k++) {
            out[at[2] + k] = (byte) (holds.test(at[0] + k * step[0], at[1] + k * step[1]) ? 1 : 0);
          }
        });
    return new NdArray(DType.BOOL, shape, out);
  }

  private static Comparison comparison(NdArray a, NdArray b, boolean ifLess, boolean ifEqual) {
    if (a.dtype == DType.STRING) {
      return (i, j) -> Arrays.equals(a.stringAt(i), b.stringAt(j));
    }
    if (a.data instanceof float[] x && b.data instanceof float[] y) {
      return (i, j) -> (ifLess & x[i] < y[j]) | (ifEqual & x[i] == y[j]);
    }
    if (a.dtype.isFloating() || a.dtype.isComplex()) {
      double[] x = a.toDoubles(), y = b.toDoubles();
      if (a.dtype.isComplex()) {
        return (i, j) -> x[2 * i] == y[2 * j] && x[2 * i + 1] == y[2 * j + 1];
      }
      return (i, j) -> (ifLess && x[i] < y[j]) || (ifEqual && x[i] == y[j]);
    }
    long bias = a.dtype == DType.UINT64 ? Long.MIN_VALUE : 0;
    return (i, j) -> {
      long x = a.longAt(i) + bias, y = b.longAt(j) + bias;
      return x == y ? ifEqual : ifLess && x < y;
    };
  }

  private static NdArray select(Call call) {
    NdArray condition = call.tensor(0), a = call.tensor(1), b = call.tensor(2);
    int[] shape = Shapes.broadcast(condition.shape, Shapes.broadcast(a.shape, b.shape));
    int[][] strides = {
      Shapes.broadcastStrides(condition.shape, shape),
      Shapes.broadcastStrides(a.shape, shape),
      Shapes.broadcastStrides(b.shape, shape),
      Shapes.strides(shape)
    };
    NdArray out = call.result(0, a.dtype, shape);
    byte[] flags = condition.bytes();
    Strided.forEachRun(
        shape,
        new int[4],
        strides,
        (at, step, count) -> {
          if (out.data instanceof float[] z
              && a.data instanceof float[] x
              && b.data instanceof float[] y) {
            for (int k = 0; k < count; k++) {
              z[at[3] + k] =
                  flags[at[0] + k * step[0]] != 0 ? x[at[1] + k * step[1]] : y[at[2] + k * step[2]];
            }
            return;
          }
          for (int k = 0; k < count; k++) {
            int view = flags[at[0] + k * step[0]] != 0 ? 1 : 2;
            Strided.copyRun(
                (view == 1 ? a : b).data, at[view] + k * step[view], 0, out.data, at[3] + k, 0, 1);
          }
        });
    return out;
  }
}
