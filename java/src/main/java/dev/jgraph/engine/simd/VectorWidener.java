package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.BytePanels.TERMS;
import static dev.jgraph.engine.simd.BytePanels.WIDTH;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.LSHL;

import java.util.List;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Widens bytes with the Vector API. */
final class VectorWidener extends Widener {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Byte> BYTES =
      FLOATS.length() == 16 ? ByteVector.SPECIES_128 : ByteVector.SPECIES_64;

  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final int LANES = FLOATS.length(), PANEL = 2 * LANES;

  /** No vector has as few as four bytes. */
  private static final boolean CONVERTS_BYTES = BYTES.length() == LANES;

  private static final int TRIAL_SIDE = 64;

  /** For the {@link JitGate}. */
  List<Runnable> trials() {
    int side = TRIAL_SIDE, rows = 2 * side;
    Block sample = new Block(new byte[side], 0, 0, (byte) 0, new float[side], 0);
    float[] target = new float[side * side];
    int[] words = new int[rows / TERMS * WIDTH];
    Runnable ofWords = () -> widenWords(words, 0, rows, PANEL, sample.zeros(), 0, target, 0);
    return CONVERTS_BYTES
        ? List.of(ofWords, () -> widen(sample, side, side, target, 0))
        : List.of(ofWords);
  }

  /** Only for the panel of a tile. Its constant width lets C2 check the bounds once. */
  @Override
  int widenWords(
      int[] words,
      int from,
      int rows,
      int count,
      float[] scales,
      int first,
      float[] target,
      int to) {
    if (count != PANEL) {
      return 0;
    }
    FloatVector left = FloatVector.fromArray(FLOATS, scales, first);
    FloatVector right = FloatVector.fromArray(FLOATS, scales, first + LANES);
    for (int word = 0, end = rows / TERMS; word < end; word++) {
      IntVector x = IntVector.fromArray(INTS, words, from + word * WIDTH);
      IntVector y = IntVector.fromArray(INTS, words, from + word * WIDTH + LANES);
      int at = to + word * TERMS * PANEL;
      ((FloatVector) x.lanewise(LSHL, 24).lanewise(ASHR, 24).convert(I2F, 0))
          .mul(left)
          .intoArray(target, at);
      ((FloatVector) y.lanewise(LSHL, 24).lanewise(ASHR, 24).convert(I2F, 0))
          .mul(right)
          .intoArray(target, at + LANES);
      ((FloatVector) x.lanewise(LSHL, 16).lanewise(ASHR, 24).convert(I2F, 0))
          .mul(left)
          .intoArray(target, at + 2 * LANES);
      ((FloatVector) y.lanewise(LSHL, 16).lanewise(ASHR, 24).convert(I2F, 0))
          .mul(right)
          .intoArray(target, at + 3 * LANES);
      ((FloatVector) x.lanewise(LSHL, 8).lanewise(ASHR, 24).convert(I2F, 0))
          .mul(left)
          .intoArray(target, at + 4 * LANES);
      ((FloatVector) y.lanewise(LSHL, 8).lanewise(ASHR, 24).convert(I2F, 0))
          .mul(right)
          .intoArray(target, at + 5 * LANES);
      ((FloatVector) x.lanewise(ASHR, 24).convert(I2F, 0))
          .mul(left)
          .intoArray(target, at + 6 * LANES);
      ((FloatVector) y.lanewise(ASHR, 24).convert(I2F, 0))
          .mul(right)
          .intoArray(target, at + 7 * LANES);
    }
    return rows / TERMS * TERMS;
  }

  @Override
  public void widen(Block block, int rows, int columns, float[] target, int to) {
    int whole = CONVERTS_BYTES ? FLOATS.loopBound(columns) : 0;
    byte[] data = block.data();
    float[] zeros = block.zeros();
    for (int i = 0; i < rows; i++) {
      int from = block.start() + i * block.stride(), at = to + i * columns;
      for (int j = 0; j < whole; j += FLOATS.length()) {
        ByteVector bytes =
            ByteVector.fromArray(BYTES, data, from + j).lanewise(VectorOperators.XOR, block.flip());
        ((FloatVector) bytes.convertShape(VectorOperators.B2F, FLOATS, 0))
            .sub(FloatVector.fromArray(FLOATS, zeros, block.zerosStart() + j))
            .intoArray(target, at + j);
      }
    }
    if (whole < columns) {
      widenFrom(whole, block, rows, columns, target, to);
    }
  }
}
