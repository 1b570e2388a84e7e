package dev.jgraph.engine.simd;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.engine.kernels.elementwise.ScalarFunctions;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds both kinds of loop to the definitions, at sizes that leave every tail. Sums of small
 * integers are exact.
 */
class FloatLoopsTest {
  private static final float[] SPECIAL = {
    Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, 0, -0f
  };
  private static final Set<Operation> BOUNDED =
      Set.of(Operation.TANH, Operation.SIGMOID, Operation.ERF);
  private final Random random = new Random(0);

  static Stream<FloatLoops> loops() {
    return Stream.of(FloatLoops.ACTIVE, new PlainLoops("a test"));
  }

  private float[] numbers(int count, boolean special) {
    float[] values = new float[count];
    for (int k = 0; k < count; k++) {
      values[k] =
          special && random.nextInt(4) == 0
              ? SPECIAL[random.nextInt(SPECIAL.length)]
              : random.nextInt(1, 20) - 9.5f;
    }
    return values;
  }

  private static Input input(float[] data, int at) {
    return new Input().set(data, at, 1, Input.NO_TERM);
  }

  @Test
  void theVectorLoopsAreChosen() {
    assertInstanceOf(VectorLoops.class, FloatLoops.ACTIVE, FloatLoops.ACTIVE.description());
  }

  @ParameterizedTest
  @MethodSource("loops")
  void reductions(FloatLoops loops) {
    for (int count = 0; count < 700; count += 1 + count / 8) {
      float[] values = numbers(count + 1, count % 2 == 0);
      double[] wide = IntStream.rangeClosed(1, count).mapToDouble(k -> values[k]).toArray();
      assertEquals(Arrays.stream(wide).reduce(0, Double::sum), loops.sum(values, 1, count));
      for (int k = 1; k <= count; k++) {
        values[k] = Float.isNaN(values[k]) ? -1 : values[k];
        wide[k - 1] = values[k];
      }
      if (count > 0) {
        assertEquals(Arrays.stream(wide).max().orElseThrow(), loops.greatest(values, 1, count), 0);
      }
    }
    float[] huge = new float[128];
    Arrays.fill(huge, 0, 64, Float.MAX_VALUE);
    Arrays.fill(huge, 64, 128, -Float.MAX_VALUE);
    assertEquals(0, loops.sum(huge, 0, 128));
  }

  @Test
  void arithmeticAgreesOnSpecialValues() {
    FloatLoops plain = new PlainLoops("a test");
    int count = 256;
    float[] expected = new float[count + 3], actual = new float[count + 3];
    Input a = new Input().set(numbers(count + 1, true), 1, -1, 0.5f);
    Input b = new Input().set(numbers(count + 2, true), 2, 0.3f, Input.NO_TERM);
    for (Operation operation : Stream.of(Operation.values()).filter(Operation::isBinary).toList()) {
      plain.binary(operation, a, b, expected, 3, count);
      FloatLoops.ACTIVE.binary(operation, a, b, actual, 3, count);
      assertArrayEquals(expected, actual);
      for (float number :
          operation.isOfFlags() ? new float[0] : new float[] {Float.NaN, 1 / 0f, 0, 2.5f}) {
        for (boolean reversed : new boolean[] {false, true}) {
          plain.withNumber(operation, b, number, reversed, expected, 3, count);
          FloatLoops.ACTIVE.withNumber(operation, b, number, reversed, actual, 3, count);
          assertArrayEquals(expected, actual, operation + " " + number);
        }
      }
    }
    plain.clamp(expected, 3, count - 1, -1, 2);
    FloatLoops.ACTIVE.clamp(actual, 3, count - 1, -1, 2);
    assertArrayEquals(expected, actual);
  }

  /** On the special values, and on every 4,099th float. */
  @ParameterizedTest
  @MethodSource("loops")
  void functionsAreWithinAFewUnitsInTheLastPlace(FloatLoops loops) {
    Map<Operation, Integer> allowed =
        Map.of(
            Operation.EXP,
            2,
            Operation.LOG,
            2,
            Operation.SIGMOID,
            4,
            Operation.TANH,
            6,
            Operation.ERF,
            7,
            Operation.ERFC,
            8,
            Operation.EXPM1,
            3,
            Operation.LOG1P,
            3,
            Operation.SQRT,
            1);
    float[] x = Arrays.copyOf(SPECIAL, 1 << 20), y = new float[x.length];
    for (int k = SPECIAL.length; k < x.length; k++) {
      x[k] = Float.intBitsToFloat(k * 4099);
    }
    allowed.forEach(
        (operation, units) -> {
          for (int at = 0; at < x.length; at += 64) {
            loops.unary(operation, input(x, at), y, at, 64);
          }
          DoubleUnaryOperator exact =
              ScalarFunctions.named(operation.name().toLowerCase(Locale.ROOT));
          for (int k = 0; k < x.length; k++) {
            double want = exact.applyAsDouble(x[k]);
            boolean isClose = Math.abs(y[k] - want) <= units * Math.ulp((float) want);
            boolean mustBeExact =
                !Float.isFinite((float) want) || !Float.isFinite(x[k]) || x[k] == 0;
            if (mustBeExact || !isClose) {
              assertEquals((float) want, y[k], operation + " of " + x[k]);
            }
            assertTrue(!BOUNDED.contains(operation) || !(Math.abs(y[k]) > 1));
          }
        });
  }
}
