package dev.jgraph.engine.simd;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import dev.jgraph.engine.simd.FloatLoops.Rows;
import java.util.Random;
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
    Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, 0
  };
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

  private Rows rows(int count, int length) {
    return new Rows(
        numbers(200, false),
        random.ints(count, 0, 50).toArray(),
        random.ints(3, 0, 50).toArray(),
        length);
  }

  @Test
  void theVectorLoopsAreChosen() {
    assertInstanceOf(VectorLoops.class, FloatLoops.ACTIVE, FloatLoops.ACTIVE.description());
  }

  @ParameterizedTest
  @MethodSource("loops")
  void products(FloatLoops loops) {
    int width = loops.panelWidth();
    for (int length = 0; length < 20; length++) {
      Rows a = rows(FloatLoops.TILE_ROWS + 1, length);
      float[] panel = numbers(5 + (3 * length + 1) * width, false);
      float[] out = new float[a.rows().length * width];
      loops.multiplyRow(a, 0, panel, 5, out, 0);
      loops.multiplyTile(a, 1, panel, 5, out, width, width);
      for (int at = 0; at < out.length; at++) {
        float sum = panel[5 + at % width];
        for (int k = 0; k < 3 * length; k++) {
          sum +=
              a.data()[a.rows()[at / width] + a.segments()[k / length] + k % length]
                  * panel[5 + (k + 1) * width + at % width];
        }
        assertEquals(sum, out[at]);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("loops")
  void depthwise(FloatLoops loops) {
    for (int channels = 1; channels < 40; channels++) {
      Rows x = rows(1 + channels % 9, channels);
      float[] filters = numbers(3 * channels, false), bias = numbers(channels, false);
      float[] out = new float[x.rows().length * channels];
      loops.depthwise(x, 0, x.rows().length, filters, bias, out);
      for (int at = 0; at < out.length; at++) {
        int c = at % channels;
        float sum = bias[c];
        for (int tap = 0; tap < 3; tap++) {
          sum +=
              x.data()[x.rows()[at / channels] + x.segments()[tap] + c]
                  * filters[tap * channels + c];
        }
        assertEquals(sum, out[at]);
      }
    }
  }

  @Test
  void elementWiseLoopsAgreeOnSpecialValues() {
    FloatLoops plain = new PlainLoops("a test");
    IntStream.range(1, 70)
        .forEach(
            count -> {
              float[] a = numbers(count + 1, true), b = numbers(count + 2, true);
              float[] expected = new float[count + 3], actual = new float[count + 3];
              for (FloatLoops.Operation operation : FloatLoops.Operation.values()) {
                for (int steps = 0; steps < 4; steps++) {
                  plain.binary(operation, a, 1, steps / 2, b, 2, steps % 2, expected, 3, count);
                  FloatLoops.ACTIVE.binary(
                      operation, a, 1, steps / 2, b, 2, steps % 2, actual, 3, count);
                  assertArrayEquals(expected, actual);
                }
              }
              plain.clamp(expected, 3, count, -1, 6);
              FloatLoops.ACTIVE.clamp(actual, 3, count, -1, 6);
              assertArrayEquals(expected, actual);
            });
  }
}
