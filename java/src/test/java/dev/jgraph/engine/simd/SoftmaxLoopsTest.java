package dev.jgraph.engine.simd;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The plain and the vector softmax give the same bits, close to those of the definition. */
class SoftmaxLoopsTest {
  private static final float[] SPECIAL = {Float.NaN, 1 / 0f, -1 / 0f, -1e9f, -0f};

  @Test
  void rowsOfAnySpread() {
    Random random = new Random(0);
    for (int trial = 0; trial < 200; trial++) {
      float[] x = new float[SoftmaxLoops.PARTS * (1 + trial % 7)];
      for (int k = 0; k < x.length; k++) {
        // Multiples of 1/64, whose differences are exact.
        x[k] = random.nextInt(-64, 64) * (1 + trial % 80) / 64f;
      }
      x[random.nextInt(x.length)] = SPECIAL[trial % SPECIAL.length];
      float[] plain = x.clone(), vector = x.clone(), parts = new float[SoftmaxLoops.PARTS];
      new PlainSoftmaxLoops().softmax(plain, 0, x.length, parts);
      new VectorSoftmaxLoops().softmax(vector, 0, x.length, parts);
      assertArrayEquals(plain, vector);
      double[] wide = IntStream.range(0, x.length).mapToDouble(k -> x[k]).toArray();
      double most = Arrays.stream(wide).max().orElseThrow();
      double sum = Arrays.stream(wide).map(y -> Math.exp(y - most)).sum();
      for (int k = 0; k < x.length; k++) {
        float exact = (float) (Math.exp(wide[k] - most) / sum);
        assertEquals(exact, plain[k], Float.isNaN(exact) ? 0 : 8 * Math.ulp(exact));
      }
    }
  }
}
