package dev.jgraph.engine.codegen;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each function is within its bound of a reference, and has the same bits in vector code. */
class MathFunctionsTest {
  private static final int COUNT = 1 << 16;

  /** Vector code is slow until it is compiled, so only the first numbers go through it. */
  private static final int IN_VECTORS = 1 << 12;

  private static final double[] SPECIAL = {
    0,
    0.5,
    1,
    2,
    2.5,
    3,
    Double.POSITIVE_INFINITY,
    Double.NaN,
    Double.MIN_VALUE,
    Double.MIN_NORMAL,
    Double.MAX_VALUE,
    Float.MIN_VALUE,
    Float.MIN_NORMAL,
    Float.MAX_VALUE,
    88.72,
    88.73,
    103.9,
    709.78,
    709.79,
    745.1,
  };

  private static final BigDecimal TWO_OVER_ROOT_PI =
      new BigDecimal("1.1283791670955125738961589031215451716881");

  private final Random random = new Random(0);

  /** Any bits at all, moderate numbers, and those near the zeros of log, sin and cos. */
  private double sample(Type type) {
    return switch (random.nextInt(6)) {
      case 0 ->
          type == Type.FLOAT
              ? Float.intBitsToFloat(random.nextInt())
              : Double.longBitsToDouble(random.nextLong());
      case 1 -> 1 + Math.scalb(random.nextGaussian(), -random.nextInt(40));
      case 2 -> random.nextInt(type == Type.FLOAT ? 6_000 : 6_000_000) * Math.PI / 2;
      case 3 -> random.nextGaussian() * 2;
      default -> Math.scalb(random.nextGaussian(), random.nextInt(24) - 12);
    };
  }

  /** It starts with the special numbers of both signs, each repeated so often. */
  private Object samples(Type type, int repeats) {
    Object array = type == Type.FLOAT ? new float[COUNT] : new double[COUNT];
    int signed = 2 * SPECIAL.length;
    for (int k = 0; k < COUNT; k++) {
      int special = k / repeats % signed;
      double x =
          k < signed * signed ? SPECIAL[special / 2] * (special % 2 == 0 ? 1 : -1) : sample(type);
      Array.set(array, k, type == Type.FLOAT ? (Object) (float) x : (Object) x);
    }
    return array;
  }

  /** Its Taylor series, with digits to spare for the terms that cancel. */
  private static double erf(double x) {
    if (!(Math.abs(x) < 6) || Math.abs(x) < 1e-9) {
      return Math.abs(x) < 1 ? x * TWO_OVER_ROOT_PI.doubleValue() : Math.signum(x);
    }
    MathContext digits = new MathContext(38);
    BigDecimal term = new BigDecimal(x), factor = term.multiply(term, digits).negate(), sum = term;
    for (int n = 1; n < 14 + 22 * Math.abs(x); n++) {
      term = term.multiply(factor).divide(BigDecimal.valueOf(n), digits);
      sum = sum.add(term.divide(BigDecimal.valueOf(2 * n + 1), digits), digits);
    }
    return sum.multiply(TWO_OVER_ROOT_PI).doubleValue();
  }

  private static double reference(Op op, double x, double y) {
    return switch (op) {
      case FLOOR -> StrictMath.floor(x);
      case CEIL -> StrictMath.ceil(x);
      case RINT -> StrictMath.rint(x);
      case EXP -> StrictMath.exp(x);
      case EXPM1 -> StrictMath.expm1(x);
      case LOG -> StrictMath.log(x);
      case LOG1P -> StrictMath.log1p(x);
      case SIN -> StrictMath.sin(x);
      case COS -> StrictMath.cos(x);
      case TANH -> StrictMath.tanh(x);
      case SIGMOID -> StrictMath.exp(Math.min(x, 0)) / (1 + StrictMath.exp(-Math.abs(x)));
      case ERF -> erf(x);
      case ERFC -> ErrorFunction.erfc(x);
      default -> x == 1 || x == -1 && Double.isInfinite(y) ? 1 : StrictMath.pow(x, y);
    };
  }

  /** The bounds are in units in the last place. The float64 references have errors of their own. */
  @ParameterizedTest
  @CsvSource({
    "FLOOR, FLOAT, 0", "FLOOR, DOUBLE, 0", "CEIL, FLOAT, 0", "CEIL, DOUBLE, 0", "RINT, FLOAT, 0",
        "RINT, DOUBLE, 0",
    "EXP, FLOAT, 1.5", "EXP, DOUBLE, 1", "EXPM1, FLOAT, 2.5", "EXPM1, DOUBLE, 2", "LOG, FLOAT, 1.5",
        "LOG, DOUBLE, 1",
    "LOG1P, FLOAT, 2", "LOG1P, DOUBLE, 2", "SIN, FLOAT, 3", "SIN, DOUBLE, 3", "COS, FLOAT, 3",
        "COS, DOUBLE, 3",
    "TANH, FLOAT, 6", "TANH, DOUBLE, 4", "SIGMOID, FLOAT, 3", "SIGMOID, DOUBLE, 3", "ERF, FLOAT, 7",
        "ERF, DOUBLE, 4",
    "ERFC, FLOAT, 7", "POWER, FLOAT, 2", "POWER, DOUBLE, 2"
  })
  void overTheWholeRange(Op op, Type type, double bound) {
    Loop loop = Loops.elementwise(op, type);
    Object x = samples(type, 1), y = samples(type, 2 * SPECIAL.length);
    Object scalar = samples(type, 1), vector = samples(type, 1);
    LoopBody scalarCode = new ScalarEmitter(loop, 1).instantiate();
    Loops.run(scalarCode, 0, COUNT, scalar, x, y);
    for (int k = 0; k < (op == Op.ERF ? COUNT / 4 : COUNT); k++) {
      double a = Array.getDouble(x, k), b = Array.getDouble(y, k), got = Array.getDouble(scalar, k);
      double exact = reference(op, a, b), rounded = type == Type.FLOAT ? (float) exact : exact;
      double unit = type == Type.FLOAT ? Math.ulp((float) exact) : Math.ulp(exact);
      boolean isSpecial = exact == 0 || !Double.isFinite(rounded);
      if (isSpecial
          ? Double.compare(got, rounded) != 0
          : !(Math.abs(got - exact) <= bound * unit)) {
        fail(
            op
                + " of "
                + a
                + ", "
                + b
                + " is "
                + got
                + ", "
                + (got - exact) / unit
                + " units from "
                + exact);
      }
    }
    LoopBody vectorCode = new VectorEmitter(loop, CompiledLoop.ANY_VECTORS).instantiate();
    int lanes = loop.lanes(), compared = 0;
    assertTrue(lanes > 1);
    for (int k = 0; k < IN_VECTORS; k += lanes) {
      if (op == Op.POWER && k % (2 * lanes) == 0) {
        // Random operands would seldom fill a whole vector with usual ones.
        for (int lane = k; lane < k + lanes; lane++) {
          Array.setFloat(x, lane, 10 * random.nextFloat());
          Array.setFloat(y, lane, (float) random.nextGaussian());
        }
        Loops.run(scalarCode, k, k + lanes, scalar, x, y);
      }
      boolean isDone = Loops.run(vectorCode, k, k + lanes, vector, x, y);
      for (int lane = k; isDone && lane < k + lanes; lane++, compared++) {
        assertEquals(Array.get(scalar, lane), Array.get(vector, lane), "at " + Array.get(x, lane));
      }
    }
    assertTrue(compared > IN_VECTORS / 100);
  }
}
