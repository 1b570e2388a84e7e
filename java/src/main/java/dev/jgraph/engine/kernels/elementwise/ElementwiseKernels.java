package dev.jgraph.engine.kernels.elementwise;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.Requirement;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntBinaryOperator;

/**
 * Element-wise primitives. Operands broadcast as in NumPy. Each is an op of the loop IR, so the
 * kernels here are only for strings, complex numbers and the like.
 */
public final class ElementwiseKernels {
  private static final Requirement NATURAL_EXPONENT =
      new Requirement(
          0, Long.MAX_VALUE, true, "Integers cannot be raised to negative powers. Cast to float.");

  private static final Map<String, Op> OPS = new HashMap<>();

  static {
    String names =
        "add subtract multiply divide remainder power atan2 maximum minimum shift_left shift_right"
            + " equal less less_equal select negate absolute floor ceil rint sqrt exp expm1 log"
            + " log1p sin cos tanh sigmoid erf erfc bit_and bit_or bit_xor bit_not";
    for (String name : names.split(" ")) {
      OPS.put(name, Op.valueOf(name.replace("bit_", "").toUpperCase(Locale.ROOT)));
    }
  }

  private ElementwiseKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    Op op = OPS.get(name);
    return op == null ? null : new Elementwise(name, op);
  }

  private record Elementwise(String name, Op op) implements Fusible {
    @Override
    public Term lower(OperandTerms operands) {
      Term[] terms = new Term[op.operandCount()];
      for (int k = 0; k < terms.length; k++) {
        terms[k] = operands.term(k);
      }
      Term result = Terms.apply(op, terms);
      DType dtype = result.dtype;
      if (op == Op.POWER && dtype.isFloating()) {
        return smallPower(terms[0], terms[1].known(), result);
      }
      if ((op == Op.DIVIDE || op == Op.REMAINDER) && !dtype.isFloating() && result.size > 0) {
        return Terms.apply(op, terms[0], operands.checked(terms[1], Requirement.NONZERO_DIVISOR));
      }
      if (op == Op.POWER && !dtype.isUnsigned()) {
        return Terms.apply(op, terms[0], operands.checked(terms[1], NATURAL_EXPONENT));
      }
      return result;
    }

    @Override
    public NdArray run(Call call) {
      NdArray x = call.tensor(0);
      return switch (op) {
        case SELECT -> select(x, call.tensor(1), call.tensor(2));
        case EQUAL -> equal(x, call.tensor(1));
        case NEGATE -> negate(x);
        default -> Arithmetic.apply(Arithmetic.loop(name, x.dtype), x, call.tensor(1));
      };
    }
  }

  /** The power by multiplying, if the exponent is a known whole number from 1 to 4. */
  private static Term smallPower(Term x, NdArray exponent, Term general) {
    double y = exponent == null || exponent.size != 1 ? 0 : exponent.toDoubles()[0];
    if (y != 1 && y != 2 && y != 3 && y != 4) {
      return general;
    }
    // A 16-bit float is rounded only once.
    Term base = x.dtype.bytes == 2 ? Terms.cast(x, DType.FLOAT32) : x;
    Term power = y == 1 ? base : Terms.apply(Op.MULTIPLY, base, base);
    power = y > 2 ? Terms.apply(Op.MULTIPLY, power, y == 3 ? base : power) : power;
    return Terms.broadcast(Terms.cast(power, x.dtype), general.shape);
  }

  private static NdArray negate(NdArray complex) {
    double[] parts = (double[]) Arithmetic.widenedCopy(complex);
    for (int k = 0; k < parts.length; k++) {
      parts[k] = -parts[k];
    }
    return NdArray.ofDoubles(complex.dtype, complex.shape, parts);
  }

  private static NdArray equal(NdArray a, NdArray b) {
    int[] shape = Shapes.broadcast(a.shape, b.shape);
    byte[] out = new byte[Budget.admit(DType.BOOL, shape)];
    IntBinaryOperator equality;
    if (a.dtype == DType.STRING) {
      equality = (i, j) -> Arrays.equals(a.stringAt(i), b.stringAt(j)) ? 1 : 0;
    } else {
      double[] x = a.toDoubles(), y = b.toDoubles();
      equality = (i, j) -> x[2 * i] == y[2 * j] && x[2 * i + 1] == y[2 * j + 1] ? 1 : 0;
    }
    Arithmetic.forEachRun(
        a,
        b,
        shape,
        (at, step, count) -> {
          for (int k = 0; k < count; k++) {
            out[at[2] + k] = (byte) equality.applyAsInt(at[0] + k * step[0], at[1] + k * step[1]);
          }
        });
    return new NdArray(DType.BOOL, shape, out);
  }

  private static NdArray select(NdArray condition, NdArray a, NdArray b) {
    int[] shape = Shapes.broadcast(condition.shape, Shapes.broadcast(a.shape, b.shape));
    int[][] strides = {
      Shapes.broadcastStrides(condition.shape, shape),
      Shapes.broadcastStrides(a.shape, shape),
      Shapes.broadcastStrides(b.shape, shape),
      Shapes.strides(shape)
    };
    NdArray out = NdArray.zeros(a.dtype, shape);
    byte[] flags = condition.bytes();
    Strided.forEachRun(
        shape,
        new int[4],
        strides,
        (at, step, count) -> {
          for (int k = 0; k < count; k++) {
            int view = flags[at[0] + k * step[0]] != 0 ? 1 : 2;
            Strided.copyRun(
                (view == 1 ? a : b).data, at[view] + k * step[view], out.data, at[3] + k, 1);
          }
        });
    return out;
  }
}
