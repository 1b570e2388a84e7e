package dev.jgraph.engine.simd;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.engine.core.Scratch;
import java.lang.reflect.Array;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every multiplier, on every layout, gives the very bits of the definition. */
class MultiplierTest {
  private final Random random = new Random(0);
  private final Scratch scratch = new Scratch();
  private RowLoops loops;

  private List<Multiplier> multipliers(boolean isFloat) {
    loops = isFloat ? new FloatRowLoops() : new DoubleRowLoops();
    Tiles tiles = isFloat ? new FloatTiles() : new DoubleTiles();
    return List.of(
        RowMultiplier.of(loops),
        new TiledMultiplier(loops, tiles, false),
        new TiledMultiplier(loops, tiles, true));
  }

  private Object numbers(int count) {
    Object values = loops.array(count);
    for (int k = 0; k < count; k++) {
      Array.setFloat(values, k, (float) random.nextGaussian());
    }
    return values;
  }

  private Rows rows(int height, int runs, int run) {
    int[] firsts = random.ints(runs, 0, 50).toArray();
    int[] offsets = IntStream.range(0, runs * run).map(k -> firsts[k / run] + k % run).toArray();
    return new Rows(numbers(103 + run), 3, random.ints(height, 0, 50).toArray(), offsets, run);
  }

  private Matrix matrix(int depth, int columns, boolean isTransposed) {
    Object data = numbers(5 + depth * columns + random.nextInt(2) * 40);
    return new Matrix(
        data, 5, depth, isTransposed ? 1 : columns, columns, isTransposed ? depth : 1);
  }

  private Output output(int height, int stride) {
    float bound = random.nextBoolean() ? 2 : Float.POSITIVE_INFINITY;
    Object bias = random.nextBoolean() ? numbers(stride + 2) : null;
    return new Output(loops.array(height * stride + 1), 1, stride, bias, 2, -bound, bound);
  }

  private static Output blank(Output c, RowLoops loops) {
    Object data = loops.array(Array.getLength(c.data()));
    return new Output(data, c.start(), c.stride(), c.bias(), c.biasStart(), c.low(), c.high());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void panels(boolean isFloat) {
    List<Multiplier> multipliers = multipliers(isFloat);
    Storage shared = Storage.forWeights(1 << 23);
    for (int trial = 0; trial < 330; trial++) {
      int height = trial % 52 == 0 ? 530 : 1 + trial % 29 + (trial % 13 == 0 ? 50 : 0);
      int runs = new int[] {1, 1, 3, 9, 170}[trial % 5];
      int run = runs == 170 ? 1 : random.nextInt(1, trial % 11 == 0 && runs == 1 ? 900 : 60);
      int columns = random.nextInt(1, trial % 13 == 0 ? 700 : trial % 2 == 0 ? 20 : 140);
      Rows a = rows(height, runs, run);
      Matrix b = matrix(a.depth(), columns, trial % 3 == 0);
      Output expected = output(height, columns + random.nextInt(2));
      loops.multiplyDirectly(a, height, b, expected);
      for (Multiplier multiplier : multipliers) {
        Panels panels =
            switch (trial % 4) {
              case 0 -> multiplier.pack(b, trial % 8 == 0 ? shared : Storage.APART);
              case 1 -> multiplier.pack(b, scratch, Scratch.Use.KEYS);
              default -> multiplier.view(b);
            };
        // The later rows go first, so that anything spilled on them would show.
        Output c = blank(expected, loops);
        int cut = trial % 7 < 3 ? height / 2 : 0;
        panels.multiply(a, cut, height, 0, columns, c, scratch);
        if (cut > 0) {
          panels.multiply(a, 0, cut, 0, columns, c, scratch);
        }
        assertTrue(Objects.deepEquals(expected.data(), c.data()), "trial " + trial);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dotProducts(boolean isFloat) {
    List<Multiplier> multipliers = multipliers(isFloat);
    for (int trial = 0; trial < 60; trial++) {
      int height = 1 + trial % 7, columns = trial % 2 == 0 ? 1 : 1 + trial % 11;
      Rows a = rows(height, 1, 1 + trial * 19);
      Matrix b = matrix(a.depth(), columns, true);
      Output inOrder = output(height, columns), first = null;
      loops.multiplyDirectly(a, height, b, inOrder);
      for (Multiplier multiplier : multipliers) {
        Output c = blank(inOrder, loops);
        multiplier.multiplyByDots(a, 0, height, b, 0, columns, c, scratch);
        first = first == null ? c : first;
        assertTrue(Objects.deepEquals(first.data(), c.data()));
        for (int k = 0; k <= height * columns; k++) {
          double tolerance = isFloat ? 2e-4 : 1e-12;
          assertEquals(Array.getDouble(inOrder.data(), k), Array.getDouble(c.data(), k), tolerance);
        }
      }
    }
  }

  @Test
  void packingKeepsTheElements() {
    for (Multiplier multiplier : multipliers(true)) {
      for (int columnStep : new int[] {1, 7}) {
        int depthStep = columnStep == 1 ? 531 : 1;
        Matrix b = new Matrix(numbers(7 * 531), 0, 7, depthStep, 531, columnStep);
        Matrix back = new Matrix(loops.array(7 * 531), 0, 7, depthStep, 531, columnStep);
        multiplier.pack(b, Storage.APART).unpack(back);
        assertTrue(Objects.deepEquals(b.data(), back.data()));
      }
    }
  }

  @Test
  void tilesTakeOverOnceThereIsWorkForThem() {
    Multiplier.of(new float[0], Integer.MAX_VALUE);
    JitGate.awaitAll();
    assertInstanceOf(TiledMultiplier.class, Multiplier.of(new float[0], 0));
  }
}
