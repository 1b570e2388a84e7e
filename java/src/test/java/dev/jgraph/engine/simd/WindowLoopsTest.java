package dev.jgraph.engine.simd;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.jgraph.engine.core.Scratch;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The plain and the vector loops over images give the same bits, at sizes with every tail. */
class WindowLoopsTest {
  private static final float[] SPECIAL = {Float.NaN, 1 / 0f, -1 / 0f, 0, -0f};
  private final Random random = new Random(0);

  private float[] numbers(int count, boolean special) {
    float[] values = new float[count];
    for (int k = 0; k < count; k++) {
      values[k] =
          special && random.nextInt(20) == 0
              ? SPECIAL[random.nextInt(SPECIAL.length)]
              : (float) random.nextGaussian();
    }
    return values;
  }

  @Test
  void windows() {
    for (int channels = 1; channels < 60; channels++) {
      int c = channels, stride = 1 + c % 3, count = 1 + c % 17, size = (stride * count + 2) * c;
      int[] taps = IntStream.range(0, 9).map(k -> (k + 1) % 3 * size + k / 3 * c).toArray();
      int[] filterRows = IntStream.range(0, 9).map(k -> k % 3 * 3 + k / 3).toArray();
      float[] x = numbers(3 * size, c % 2 == 0), weights = numbers(9 * c, false);
      float[] bias = numbers(c, false), sums = new float[1 + count * c], most = sums.clone();
      for (int at = 0; at < count * c; at++) {
        float sum = 0, greatest = Float.NEGATIVE_INFINITY;
        for (int tap = 0; tap < 9; tap++) {
          float value = x[at / c * stride * c + taps[tap] + at % c];
          sum = Math.fma(value, weights[filterRows[tap] * c + at % c], sum);
          greatest = value > greatest ? value : greatest;
        }
        sums[1 + at] = Math.min(Math.max(sum + bias[at % c], 0), 3);
        most[1 + at] = greatest;
      }
      Line line = new Line(x, count, stride * c, taps, filterRows, c, c % 5 > 0);
      for (WindowLoops loops : List.of(PlainWindowLoops.INSTANCE, new VectorWindowLoops())) {
        float[] out = new float[sums.length];
        loops
            .depthwise(line, new WindowLoops.Filter(weights, bias, 0, 3), new Scratch())
            .run(out, 1);
        assertArrayEquals(sums, out);
        loops.maximum(line, out, 1);
        assertArrayEquals(most, out);
      }
    }
  }

  @Test
  void winogradsChangesOfBasis() {
    WinogradLoops plain = new PlainWinogradLoops(), vector = new VectorWinogradLoops();
    for (int trial = 0; trial < 20; trial++) {
      float[] x = numbers(600, trial % 4 == 0), expected = new float[200], out = new float[200];
      float sign = trial % 2 * 2 - 1;
      plain.spread(x, 1, 200, sign, 32, expected, 2, 40);
      vector.spread(x, 1, 200, sign, 32, out, 2, 40);
      assertArrayEquals(expected, out);
      WinogradLoops.Finish finish = new WinogradLoops.Finish(numbers(40, false), 3, 0, 2);
      assertEquals(
          plain.gather(x, 1, 40, sign, 32, expected, 0, 50, finish) == 0,
          vector.gather(x, 1, 40, sign, 32, out, 0, 50, finish) == 0);
      assertArrayEquals(expected, out);
      float[] weights = numbers(32, false);
      assertEquals(plain.magnitude(x, 1, weights), vector.magnitude(x, 1, weights));
    }
  }
}
