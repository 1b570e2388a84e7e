package dev.jgraph.bridge;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MessagesTest {
  private static final int MUTANTS = 100_000;
  private static final byte[] TELLING = {
    0, 1, 7, 20, -1, 127, -128, 'N', 'L', 'D', 'T', 'A', 'S', 'B'
  };
  private static final byte[] SEED =
      Messages.encode(
          Arrays.asList(
              null, 2.5, "é", List.of(1), NdArray.zeros(DType.STRING, 2), NdArray.vector(3)));

  @Test
  void everyKindOfValueSurvives() {
    assertArrayEquals(SEED, Messages.encode(Messages.decode(SEED)));
  }

  @Test
  void deepNestingIsRefused() {
    assertThrows(
        EngineException.class, () -> Messages.decode("A\1\0\0\0".repeat(1 << 20).getBytes()));
  }

  @Test
  void aMutantGivesAValueOrOurOwnError() {
    Random random = new Random(0);
    int refused = 0;
    for (int k = 0; k < MUTANTS; k++) {
      byte[] mutant =
          Arrays.copyOf(SEED, k % 8 == 0 ? 1 + random.nextInt(2 * SEED.length) : SEED.length);
      for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
        byte value = k % 2 == 0 ? (byte) random.nextInt() : TELLING[random.nextInt(TELLING.length)];
        mutant[random.nextInt(mutant.length)] = value;
      }
      try {
        Messages.decode(mutant);
      } catch (EngineException own) {
        refused++;
      }
    }
    assertTrue(refused > MUTANTS / 2 && refused < MUTANTS, refused + " were refused");
  }
}
